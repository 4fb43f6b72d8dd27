"""Exports of public logs as they stood on past days, and what their open cases then did."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from benchmarks.tasks import RESULTS, read
from casecast.cohort.window import find_window

SHARES = (0.35, 0.55, 0.75)  # of the cases that have begun by the cut
WINDOW = 3  # deadlines, before which a window export drops the closed cases
DAYS = pl.duration(days=1)


@dataclass(frozen=True)
class Process:
    log: str
    closing: tuple[str, ...]
    deadline: float  # in days
    reaches: str | None = None  # the outcome's activity. Without one it is the deadline.
    attributes: tuple[str, ...] = ()
    every: int = 1  # Every so many cases are kept,
    first: int = 0  # from this one on.

    @property
    def outcome(self):
        return f'F("{self.reaches}")' if self.reaches else f"duration > {self.deadline}d"

    @property
    def closed(self):
        return " | ".join(f'F("{activity}")' for activity in self.closing)

    def events(self):
        """The cases that reach a closing activity, each up to the first such event."""
        path = RESULTS / f"events {self.log} {self.first} {self.every}.parquet"
        if not path.exists():
            log = read(self.log)
            log = log.cases(np.arange(log.case_count) % self.every == self.first)
            events = log.events.select(
                *self.attributes,
                case="@case",
                activity="@activity",
                time=pl.col("@time").cast(pl.Datetime("us", "UTC")),
            )
            closes = pl.col("activity").is_in(self.closing)
            kept = (closes.any() & (closes.cum_sum() - closes == 0)).over("case")
            RESULTS.mkdir(exist_ok=True)
            events.filter(kept).write_parquet(path)
        return pl.read_parquet(path)

    def export(self, share, window=False):
        """The events up to the cut, the cut, and a row for each case that was open then."""
        events = self.events()
        cases = events.group_by("case", maintain_order=True).agg(
            began=pl.col("time").first(), ended=pl.col("time").last(), end=pl.col("activity").last()
        )
        cut = cases["began"].sort()[int(share * cases.height)]
        events = events.filter(pl.col("time") <= cut)
        if window:
            recent = cases.filter(pl.col("ended") >= cut - WINDOW * self.deadline * DAYS)
            events = events.join(recent, "case", "semi", maintain_order="left")
        late = (pl.col("ended") - pl.col("began")) / DAYS > self.deadline
        truth = cases.filter(pl.col("began") <= cut, pl.col("ended") > cut).select(
            "case",
            left=(pl.col("ended") - cut) / DAYS,
            true=pl.col("end") == self.reaches if self.reaches else late,
        )
        return events, cut, truth

    def table(self, events, cut, since=None):
        """The baseline, for each case: the Kaplan-Meier median of the days left by last activity.

        Its moments are drawn evenly from the export's open time, or from that `since` a time.
        """
        is_closed = pl.col("activity").last().is_in(self.closing).over("case")
        waits = events.select(
            "activity",
            closed=is_closed,
            start=pl.col("time").clip(since),
            stop=pl.col("time").shift(-1, fill_value=cut).over("case"),
            end=pl.when(is_closed).then(pl.col("time").last().over("case")).otherwise(cut),
        ).filter(~pl.col("activity").is_in(self.closing), pl.col("stop") > pl.col("start"))
        days = waits.select((pl.col("stop") - pl.col("start")) / DAYS).to_series().to_numpy()
        random = np.random.default_rng(0)
        drawn = random.choice(len(days), 30_000, p=days / days.sum())
        moments = waits[drawn].with_columns(
            left=(pl.col("end") - pl.col("start")) / DAYS - random.random(len(drawn)) * days[drawn]
        )
        medians = {name: _median(own) for (name,), own in moments.group_by("activity")}
        last = events.group_by("case").agg(pl.col("activity").last())
        table = pl.col("activity").replace_strict(medians, default=_median(moments))
        return last.select("case", table=table)


def window_of(events, closing):
    """When the export's window opens, as training finds it."""
    cases = events.group_by("case", maintain_order=True).agg(
        began=pl.col("time").first().dt.epoch(),
        ended=pl.when(pl.col("activity").last().is_in(closing))
        .then(pl.col("time").last().dt.epoch())
        .otherwise(2**62),
    )
    end = events["time"].dt.epoch().max()
    start = find_window(cases["began"].to_numpy(), cases["ended"].to_numpy(), end)
    return start and pl.lit(start).cast(events["time"].dtype)


def _median(moments):
    """Where fewer than half are seen to end, it is the longest time seen."""
    moments = moments.sort("left")
    survival = np.cumprod(1 - moments["closed"].to_numpy() / np.arange(moments.height, 0, -1))
    return moments["left"][min(int(np.sum(survival > 0.5)), moments.height - 1)]


PROCESSES = {
    "Helpdesk": Process(
        "helpdesk.xes.gz",
        ("Closed",),
        40,
        attributes=("org:resource", "product", "seriousness_2", "service_level"),
    ),
    "BPIC 2012": Process(
        "bpic2012.xes.gz",
        ("A_DECLINED", "A_CANCELLED", "A_ACTIVATED"),
        21,
        "A_CANCELLED",
        ("org:resource", "lifecycle:transition", "AMOUNT_REQ"),
    ),
    "Fines": Process(
        "road_traffic_fines.xes.gz",
        ("Payment", "Send for Credit Collection", "Send Appeal to Prefecture"),
        365,
        "Send for Credit Collection",
        ("amount", "article", "vehicleClass", "points"),
        every=5,
    ),
    "Billing": Process(
        "hospital_billing.parquet",
        ("BILLED", "DELETE"),
        150,
        attributes=("resource", "casetype", "speciality", "state"),
        every=5,
    ),
    "BPIC 2014": Process("bpic2014_filtered.xes.gz", ("Closed",), 5),
}
