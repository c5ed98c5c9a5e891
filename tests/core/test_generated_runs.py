"""Generated runs against the strict provider, in process and through the gateway: valid, bounded and appending."""

import json
import random
from itertools import pairwise

import httpx2
import pytest

import clearhead
from clearhead.core.loop import mends
from tests.core.agents import AGENTS, ChatAgent, MessagesAgent, RemindingAgent, ResponsesAgent
from tests.core.strict_provider import StrictProvider
from tests.scripts import edited
from tests.service import ok

CEILING_TOKENS = 3000
STEPS = 24


@pytest.fixture(autouse=True)
def nothing_learned():
    mends._worked.clear()


def wandering(chance):
    """Looks things up, answers, and where it can reads back: alone, after some words, or beside a call of its own."""

    def script(body):
        tools = json.dumps(body.get("tools"))
        lookups = [("lookup", {"bay": chance.randrange(999)}) for _ in range(chance.choice([1, 1, 3]))]
        reads = [("clearhead_read", {"find": f"crate-{chance.randrange(30)}"})] * ("clearhead_read" in tools)
        calls = [*reads * chance.choice([0, 1, 1, 2]), *lookups * ("lookup" in tools and chance.random() < 0.6)]
        return f"Step {chance.randrange(999)} done." if not calls or chance.random() < 0.4 else "", calls

    return script


def play(agent, chance, between=lambda step: None):
    def text(words):
        return " ".join(f"crate-{chance.randrange(30)} is sound" for _ in range(chance.choice(words)))

    agent.say("Audit the depot.")
    for step in range(STEPS):
        said, calls = agent.step()
        assert (said or calls) and all(name == "lookup" for _, name in calls)
        agent.answer([(id, text([1, 30, 90])) for id, _ in calls]) if calls else agent.say(text([1, 20, 120]))
        between(step)


def breaks(agent, provider):
    prompts = list(map(agent.parts, provider.accepted))
    return sum(after[: len(before)] != before for before, after in pairwise(prompts))


def folds_in(receipts):
    return len({(fold["after"], fold["tokens_before"]) for receipt in receipts for fold in receipt["folds"]})


def in_process(kind, provider, receipts, **options):
    def note(report):
        receipts.append(report.receipt.model_dump())

    client = clearhead.http_client(ceiling_tokens=CEILING_TOKENS, on_report=note, transport=provider.transport)
    return kind(kind.sdk(base_url="http://127.0.0.1/v1", api_key="key", max_retries=0, http_client=client), **options)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("kind", [*AGENTS, RemindingAgent])
def test_a_run_is_accepted_fits_and_changes_its_start_only_at_a_fold(kind, stream, seed):
    chance, receipts = random.Random(seed), []
    provider = StrictProvider(wandering(chance), ["gemini"])
    play(agent := in_process(kind, provider, receipts, stream=stream), chance)
    assert max(receipt["prompt_tokens"] for receipt in receipts) <= CEILING_TOKENS
    assert 0 < breaks(agent, provider) <= folds_in(receipts)
    assert len(provider.refusals) <= issubclass(kind, MessagesAgent), (
        "only the first fold's stale thinking may be refused"
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("quirk", "tools"), [("alternation", True), ("alternation", False), ("no tools", False)])
def test_a_refusal_that_a_fold_caused_is_mended_once_and_remembered(quirk, tools, seed):
    chance, receipts = random.Random(seed), []
    provider = StrictProvider(wandering(chance), [quirk])
    play(in_process(ChatAgent, provider, receipts, tools=tools), chance)
    assert len(provider.refusals) == len(receipts[-1]["notes"]) <= 1
    assert receipts[-1]["folds"] and (provider.refusals or quirk == "alternation")


@pytest.mark.parametrize(
    ("kind", "quirks", "stream"),
    [
        (ChatAgent, ["alternation"], False),
        (ChatAgent, ["gemini"], True),
        (ResponsesAgent, [], True),
        (ResponsesAgent, ["no include"], False),
        (MessagesAgent, [], False),
        (RemindingAgent, [], True),
    ],
)
def test_a_session_s_notes_keep_a_run_valid_and_appending(service, monkeypatch, kind, quirks, stream):
    chance = random.Random(7)
    provider = StrictProvider(wandering(chance), quirks)
    monkeypatch.setattr("shared.models.transport._client", lambda **_: httpx2.AsyncClient(transport=provider.transport))
    service.configure(max_prompt_tokens=CEILING_TOKENS)
    edited(service, rules=["Never open a sealed crate."])
    client = kind.sdk(base_url=f"{service.origin}/api/v1", api_key="none", default_headers={"X-Session-Id": "s"})

    def set_a_fact(step):
        assert "Never open a sealed crate." in json.dumps(provider.accepted[-1])
        assert step < 5 or "gate 4: open" in json.dumps(provider.accepted[-1])
        if step % 4 == 0:
            edited(service, facts={f"gate {step}": "open"})

    play(agent := kind(client.with_options(max_retries=0), stream), chance, set_a_fact)
    receipts = [turn["receipt"] for turn in ok(service.http.get("/sessions/s/turns?limit=100"))["turns"]]
    assert len(receipts) == STEPS and 0 < breaks(agent, provider) <= folds_in(receipts)
    assert len(provider.refusals) <= 1
