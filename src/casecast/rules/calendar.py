"""When a business's clock runs: its working hours, its holidays and its time zone."""

import re
import warnings
from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
lazy import holidays

from casecast.errors import InputError, near_matches
from casecast.log.event_log import DAY, SECOND
from casecast.log.values.times import NO_OFFSET, Clocks
from casecast.log.values.zones import Zone
from casecast.storage.parts import stored

USUAL_HOURS = "Mon-Fri 09:00-17:00"
FIRST_YEAR, END_YEAR = 1900, 2250
HOLIDAY_YEARS = range(1970, 2101)
NEVER = np.iinfo(np.int64).max

MINUTE = 60 * SECOND
MINUTES_A_DAY = 24 * 60
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_NUMBERS = {name: number for number, day in enumerate(WEEKDAYS) for name in (day, day[:3])}
_DAYS = re.compile(r"([a-z]+)(?:-([a-z]+))?")
_HOURS = re.compile(r"([0-9]{1,2})(?::([0-5][0-9]))?-([0-9]{1,2})(?::([0-5][0-9]))?")


@stored("calendar", "working_hours holidays pause zone")
@dataclass(frozen=True)
class Calendar:
    """Times are in UTC if there is a `zone`, and otherwise on the local clock."""

    working_hours: str = USUAL_HOURS
    holidays: tuple[str, ...] = ()
    pause: str | None = None
    zone: str | None = None

    @cached_property
    def working_day(self) -> int:
        """The commonest length of a working day, and of two such the longer."""
        lengths = Counter(int(minutes) for minutes in self._week.sum(axis=1) if minutes)
        return max(lengths, key=lambda minutes: (lengths[minutes], minutes)) * MINUTE

    @property
    def working_week(self) -> int:
        return int(self._week.sum()) * MINUTE

    def worked(self, times: np.ndarray) -> np.ndarray:
        """The working time from the calendar's first day up to each time."""
        opens, closes, before = self._shifts
        shift = np.maximum(opens.searchsorted(times, side="right") - 1, 0)
        return before[shift] + np.maximum(np.minimum(times, closes[shift]) - opens[shift], 0)

    def time_when(self, worked: np.ndarray) -> np.ndarray:
        """The first time by which so much has been worked, or NEVER."""
        opens, _, before = self._shifts
        shift = np.clip(before.searchsorted(worked) - 1, 0, len(opens) - 1)
        return np.where(worked > before[-1], NEVER, opens[shift] + worked - before[shift])

    @cached_property
    def _week(self) -> np.ndarray:
        return _working_minutes(self.working_hours)

    @cached_property
    def _shifts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """When each stretch of work opens and closes, and the time worked before it."""
        days = np.arange(str(FIRST_YEAR), str(END_YEAR), dtype="datetime64[D]")
        closed = [day for entry in self.holidays for day in _days_off(entry)]
        numbers = days[~np.isin(days, np.array(closed, "datetime64[D]"))].astype(np.int64)
        edges = []
        for weekday, minutes in enumerate(self._week):
            changes = np.flatnonzero(np.diff(minutes, prepend=False, append=False))
            midnights = numbers[(numbers + 3) % 7 == weekday] * DAY  # Day 0 was a Thursday.
            edges.append((midnights[:, None] + changes * MINUTE).ravel())
        local = np.sort(np.concatenate(edges))
        opens, closes = (_in_utc(local, self.zone) if self.zone else local).reshape(-1, 2).T.copy()
        return opens, closes, np.concatenate([[0], np.cumsum(closes - opens)])


def _working_minutes(text: str) -> np.ndarray:
    """[weekday, minute] from days followed by their hours, any number of times."""

    def fault(problem: str) -> InputError:
        return InputError(
            f"--working-hours: {problem}. Write days and then their hours, as in "
            '"Mon-Fri 09:00-12:00 13:00-17:00; Sat 09:00-13:00".'
        )

    week = np.zeros(7 * MINUTES_A_DAY, bool)
    days: list[int] = []
    has_hours = False
    words = [word for word in re.split(r"[\s,;]+", text.lower()) if word]
    words = re.sub(r" ?[-\u2013] ?", "-", " ".join(words)).split()
    if len(words) > 50:
        raise fault("more than 50 ranges of days and hours")
    for word in words:
        if (named := _DAYS.fullmatch(word)) and {*named.groups(named[1])} <= _DAY_NUMBERS.keys():
            first, last = (_DAY_NUMBERS[name] for name in named.groups(named[1]))
            more = [first + step for step in range((last - first) % 7 + 1)]
            days, has_hours = more if has_hours else days + more, False
        elif (hours := _HOURS.fullmatch(word)) and days:
            open_hour, open_minute, close_hour, close_minute = map(int, hours.groups("0"))
            opens, closes = open_hour * 60 + open_minute, close_hour * 60 + close_minute
            if opens == closes or opens >= MINUTES_A_DAY or closes > MINUTES_A_DAY:
                raise fault(f"{word!r} is not a stretch of a day (a whole one is 00:00-24:00)")
            if closes < opens and hours[4] is None:
                raise fault(f"{word!r} ends before it starts (a night shift is 22:00-06:00)")
            minutes = np.arange(opens, closes if closes > opens else closes + MINUTES_A_DAY)
            week[(np.array(days)[:, None] * MINUTES_A_DAY + minutes) % len(week)] = True
            has_hours = True
        else:
            raise fault(f"cannot read {word!r}")
    if not has_hours:
        raise fault("hours are missing at the end")
    return week.reshape(7, -1)


def _days_off(entry: str) -> list[date]:
    advice = 'Name a country or region such as "DE" or "DE-BY", or a date such as 2024-12-24.'
    if entry[:1].isdigit():
        try:
            return [date.fromisoformat(entry)]
        except ValueError:
            raise InputError(f"--holidays: {entry!r} is not a date. {advice}") from None

    country, _, region = entry.upper().partition("-")
    known = holidays.list_supported_countries()
    if country not in known:
        raise InputError(f"--holidays: no country has the code {country!r}. {advice}")
    regions = {name.upper(): name for name in known[country]}
    if region and region not in regions:
        offer = near_matches(region, regions.values()) or f'Write "{country}" alone.'
        raise InputError(f"--holidays: {country} has no region {region!r}. {offer}")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some lunar calendars warn of years far from today.
        return list(holidays.country_holidays(country, regions.get(region), HOLIDAY_YEARS))


def _in_utc(local: np.ndarray, zone: str) -> np.ndarray:
    """A repeated time is its first; a skipped one is the moment at which the clock jumps."""
    utc, todo, wall = local.copy(), np.arange(len(local)), local
    while len(todo):
        times, offsets = Zone(zone, 0).place_all(Clocks(wall, np.full(len(wall), NO_OFFSET)))
        utc[todo] = times
        skipped = times + offsets * SECOND != wall
        todo, wall = todo[skipped], wall[skipped] + MINUTE
    return utc
