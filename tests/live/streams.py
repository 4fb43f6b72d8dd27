"""Streams of events, and comparing the monitor's answers with those of `predict`."""

import random

import polars as pl
from polars.testing import assert_frame_equal

from casecast.live.records import numbered_records

NOT_LIVE = ("reasons", "unseen")


def stream_of(log):
    """The log's events in the order of time, as `replay` sends them."""
    records = numbered_records(log)
    return [records[row] for row in log.times.argsort(kind="stable")]


def in_batches(events, largest, seed=0):
    sizes, first = random.Random(seed), 0
    while first < len(events):
        yield events[first : (first := first + sizes.randint(1, largest))]


def with_repeats(events, share, seed=0):
    """Some events come again, at once or much later."""
    chance, sent = random.Random(seed), []
    for event in events:
        sent.append(event)
        if chance.random() < share:
            sent.append(chance.choice(sent[-chance.choice([1, 5, 500]) :]))
    return sent


def with_delays(log, share, seed=0):
    """Some events come late. Those that share a time in their case keep their order."""
    chance, delays, records = random.Random(seed), {}, numbered_records(log)
    order, keys = log.times.argsort(kind="stable").tolist(), {}
    for place, row in enumerate(order):
        delay = chance.randrange(500) if chance.random() < share else 0
        keys[row] = place + delays.setdefault((log.case_of_row[row], log.times[row]), delay)
    return [records[row] for row in sorted(order, key=keys.get)]


def assert_same(rows, expected, by=("case", "events")):
    """Rows from Python or from JSON against a frame, to 1e-5. A repeated row must not differ."""
    expected = expected.drop(NOT_LIVE, strict=False)
    table = pl.DataFrame(rows, infer_schema_length=None).select(expected.columns)
    for name, kind in expected.schema.items():
        if kind == pl.Datetime and table.schema[name] == pl.String:
            table = table.with_columns(pl.col(name).str.to_datetime(time_zone=kind.time_zone))
    assert table.n_unique(by) == expected.height
    expected = table.select(by).join(expected, by, "left", maintain_order="left")
    assert_frame_equal(
        table.cast(expected.schema), expected, check_column_order=False, rel_tol=1e-6, abs_tol=1e-5
    )
