"""Requests, replies and errors pass as they came, whole or streamed, in both protocols."""

import base64
import threading
from itertools import islice

import openai
import pytest

from shared.models.transport import Transport
from tests.gateway.test_completions import LOOKUP, user
from tests.gateway.test_window import FOLDED, READ, SESSION, complete, signed
from tests.models.test_foundry import Credential
from tests.scripts import WAIT_S, Gate, calling, edited, in_order, recorded, state
from tests.service import ok

HELLO = {"model": "main", "messages": [user("Hello.")]}
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo=", "detail": "low"}}
both_protocols = pytest.mark.parametrize("protocol", ["chat", "responses"])


def words(client, protocol, **options):
    """Each piece of a streamed answer."""
    if protocol == "chat":
        with client.chat.completions.create(**HELLO, stream=True, **options) as stream:
            yield from filter(None, (chunk.choices[0].delta.content for chunk in stream))
    else:
        with client.responses.create(model="main", input="Hello.", stream=True, **options) as stream:
            yield from (event.delta for event in stream if event.type == "response.output_text.delta")


def held_after_a_word(service, more_words=20):
    released = threading.Event()

    def hold(events):
        for event in events:
            yield event
            if "One" in str(event):
                released.wait(WAIT_S)

    service.model.reply, service.model.on_stream = lambda request: "One" + " two" * more_words, hold
    return released


@pytest.mark.parametrize("on_foundry", [False, True])
def test_no_parameter_is_added_or_dropped(service, monkeypatch, on_foundry):
    if on_foundry:
        monkeypatch.setattr("shared.credential.azure_credential", Credential)
        monkeypatch.setenv("PROJECT_ENDPOINT", f"{service.model.origin}/api/projects/shop")
        monkeypatch.setenv("MODEL_DEPLOYMENT_NAME", "main")
        service.configure(model_url="", model="")
    audio = {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "wav"}}
    asked = {"messages": [user([{"type": "text", "text": "What is it?"}, PICTURE, audio])], "stop": ["END"], "seed": 7}
    asked |= {"frequency_penalty": 0, "logprobs": False, "prompt_cache_key": "k", "safety_identifier": "u", "n": None}
    asked |= {"tools": [LOOKUP | {"cache_control": {}}, {"type": "custom", "custom": {"name": "patch"}}]}
    ok(service.http.post("/chat/completions", json=asked | {"model": "main"}))
    assert service.model.calls == [asked | {"model": "main"}]
    assert service.model.paths[0].endswith("/api/projects/shop/openai/v1/chat/completions" if on_foundry else "ions")


def test_a_stream_keeps_the_providers_own_fields(service, client):
    service.model.reply = lambda request: signed()
    chunks = list(client.chat.completions.create(**HELLO, tools=[LOOKUP], stream=True, extra_headers=SESSION))
    assert all(text in str(chunks) for text in ("c2ln", "Look first."))
    assert chunks[-1].clearhead["status"] == "needs_tool"


@pytest.mark.parametrize(("protocol", "model_api"), [("chat", "both"), ("responses", "both"), ("responses", "chat")])
def test_a_word_arrives_before_the_next_is_written_and_the_commit_before_the_end(service, client, protocol, model_api):
    service.configure(model_api=model_api)
    released, stream = held_after_a_word(service), words(client, protocol, extra_headers=SESSION)
    assert next(stream) == "One" and state(service)["turn_count"] == 0
    released.set()
    assert len(list(stream)) == 20 and state(service)["turn_count"] == 1


@both_protocols
def test_a_client_that_leaves_cancels_the_call(service, client, protocol):
    released, stream = held_after_a_word(service, 2000), words(client, protocol, extra_headers=SESSION)
    next(stream)
    stream.close()
    service.model.reply = lambda request: "Noted."
    assert service.turn("Anyone there?")["turn"] == 1
    released.set()
    assert service.model.hung_up.wait(WAIT_S)


