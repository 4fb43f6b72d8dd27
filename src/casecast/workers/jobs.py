"""Running calls side by side. The same calls go to this machine's threads or to a cluster."""

import math
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from casecast.workers.cluster import Cluster, ClusterWorkers
from casecast.workers.deadline import Deadline
from casecast.workers.threads import cores, on_one_core, thread_pool

SHARE_BEFORE_A_SEQUEL = 0.55  # of the time left, that a job may take while another waits for it
SECONDS_A_WAIT = 0.5


@dataclass(frozen=True)
class Job:
    """`run` gets its deadline, and then the results of the jobs that it `needs`."""

    run: Callable[..., Any]
    effort: float  # the expected work, relative to the other jobs
    needs: tuple[str, ...] = ()


class Done(NamedTuple):
    result: Any
    seconds: float  # with those of the jobs that it needed


def run_jobs(
    jobs: Mapping[str, Job],
    deadline: Deadline = Deadline(),  # noqa: B008 (frozen)
    on_done: Callable[[float], None] = lambda share: None,
    cluster: Cluster = None,
) -> dict[str, Done]:
    """Run the jobs, the longest first. Each leaves those that still wait their share of time."""
    waiting = dict(sorted(jobs.items(), key=lambda named: -named[1].effort))
    total = sum(job.effort for job in jobs.values())
    running: dict[Future, tuple[str, Deadline]] = {}
    done: dict[str, Done] = {}

    def own_time(name: str, slots: int) -> Deadline:
        if math.isinf(left := deadline.left):
            return deadline
        unclaimed = slots * left - sum(max(until.left, 0) for _, until in running.values())
        fair = unclaimed * jobs[name].effort / sum(job.effort for job in waiting.values())
        has_sequel = any(name in job.needs for job in waiting.values())
        return Deadline.after(min(fair, left * (SHARE_BEFORE_A_SEQUEL if has_sequel else 1)))

    with _workers(cluster) as workers:
        while waiting or running:
            ready = [name for name, job in waiting.items() if done.keys() >= set(job.needs)]
            for name in ready[: workers.slots - len(running)]:
                until, job = own_time(name, workers.slots), waiting.pop(name)
                needed = [done[it] for it in job.needs]
                running[workers.submit(partial(_timed, job.run, until, needed))] = name, until
            for future in _first_done(running, workers):
                name, _ = running.pop(future)
                done[name] = workers.result(future)
                on_done(jobs[name].effort / total)
    return done


def in_order[Result](
    calls: Iterable[Callable[[], Result]], cluster: Cluster = None
) -> Iterator[Result]:
    """The calls' results. A call is taken only when a worker is free for it."""
    futures: deque[Future] = deque()
    with _workers(cluster) as workers:
        for call in calls:
            futures.append(workers.submit(call))
            if len(busy := [it for it in futures if not it.done()]) >= workers.slots:
                _first_done(busy, workers)
            while futures and futures[0].done():
                yield workers.result(futures.popleft())
        while futures:
            _first_done([futures[0]], workers)
            yield workers.result(futures.popleft())


class _Threads:
    def __init__(self, pool: Executor) -> None:
        self.pool, self.slots = pool, cores()

    def submit(self, call: Callable[[], Any]) -> Future:
        return self.pool.submit(on_one_core, call)

    def require_a_worker(self) -> None:
        pass

    def result(self, future: Future) -> Any:
        return future.result()


@contextmanager
def _workers(client: Cluster) -> Iterator[_Threads | ClusterWorkers]:
    if client is None:
        with thread_pool() as pool:
            yield _Threads(pool)
        return
    workers = ClusterWorkers(client)
    try:
        yield workers
    finally:
        workers.executor.shutdown(wait=False)


def _first_done(futures: Collection[Future], workers: _Threads | ClusterWorkers) -> set[Future]:
    # Once Polars is imported, only a wait with a timeout lets Ctrl-C through.
    while not (done := wait(futures, SECONDS_A_WAIT, FIRST_COMPLETED).done):
        workers.require_a_worker()
    return done


def _timed(run: Callable[..., Any], deadline: Deadline, needed: list[Done]) -> Done:
    began = time.perf_counter()
    result = run(deadline, *(it.result for it in needed))
    return Done(result, time.perf_counter() - began + sum(it.seconds for it in needed))
