"""What the server counts, for Prometheus. No label holds anything that a client sent."""

from collections.abc import Callable, Iterable, Mapping

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector

from ...pipeline.prediction.predictions import MEANINGS
from .jobs import Rows


class Metrics:
    """One server's metrics."""

    def __init__(
        self,
        identity: Mapping[str, str],
        count_waiting: Callable[[], int],
        statuses: Iterable[int],
        labels: Iterable[str],
    ) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        own: dict = {"namespace": "deadpan", "registry": self.registry}
        Info("detector", "The detector's hash and deadpan's version.", **own).info(dict(identity))
        Gauge("queue_posts", "Posts that wait to be judged.", **own).set_function(count_waiting)
        self._requests = Counter("requests", "Requests to /predict.", ["status"], **own)
        self._seconds = Histogram("request_seconds", "Time to an answer with results.", **own)
        self._posts = Counter("posts", "Posts judged.", ["label"], **own)
        self._notes = Counter("notes", "Notes on posts.", ["note"], **own)
        sizes = [2**power for power in range(11)]
        self._batches = Histogram("batch_posts", "Posts judged together.", buckets=sizes, **own)
        # Prometheus sees a counter's first rise only if it has seen the counter at 0.
        known = {self._requests: statuses, self._posts: ["", *labels], self._notes: MEANINGS}
        for counter, values in known.items():
            for value in values:
                counter.labels(value)

    def count_request(self, status: int, seconds: float) -> None:
        """Refusals are not timed, since they would make an overloaded server look quick."""
        self._requests.labels(status).inc()
        if status == 200:
            self._seconds.observe(seconds)

    def count_batch(self, rows: Rows) -> None:
        """Count the rows that were judged together."""
        self._batches.observe(len(rows))
        for row in rows:
            for label in row["label"] if isinstance(row["label"], list) else [row["label"] or ""]:
                self._posts.labels(label).inc()
            for note in row["notes"]:
                self._notes.labels(note).inc()
