"""Sources whose columns have types: Polars, pandas and Arrow tables."""

import re
from typing import Any

import polars as pl
lazy import pyarrow as pa

from casecast.errors import InputError
from casecast.log import limits
from casecast.log.table import Origin, Table, make_table, texts_of
from casecast.log.values.texts import as_text
from casecast.log.wording import listed

_UNEVEN_OFFSET = re.compile(r"([-+]\d\d):?(?!00)(\d\d)")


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
    is_arrow = hasattr(source, "column_names")
    frame = from_arrow(pa.table(source)) if is_arrow else pl.DataFrame(source)
    return _table(frame.columns, frame.get_columns(), name)


def uneven_offset(field: pa.Field) -> str | None:
    """The zone of an Arrow column of times, if it is one such as "+05:30", which Polars lacks."""
    found = _UNEVEN_OFFSET.fullmatch(getattr(field.type, "tz", None) or "")
    return f"{found[1]}:{found[2]}" if found else None


def from_arrow(table: pa.Table) -> pl.DataFrame:
    """The table in Polars. Times at an uneven offset become ISO 8601 text, which keeps it."""
    for position, field in enumerate(table.schema):
        if offset := uneven_offset(field):
            utc = pl.Series(table[position].cast(pa.timestamp(field.type.unit)))
            local = utc.dt.offset_by(offset.lstrip("+").replace(":", "h") + "m")
            texts = local.dt.strftime(f"%FT%T%.6f{offset}")
            table = table.set_column(position, field.name, texts.to_arrow())
    return pl.DataFrame(table)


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
