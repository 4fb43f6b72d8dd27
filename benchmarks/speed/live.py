"""The live monitor: `python -m benchmarks.speed.live [CHECK...] [--log NAME]`.

peer    the processor time of one event in `Monitor`, against pandas and scikit-learn
load    latency, throughput, memory, the dashboard's queries and a restart, with many open cases
replay  a log over HTTP with repeats, then with late events, against `predict`
kills   SIGKILL at random moments under load
"""

import argparse
import http.client
import json
import re
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from sklearn.ensemble import (
    GradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import casecast
from benchmarks.tasks import TASKS, read
from casecast.live.records import numbered_records
from casecast.log.event_log import ACTIVITY, CASE, DAY, START, TIME, EventLog
from casecast.log.simulate import DEMO_OUTCOME
from tests.live.processes import kill_under_load, serving
from tests.live.streams import assert_same, in_batches, stream_of, with_delays, with_repeats

BATCH = 1000
SINGLES = 2000


def peer(model, log, **_):
    """The usual way keeps a case's events, aggregates them anew for each, and calls a pipeline."""
    used = model.predictor.tracker.encoder.fields.plain[1:]
    categories = [ACTIVITY, *(field.source for field in used if field.is_categorical)]
    numbers = [TIME, *(field.source for field in used if field.kind == "number")]

    def encode(events):
        frame = pd.DataFrame(events)
        counts = pd.get_dummies(frame[categories].astype(str)).groupby(frame[CASE]).sum()
        values = frame[numbers].astype(float).assign(**{TIME: (frame[TIME] - frame[TIME][0]) / DAY})
        summary = values.groupby(frame[CASE]).agg(["mean", "max", "min", "sum", "std"])
        return pd.concat([counts, summary.set_axis(summary.columns.map("_".join), axis=1)], axis=1)

    log = log.cases(np.arange(log.case_count) < 1000)
    rows, records = log.events.to_dicts(), numbered_records(log)
    table = encode(rows)
    # Only the time to answer is measured, so any targets will do that grow trees of a real size.
    answers = model.predict(log, every_event=True)[log.first_rows]
    outcome = answers["probability"] > answers["probability"].mean()
    forest, boosting = RandomForestClassifier(random_state=0), GradientBoostingClassifier()
    others = [
        (RandomForestRegressor(max_features="sqrt"), log.lengths),
        (RandomForestClassifier(), answers["next_activity"]),
    ]

    def usual(*tasks):
        pipelines = [
            make_pipeline(SimpleImputer(keep_empty_features=True), learner).fit(table, target)
            for learner, target in tasks
        ]

        def answer(row):
            prefix = encode(rows[log.first_rows[log.case_of_row[row]] : row + 1])
            prefix = prefix.reindex(columns=table.columns, fill_value=0)
            return [pipeline.predict(prefix) for pipeline in pipelines]

        return answer

    with casecast.Monitor(model, clock="events") as monitor, threadpool_limits(1):
        ways = {
            "Monitor": lambda row: monitor.observe([records[row]]),
            "pandas and a random forest": usual((forest, outcome)),
            "pandas and gradient boosting": usual((boosting, outcome)),
            "pandas and a forest each for outcome, time and next activity": usual(
                (forest, outcome), *others
            ),
        }
        order = log.times.argsort(kind="stable")[:500]
        taken = {name: [] for name in ways}
        for turn in np.array_split(order, 10):  # so that a busy spell slows all ways alike
            for name, answer in ways.items():
                taken[name] += [timed(answer, row, clock=time.process_time) for row in turn]
        times = {name: np.median(spent) for name, spent in taken.items()}
        for name, spent in times.items():
            print(f"{name}: {spent:.2f} ms an event, {spent / times['Monitor']:.1f} times")

        column = model.read_options.case[0]
        long = [records[row] | {column: "long"} for row in log.times.argsort(kind="stable")[:520]]
        spent = [timed(monitor.observe, [event], clock=time.process_time) for event in long]
        early, late = np.median(spent[1:21]), np.median(spent[500:])
        print(f"a case's events 2 to 21: {early:.2f} ms; 501 to 520: {late:.2f} ms")


def load(model, log, model_file, folder, open_cases, **_):
    events = open_prefixes(model, log, open_cases)
    with serving(model_file, folder, "--clock", "events") as (process, client):
        # The plainest client, since it shares the machine with the service.
        connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port)

        def post(body):
            connection.request("POST", "/events", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            assert response.read() and response.status == 200

        def singles(title, chosen):
            before = processor_seconds(client)
            spent = [timed(post, body) for body in bodies(chosen, 1)]
            used = (processor_seconds(client) - before) / len(spent) * 1000
            median, p99 = np.percentile(spent, [50, 99])
            print(f"single events, {title}: median {median:.2f} ms, p99 {p99:.2f} ms")
            print(f"  {used:.2f} ms of processor time each, with the work in the background")

        singles("at first", events[:SINGLES])
        middle = events[SINGLES:-SINGLES]
        spent = sum(timed(post, body) for body in bodies(middle, BATCH))
        print(f"batches of {BATCH:,}: {len(middle) / spent * 1000:,.0f} events a second")
        singles("with all cases open", events[-SINGLES:])
        counts = client.get("/cases?limit=0").json()["counts"]
        print(f"{counts['open']:,} open cases, {counts['events']:,} events: {peak_memory(process)}")
        name = client.get("/cases?limit=1").json()["cases"][0]["case"]
        for path in ("/cases?limit=25", "/cases?limit=25&search=99", f"/cases/{name}"):
            print(f"GET {path}: {np.median([timed(client.get, path) for _ in range(5)]):.0f} ms")
    began = time.perf_counter()
    with serving(model_file, folder, "--clock", "events") as (process, client):
        assert client.get("/cases?limit=0").json()["counts"]["open"] == counts["open"]
        spent = time.perf_counter() - began
        print(f"restart after SIGKILL: {spent:.1f} s, {peak_memory(process)}")
        print(f"  {processor_seconds(client):.1f} s of processor time")


def replay(model, log, model_file, folder, **_):
    def send(client, events):
        answers = (client.post("/events", json=batch) for batch in in_batches(events, BATCH))
        return [row for answer in answers for row in answer.raise_for_status().json()]

    expected = model.predict(log, every_event=True)
    with serving(model_file, folder / "repeats", "--clock", "events") as (_, client):
        rows = send(client, with_repeats(stream_of(log), 0.02))
        assert_same(rows, expected)
        print(f"{len(log):,} events and {len(rows) - len(log):,} repeats: all as `predict`")
    with serving(model_file, folder / "late", "--clock", "events") as (_, client):
        rows = send(client, with_delays(log, 0.02))
        listed = client.get("/cases?limit=10000").json()["cases"]
        assert_same(listed, model.predict(log))
        sample = log.case_ids.sample(min(log.case_count, 500), seed=0)
        steps = [
            step for name in sample for step in client.get(f"/cases/{name}").json()["timeline"]
        ]
        assert_same(steps, expected.filter(pl.col("case").is_in(sample.implode())))
        print(f"2% late: {len(listed):,} open cases and {len(sample)} timelines as `predict`")


def kills(model, log, model_file, folder, **_):
    events, alarms = kill_under_load(model_file, folder, open_prefixes(model, log, 30_000), 50)
    print(f"50 kills: none lost of {events:,} events, none lost or repeated of {alarms:,} alarms")


def open_prefixes(model, log, count):
    """The events of `count` open cases: random prefixes of the log's, that all reach to one day."""
    random = np.random.default_rng(0)
    end, copies = int(log.times.max()), []
    while count > 0:
        cut = log.first_rows + random.integers(0, log.lengths)
        shift = (end - random.integers(0, DAY, log.case_count) - log.times[cut])[log.case_of_row]
        moved = log.events.with_columns(
            pl.col(TIME, START) + pl.Series(shift), pl.col(CASE) + f"-{len(copies)}"
        )
        part = EventLog(moved, log.read_options).filter(np.arange(len(log)) <= cut[log.case_of_row])
        part = part.cases(~model.closing.closed(part, end))
        copies.append(part.cases(np.arange(part.case_count) < count).events)
        count -= part.case_count
    return stream_of(EventLog(pl.concat(copies), log.read_options))


def bodies(events, size):
    return (json.dumps(events[first : first + size]) for first in range(0, len(events), size))


def timed(action, *arguments, clock=time.perf_counter):
    began = clock()
    action(*arguments)
    return (clock() - began) * 1000


def processor_seconds(client):
    return float(re.search(r"\nprocess_cpu_seconds_total (.*)", client.get("/metrics").text)[1])


def peak_memory(process):
    kibibytes = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
    return f"at most {int(kibibytes) * 1024 / 1e6:,.0f} MB"


def main():
    checks = {check.__name__: check for check in (peer, load, replay, kills)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", metavar="CHECK", default=list(checks))
    parser.add_argument("--log", choices=["demo", *TASKS], default="demo")
    parser.add_argument("--model", type=Path, help="keeps the model between runs")
    parser.add_argument("--open-cases", type=int, default=100_000)
    options = parser.parse_args()

    task = TASKS.get(options.log)
    log = read(task.log) if task else casecast.read_log(casecast.simulate())
    with tempfile.TemporaryDirectory() as temporary:
        file = options.model or Path(temporary, "model.casecast")
        if not file.exists():
            how = {"closed": task.closed, "cost": task.cost} if task else {"cost": "cost"}
            casecast.train(log, task.outcome if task else DEMO_OUTCOME, **how).save(file)
        given = {"model": casecast.load(file), "log": log, "open_cases": options.open_cases}
        for name in options.checks:
            checks[name](model_file=file, folder=Path(temporary, name), **given)


if __name__ == "__main__":
    main()
