import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from clearhead.cli import app
from clearhead.core.costs import CacheRule, bill, cache_rule
from clearhead.core.loop.conversation import Conversation
from clearhead.core.loop.keeper import Keeper, Shelf
from clearhead.core.loop.options import Options
from clearhead.core.protocols.chat import Chat
from clearhead.core.text.tokens import o200k
from clearhead.core.types.chat import Message, Prompt
from shared.replay import report
from shared.replay.logs import read_file
from shared.replay.measure import Recording
from shared.replay.prompts import Meter, folded
from shared.replay.transcript import read_transcript
from shared.replay.values import Values
from tests.health.talk import talk, tool, user
from tests.replay.agents import agent, as_file

EXAMPLE = Path(__file__).parents[2] / "examples" / "data" / "agent.jsonl"
UNEVEN = [*agent(15), *tool("dump", "a long line\n" * 900), *agent(15)[2:]]


def transcript(messages):
    return read_transcript("t", {"messages": messages})


def replayed(messages, *ceilings):
    return report.replay([transcript(messages)], ceilings, CacheRule(), lambda _: None)


def run(*arguments, input=None):
    return CliRunner().invoke(app, ["replay", *map(str, arguments)], input=input, catch_exceptions=False)


def test_each_prompt_is_the_one_that_the_loop_would_send():
    recorded = transcript(UNEVEN)
    for end, prompt in zip(recorded.calls, folded(recorded, 2000), strict=True):
        conversation = Conversation(Chat({"messages": UNEVEN[:end]}), Keeper(Shelf()), Options(2000))
        window = conversation.view().window
        assert (
            prompt.wire() == conversation.prompt((one.message for one in window.items), reader=window.has_stub).wire()
        )


@pytest.mark.parametrize("model", ["gpt-4.1", "gpt-5.6", "claude"])
def test_the_cost_is_what_receipts_would_add_up_to(model):
    marked = {"parameters": {"cache_control": {"type": "ephemeral"}}}
    long_instructions = [{"role": "system", "content": "Be brief. " * 400}, *UNEVEN[1:]]
    prompts = [one.model_copy(update=marked) for one in folded(transcript(long_instructions), 4000)]
    meter = Meter(rule := cache_rule(model))
    assert list(map(meter.add, prompts)) == list(map(o200k().count_prompt, prompts))
    assert meter.cost_tokens == bill(prompts, rule, o200k().count_prompt).cost_tokens
    assert meter.breaks > 2


def test_a_value_is_used_if_it_stood_earlier_and_not_in_the_instructions():
    copied = ["ann@example.org", "KT-20001", "src/app.ts", "550e8400-e29b-41d4-a716-446655440000", "2026-03-14"]
    messages = [
        {"role": "system", "content": "Cite R17."},
        *talk(user(f"R17 {' '.join(copied)}"), f"R17 X99 {', '.join(copied)}."),
    ]
    assert Values(transcript(messages)).used == {2: copied}


@pytest.mark.parametrize(
    ("shown", "fate"),
    [
        ("It is KT-20001.", "kept"),
        ("[Folded: ref 4. It names KT-20001]", "named"),
        ("Gone.", "lost"),
        ("It is KT-200017.", "lost"),
    ],
)
def test_a_value_is_kept_only_in_its_context(shown, fate):
    recording = Recording(transcript(agent(3)), CacheRule())
    prompts = [Prompt(messages=(Message(role="user", content=shown),))] * 5
    assert recording.measure(prompts, 500).fates == {fate: 1}
    assert recording.measure(prompts, 5000).fates == {}


def test_the_cheapest_ceiling_that_keeps_the_values_is_recommended():
    found = replayed(agent(120), 8000, 4000, 90_000)
    assert found.recommended_tokens == 4000
    assert [(row.values_kept, row.cost_ratio < 1) for row in found.ceilings] == [(1, True), (1, True), (1, False)]


def test_it_says_when_it_would_not_help():
    assert "would be sent as it is" in replayed(agent(3), 4000).advice
    assert "saves a tenth" in replayed(agent(19), 4000).advice
    losing = replayed(agent(120, found="Well. " * 300 + "It is {}. " + "So. " * 300), 4000)
    assert (losing.recommended_tokens, losing.ceilings[0].cost_ratio < 0.9) == (None, True)
    assert "but 100.0% of the values" in losing.advice
    assert [(one.message, one.value) for one in losing.ceilings[0].lost] == [(245, "KT-20001")]


def test_a_very_long_transcript_says_how_much_of_it_was_checked(monkeypatch):
    monkeypatch.setattr(report, "_CHECKED_TOKENS", 30_000)
    assert "Flags, in 11 of the replies" in run("-", input=as_file(agent(20))).stdout


def test_the_example_has_a_recommendation_a_loop_and_a_flag(tmp_path):
    found = json.loads(run(EXAMPLE, "--json", "--report", tmp_path / "r.html").stdout)
    assert found["recommended_tokens"] == 8000
    assert [(one["message"], one["text"][:10]) for one in (*found["loops"], *found["flags"])] == [
        (89, "van_status"),
        (131, "BK464834"),
    ]
    assert (tmp_path / "r.html").read_text("utf-8").count("<img") == 2


def test_the_model_chooses_the_cache_rule():
    def rule(*more):
        log = as_file({"model": "gpt-5.6", "messages": agent(1)})
        return json.loads(run("-", "--json", *more, input=log).stdout)["cache"]

    assert rule() == {"matches": "whole_prompt", "read_share": 0.1, "write_share": 1.25}
    assert rule("--model", "gpt-4.1", "--cached-share", 0.25) == {
        "matches": "any_start",
        "read_share": 0.25,
        "write_share": 1,
    }


def test_a_log_s_text_stays_text_and_a_bad_line_is_named(tmp_path):
    looping = [*user("Go."), *tool("view", "80", path="<b>[red]\x1b") * 6]
    result = run("-", "--report", tmp_path / "r.html", input=as_file(looping) + "<i>oops\n")
    assert result.exit_code == 0 and "stdin, line 2: It is not JSON" in result.stderr
    assert "<b>[red]" in result.stdout and "&lt;b&gt;[red]" in (tmp_path / "r.html").read_text("utf-8")


def test_a_transcript_with_no_reply_and_a_missing_file_are_explained(tmp_path):
    assert "0 model calls" in run("-", "--report", tmp_path / "r.html", input=as_file(user("Hello."))).stdout
    assert "cannot be read" in run(tmp_path / "none.json").stderr


def test_a_file_s_name_need_not_be_utf_8(monkeypatch):
    monkeypatch.setattr(Path, "read_bytes", lambda _: as_file(agent(1)).encode())
    assert read_file(Path("zo\udceb.json")).transcripts[0].name == "zo\ufffd.json"
