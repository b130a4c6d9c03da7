"""The server's Prometheus metrics."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from stepweave.engine import LocalEngine
from stepweave.errors import Unavailable
from stepweave.runs.commit import RunStatus
from stepweave.server.connections import Connections
from stepweave.server.monitor import Monitor

_SECONDS = (0.01, 0.05, 0.25, 1, 5, 30)


class Metrics(Collector):
    def __init__(self, engine: LocalEngine, monitor: Monitor, connections: Connections) -> None:
        self._engine, self._monitor, self._connections = engine, monitor, connections
        self._registry = registry = CollectorRegistry()
        self._requests = Counter(
            "stepweave_requests", "Requests answered.", ["method", "route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "stepweave_request_seconds", "Time to answer.", ["route"], buckets=_SECONDS, registry=registry
        )
        ProcessCollector(registry=registry)
        registry.register(self)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def render(self) -> bytes:
        """Asks Postgres, so it must stay off the event loop."""
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        interpreter, db = self._engine.backend.interpreter, self._engine.services.db
        for name, about, value in (
            ("healthy", "1 if the health route answers 200.", self._monitor.problem() is None),
            ("connections", "Open HTTP connections.", len(self._connections.open)),
            ("scheduler_threads", "Threads that are running a job of the runner.", interpreter.scheduler.busy),
            ("scheduler_queue", "Jobs that wait for a thread.", interpreter.scheduler.queued),
            ("calls_under_way", "Calls that runs are waiting for.", interpreter.calls_under_way),
        ):
            yield GaugeMetricFamily(f"stepweave_{name}", about, value)
        yield CounterMetricFamily(
            "stepweave_postgres_restarts", "Restarts of the embedded Postgres.", self._monitor.restarts
        )
        dropped = CounterMetricFamily("stepweave_connections_dropped", "Slow clients dropped.", labels=["reason"])
        yield _filled(dropped, self._connections.dropped)
        yield _gauge("db_pool", "Pooled connections, and statements that wait for one.", "state", db.usage())
        if workers := self._engine.services.tools.workers:
            use = {"busy": workers.busy, "idle": workers.slots - workers.busy, "waiting": workers.queued}
            yield _gauge("worker_slots", "Slots for calls of Python tools, and calls that wait for one.", "state", use)
        with suppress(Unavailable):
            counts = dict.fromkeys(get_args(RunStatus), 0) | dict(db.all("server.runs_by_status"))
            yield _gauge("runs", "Runs in the database, sub-flows included.", "status", counts)


def _gauge(name: str, about: str, label: str, values: Mapping[str, int]) -> Metric:
    return _filled(GaugeMetricFamily(f"stepweave_{name}", about, labels=[label]), values)


def _filled(family: CounterMetricFamily | GaugeMetricFamily, values: Mapping[str, int]) -> Metric:
    for label, value in values.items():
        family.add_metric([label], value)
    return family
