"""The whole service on the local host, against a scripted model, driven over HTTP as a caller would."""

import json
import os

import httpx2
import pytest
import yaml

import function_app
from clearhead.host import local_host
from shared.runtime import reset_runtime, runtime
from tests.model_server import ModelServer, prompt_tokens, text_of

CEILING_TOKENS = 2000


class Service:
    def __init__(self, origin, model, folder, monkeypatch):
        self.origin, self.model, self.folder, self._monkeypatch = origin, model, folder, monkeypatch
        self.http = httpx2.Client(base_url=f"{origin}/api/v1", timeout=90, trust_env=False)

    def configure(self, **settings):
        """As a restart with these settings would: the stores stay, and every cache is gone."""
        for name, value in settings.items():
            self._monkeypatch.setenv(f"CLEARHEAD_{name.upper()}", str(value))
        reset_runtime()

    def profile(self, name="default", **keys):
        (self.folder / "profiles" / f"{name}.yaml").write_text(yaml.safe_dump(keys))
        reset_runtime()

    def post_turn(self, message, session="s", headers=None, **fields):
        return self.http.post(f"/sessions/{session}/turns", json={"message": message, **fields}, headers=headers)

    def turn(self, message, session="s", **fields):
        return ok(self.post_turn(message, session, **fields))

    def shown(self, message, session="s", **fields):
        """Takes a turn, and returns what the answering model last saw, less the question."""
        self.turn(message, session, **fields)
        return text_of(self.answering_calls[-1]).replace(message, "")

    def put(self, name, content, media_type="application/json", session="s", **params):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        path = f"/sessions/{session}/data/{name}"
        return ok(self.http.put(path, content=content, headers={"Content-Type": media_type}, params=params))

    @property
    def answering_calls(self):
        return [call for call in self.model.calls if call["model"] == "main"]


def ok(response):
    assert response.status_code < 300, response.text
    return response.json()


@pytest.fixture(scope="session")
def origin():
    with local_host(function_app.app, timers=False) as found:
        yield found


@pytest.fixture
def service(origin, tmp_path, monkeypatch):
    """Lexical ranking only, unless a test sets `embeddings="auto"`. No model call of any test may pass the ceiling."""
    for name in [name for name in os.environ if name.startswith(("CLEARHEAD_", "PROJECT_ENDPOINT", "WEBSITE_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # it guards only against a power cut
    (tmp_path / "profiles").mkdir()
    with ModelServer() as model:
        service = Service(origin, model, tmp_path, monkeypatch)
        service.configure(
            model_url=model.url,
            model="main",
            context_window=128_000,
            max_prompt_tokens=CEILING_TOKENS,
            embeddings="off",
            data_dir=tmp_path / "data",
            profiles=tmp_path / "profiles",
        )
        with service.http:
            yield service
        chats = [call for call in model.calls if "messages" in call]
        assert max(map(prompt_tokens, chats), default=0) <= runtime().settings.max_prompt_tokens
    reset_runtime()
