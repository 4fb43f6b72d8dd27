"""Streaming a log into a running service."""

import time
from collections.abc import Callable
from typing import Any

import httpx
import numpy as np
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from casecast.errors import InputError
from casecast.live.records import numbered_records
from casecast.log.event_log import SECOND, EventLog
from casecast.log.read_options import ReadOptions

LARGEST_BATCH = 500
SHORTEST_PAUSE = 0.05  # seconds


class Service:
    """A running `casecast serve` that is on the events' clock."""

    def __init__(self, url: str, token: str | None = None) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        headers = {b"Content-Type": b"application/json"}
        if token:
            headers[b"Authorization"] = b"Bearer " + token.encode()
        # A proxy from the environment would be handed the events, and could not reach loopback.
        transport = httpx.HTTPTransport()
        self._client = httpx.Client(headers=headers, timeout=120, transport=transport)

    def close(self) -> None:
        self._client.close()

    def read_options(self) -> ReadOptions:
        """How the service's model reads logs."""
        about = self._ask("GET", "/model")
        try:
            options, clock = (
                TypeAdapter(ReadOptions).validate_python(about["reading"]),
                about["clock"],
            )
        except (ValidationError, KeyError, TypeError) as error:
            raise InputError(f"{self.url} is not a casecast service. Check --to.") from error
        if clock != "events":
            raise InputError(
                f"{self.url} is on the wall clock, where old events would make every case overdue. "
                "Start it with --clock events."
            )
        return options

    def replay(self, log: EventLog, speed: float | None, progress: Callable[[float], None]) -> None:
        """Send the events in the order of time, `speed` times as fast as they happened."""
        order = np.argsort(log.times, kind="stable")
        records = numbered_records(log)
        due = (log.times[order] - log.times.min()) / SECOND / (speed or np.inf)
        began, sent = time.monotonic(), 0
        while sent < len(order):
            if (wait := began + due[sent] - time.monotonic()) > 0:
                time.sleep(min(max(wait, SHORTEST_PAUSE), 60))
                continue
            ready = int(np.searchsorted(due, time.monotonic() - began, "right"))
            batch = order[sent : min(ready, sent + LARGEST_BATCH)].tolist()
            self._ask("POST", "/events", to_json([records[row] for row in batch]))
            sent += len(batch)
            progress(len(batch) / len(order))

    def counts(self) -> dict[str, Any]:
        return self._ask("GET", "/cases?limit=0")["counts"]

    def _ask(self, method: str, path: str, body: bytes | None = None) -> Any:
        again = "Events that were sent count once, so the replay can be run again."
        try:
            response = self._client.request(method, self.url + path, content=body)
            answer = response.json()
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            remedy = again if body else "Is `casecast serve` running there?"
            raise InputError(f"Cannot reach {self.url}: {error}. {remedy}") from error
        except ValueError as error:
            raise InputError(f"{self.url} does not answer as casecast. Check --to.") from error
        if response.status_code == httpx.codes.UNAUTHORIZED:
            raise InputError(f"{self.url} wants its token. Set CASECAST_TOKEN to it.")
        if not response.is_success:
            detail = answer.get("detail") if isinstance(answer, dict) else answer
            raise InputError(f"{self.url}{path} answered {response.status_code}: {detail}")
        return answer
