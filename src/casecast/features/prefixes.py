"""A prefix encoding as a table, for use with other learners."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from casecast.cohort.audit import audit
from casecast.cohort.moments import event_moments
from casecast.features import timing
from casecast.features.encoder import Encoder
from casecast.features.encodings import make_encoder
from casecast.features.fields import fit_fields, require_columns
from casecast.log.event_log import CASE, EventLog
from casecast.log.read import Source, read_like, read_log
from casecast.log.walk import Arrays, walk


def encode_prefixes(
    log: EventLog | Source,
    encoding: str = "history",
    *,
    size: int | None = None,
    fitted_on: EventLog | Source | None = None,
    use: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> pl.DataFrame:
    """A row for each event: its `case`, then the features of the prefix that it ends.

    The audit and the vocabularies come from `fitted_on`, the training cases, or else from the log
    itself. A category is a code: 0 for "other", then by falling frequency.
    """
    training = log if fitted_on is None else fitted_on
    training = training if isinstance(training, EventLog) else read_log(training)
    fields = fit_fields(training, audit(training, use=use, ignore=ignore))
    encoder = make_encoder(fields, encoding, size, with_clock=False)
    log = read_like(log, training.read_options)
    require_columns(log, fields.columns)
    names = _distinct([column.name for column in encoder.columns])
    table = pl.from_numpy(prefix_table(encoder, log), names, orient="row")
    return table.insert_column(0, log.events[CASE].alias("case"))


def prefix_table(encoder: Encoder, log: EventLog) -> np.ndarray:
    def read(state: Arrays, now: np.ndarray) -> Arrays:
        return {"table": encoder.read(state, timing.read(state, now))}

    return walk(encoder, encoder.encode(log), log.offsets, event_moments(log), read)[0]["table"]


def _distinct(names: list[str]) -> list[str]:
    """A log's own column may be called "activity" or "month" too."""
    seen: dict[str, None] = {}
    for name in names:
        while name in seen:
            name += "'"
        seen[name] = None
    return list(seen)
