"""Which formats fit a column of times."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from casecast.log.values.time_formats import EPOCH, LONGEST, SERIAL
from casecast.log.values.times import DAY, NO_TIME, Clocks, parse_time, parse_times

_ORDERS = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d")
_NUMERIC = [order.replace("-", mark) for mark in "-/." for order in _ORDERS]
DAY_OR_MONTH_FIRST = frozenset(it for it in _NUMERIC if it.startswith(("%d", "%m")))
DATES = (
    *_NUMERIC,
    *("%d %b %Y", "%d %b %y", "%b %d %Y", "%Y %b %d", "%Y年%m月%d日", "%d. %m. %Y"),
    "%Y%m%dT%H%M%S",
)
# Only a column that is known to hold times is read so: any other could be an id or an amount.
AS_NUMBERS = ("%Y%m%d", "%Y%m%d%H%M%S", "%Y%m%d%H%M", EPOCH, SERIAL)
PACKED_CLOCKS = tuple(
    f"{day} {clock}" for day in (*_NUMERIC, "%Y%m%d") for clock in ("%H%M", "%H%M%S")
)
_SEVERAL_NUMBERS = re.compile(r"\d\D+\d")
_THIS_ERA = range(-25_567 * DAY, 47_482 * DAY)  # 1900 to 2099


def is_time(text: str, formats: tuple[str, ...] = DATES) -> bool:
    return any(_candidates(text, formats))


def days_of(text: str) -> set[int]:
    """The days since 1970 that a text could stand for."""
    formats = _candidates(text, DATES + AS_NUMBERS)
    return {parsed[0] // DAY for format in formats if (parsed := parse_time(text, format))}


def _candidates(text: str, formats: tuple[str, ...]) -> Iterator[str]:
    """The formats that fit one value."""
    if not (_SEVERAL_NUMBERS.search(text[:LONGEST]) or (EPOCH in formats and text.isdigit())):
        return
    for format in formats:
        parsed = parse_time(text, format)
        if parsed and (format not in AS_NUMBERS or parsed[0] in _THIS_ERA):
            yield format
            if format.startswith("%Y") and format in DATES + AS_NUMBERS:
                return  # nothing else can fit, or should


def fits(texts: pl.Series, formats: tuple[str, ...] = DATES) -> dict[str, Clocks]:
    """A column of text as times, under each of the formats that fit most of its values."""
    present = texts.drop_nulls()
    sample = present.gather_every(len(present) // 64 + 1).to_list()
    seen = {it for text in sample[:: len(sample) // 8 + 1] for it in _candidates(text, formats)}
    # A format that fails on the sample is tried only for the sake of the message.
    tried = {it for it in seen if all(parse_time(text, it) for text in sample)} or seen
    parsed = {format: parse_times(texts, format) for format in formats if format in tried}
    counts = {format: np.count_nonzero(it.wall != NO_TIME) for format, it in parsed.items()}
    best = {format: it for format, it in parsed.items() if counts[format] == max(counts.values())}
    # Clocks of at most four digits have no seconds.
    for format in [format for format in best if format.endswith(" %H%M")]:
        best.pop(format + "%S", None)
    return _by_place_of_year(best)


def _by_place_of_year(best: dict[str, Clocks]) -> dict[str, Clocks]:
    """Days read as two-digit years spread over decades. Failing that, the year stands last."""
    first = {format: it for format, it in best.items() if format.startswith("%y")}
    last = {format: it for format, it in best.items() if format not in first}
    if not first or not last:
        return best
    span_first, span_last = (min(map(_years, side.values())) for side in (first, last))
    if span_last >= 4 * span_first:
        return first
    undecided = span_first < 4 * span_last and "%y-%m-%d" in first
    return best if undecided else last


def _years(clocks: Clocks) -> float:
    return max(1.0, float(np.ptp(clocks.wall[clocks.wall != NO_TIME])) / (365 * DAY))


def date_part(format: str) -> str:
    """The order and the separator of a date, whatever its year's length and its clock."""
    return format.replace("%y", "%Y")[:8]
