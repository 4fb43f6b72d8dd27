"""What the cells of a column say about its role."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from casecast.errors import InputError
from casecast.log import names
from casecast.log.columns.formats import fit_times
from casecast.log.names import is_known, key_of, rank_of
from casecast.log.table import Table, texts_of
from casecast.log.values.texts import WHOLE_FLOAT
from casecast.log.values.time_guess import AS_NUMBERS, DATES, is_time
from casecast.log.values.times import NO_TIME
from casecast.log.wording import listed

NUMBER = re.compile(r"-?[\d.,]+")
_DECIMAL = re.compile(r"-?\d*[.,]\d+")
_ENOUGH_ROWS = 20_000  # to see that a column changes, though not that it never does


def sample(table: Table, name: str) -> list[str]:
    """About a dozen of a column's values as text, evenly spaced."""
    present = table.columns[name].drop_nulls()
    return texts_of(present.gather_every(max(1, len(present) // 12))).to_list()


def mostly(texts: Sequence[str], pattern: re.Pattern[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(text[:100])) for text in texts) > len(texts)


def changes(cases: pl.Series, cells: pl.Series) -> int | None:
    """How many more values than one the cases have. None if no case has two cells to compare."""
    for rows in _ENOUGH_ROWS, len(cases):
        pairs = pl.DataFrame({"case": cases, "cell": cells}).head(rows).drop_nulls()
        with_value = pairs["case"].n_unique()
        if (extra := pairs.n_unique() - with_value) or rows >= len(cases):
            break
    return None if with_value == pairs.height else extra


def spread(cells: pl.Series) -> float:
    """The usual distance between rows of one value. In a sorted log, a case's is short."""
    rows = cells.alias("cell").to_frame().with_row_index().head(_ENOUGH_ROWS)
    return rows.select(pl.col("index").diff().over("cell").mean()).item() or 0.0


def counts_up(cases: pl.Series, cells: pl.Series) -> bool:
    """Whether a column only numbers the events of each case."""
    pairs = pl.DataFrame({"case": cases, "cell": cells.cast(pl.Int64, strict=False)})
    steps = pairs.head(_ENOUGH_ROWS).select(pl.col("cell").diff().over("case")).drop_nulls()
    return steps["cell"].unique().to_list() in ([1], [-1])


def first_events(table: Table, cases: pl.Series, times: Sequence[str]) -> pl.DataFrame:
    """The first rows as `row`, `case`, and each of the `times` by its position, in microseconds.

    They are sorted by the first of the times. A time that cannot be read is null.
    """
    head = table.take(np.arange(min(len(table), 2000)))
    events = {"case": cases.head(len(head))}
    for position, name in enumerate(times):
        options = fit_times(head.columns[name], head, None, DATES + AS_NUMBERS).options
        walls = (pl.Series(it.wall).replace(NO_TIME, None) for it in options.values())
        events[str(position)] = next(walls, pl.Series(dtype=pl.Int64).clear(len(head)))
    return pl.DataFrame(events).with_row_index("row").sort("0", maintain_order=True)


def same_groups(one: pl.Series, other: pl.Series) -> bool:
    return one.n_unique() == other.n_unique() == pl.DataFrame({"a": one, "b": other}).n_unique()


def could_name(table: Table, name: str, role: str) -> bool:
    """Whether a column could hold case ids or activities: no people, amounts or times."""
    cells, texts = table.columns[name], sample(table, name)
    return not (
        cells.null_count() > 0.1 * len(cells) + 1
        or not texts
        or (rank_of(name, role) is None and is_known(name))
        or names.PERSON_WORDS.search(key_of(name))
        or (mostly(texts, _DECIMAL) and not mostly(texts, WHOLE_FLOAT))
        or is_time(texts[0])
        or re.fullmatch(r"\d\d?:\d\d.*", texts[0])
    )


def holds_transitions(table: Table, name: str) -> bool:
    cells = table.columns[name]
    if cells.dtype != pl.String or (cells[0] or "start").lower() not in names.TRANSITIONS:
        return False
    values = set(cells.drop_nulls().unique().head(50).str.to_lowercase())
    return {"start", "complete"} <= values <= names.TRANSITIONS


def only(table: Table, choices: Sequence[str], what: str, option: str) -> str | None:
    """The one candidate, if any. Copies of a column count as one."""
    if any(not table.columns[name].equals(table.columns[choices[0]]) for name in choices[1:]):
        raise InputError(
            f"In {table.name}, {listed(choices, ' or ')} could be {what}. Choose with {option}."
        )
    return choices[0] if choices else None


def not_found(table: Table, missing: dict[str, str]) -> InputError:
    """`missing` has the option for each role."""
    return InputError(
        f"Found no column for the {' or the '.join(missing)} in {table.name}, "
        f"which has {listed(table.columns) or 'none'}. "
        f"Name it with {' and '.join(missing.values())}, or add it to the export."
    )
