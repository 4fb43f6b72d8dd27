"""Figures for Prometheus."""

import time
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from casecast.live.monitor import Monitor

SECONDS = (0.001, 0.002, 0.003, 0.005, 0.01, 0.03, 0.1, 0.3, 1, 3, 10)


class _Counts(Collector):
    def __init__(self, monitor: Monitor) -> None:
        self.monitor = monitor

    def collect(self) -> Iterator[Metric]:
        counts = self.monitor.counts
        yield CounterMetricFamily("casecast_events", "Events stored", counts["events"])
        yield CounterMetricFamily("casecast_alarms", "Alarms raised", counts["alarms"])
        yield GaugeMetricFamily("casecast_open_cases", "Cases on the list", counts["open"])
        yield GaugeMetricFamily("casecast_running_cases", "Undecided ones", counts["running"])
        yield GaugeMetricFamily("casecast_dormant_cases", "Dormant ones", counts["dormant"])
        yield GaugeMetricFamily("casecast_cases_at_risk", "Over the threshold", counts["at_risk"])


def registry_of(monitor: Monitor) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_Counts(monitor))
    ProcessCollector(registry=registry)
    return registry


class Stopwatch:
    """Times each request, by its route's pattern and its status."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self.app = app
        self.seconds = Histogram(
            "casecast_request_seconds",
            "Time to answer",
            ("route", "status"),
            buckets=SECONDS,
            registry=registry,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def timed(message: Message) -> None:
            await send(message)
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path_format", "none")
                self.seconds.labels(route, message["status"]).observe(time.perf_counter() - began)

        await self.app(scope, receive, timed)
