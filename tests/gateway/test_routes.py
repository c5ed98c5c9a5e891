"""Which model answers, the other routes, headers, limits and deadlines."""

import json
import time

import anthropic
import openai
import pytest

from clearhead.core.loop import calls
from clearhead.core.protocols.protocol import MAX_MESSAGES
from shared.models import transport
from tests.gateway.test_completions import user
from tests.gateway.test_relay import HELLO, words
from tests.gateway.test_window import FOLDED, READ, SESSION
from tests.scripts import WAIT_S, Gate, calling, recorded, state
from tests.service import ok


def test_a_name_selects_its_profile_and_its_model_and_no_other_answers(service, client):
    service.profile("strict", rules=["Be kind."], models={"pass_through": ["gpt-5-mini", "o[34]*"]})
    service.profile("large", models={"main": "big"})
    assert {model.id for model in client.models.list()} == {"default", "strict", "large", "main", "big", "gpt-5-mini"}
    assert client.models.retrieve("o3-pro").id == "o3-pro"
    for name, sent, profile in (
        ("gpt-5-mini", "gpt-5-mini", "strict"),
        ("o4-mini", "o4-mini", "strict"),
        ("strict", "main", "strict"),
        ("main", "main", "default"),
        ("big", "big", "large"),
    ):
        reply = client.chat.completions.create(**HELLO | {"model": name})
        assert (service.model.calls[-1]["model"], reply.clearhead["receipt"]["profile"]) == (sent, profile)
    ok(service.http.post("/openai/deployments/gpt-5-mini/chat/completions?api-version=1", json=HELLO))
    assert service.model.calls[-1]["model"] == "gpt-5-mini"
    with pytest.raises(openai.NotFoundError, match=r"typo-model.*pass_through"):
        client.chat.completions.create(**HELLO | {"model": "typo-model"})


def test_embeddings_and_counts_are_forwarded(service, client):
    service.model.reply = lambda request: (200, {"data": [{"embedding": [0.5]}], "input_tokens": 9})
    assert client.embeddings.create(model="small", input="Hi", encoding_format="float").data[0].embedding == [0.5]
    claude = anthropic.Anthropic(base_url=f"{service.origin}/api", api_key="none")
    assert claude.beta.messages.count_tokens(model="default", messages=[user("Hi")], betas=["new"]).input_tokens == 9
    assert [call["model"] for call in service.model.calls] == ["small", "main"]
    assert service.model.paths == ["/v1/embeddings", "/v1/messages/count_tokens"]
    assert "new" in service.model.headers[-1]["anthropic-beta"]


def test_other_routes_get_an_error_in_their_clients_shape(service, client):
    claude = anthropic.Anthropic(base_url=f"{service.origin}/api/v1", api_key="none")
    for call in (
        lambda: client.images.generate(prompt="A van"),
        client.files.list,
        lambda: client.responses.cancel("r"),
    ):
        with pytest.raises(openai.NotFoundError) as failed:
            call()
        assert failed.value.code == "unsupported_route"
    for call in (claude.messages.batches.list, lambda: claude.messages.create(**HELLO | {"model": "x"}, max_tokens=1)):
        with pytest.raises(anthropic.NotFoundError) as failed:
            call()
        assert failed.value.body["error"]["type"] == "not_found_error"


@pytest.mark.parametrize(("status", "stream"), [(200, False), (200, True), (429, False)])
def test_request_ids_and_rate_limits_come_back_and_nothing_else(service, status, stream):
    service.model.extra_headers = {"X-Request-Id": "req-7", "X-RateLimit-Remaining-Tokens": "9", "Set-Cookie": "a=b"}
    service.model.reply = lambda request: "It is $35." if status == 200 else status
    headers = service.http.post("/chat/completions", json=HELLO | {"stream": stream}).headers
    assert [headers.get(name) for name in service.model.extra_headers] == ["req-7", "9", None]
    assert headers.get("X-Clearhead-Flags") == ("1" if status == 200 and not stream else None)


@pytest.mark.parametrize(
    ("path", "key"), [("chat/completions", "messages"), ("responses", "input"), ("messages", "messages")]
)
@pytest.mark.parametrize("count", [MAX_MESSAGES + 1, 10 * MAX_MESSAGES])
def test_too_many_messages_are_refused_in_every_protocol(service, path, key, count):
    reply = service.http.post(f"/{path}", content=json.dumps({key: [user("")] * count}))
    assert reply.status_code == 400 and f"more than {MAX_MESSAGES} messages" in reply.text


def test_brackets_inside_a_text_are_no_messages(service):
    ok(service.http.post("/chat/completions", json={"messages": [user('\\"{[,' * 400_000)]}))


def test_one_deadline_covers_all_the_hidden_calls(service):
    service.configure(http_wait_s=1.5)
    service.profile(models={"timeout_s": 1})
    service.model.reply = lambda request: time.sleep(0.4) or calling(READ)
    reply = service.http.post("/chat/completions", json={"messages": FOLDED})
    assert reply.json()["error"]["code"] == "model_timeout" and len(service.model.calls) <= 4


def test_a_provider_that_only_drips_keep_alives_times_out_and_the_client_gets_ours_meanwhile(service, monkeypatch):
    for module in (calls, transport):
        monkeypatch.setattr(module, "KEEP_ALIVE_S", 0.05)
    service.configure(http_wait_s=1.5)
    service.profile(models={"timeout_s": 1}, grounding={"policy": "withhold"})
    service.model.on_stream = lambda events: (time.sleep(0.02) or {"type": "keepalive"} for _ in range(WAIT_S * 50))
    text = service.http.post("/responses", json={"input": "Hi", "stream": True}).text
    assert text.startswith(": keep-alive") and "event: response.failed" in text and "model_timeout" in text


def test_done_ends_a_stream_that_the_provider_leaves_open(service, client):
    gate = Gate()
    service.model.on_stream = lambda events: (one for own in (events, map(gate, [0])) for one in own)
    assert list(words(client, "chat")) == ["Noted."] and not gate.released.is_set()
    gate.released.set()


def test_a_failed_response_stays_one(service):
    failed = {"type": "response.failed", "response": {"status": "failed", "error": {"code": "rate_limit_exceeded"}}}
    service.model.on_stream = lambda events: [next(events), failed]
    events = service.http.post("/responses", json={"input": "Hi", "stream": True}).text
    assert "event: response.failed" in events and "rate_limit_exceeded" in events and "event: error" not in events


def test_an_error_about_a_search_is_no_overflow(service):
    error = {"code": "invalid_value", "message": "Invalid search_context_size."}
    service.model.reply = lambda request: (400, {"error": error})
    assert service.http.post("/chat/completions", json=HELLO).json()["error"]["code"] == "invalid_value"


def test_a_client_that_has_left_by_the_time_of_the_reply_gets_none_recorded(service, monkeypatch):
    post = transport.Transport.post

    def then_leave(self, *given):
        yield from post(self, *given)
        self.cancel()

    monkeypatch.setattr(transport.Transport, "post", then_leave)
    assert service.http.post("/chat/completions", json=HELLO, headers=SESSION).status_code == 499
    assert (state(service)["turn_count"], recorded()) == (0, ["Hello."])
