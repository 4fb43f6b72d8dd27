import threading
import time
from functools import partial

import pytest

from casecast.workers import jobs
from casecast.workers.deadline import Deadline
from casecast.workers.jobs import Job, in_order, run_jobs
from casecast.workers.threads import cores


def test_a_job_gets_the_results_that_it_needs():
    done = run_jobs(
        {
            "sum": Job(lambda _, *parts: "+".join(parts), effort=9, needs=("b", "a")),
            "a": Job(lambda _: "a", 1),
            "b": Job(lambda _: "b", 2),
        }
    )
    assert done["sum"].result == "b+a"
    assert done["sum"].seconds >= done["a"].seconds + done["b"].seconds


def test_time_is_shared_by_effort_and_kept_for_a_sequel(monkeypatch):
    monkeypatch.setattr(jobs, "cores", lambda: 1)

    def left(deadline, *_):
        return deadline.left

    done = run_jobs({"a": Job(left, 3), "b": Job(left, 1)}, Deadline.after(1000))
    assert [done[name].result for name in "ab"] == pytest.approx([750, 1000], abs=20)
    done = run_jobs({"a": Job(left, 9), "b": Job(left, 1, needs=("a",))}, Deadline.after(1000))
    assert done["a"].result < 600


def test_results_keep_their_order_and_few_calls_are_taken_ahead():
    running, most, lock = 0, 0, threading.Lock()

    def work(number):
        nonlocal running
        time.sleep(0.01 * (number % 3))
        with lock:
            running -= 1
        return number, cores()

    def calls():
        nonlocal running, most
        for number in range(12):
            with lock:
                running += 1
                most = max(most, running)
            yield partial(work, number)

    assert list(in_order(calls())) == [(number, 1) for number in range(12)]
    assert most <= cores()
