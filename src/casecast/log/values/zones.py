"""From a writer's clock to UTC, and from UTC to the local time of day."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from casecast.errors import InputError, near_matches
from casecast.log.values.times import DAY, NO_OFFSET, NO_TIME, SECOND, Clocks
from casecast.log.wording import quoted

_EPOCH = datetime(1970, 1, 1)
_SECOND = timedelta(seconds=1)
_SAMPLE = 2000
# One zone for each widespread way of changing the clocks.
_CHANGING_ZONES = (
    *(f"Europe/{city}" for city in ("Berlin", "London", "Helsinki")),
    *(f"America/{city}" for city in ("New_York", "Chicago", "Denver", "Los_Angeles", "Halifax")),
    *("America/Anchorage", "America/Santiago", "America/Sao_Paulo", "America/Mexico_City"),
    *("Asia/Jerusalem", "Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland"),
)


def check_zone(name: str) -> None:
    try:
        ZoneInfo(name)
    except KeyError, ValueError, OSError:
        offer = near_matches(name, ["Europe/Berlin", *sorted(available_timezones())])
        raise InputError(f"{quoted(name)} is not a time zone. {offer}") from None


@dataclass(frozen=True)
class Zone:
    """Where a time without an offset is taken to be: in a named zone, or at a fixed offset.

    When clocks go back, a repeated time is its first occurrence. When they go forward, a time that
    was skipped is read as if they had not yet.
    """

    name: str | None
    fixed: int

    @cached_property
    def _info(self) -> ZoneInfo:
        return ZoneInfo(self.name or "UTC")

    def place(self, wall: int, offset: int) -> tuple[int, int]:
        """A time in UTC, and the offset of the local time of day."""
        if self.name is None:
            offset = self.fixed if offset == NO_OFFSET else offset
            return wall - offset * SECOND, offset
        time = wall - (self._offset_of_wall(wall) if offset == NO_OFFSET else offset) * SECOND
        return time, self._offset_at(time)

    def place_all(self, clocks: Clocks) -> tuple[np.ndarray, np.ndarray]:
        """`place` for a column. NO_TIME stays."""
        known = clocks.wall != NO_TIME
        wall, offset = np.where(known, clocks.wall, 0), clocks.offset.copy()
        naive = offset == NO_OFFSET
        offset[naive] = _by_day(self._offset_of_wall, wall[naive]) if self.name else self.fixed
        times = wall - offset * SECOND
        local = _by_day(self._offset_at, times) if self.name else offset
        return np.where(known, times, NO_TIME), local

    def count_unclear(self, clocks: Clocks) -> int:
        """How many times fall in a repeated or a skipped hour."""
        wall = clocks.wall[(clocks.wall != NO_TIME) & (clocks.offset == NO_OFFSET)]
        later = _by_day(lambda time: self._offset_of_wall(time, fold=1), wall)
        return int(np.count_nonzero(_by_day(self._offset_of_wall, wall) != later))

    def _offset_of_wall(self, wall: int, fold: int = 0) -> int:
        time = _EPOCH + timedelta(microseconds=wall)
        return (
            self._info.utcoffset(time.replace(fold=1) if fold else time) or timedelta()
        ) // _SECOND

    def _offset_at(self, time: int) -> int:
        local = (_EPOCH + timedelta(microseconds=time)).replace(tzinfo=UTC).astimezone(self._info)
        return (local.utcoffset() or timedelta()) // _SECOND


def zone_that_fits(clocks: Clocks) -> str | None:
    """A zone whose clocks change as these times' offsets do."""
    rows = np.flatnonzero(clocks.offset != NO_OFFSET)
    rows = rows[:: len(rows) // _SAMPLE + 1]
    offsets = clocks.offset[rows].astype(np.int64)
    if len(np.unique(offsets)) != 2:
        return None
    times = clocks.wall[rows] - offsets * SECOND
    for name in _CHANGING_ZONES:
        zone = Zone(name, 0)
        pairs = zip(times.tolist(), offsets.tolist(), strict=True)
        if all(zone._offset_at(time) == offset for time, offset in pairs):
            return name
    return None


def _by_day(offset_of: Callable[[int], int], times: np.ndarray) -> np.ndarray:
    """Ask twice for each day, and for each time only on the days when the clocks change."""
    if not len(times):
        return np.zeros(0, np.int64)
    day = times // DAY
    first = int(day.min())
    day -= first
    opening, closing = np.zeros((2, int(day.max()) + 1), np.int64)
    for it in np.flatnonzero(np.bincount(day)).tolist():
        opening[it] = offset_of((first + it) * DAY)
        closing[it] = offset_of((first + it + 1) * DAY - 1)
    offsets = opening[day]
    changing = np.flatnonzero(offsets != closing[day])
    offsets[changing] = [offset_of(time) for time in times[changing].tolist()]
    return offsets
