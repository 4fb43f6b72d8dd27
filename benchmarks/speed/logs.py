"""Simulated logs of any size and shape, kept under `.benchmarks/logs`."""

from dataclasses import dataclass

import numpy as np
import polars as pl

import casecast
from benchmarks.tasks import RESULTS
from casecast.files import replacing

OWN_ATTRIBUTES = 6


@dataclass(frozen=True)
class Shape:
    """The demo's claims, with about `10 * stretch` events each."""

    cases: int
    stretch: int = 1
    attributes: int = OWN_ATTRIBUTES
    distinct: int = 1  # variants of each activity and resource

    def path(self):
        name = f"{self.cases} x{self.stretch} {self.attributes} {self.distinct}.csv"
        path = (RESULTS / "logs" / name).resolve()
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as draft:
                self.events().write_csv(draft, datetime_format="%Y-%m-%d %H:%M:%S")
        return path

    def events(self):
        random, events = np.random.default_rng(0), casecast.simulate(self.cases, seed=7)
        # Each event is followed at once by its notes, but for one that ends its case.
        ends = events["activity"].str.contains("^(Pay|Reject|Withdraw)").to_numpy()
        copies = np.where(ends, 1, self.stretch)
        step = np.arange(copies.sum()) - np.repeat(copies.cumsum() - copies, copies)
        events = events[np.repeat(np.arange(len(events)), copies)]
        ends, case = np.repeat(ends, copies), events["case"].rank("dense").to_numpy()

        def variant(name, where):
            number = pl.Series(random.integers(self.distinct, size=len(events))).cast(pl.String)
            return (events[name] + " " + number).zip_with(pl.Series(where), events[name])

        events = events.with_columns(
            time=events["time"] + pl.Series(step * np.timedelta64(1000, "ms"))
        )
        if self.distinct > 1:
            events = events.with_columns(variant("activity", ~ends), variant("resource", ~ends))
        for number in range(self.attributes - OWN_ATTRIBUTES):
            # In turn of the case and of the event; numbers and texts; few values and many.
            values = random.integers(3 ** (1 + number % 7), size=len(events))
            values = pl.Series(values[case] if number % 2 else values)
            values = "v" + values.cast(pl.String) if number % 4 < 2 else values * 0.25
            events = events.with_columns(values.alias(f"field {number + 1}"))
        return events


BPIC_2017_SIZE = Shape(34_000, stretch=4, attributes=20)
TEN_MILLION = Shape(1_030_000)
