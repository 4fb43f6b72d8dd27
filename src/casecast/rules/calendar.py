"""When a business's clock runs: its working hours, its holidays and its time zone."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from itertools import product

import numpy as np

from casecast.errors import InputError
from casecast.log.event_log import DAY, SECOND, EventLog
from casecast.log.values.times import DAY_ZERO, NO_OFFSET, Clocks
from casecast.log.values.zones import Zone
from casecast.rules.days_off import days_off, weekend_of
from casecast.storage.parts import stored

USUAL_HOURS = "Mon-Fri 09:00-17:00"
FIRST_YEAR, END_YEAR = 1900, 2250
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

    def check_years(self, log: EventLog) -> None:
        """Refuse a log with years in which the working time is not known."""
        first, last = (day.year for day in _first_and_last_day(log))
        known = {"Working time is counted": range(FIRST_YEAR, END_YEAR)}
        known |= {
            f"--holidays: those of {it} are known": days_off(it).years for it in self.holidays
        }
        for what, years in known.items():
            if first not in years or last not in years:
                raise InputError(
                    f"{what} from {years[0]} to {years[-1]}, and the log runs from {first} to "
                    f"{last}. Leave out the cases of other years, or give holidays as dates."
                )

    def check_weekend(self, log: EventLog) -> None:
        """Refuse the default hours for a country that rests on one of their days."""
        for entry, day in product(self.holidays, _first_and_last_day(log)):
            if rest := weekend_of(entry, day) - {5, 6}:
                raise InputError(
                    f"--holidays: {WEEKDAYS[min(rest)].title()} is a day of rest in {entry}, and "
                    f"the default hours are {USUAL_HOURS}. Give --working-hours, such as "
                    '"Sun-Thu 09:00-17:00".'
                )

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
        entries = [days_off(entry) for entry in self.holidays]
        closed = np.array([day for it in entries for day in it.days], "datetime64[D]")
        swapped = np.array([day for it in entries for day in it.workdays], "datetime64[D]")
        days = days[~np.isin(days, closed)]
        numbers, lengths = days.astype(np.int64), self._week.sum(axis=1) * MINUTE
        weekdays = (numbers + 3) % 7  # Day 0 was a Thursday.
        # A day of the weekend that is worked in place of another has a usual day's hours.
        is_short = lengths[weekdays] < self.working_day
        weekdays[np.isin(days, swapped) & is_short] = np.argmax(lengths == self.working_day)
        edges = []
        for weekday, minutes in enumerate(self._week):
            changes = np.flatnonzero(np.diff(minutes, prepend=False, append=False))
            midnights = numbers[weekdays == weekday] * DAY
            edges.append((midnights[:, None] + changes * MINUTE).ravel())
        local = np.sort(np.concatenate(edges))
        opens, closes = (_in_utc(local, self.zone) if self.zone else local).reshape(-1, 2).T.copy()
        return opens, closes, np.concatenate([[0], np.cumsum(closes - opens)])


def _first_and_last_day(log: EventLog) -> list[date]:
    return [
        (DAY_ZERO + timedelta(days=int(it // DAY))).date()
        for it in (log.starts.min(), log.times.max())
    ]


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


def _in_utc(local: np.ndarray, zone: str) -> np.ndarray:
    """A repeated time is its first; a skipped one is the moment at which the clock jumps."""
    utc, todo, wall = local.copy(), np.arange(len(local)), local
    while len(todo):
        times, offsets = Zone(zone, 0).place_all(Clocks(wall, np.full(len(wall), NO_OFFSET)))
        utc[todo] = times
        skipped = times + offsets * SECOND != wall
        todo, wall = todo[skipped], wall[skipped] + MINUTE
    return utc
