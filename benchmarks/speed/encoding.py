"""Encoding the prefixes of BPIC 2012 once it is read, beside SkPM. The best of three counts."""

import time

import numpy as np

import casecast
from benchmarks.speed.process import call
from benchmarks.tasks import print_table, read
from casecast.features.encoder import ACTIVITY_FIELD, Encoder
from casecast.features.fields import fit_fields
from casecast.features.prefixes import prefix_table
from casecast.features.running import PerLevel
from casecast.log.event_log import ACTIVITY, CASE


def counts_by_casecast(log):
    def encode():
        fields = fit_fields(log, {})
        counts = PerLevel(ACTIVITY_FIELD, fields.activity_codes - 1, "count")
        return prefix_table(Encoder(fields, (counts,), with_clock=False), log)[:, 1:]

    return encode


def counts_by_skpm(log):
    import pandas as pd
    from skpm import to_event_log
    from skpm.sequence_encoding import Aggregation

    columns = {
        "case:concept:name": log.events[CASE].to_list(),
        "concept:name": log.events[ACTIVITY].to_list(),
        "time:timestamp": pd.to_datetime(log.times, unit="us", utc=True),
    }
    events = to_event_log(pd.DataFrame(columns))
    return lambda: Aggregation("sum").fit_transform(pd.get_dummies(events.iloc[:, 0]))


WAYS = {
    "Activity counts, SkPM": counts_by_skpm,
    "Activity counts, casecast": counts_by_casecast,
    **{
        f"`encode_prefixes`, {name}": lambda log, name=name: (
            lambda: casecast.encode_prefixes(log, name).drop("case")
        )
        for name in ("last_state", "aggregation", "history")
    },
}


def measure(way):
    encode, seconds = WAYS[way](read("bpic2012.xes.gz")), []
    for _ in range(3):
        began = time.perf_counter()
        table = encode()
        seconds.append(time.perf_counter() - began)
    sums = np.nansum(np.asarray(table), axis=0, dtype=float)
    return len(table) / min(seconds), sorted(sums.tolist())


def rows():
    usages = {way: call(measure, way) for way in WAYS}
    (theirs, their_sums), (_, our_sums), *_ = (usage.result for usage in usages.values())
    assert their_sums == our_sums, "The counts differ."
    for way, usage in usages.items():
        rate, sums = usage.result
        yield way, len(sums), f"{rate:,.0f}", f"{rate / theirs:.1f}", f"{usage.gigabytes:.2f}"


if __name__ == "__main__":
    print_table(("Work", "Columns", "Events a second", "Times SkPM", "Peak GB"), rows())
