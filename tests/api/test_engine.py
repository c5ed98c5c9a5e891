from types import SimpleNamespace

import pytest
from durabletask.client import OrchestrationStatus

from api.engine import DurableEngine


class StorageBackend:
    """On a clock of its own. Its wait looks every 2 s, as DurableTask.AzureStorage does."""

    def __init__(self, ends_s):
        self.now_s, self.ends_s, self.reads = 0, ends_s, 0

    def monotonic(self):
        return self.now_s

    def sleep(self, seconds):
        self.now_s += seconds

    def get_orchestration_state(self, id, **options):
        self.reads += 1
        ended = self.now_s >= self.ends_s
        return SimpleNamespace(runtime_status=OrchestrationStatus.COMPLETED if ended else OrchestrationStatus.RUNNING)

    def wait_for_orchestration_completion(self, id, timeout):
        while self.now_s < self.ends_s:
            self.sleep(2)
        return self.get_orchestration_state(id)


@pytest.mark.parametrize(
    ("ends_s", "progress", "by_s"), [(0.25, "finished", 0.35), (4.1, "finished", 4.31), (900, "running", 200.001)]
)
def test_on_the_storage_backend_a_turns_end_is_seen_soon_with_few_reads(monkeypatch, ends_s, progress, by_s):
    monkeypatch.setenv("WEBSITE_SITE_NAME", "app")
    monkeypatch.setattr("api.engine.time", backend := StorageBackend(ends_s))
    assert DurableEngine(backend).wait("a", 200) == progress
    assert backend.now_s <= by_s and backend.reads < 300


def test_the_scheduler_is_not_polled(monkeypatch):
    monkeypatch.setenv("WEBSITE_SITE_NAME", "app")
    monkeypatch.setenv("DURABLE_TASK_SCHEDULER_CONNECTION_STRING", "set")
    assert DurableEngine(backend := StorageBackend(5)).wait("a", 200) == "finished"
    assert backend.reads == 1
