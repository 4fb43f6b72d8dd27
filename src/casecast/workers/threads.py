"""This machine's cores."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from threading import Lock

from threadpoolctl import OpenBLASController, get_cached_controller
lazy import jax
lazy from joblib import cpu_count

_beside_others = ContextVar("beside_others", default=False)
_environment_lock = Lock()


def cores() -> int:
    """How many threads the caller may keep busy, within a container's CPU quota."""
    return 1 if _beside_others.get() else cpu_count()


def on_one_core[Result](call: Callable[[], Result]) -> Result:
    """Make one of several calls that run side by side, and so have the other cores taken."""
    token = _beside_others.set(True)
    try:
        return call()
    finally:
        _beside_others.reset(token)


@cache
def one_thread_for_jax() -> None:
    """Start JAX with one thread, unless it runs already. A trained LSTM depends on the number.

    JAX takes it only from the environment, which is put back for other code and child processes.
    """
    with _environment_lock:
        given = "PJRT_NPROC" in os.environ
        os.environ.setdefault("PJRT_NPROC", "1")
        try:
            jax.devices()
        finally:
            if not given:
                del os.environ["PJRT_NPROC"]


class _BlasLimit:
    """BLAS has one pool a process: the first call in limits it, and the last out restores it."""

    def __init__(self) -> None:
        self._lock, self._calls = Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._calls:
                shared = get_cached_controller().select(threading_layer=["pthreads", "windows"])
                self._limit = shared.limit(limits=1)
                OpenBLASController.clear_controlling_thread()  # so that any thread may restore it
            self._calls += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._calls -= 1
            if not self._calls:
                self._limit.restore_original_limits()
                OpenBLASController.clear_controlling_thread()


_blas_limit = _BlasLimit()


@contextmanager
def one_thread_a_product() -> Iterator[None]:
    """Matrix products here are small and run side by side, so more threads would only spin."""
    with _blas_limit:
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
