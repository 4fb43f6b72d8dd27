"""Lengths of time as users write them: `7d`, `36 hours`."""

import re
from datetime import timedelta

from casecast.errors import InputError
from casecast.log.event_log import DAY, HOUR, SECOND

UNITS = {
    name: length
    for names, length in {
        "s sec second seconds": SECOND,
        "m min minute minutes": 60 * SECOND,
        "h hour hours": HOUR,
        "d day days": DAY,
        "w week weeks": 7 * DAY,
    }.items()
    for name in names.split()
}
LONGEST = 36_500 * DAY


def parse_span(given: str | timedelta, option: str) -> float:
    """The microseconds of an option's value."""
    if isinstance(given, timedelta):
        length = given.total_seconds() * SECOND
    else:
        found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([a-z]+)", str(given).strip().lower(), re.ASCII)
        length = float(found[1]) * UNITS.get(found[2], 0) if found else 0
    if not 0 < length <= LONGEST:
        raise InputError(
            f"{option} takes a length of time up to 100 years, such as 7d, 36h or 2w, not {given}."
        )
    return length
