"""An event that is in several files counts once."""

import numpy as np
import polars as pl

from casecast.log.event_log import ACTIVITY, CASE, START, TIME, UTC_OFFSET
from casecast.log.wording import counted


def first_copies(
    events: dict[str, pl.Series], file: np.ndarray, unfinished: np.ndarray, notes: list[str]
) -> np.ndarray:
    """The rows to keep. Twins within one file are two events, and stay."""
    fixed = (CASE, ACTIVITY, START, TIME)
    own = [cells for name, cells in events.items() if name not in (*fixed, UTC_OFFSET)]
    table = pl.DataFrame(
        {name: events[name] for name in fixed}
        | {str(position): cells for position, cells in enumerate(own)}
        | {"file": file, "unfinished": unfinished}
    )
    telling = [name for name in map(str, range(len(own))) if _tells_events_apart(table, name)]

    def is_first(*key: str) -> np.ndarray:
        twin = pl.int_range(pl.len()).over(*key, "file").alias("twin")
        return table.select(pl.struct(*key, twin).is_first_distinct()).to_series().to_numpy()

    keep = is_first(*fixed, "unfinished", *telling)
    if alike := int((keep & ~is_first(*fixed, "unfinished")).sum()):
        notes.append(
            f"Kept {counted(alike, 'event')} that another file has at the same time, "
            "with other attributes."
        )
    if unfinished.any():  # a later export may have its end
        ended_in = pl.col("file").filter(~pl.col("unfinished"))
        elsewhere = (ended_in.min() != pl.col("file")).over(CASE, ACTIVITY, START).fill_null(False)
        keep = keep & ~table.select(pl.col("unfinished") & elsewhere).to_series().to_numpy()
    if repeats := int((~keep).sum()):
        notes.append(f"Left out {counted(repeats, 'event')} that another of the files has too.")
    return np.flatnonzero(keep)


def _tells_events_apart(table: pl.DataFrame, name: str) -> bool:
    """Not a case's status, which a later export updates; a row's number; or what a file lacks."""
    cells = pl.col(name)
    by_file = table.group_by("file").agg(
        filled=cells.count() > 0,
        varies=pl.struct(CASE, name).n_unique() > pl.col(CASE).n_unique(),
        counts=(cells.cast(pl.Float64, strict=False).diff() == 1).sum() == pl.len() - 1,
    )
    return bool(by_file["filled"].all() and by_file["varies"].any() and not by_file["counts"].all())
