"""Sources whose columns have types: Parquet, and Polars, pandas and Arrow tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.table import Origin, Table, make_table, text_bytes, texts_of
from casecast.log.values.texts import as_text
from casecast.log.wording import listed

_PARQUET_RATIO = 25  # what a Parquet file is taken to unpack to, for the limit on cells


@contextmanager
def reading_parquet(path: Path | None = None) -> Iterator[None]:
    it = path or "It"
    try:
        yield
    except pl.exceptions.PolarsError, pl.exceptions.PanicException:
        raise InputError(
            f"{it} is damaged or cut short, or no Parquet file. Export it again, or name the files."
        ) from None
    except OSError as error:
        raise InputError(
            f"{it} does not open: {error.strerror or error}. Check the path."
        ) from None


def read_parquet(scan: pl.LazyFrame, size: int, name: str) -> Table:
    with reading_parquet():
        rows = scan.select(pl.len()).collect().item()
        limits.check_shape(rows, len(scan.collect_schema()), _PARQUET_RATIO * size)
        frame = scan.collect()
    limits.check_text(text_bytes(frame.get_columns()), _PARQUET_RATIO * size)
    return _table(frame.columns, frame.get_columns(), name)


def read_frame(source: Any, name: str = "the table") -> Table:
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if hasattr(source, "iloc") and source.ndim == 2:
        # An index counts as columns if it has names.
        source = source.reset_index(drop=not any(source.index.names), allow_duplicates=True)
        columns = [_from_pandas(cells) for _, cells in source.items()]
        return _table([str(it) for it in source.columns], columns, name)
    if not hasattr(source, "__arrow_c_stream__"):
        raise InputError(
            f"It is a {type(source).__name__}. Give a path, or a Polars, pandas or Arrow table."
        )
    frame = source if isinstance(source, pl.DataFrame) else pl.DataFrame(source)
    return _table(frame.columns, frame.get_columns(), name)


def _from_pandas(cells: Any) -> pl.Series:
    kind = cells.dtype.kind
    if kind == "M" and getattr(cells.dtype, "tz", None):
        if zone := getattr(cells.dtype.tz, "key", None) or getattr(cells.dtype.tz, "zone", None):
            utc = pl.Series(cells.dt.tz_convert(None).to_numpy())
            return utc.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    elif kind in "iufMm" and (values := cells.to_numpy()).dtype != object:
        return pl.Series(values.astype(f"{kind}8[us]") if kind in "Mm" else values)
    pairs = zip(cells.tolist(), cells.isna().tolist(), strict=True)
    return pl.Series([None if blank else as_text(it) for it, blank in pairs], dtype=pl.String)


def _table(names: list[str], columns: list[pl.Series], name: str) -> Table:
    limits.check_shape(0, len(names), 0)
    kept, notes = {}, []
    for position, cells in enumerate(columns):
        if not cells.dtype.is_nested() and cells.dtype != pl.Binary:
            kept[position] = _plain(cells.alias(""))
    if nested := [name for position, name in enumerate(names) if position not in kept]:
        notes.append(f"Left out {listed(nested)}: lists, structures and bytes are not read.")
    names = [names[position] for position in kept]
    return make_table(Origin(name), names, list(kept.values()), notes=notes)


def _plain(cells: pl.Series) -> pl.Series:
    """As text, an integer, a float or a time in microseconds."""
    dtype = cells.dtype
    if dtype == pl.String or dtype.is_integer():
        return cells
    if dtype == pl.Float32:  # by its shortest spelling, 0.1 stays 0.1
        return cells.fill_nan(None).cast(pl.String).cast(pl.Float64)
    if dtype.is_float():
        return cells.cast(pl.Float64).fill_nan(None)
    if dtype == pl.Duration:
        return cells.dt.total_microseconds() / 1e6
    if dtype in (pl.Date, pl.Datetime):
        return cells.cast(pl.Datetime("us", getattr(dtype, "time_zone", None)), strict=False)
    if dtype == pl.Object:
        return pl.Series([as_text(value) for value in cells], dtype=pl.String)
    return texts_of(cells) if dtype == pl.Time else cells.cast(pl.String)
