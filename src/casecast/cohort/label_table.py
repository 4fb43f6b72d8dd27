"""An outcome that is given as a table of labels by case."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from casecast.errors import InputError
from casecast.log.event_log import EventLog
from casecast.log.values.texts import as_text, case_id_of, join_names
from casecast.rules.rule import SATISFIED, UNDECIDED, VIOLATED

VERDICTS = {
    **dict.fromkeys(("true", "1", "1.0"), SATISFIED),
    **dict.fromkeys(("false", "0", "0.0"), VIOLATED),
    **dict.fromkeys(("", "none", "nan", "<na>"), UNDECIDED),
}


def verdicts_from_table(labels: Any, log: EventLog) -> np.ndarray:
    """A verdict for each case of the log, from a mapping or a table's first two columns."""
    by_case: dict[str, int] = {}
    for case, label in _pairs(labels):
        verdict = VERDICTS.get(str(label).strip().casefold())
        if verdict is None:
            raise InputError(f'The label of case "{case}" is "{label}". Give true or false.')
        parts = case if isinstance(case, tuple) else (case,)  # an id of several columns
        case_id = join_names([as_text(part) for part in parts], case_id_of)
        if case_id and by_case.setdefault(case_id, verdict) != verdict:
            raise InputError(f'Case "{case}" has two different labels. Give one for each case.')
    if by_case.keys().isdisjoint(log.case_ids):
        raise InputError(
            f'No case of the label table is in the log, whose ids look like "{log.case_ids[0]}". '
            "Put the case ids in the table's first column."
        )
    return np.array([by_case.get(case, UNDECIDED) for case in log.case_ids], np.int8)


def _pairs(labels: Any) -> list[tuple[Any, Any]]:
    if isinstance(labels, pl.LazyFrame):
        labels = labels.collect()
    if isinstance(labels, Mapping) or getattr(labels, "ndim", None) == 1:  # or a pandas Series
        return list(labels.items())
    names = getattr(labels, "column_names", None) or list(getattr(labels, "columns", ()))
    if len(names) < 2:
        raise InputError(
            "The outcome must be a rule, a mapping from case to label, or a table with the case "
            "in its first column and the label in its second."
        )
    cases, values = (labels[name] for name in names[:2])
    return list(zip(cases, values, strict=True))
