"""Every column of every encoding, against a plain loop over each prefix."""

import statistics
from datetime import UTC, datetime, timedelta, timezone
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

import casecast
from casecast.cohort.audit import audit
from casecast.features.encodings import ENCODINGS, make_encoder
from casecast.features.fields import fit_fields
from casecast.features.prefixes import prefix_table
from tests.logs import log_of

USE = ["who", "amount", "kind", "sent"]
ZONE = timezone(timedelta(hours=5, minutes=30))


def random_cases(seed, count):
    random = np.random.default_rng(seed)
    for number in range(count):
        time = datetime(2024, 1, 25, tzinfo=ZONE) + timedelta(hours=97 * number)
        kind, events = random.choice(["new", "old"]), []
        for _ in range(random.integers(1, 9)):
            time += timedelta(minutes=int(random.choice([0, 7, 900, 5000])))
            events.append(
                {
                    "case": f"c{number}",
                    "activity": random.choice(list("abcd"), p=[0.5, 0.3, 0.19, 0.01]).item(),
                    "time": time,
                    "who": random.choice([None, "x", "y", f"rare {number} a", f"rare {number} b"]),
                    "amount": random.choice([None, -2.5, 10.0, 1234.5]),
                    "sent": random.choice([None, time - timedelta(days=3)]),
                    "kind": str(kind),
                }
            )
        yield events


def as_log(cases):
    rows = [
        {name: it.isoformat() if isinstance(it, datetime) else it for name, it in event.items()}
        for events in cases
        for event in events
    ]
    return casecast.read_log(pl.DataFrame(rows, infer_schema_length=None))


def values_of(field, prefix):
    def days(later, earlier):
        return (later - earlier) / timedelta(days=1)

    times = [event["time"] for event in prefix]
    if field.kind == "timing":
        return {
            "event number": list(range(1, len(prefix) + 1)),
            "days from the start to the event": [days(time, times[0]) for time in times],
            "days between events": [0, *(days(b, a) for a, b in pairwise(times))],
            "days of work on the event": [0] * len(prefix),
            "hour of the event": [time.hour + time.minute / 60 for time in times],
            "weekday of the event": [time.weekday() for time in times],
            "day of the month": [time.day for time in times],
            "month": [time.month for time in times],
        }[field.source]
    raw = [event[field.source] for event in prefix]
    if field.kind == "time":
        return [value and days(value, time) for value, time in zip(raw, times, strict=True)]
    if field.is_categorical:
        codes = {level: code for code, level in enumerate(field.levels, 1)}
        return [value and codes.get(value, 0) for value in raw]
    return raw


def naive(column, prefix):
    values = values_of(column.field, prefix)
    known = [value for value in values if value is not None]
    match column.measure:
        case "latest":
            return known[-1] if known else None
        case "back":
            return values[-1 - int(column.detail)] if int(column.detail) < len(values) else None
        case "event":
            return values[int(column.detail) - 1] if int(column.detail) <= len(values) else None
        case "changes":
            raw = filter(None, (event[column.field.source] for event in prefix))
            return sum(a != b for a, b in pairwise(raw))
        case "count" | "since":
            code = 0 if column.detail == "(other)" else column.field.levels.index(column.detail) + 1
            at = [event["time"] for event, it in zip(prefix, values, strict=True) if it == code]
            if column.measure == "count":
                return len(at)
            return (prefix[-1]["time"] - at[-1]) / timedelta(days=1) if at else None
    summaries = {
        "mean": statistics.mean,
        "std": statistics.pstdev,
        "sum": sum,
        "min": min,
        "max": max,
    }
    return summaries[column.measure](known) if known else None


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_features_equal_a_loop_over_prefixes(encoding):
    training, cases = as_log(random_cases(0, 20)), list(random_cases(1, 40))
    cases[0][0] |= {"activity": "unseen", "who": "unseen"}
    table = casecast.encode_prefixes(as_log(cases), encoding, size=4, fitted_on=training, use=USE)

    columns = make_encoder(
        fit_fields(training, audit(training, use=USE)), encoding, 4, with_clock=False
    ).columns
    prefixes = [events[:length] for events in cases for length in range(1, len(events) + 1)]
    expected = np.array(
        [[naive(column, prefix) for column in columns] for prefix in prefixes], float
    )
    assert {column.field.source for column in columns} >= {"activity", *USE}
    assert table["case"].to_list() == [prefix[0]["case"] for prefix in prefixes]
    np.testing.assert_allclose(table.drop("case").to_numpy(), expected, rtol=1e-4, atol=1e-4)


def test_handovers_between_rare_resources_count():
    training = log_of(*["ab"] * 5, who=["x", "y"] * 5)
    case = log_of("aaaaaaa", who=["x", "p", "q", None, "q", "p", "x"])
    encoder = make_encoder(
        fit_fields(training, audit(training, use=["who"])), "history", with_clock=False
    )
    at = [column.name for column in encoder.columns].index("who: changes")
    assert prefix_table(encoder, case)[:, at].tolist() == [0, 1, 2, 2, 2, 3, 4]

    state, live = encoder.start(1), []
    for row in range(len(case)):
        encoder.advance(state, encoder.encode(case.filter(np.arange(len(case)) == row)))
        live.append(encoder.read(state, np.zeros((1, 4)))[0, at])
    assert live == [0, 1, 2, 2, 2, 3, 4]


def test_a_misspelt_encoding_gets_near_matches(claims):
    with pytest.raises(casecast.InputError, match='Did you mean "aggregation"'):
        casecast.encode_prefixes(casecast.read_log(claims), "agregation")


def test_column_names_are_not_patterns():
    rows = [
        {"case": case, "activity": "a", "time": datetime(2024, 1, 1, hour, tzinfo=UTC)}
        | {"*": hour, "^.*$": 10 * hour}
        for case in "xy"
        for hour in (1, 2)
    ]
    log = casecast.read_log(pl.DataFrame(rows))
    table = casecast.encode_prefixes(log, use=["*", "^.*$"])
    assert table["*: latest"].to_list() == [1, 2, 1, 2]
    assert table["^.*$: latest"].to_list() == [10, 20, 10, 20]
