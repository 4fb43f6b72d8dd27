"""Times from text, under a known format: one at a time, or a column at once."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta, timezone
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from casecast.log.values.texts import MISSING_VALUE
from casecast.log.values.time_formats import LONGEST, Layout, layout_of

SECOND = 1_000_000
DAY = 86_400 * SECOND
NO_OFFSET = 1 << 30
NO_TIME = -(1 << 62)
# Databases write 0001-01-01, 1899-12-30, 1900-01-01 or 9999-12-31 for "no date".
_EARLIEST, _LATEST = -25_566 * DAY, 375_000 * DAY
ZERO_DATES = ("0", "00000000", "0000-00-00", "0000-00-00 00:00:00", "00.00.0000", "00/00/0000")
MISSING_TIME = MISSING_VALUE | {*ZERO_DATES}

_PIECE = 1 << 16
_SHAPE = bytes.maketrans(b"123456789", b"0" * 9)
# A spreadsheet gives a bare date a midnight, and a bare clock a day.
MIDNIGHT = r",?[ T](?:00?:00(?::00(?:\.0+)?)?|12:00(?::00)?\s?[Aa][Mm])(?:Z| UTC| ?[-+][0-9:]+)?$"
_WHOLE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T"
_DAY_ZERO = r"^(?:1899-12-3[01]|1900-01-01|1970-01-01)[ T]"


class Clocks(NamedTuple):
    """A column of times as they were written."""

    wall: np.ndarray  # microseconds since 1970 on the writer's clock, or NO_TIME
    offset: np.ndarray  # that clock's seconds from UTC, or NO_OFFSET

    @classmethod
    def blank(cls, count: int) -> Clocks:
        return cls(np.full(count, NO_TIME), np.full(count, NO_OFFSET))


def is_real(wall: Any) -> Any:
    """False for a placeholder. It takes one time or an array."""
    return (wall >= _EARLIEST) & (wall < _LATEST)


def past_midnight(start: Any, end: Any) -> Any:
    """The end of work whose two clocks share a date: 22:00 to 06:00 ends on the next day.

    An end that is less than four hours early is a slip. It takes two times or two arrays.
    """
    return end + DAY * ((start - end >= DAY // 6) & (start - end < DAY))


def iso_text(time: int, offset: int | None) -> str:
    """Microseconds in UTC as ISO 8601: at an offset, or else naive."""
    local = datetime(1970, 1, 1) + timedelta(seconds=offset or 0, microseconds=time)
    zone = None if offset is None else timezone(timedelta(seconds=offset))
    return local.replace(tzinfo=zone).isoformat()


def parse_time(text: str, format: str) -> tuple[int, int] | None:
    """The time on the writer's clock, and its offset."""
    data = text.encode(errors="replace").replace(b"\n", b"?")
    layout = layout_of(format, data.translate(_SHAPE)) if len(data) <= LONGEST else None
    if layout is None:
        return None
    fields = {name: int(data[start:end]) for name, (start, end) in layout.spans.items()}
    wall, offset, valid = _compose(layout, fields)
    return (wall, offset) if valid else None


def parse_times(texts: pl.Series, format: str) -> Clocks:
    """`parse_time` for a column, in pieces that stay in the processor's cache."""
    starts = range(0, max(1, len(texts)), _PIECE)
    pieces = (_parse_piece(texts.slice(start, _PIECE), format) for start in starts)
    return Clocks(*map(np.concatenate, zip(*pieces, strict=True)))


def _parse_piece(texts: pl.Series, format: str) -> Clocks:
    clocks = Clocks.blank(len(texts))
    usable = texts.str.len_bytes() <= LONGEST
    rows, texts = usable.arg_true(), texts.filter(usable)
    if rows.is_empty():
        return clocks
    sizes = texts.str.len_bytes().to_numpy().astype(np.int64) + 1
    starts = np.cumsum(sizes) - sizes
    data = (texts.str.replace_all("\n", "?", literal=True).str.join("\n").item() + "\n").encode()
    codes = np.frombuffer(data, np.uint8)
    for shape, members in _by_shape(data.translate(_SHAPE), len(rows)):
        layout = layout_of(format, shape)
        if layout is None:
            continue
        digits = np.ascontiguousarray(sliding_window_view(codes, len(shape))[starts[members]].T)
        fields = {name: _number(digits[start:end]) for name, (start, end) in layout.spans.items()}
        wall, offset, valid = _compose(layout, fields)
        places = rows.to_numpy()[members]
        clocks.wall[places] = np.where(valid, wall, NO_TIME)
        clocks.offset[places] = np.where(valid, offset, NO_OFFSET)
    return clocks


