"""Times from text in a known format: a column with Polars, or one value without its overhead."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from casecast.log.values.texts import MISSING_VALUE
from casecast.log.values.time_formats import EPOCH, LONGEST, NUMBERS, ZONES, read_date, split_format

SECOND = 1_000_000
DAY = 86_400 * SECOND
DAY_ZERO = datetime(1970, 1, 1)
NO_OFFSET = 1 << 30
NO_TIME = -(1 << 62)
# Databases write 0001-01-01, 1899-12-30, 1900-01-01 or 9999-12-31 for "no date".
_EARLIEST, _LATEST = -25_566 * DAY, 375_000 * DAY
_ZERO_DATES = product(
    (
        "0000-00-00",
        "0000/00/00",
        "00000000",
        *(f"00{it}00{it}{year}" for it in "-/." for year in ("00", "0000")),
    ),
    ("", *(mark + "00:00:00.000000000"[:end] for mark in " T" for end in (5, 8, *range(10, 19)))),
    ("", "Z", " UTC", "+00", "+00:00", " +0000"),
)
MISSING_TIME = MISSING_VALUE | {"0", "0" * 14, *map("".join, _ZERO_DATES)}

_SAMPLE, _MOST_SPELLINGS = 128, 12
# A spreadsheet gives a bare date a midnight, and a bare clock a day.
MIDNIGHT = r",?[ T](?:00?:00(?::00(?:\.0+)?)?|12:00(?::00)?\s?[Aa][Mm])(?:Z| UTC| ?[-+][0-9:]+)?$"
_WHOLE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}T"
_NO_DAY = r"^(?:1899-12-3[01]|1900-01-01|1970-01-01)[ T]"


class Clocks(NamedTuple):
    """A column of times as they were written."""

    wall: np.ndarray  # microseconds since 1970 on the writer's clock, or NO_TIME
    offset: np.ndarray  # that clock's seconds from UTC, or NO_OFFSET

    @classmethod
    def blank(cls, count: int) -> Clocks:
        return cls(np.full(count, NO_TIME), np.full(count, NO_OFFSET))

    def without(self, rows: np.ndarray) -> Clocks:
        """With no time in the rows marked true."""
        return Clocks(np.where(rows, NO_TIME, self.wall), np.where(rows, NO_OFFSET, self.offset))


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
    local = DAY_ZERO + timedelta(seconds=offset or 0, microseconds=time)
    zone = None if offset is None else timezone(timedelta(seconds=offset))
    return local.replace(tzinfo=zone).isoformat()


def parse_time(text: str, format: str) -> tuple[int, int] | None:
    """The time on the writer's clock and its offset, or None if the text does not fit."""
    if format in NUMBERS:
        number = text.replace(",", ".") if re.fullmatch(NUMBERS[format], text) else "nan"
        wall, offset = _from_number(float(number), format)
        return None if wall == NO_TIME else (int(wall), offset)
    date_format, pattern = split_format(format)
    found = pattern.fullmatch(text) if len(text) <= LONGEST else None
    fields = defaultdict(str, found.groupdict("") if found else {})
    if not found or not (day := read_date(fields["date"] + fields["year"], date_format)):
        return None
    hour, minute, second = (int(fields[name] or 0) for name in "HMS")
    half = fields["p"][:1].lower()
    if (hour, minute, second) > ((12, 60) if half else (24, 0, 0)) or minute > 59 or second > 60:
        return None
    seconds = (hour % 12 + 12 * (half == "p") if half else hour) * 3600 + minute * 60 + second
    wall = (day.replace(tzinfo=None) - DAY_ZERO) // timedelta(microseconds=1) + seconds * SECOND
    wall += int(fields["f"].ljust(6, "0")[:6])
    if not (fields["zone"] or fields["sign"]):
        shift = day.utcoffset()
        return wall, NO_OFFSET if shift is None else int(shift.total_seconds())
    hour, minute, second = (int(fields["sign"] + (fields[f"z{name}"] or "0")) for name in "HMS")
    offset = (ZONES.get(fields["zone"].lower(), 0) + hour) * 3600 + minute * 60 + second
    return (wall, offset) if abs(offset) <= 18 * 3600 else None


def _from_number(number: Any, format: str) -> tuple[Any, int]:
    """The wall time and the offset of a float or an array of them. NaN gives NO_TIME."""
    if format == EPOCH:
        unit = np.searchsorted([1e10, 1e13, 1e16], number, "right")
        return np.where(number > 0, np.round(number * 1000.0 ** (2 - unit)), NO_TIME), 0
    wall = np.round((number - 25_569) * (DAY / 1000)) * 1000  # A day's fraction is not exact.
    return np.where((wall >= 0) & (wall < 47_482 * DAY), wall, NO_TIME), NO_OFFSET


