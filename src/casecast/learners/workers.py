"""Running independent jobs side by side."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from casecast.learners.deadline import Deadline


@dataclass(frozen=True)
class Job:
    run: Callable[[Deadline], Any]
    effort: float  # the expected work, relative to the other jobs


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def one_thread_a_product() -> Iterator[None]:
    """Matrix products here are small and run side by side, so more threads would only spin."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


_libraries = cache(ThreadpoolController)  # Finding the libraries takes milliseconds.


@contextmanager
def thread_pool() -> Iterator[ThreadPoolExecutor]:
    """A thread for each core. The native libraries release the interpreter's lock."""
    with one_thread_a_product():
        pool = ThreadPoolExecutor(cores())
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def run_jobs(
    jobs: Mapping[str, Job], deadline: Deadline, on_done: Callable[[float], None]
) -> dict[str, Any]:
    """Run the jobs, the longest first. Each leaves those that still wait their share of time."""
    waiting = total = sum(job.effort for job in jobs.values())
    lock = threading.Lock()

    def run(job: Job) -> Any:
        nonlocal waiting
        with lock:
            own_time = deadline.share(cores() * job.effort / waiting)
            waiting -= job.effort
        result = job.run(own_time)
        on_done(job.effort / total)
        return result

    with thread_pool() as pool:
        names = sorted(jobs, key=lambda name: -jobs[name].effort)
        futures = {name: pool.submit(run, jobs[name]) for name in names}
        return {name: futures[name].result() for name in jobs}