def _by_shape(shapes: bytes, count: int) -> list[tuple[bytes, np.ndarray | slice]]:
    first = shapes[: shapes.index(b"\n") + 1]
    if len(first) * count == len(shapes) and shapes == first * count:
        return [(first[:-1], slice(None))]
    each = pl.Series("shape", [shapes[:-1].decode()]).str.split("\n")[0]
    groups = each.alias("shape").to_frame().with_row_index().group_by("shape").agg("index")
    pairs = zip(groups["shape"], groups["index"], strict=True)
    return [(shape.encode(), members.to_numpy()) for shape, members in pairs]


def _number(digits: np.ndarray) -> np.ndarray:
    number: Any = np.zeros(digits.shape[1], np.int32 if len(digits) <= 6 else np.int64)
    for digit in digits:
        number *= 10
        number += digit - ord("0")
    return number


def _compose(layout: Layout, fields: dict[str, Any]) -> tuple[Any, Any, Any]:
    """The wall time, its offset and whether it exists. Fields are all ints or all arrays."""
    get: Callable[..., Any] = fields.get
    micros = fields["f"] * 10 ** (6 - _width(layout, "f")) if "f" in fields else 0
    if "epoch" in fields:
        return fields["epoch"] * SECOND + micros, 0, True
    if "days" in fields:
        scale = 10 ** _width(layout, "part") if "part" in fields else 1
        # A day's fraction is not exact, so it is rounded to milliseconds.
        millis = (_wide(get("part", 0)) * 86_400_000 + scale // 2) // scale
        days = fields["days"] - 25_569
        return _wide(days) * DAY + millis * 1000, NO_OFFSET, (days >= 0) & (days < 47_482)

    year = fields["Y"] if "Y" in fields else fields["y"] + 1900 + 100 * (fields["y"] < 69)
    month, day = layout.month or fields["m"], fields["d"]
    hour, minute, second = get("H", 0), get("M", 0), get("S", 0)
    leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0))
    last_day = 30 + ((month + (month >> 3)) & 1) - (month == 2) * (2 - leap)
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= last_day)
    if layout.afternoon is not None:
        valid &= hour <= 12
        hour = hour % 12 + 12 * layout.afternoon
    seconds = hour * 3600 + minute * 60 + second
    valid &= (minute < 60) & (second <= 60) & (seconds <= 86_400)
    offset = NO_OFFSET
    if layout.zone is not None:
        offset = layout.zone + layout.sign * (
            get("zh", 0) * 3600 + get("zm", 0) * 60 + get("zs", 0)
        )
        valid &= (get("zm", 0) < 60) & (abs(offset) <= 18 * 3600)

    # In years that begin with March, the leap day is the last and months have a regular length.
    year = year - (month <= 2)
    days = 365 * year + year // 4 - year // 100 + year // 400
    days += (153 * ((month + 9) % 12) + 2) // 5 + day - 719_469
    return (_wide(days) * 86_400 + seconds) * SECOND + micros, offset, valid


def _width(layout: Layout, name: str) -> int:
    start, end = layout.spans[name]
    return end - start


def _wide(number: Any) -> Any:
    return number if isinstance(number, int) else number.astype(np.int64)


def join_time(parts: Sequence[str | None], *, needs_clock: bool) -> str | None:
    """A date and a clock from separate columns, as one text.

    A date alone is midnight, unless it `needs_clock`. A whole time in ISO 8601 needs no date.
    """
    day, *rest = parts
    if day is None and rest[-1] and re.match(_WHOLE, rest[-1]):
        return rest[-1]
    if day is None or day in MISSING_TIME:
        return day
    clocks = [re.sub(_DAY_ZERO, "", part) for part in rest if part and part not in MISSING_VALUE]
    if not clocks:
        return None if needs_clock else day
    return " ".join([re.sub(MIDNIGHT, "", day), *clocks])


def join_times(parts: Sequence[pl.Series], *, needs_clock: bool) -> pl.Series:
    """`join_time` for columns."""
    day, *rest = (pl.lit(part) for part in parts)
    clocks = [pl.when(~it.is_in(MISSING_VALUE)).then(it.str.replace(_DAY_ZERO, "")) for it in rest]
    pieces = [day.str.replace(MIDNIGHT, ""), *clocks]
    joined = (
        pl.when(day.is_null() & rest[-1].str.contains(_WHOLE))
        .then(rest[-1])
        .when(day.is_null() | day.is_in(MISSING_TIME))
        .then(day)
        .when(pl.all_horizontal(clock.is_null() for clock in clocks))
        .then(None if needs_clock else day)
        .otherwise(pl.concat_str(pieces, separator=" ", ignore_nulls=True))
    )
    return pl.select(joined).to_series()