def test_a_client_that_leaves_before_any_word_cancels_the_call_too(service, client):
    service.model.reply = held = Gate()
    with pytest.raises(openai.APITimeoutError):
        client.chat.completions.create(**HELLO, extra_headers=SESSION, timeout=2)
    assert held.waits()
    service.model.reply = lambda request: "Noted."
    assert service.turn("Anyone there?")["turn"] == 1
    held.released.set()


@both_protocols
@pytest.mark.parametrize(
    "last", [[], [{"type": "error", "error": {"code": "overloaded", "message": "Busy."}}], ["{no"]]
)
def test_a_failure_in_mid_stream_ends_with_an_error_and_records_no_reply(service, client, protocol, last):
    service.model.reply = lambda request: "One" + " two" * 20
    service.model.on_stream = lambda events: [*islice(events, 8), *last]
    with pytest.raises(openai.APIError) as failed:
        list(words(client, protocol, extra_headers=SESSION))
    assert failed.value.code == (
        "overloaded" if "Busy" in str(last) else "model_reply_malformed" if last else "model_failed"
    )
    assert (state(service)["turn_count"], recorded()) == (0, ["Hello."])


@both_protocols
@pytest.mark.parametrize(
    ("status", "error", "passed"),
    [
        (429, {"code": "rate_limit_exceeded", "message": "Slow down."}, (429, "rate_limit_exceeded", "Slow down.")),
        (400, {"code": "invalid_value", "message": "No such seed."}, (400, "invalid_value", "No such seed.")),
        (400, {"message": "The prompt is too long."}, (400, "context_length_exceeded", "too long")),
        (401, {"code": "invalid_api_key", "message": "Key sk-41 is wrong."}, (401, "invalid_api_key", "MODEL_KEY")),
        (503, {"message": "Down."}, (503, "provider_error", "Down.")),
    ],
)
def test_the_providers_status_code_and_wait_reach_the_client(service, client, protocol, status, error, passed):
    service.model.reply, service.model.retry_after_s = lambda request: (status, {"error": error}), 7
    with pytest.raises(openai.APIStatusError) as failed:
        next(words(client, protocol))
    assert (failed.value.status_code, failed.value.code) == passed[:2]
    assert passed[2] in failed.value.message and "sk-41" not in failed.value.message
    assert failed.value.response.headers.get("Retry-After") == ("7" if status == 429 else None)
    assert len(service.model.calls) == 1


def test_what_cannot_fit_is_the_error_that_clients_act_on(client):
    large = PICTURE | {"image_url": {"url": "data:,"}}
    for messages in ([{"role": "system", "content": "rule " * 3000}, user("Hi")], [user([large])]):
        with pytest.raises(openai.BadRequestError) as failed:
            client.chat.completions.create(model="main", messages=messages)
        assert failed.value.code == "context_length_exceeded"


def test_media_are_counted_and_an_old_image_is_folded_with_a_mark(service):
    service.configure(max_prompt_tokens=8000)
    pdf = base64.b64encode(b"%PDF /Type /Pages /Type /Page /Type/Page").decode()
    file = {"type": "file", "file": {"file_data": f"data:application/pdf;base64,{pdf}"}}
    assert 4450 < complete(service, [user([PICTURE, file])])["clearhead"]["receipt"]["prompt_tokens"] < 4500
    looks = [one for _ in range(25) for one in ({"role": "assistant", "content": "Next?"}, user([PICTURE]))]
    complete(service, [user("Look."), *looks])
    sent = service.model.calls[-1]["messages"]
    assert sent[-1] == user([PICTURE]) and "media" in str(sent) and len(str(sent).split("iVBOR")) < 18


