"""When a session's messages are embedded: after the provider's call, unless that call may need them recalled."""

import numpy as np
import pytest

from shared.runtime import Runtime
from tests.gateway.test_completions import user
from tests.gateway.test_window import SESSION, complete
from tests.service import CEILING_TOKENS, ok


class Embedder:
    name = "test"

    def __init__(self, model):
        self.model, self.calls_before = model, {}

    def embed(self, texts):
        for text in texts:
            self.calls_before.setdefault(text, len(self.model.calls))
        return np.array([[1, 0] if "kennel" in text or "dog" in text else [0, 1] for text in texts], np.float32)


@pytest.fixture
def embedder(service, monkeypatch):
    monkeypatch.setattr(Runtime, "embedder", embedder := Embedder(service.model))
    return embedder


def chat(count):
    notes = (f"Note {n}: the depot moved {n} pallets of gravel before noon." for n in range(count))
    return [one for note in notes for one in (user(note), {"role": "assistant", "content": "Noted."})]


KENNEL = [user("The kennel opens at 7."), {"role": "assistant", "content": "Noted."}]
ASKED = user("When can I fetch my dog?")


def test_a_history_that_fits_is_embedded_after_the_call_and_found_later(service, embedder):
    complete(service, [*chat(3), *KENNEL, user("Thanks.")], SESSION)
    assert embedder.calls_before[KENNEL[0]["content"]] == 1
    service.configure()
    ok(service.http.post("/sessions/s/messages", json={"messages": chat(CEILING_TOKENS // 15)}))
    assert "The kennel opens at 7." in service.shown(ASKED["content"])


def test_a_history_that_is_folded_at_first_sight_is_embedded_before_the_call(service, embedder):
    complete(service, [*chat(3), *KENNEL, *chat(CEILING_TOKENS // 15), ASKED], SESSION)
    assert embedder.calls_before[KENNEL[0]["content"]] == 0
