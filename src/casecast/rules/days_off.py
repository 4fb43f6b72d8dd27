"""What an entry of --holidays stands for: a date, or a country or region of `holidays`."""

import warnings
from collections import Counter
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

lazy import holidays

from casecast.errors import InputError, near_matches

_YEARS = range(1970, 2101)
_ADVICE = 'Name a country or region such as "DE" or "DE-BY", or a date such as 2024-12-24.'


class DaysOff(NamedTuple):
    days: list[date]
    workdays: list[date]  # days of a weekend that are worked in place of another day
    years: range  # those for which the two lists are whole


@cache
def days_off(entry: str) -> DaysOff:
    if entry[:1].isdigit():
        try:
            return DaysOff([date.fromisoformat(entry)], [], range(1, 10_000))
        except ValueError:
            raise InputError(f"--holidays: {entry!r} is not a date. {_ADVICE}") from None
    known, whole = _holidays_of(entry), []
    with warnings.catch_warnings(record=True, action="always") as caught:
        for year in range(max(known.start_year, _YEARS[0]), min(known.end_year + 1, _YEARS.stop)):
            caught.clear()
            known.get(date(year, 7, 1))  # The library works a year out when it is first asked.
            whole += [] if caught else [year]  # It warns of years without their lunar holidays.
    # Some lunar tables run out with no warning, and most holidays go with them.
    counts = Counter(day.year for day in known)
    ends = [it for it in whole if it > date.today().year and 3 * counts[it] < counts[it - 1]]
    years = range(whole[0], min(ends, default=whole[-1] + 1))
    return DaysOff(list(known), sorted(known.weekend_workdays), years)


def weekend_of(entry: str, day: date) -> set[int]:
    """The days of rest, from 0 for Monday, in the week that begins with a day. A date has none."""
    if entry[:1].isdigit():
        return set()
    known, week = _holidays_of(entry), (day + timedelta(days) for days in range(7))
    return {it.weekday() for it in week if known.is_weekend(it)}


def _holidays_of(entry: str) -> holidays.HolidayBase:
    country, _, region = entry.upper().partition("-")
    known = holidays.list_supported_countries()
    if country not in known:
        raise InputError(f"--holidays: no country has the code {country!r}. {_ADVICE}")
    # A space parts entries, so "Stadt Zurich" is written with a hyphen.
    regions = {name.upper().replace(" ", "-"): name for name in known[country]}
    if region and region not in regions:
        offer = near_matches(region, regions) or f'Write "{country}" alone.'
        raise InputError(f"--holidays: {country} has no region {region!r}. {offer}")
    # The library keeps apart days that the law treats as holidays, such as Sweden's Christmas Eve.
    usual = holidays.country_holidays(country)
    categories = {usual.default_category} | ({holidays.DE_FACTO} & {*usual.supported_categories})
    return holidays.country_holidays(country, regions.get(region), categories=tuple(categories))