def test_a_read_in_a_stream_is_answered_unseen_and_usage_is_the_last_calls(service, client):
    mixed = calling(READ, ("lookup", {"n": 1}))
    service.model.reply = in_order(calling(READ) | {"content": "Looking. "}, mixed | {"content": "It is QX-88213."})
    options = {"tools": [LOOKUP], "stream_options": {"include_usage": True}, "extra_headers": SESSION}
    with client.chat.completions.stream(model="main", messages=FOLDED, **options) as stream:
        reply = stream.get_final_completion()
    message = reply.choices[0].message
    assert (message.role, message.content) == ("assistant", "Looking.It is QX-88213.")
    assert [(call.function.name, call.function.arguments) for call in message.tool_calls] == [("lookup", '{"n": 1}')]
    assert reply.usage.completion_tokens_details.reasoning_tokens == 1
    held = len(recorded())
    resent = message.model_dump(include={"role": True, "content": True, "tool_calls": {0: {"id", "type", "function"}}})
    service.model.reply = lambda request: "Done."
    complete(service, [*FOLDED, resent, {"role": "tool", "tool_call_id": "c", "content": "Bay 4"}], SESSION)
    assert len(recorded()) == held + 2 and state(service)["turn_count"] == 2


@both_protocols
@pytest.mark.parametrize(("policy", "streamed"), [("withhold", "could not check"), ("retry", "Ask the desk.")])
def test_a_profile_that_withholds_or_retries_streams_nothing_unchecked(service, client, protocol, policy, streamed):
    service.profile(grounding={"policy": policy})
    service.model.reply = in_order("It costs $35.", "Ask the desk.")
    text = "".join(words(client, protocol))
    assert streamed in text and "35" not in text


def test_a_subject_that_is_named_while_a_reply_streams_gets_none_of_it(service, client):
    edited(service, subject="ann")
    released, stream = held_after_a_word(service), words(client, "chat", extra_headers=SESSION)
    next(stream)
    edited(service, subject="bob")
    released.set()
    said = {"role": "assistant", "content": "One" + "".join(stream)}
    service.model.reply = lambda request: "Noted."
    complete(service, [*HELLO["messages"], said, user("Next.")], SESSION)
    assert service.model.calls[-1]["messages"] == [user("Next.")]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/chat/completions", {"messages": [{"role": "assistant", "tool_calls": [7]}]}),
        ("/chat/completions", {"messages": [user([{"type": "text", "text": 7}])]}),
        ("/chat/completions", HELLO | {"response_format": "json"}),
        ("/chat/completions", HELLO | {"tools": [{"type": "function"}]}),
        ("/responses", {"input": [{"role": "robot", "content": "Hi"}]}),
        ("/responses", {"input": [{"type": "item_reference", "id": "rs_1"}]}),
        ("/responses", {"input": "Hi", "background": True}),
        ("/responses", {}),
        ("/responses", {"input": 7}),
        ("/chat/completions", {"messages": []}),
        ("/chat/completions", [1]),
        ("/chat/completions", HELLO | {"model": 7}),
        ("/messages", {"messages": [{"role": "user", "content": [7]}]}),
    ],
)
def test_a_request_that_cannot_be_read_is_a_400_and_reaches_no_model(service, path, body):
    reply = service.http.post(path, json=body)
    assert (reply.status_code, reply.json()["error"]["type"], service.model.calls) == (400, "invalid_request_error", [])


@both_protocols
def test_a_client_that_leaves_as_the_provider_finishes_has_no_reply_recorded(service, monkeypatch, protocol):
    post = Transport.post

    def then_the_client_leaves(transport, *call):
        yield from post(transport, *call)
        transport.cancel()

    monkeypatch.setattr(Transport, "post", then_the_client_leaves)
    path, body = ("/chat/completions", HELLO) if protocol == "chat" else ("/responses", {"input": "Hello."})
    reply = service.http.post(path, json=body, headers=SESSION)
    assert (reply.status_code, len(service.model.calls)) == (499, 1)
    assert (state(service)["turn_count"], recorded()) == (0, ["Hello."])
