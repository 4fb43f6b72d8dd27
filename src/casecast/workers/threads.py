"""This machine's cores."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from threadpoolctl import ThreadpoolController

_beside_others = ContextVar("beside_others", default=False)
_libraries = cache(ThreadpoolController)  # Finding the libraries takes milliseconds.


def cores() -> int:
    """How many threads the caller may keep busy."""
    if _beside_others.get():
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_one_core[Result](call: Callable[[], Result]) -> Result:
    """Make one of several calls that run side by side, and so have the other cores taken."""
    token = _beside_others.set(True)
    try:
        return call()
    finally:
        _beside_others.reset(token)


def one_thread_for_jax() -> None:
    """JAX reads this when it first computes. Its sums, and so a trained LSTM, depend on it."""
    os.environ.setdefault("PJRT_NPROC", "1")


@contextmanager
def one_thread_a_product() -> Iterator[None]:
    """Matrix products here are small and run side by side, so more threads would only spin."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


@contextmanager
def thread_pool() -> Iterator[ThreadPoolExecutor]:
    """A thread for each core. The native libraries release the interpreter's lock."""
    with one_thread_a_product():
        pool = ThreadPoolExecutor(cores())
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
