"""`casecast serve` in a process of its own, and killing it under load."""

import random
import subprocess
import sys
import threading
from collections import Counter
from contextlib import contextmanager

import httpx

from tests.live.streams import in_batches

COMMAND = [sys.executable, "-m", "casecast"]


def client_for(url, **options):
    return httpx.Client(base_url=url, trust_env=False, timeout=120, **options)


@contextmanager
def serving(model_file, state, *options):
    """Yields the process and a client of it."""
    command = [*COMMAND, "serve", model_file, "--state", state, "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = [""]
            while "http://" not in said[-1]:
                said.append(process.stderr.readline())
                assert said[-1], "".join(said)
            with client_for(said[-1].split()[-1]) as client:
                client.get("/health").raise_for_status()
                yield process, client
        finally:
            process.kill()


def all_alarms(client):
    alarms, cursor = [], 0
    while (page := client.get("/alarms", params={"cursor": cursor}).json())["alarms"]:
        alarms += page["alarms"]
        cursor = page["cursor"]
    return alarms


def kill_under_load(model_file, state, events, kills, longest_life=0.5, seed=0):
    """After each kill, all that was acknowledged or shown must be there, and no part of a batch.

    Returns the numbers of acknowledged events and of alarms.
    """
    chance, batches = random.Random(seed), in_batches(events, 8, seed)
    batch, acknowledged, alarms, alarmed = next(batches), 0, [], set()
    by_case, recent = Counter(), set()
    for life in range(kills + 1):
        with serving(model_file, state, "--clock", "events") as (process, client):
            stored = client.get("/cases?limit=0").json()["counts"]["events"]
            assert stored in (acknowledged, acknowledged + len(batch))
            for case in recent:
                assert client.get(f"/cases/{case}").json()["events"] >= by_case[case]
            shown, alarms, recent = alarms, all_alarms(client), set()
            assert alarms[: len(shown)] == shown
            assert alarmed <= {alarm["case"] for alarm in alarms}
            assert len({alarm["case"] for alarm in alarms}) == len(alarms)
            if life == kills:
                return acknowledged, len(alarms)

            threading.Timer(chance.uniform(0.1, 1) * longest_life, process.kill).start()
            try:
                while True:
                    rows = client.post("/events", json=batch).raise_for_status().json()
                    acknowledged, recent = acknowledged + len(batch), {row["case"] for row in rows}
                    by_case.update(row["case"] for row in rows)
                    alarmed |= {row["case"] for row in rows if row["alarm"]}
                    batch = next(batches)
                    if chance.random() < 0.1:
                        alarms = all_alarms(client)
            except httpx.TransportError:
                process.wait()
    raise AssertionError("not reached")