def parse_times(texts: pl.Series, format: str) -> Clocks:
    """`parse_time` for a column.

    Polars reads each spelling that a sample shows. A column has few different dates, and few
    texts in other spellings, so those can be read one at a time.
    """
    clocks = Clocks.blank(len(texts))
    rows, texts = texts.is_not_null().arg_true().to_numpy(), texts.drop_nulls()
    if format in NUMBERS:
        numbers = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        numbers = numbers.set(~texts.str.contains(f"^{NUMBERS[format]}$"), None)
        clocks.wall[rows], offset = _from_number(numbers.to_numpy(), format)
        clocks.offset[clocks.wall != NO_TIME] = offset
        return clocks
    date_format = split_format(format)[0]
    for spelling, width, offset, year in _spellings(texts, format):
        if width:  # Polars knows no names but English ones, so it gets the clock alone.
            tails = texts.str.tail(width)
            wall = _with_polars("19700101" + tails, "%Y%m%d" + spelling)
            # To Polars a space may also be no space, which would cut a text in the wrong place.
            fits = (wall >= 0) & tails.str.starts_with(spelling.partition("%")[0]).to_numpy()
            days = _parse_distinct(texts.filter(fits).str.head(-width) + year, date_format).wall
            wall[fits] += days
            fits[fits] = days != NO_TIME
        else:
            wall = _with_polars(texts, date_format + spelling)
            # Polars takes "24" for a year of %Y, and has other centuries for %y.
            fits = (wall >= 0) & (wall < 36_000 * DAY)
        clocks.wall[rows], clocks.offset[rows] = wall, offset
        rows, texts = rows[~fits], texts.filter(~fits)
    clocks.wall[rows], clocks.offset[rows] = _parse_distinct(texts, format)
    clocks.offset[clocks.wall == NO_TIME] = NO_OFFSET
    return clocks


def _with_polars(texts: pl.Series, format: str) -> np.ndarray:
    times = texts.str.to_datetime(format, time_unit="us", strict=False, cache=False)
    return times.to_physical().fill_null(NO_TIME).to_numpy(writable=True)


def _parse_distinct(texts: pl.Series, format: str) -> Clocks:
    distinct = texts.unique()
    times = [parse_time(text, format) or (NO_TIME, NO_OFFSET) for text in distinct]
    codes = texts.cast(pl.Enum(distinct)).to_physical().to_numpy()
    return Clocks(*(column[codes] for column in np.array(times, np.int64).reshape(-1, 2).T))


def _spellings(texts: pl.Series, format: str) -> list[tuple[str, int, int, str]]:
    """What follows the date, commonest first: its format, width, offset and any year in it.

    The width is 0 after a date of plain numbers, which need not be cut off.
    """
    spellings = Counter[tuple[str, int, int, str]]()
    for text in texts.gather_every(len(texts) // _SAMPLE + 1) if len(texts) > _SAMPLE else ():
        time, found = parse_time(text, format), split_format(format)[1].fullmatch(text[:LONGEST])
        if not time or not found:
            continue
        fields = defaultdict(str, found.groupdict(""))
        codes = {"p": "%p", "f": f"%{len(fields['f'])}f", "S": "%S", "M": "%M"}
        for name, code in (codes | {"H": "%I" if fields["p"] else "%H"}).items():
            if fields[name]:
                text = text[: found.start(name)] + code + text[found.end(name) :]
        spelling = re.sub(r"\.%(?![369]f)\d+f", "%.f", text[found.end("date") :])
        # Polars would split the clock "12345" as 12:34:5, and has only three lengths of fraction.
        is_clear = len(fields["H"]) > ("%H%M" in spelling)
        if is_clear and not re.search(r"%(?![369]f)\d", spelling):
            is_plain = re.fullmatch(r"\d+[-./]\d+[-./]\d+", fields["date"]) and "%H%M" not in format
            width = 0 if is_plain else found.end() - found.end("date")
            spellings[spelling, width, time[1], fields["year"]] += 1
    return [spelling for spelling, _ in spellings.most_common(_MOST_SPELLINGS)]


def join_time(parts: Sequence[str | None], *, needs_clock: bool) -> str | None:
    """A date and a clock from separate columns, as one text.

    A date alone is midnight, unless it `needs_clock`. A whole time in ISO 8601 needs no date.
    """
    day, *rest = parts
    if day is None and rest[-1] and re.match(_WHOLE, rest[-1]):
        return rest[-1]
    if day is None or day in MISSING_TIME:
        return day
    clocks = [re.sub(_NO_DAY, "", part) for part in rest if part and part not in MISSING_VALUE]
    if not clocks:
        return None if needs_clock else day
    return " ".join([re.sub(MIDNIGHT, "", day), *clocks])


def join_times(parts: Sequence[pl.Series], *, needs_clock: bool) -> pl.Series:
    """`join_time` for columns."""
    day, *rest = (pl.lit(part) for part in parts)
    clocks = [pl.when(~it.is_in(MISSING_VALUE)).then(it.str.replace(_NO_DAY, "")) for it in rest]
    # With its lost zero, Polars can read a clock such as 80500.
    pieces = [day.str.replace(MIDNIGHT, ""), *(it.str.replace(r"^\d{5}$", "0$0") for it in clocks)]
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
