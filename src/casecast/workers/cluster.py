"""A Dask cluster. Calls travel as bytes, so that Dask can repeat them if a worker dies."""

import io
import os
import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import fields, is_dataclass
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from typing import Any

lazy import cloudpickle
lazy import dask
lazy from distributed import Client, KilledWorker, get_worker

from casecast.errors import InputError
from casecast.workers.deadline import Deadline
from casecast.workers.threads import on_one_core

SECONDS_TO_CONNECT = 10
SECONDS_FOR_A_WORKER = 60

Cluster = Any
"""A scheduler's address, a `distributed.Client`, or None for this machine."""


class ClusterWorkers:
    def __init__(self, client: Any) -> None:
        self.client = client
        self.executor = client.get_executor(pure=False)
        self.slots = max(sum(client.nthreads().values()), 1)

    def submit(self, call: Callable[[], Any]) -> Future:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "100 GB"}):
            return self.executor.submit(_make_call, _pickled(call))

    def require_a_worker(self) -> None:
        if self.client.status == "running":  # Otherwise each job's result tells what happened.
            _await_a_worker(self.client)

    def result(self, future: Future) -> Any:
        try:
            return pickle.loads(future.result())
        except KilledWorker as error:
            raise InputError(
                "One job has ended several of the cluster's workers. Give each more memory."
            ) from error
        except CancelledError as error:
            raise InputError(
                "The cluster's scheduler has gone. Start it, and try again."
            ) from error


@contextmanager
def connected(cluster: Cluster, preload: str | None = None) -> Iterator[Cluster]:
    """The client of a cluster that can do the work. One that is given stays open.

    The workers import the module `preload` now, lest that take a first job's share of a time limit.
    """
    with ExitStack() as opened:
        if isinstance(cluster, str):
            cluster = opened.enter_context(_connect(cluster))
        if cluster is not None:
            _prepare(cluster)
            if preload:
                cluster.run(_preload, preload, on_error="ignore")
        yield cluster


def _connect(address: str) -> Any:
    try:
        return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except ImportError as error:
        raise InputError(
            "A cluster needs Dask. Install casecast with its extra `cluster`."
        ) from error
    except (OSError, ValueError) as error:
        raise InputError(
            f'No Dask scheduler answers at "{address}". Give the address that `dask scheduler` '
            "printed, such as tcp://127.0.0.1:8786."
        ) from error


def _await_a_worker(client: Any) -> None:
    deadline = Deadline.after(SECONDS_FOR_A_WORKER)
    with suppress(OSError):  # The scheduler has gone, which the jobs' results will tell.
        while not client.nthreads():
            if deadline.left < 0:
                raise InputError("The cluster has no workers. Start some with `dask worker`.")
            time.sleep(0.1)


def _prepare(client: Any) -> None:
    if not hasattr(client, "wait_for_workers"):
        raise InputError(f"The cluster is a {type(client).__name__}. Give an address or a Client.")
    _await_a_worker(client)
    ours = version("casecast")
    for worker, theirs in client.run(version, "casecast", on_error="return").items():
        if isinstance(theirs, PackageNotFoundError) or (isinstance(theirs, str) and theirs != ours):
            raise InputError(f"The worker {worker} lacks casecast {ours}. Install it there.")


def _preload(module: str, dask_worker: Any) -> None:
    _limit_polars(dask_worker)
    import_module(module)


def _limit_polars(dask_worker: Any) -> None:
    # Polars sizes its pool once, by the whole machine unless it is told.
    os.environ.setdefault("POLARS_MAX_THREADS", str(dask_worker.state.nthreads))


def _make_call(call: bytes) -> bytes:
    _limit_polars(get_worker())
    return _pickled(on_one_core(pickle.loads(call)))


def _pickled(value: object) -> bytes:
    """Without what our dataclasses have cached: it is large, and some of it is native."""

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, it: Any) -> Any:
            kind = type(it)
            if (
                kind.__module__.startswith("casecast.")
                and is_dataclass(kind)
                and kind is not Deadline
            ):
                return object.__new__, (kind,), {f.name: getattr(it, f.name) for f in fields(kind)}
            return super().reducer_override(it)

    stream = io.BytesIO()
    Pickler(stream).dump(value)
    return stream.getvalue()
