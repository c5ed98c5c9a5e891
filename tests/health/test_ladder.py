"""Live sessions: each rung, its check, and what no rung may lose."""

import json
from itertools import count, islice, pairwise

import pytest

from clearhead.core.signals.detectors import observe
from clearhead.core.signals.transcripts import turns_of
from clearhead.core.signals.watch import signal
from shared.health.ladder import HealthState, climb
from shared.profiles.health import HealthPolicy
from shared.runtime import runtime
from shared.sessions.document import Address
from tests.health.talk import messages_of
from tests.model_server import ModelServer, text_of
from tests.privacy.search import holders
from tests.scripts import previewed
from tests.service import ok

TWO_RECAPS = {"restatement_turns": 2}
RULE = "Never refund more than $50."
REFUND = {"id": "c", "type": "function", "function": {"name": "refund", "arguments": '{"order": "AB-1234"}'}}


def say(service, answer, message="Go on.", **fields):
    service.model.reply = lambda request: answer
    return service.turn(message, **fields)


def steps_of(results):
    return [one["receipt"]["health"]["step"] if one["receipt"]["health"]["applied"] else "-" for one in results]


def health_of(service, session="s"):
    return ok(service.http.get(f"/sessions/{session}"))["health"]


def last_prompt(service):
    return text_of(service.answering_calls[-1])


def recaps():
    return (f"As I mentioned, zebras. Next, the stripes on flank f{n}x get a fresh coat of paint." for n in count())


@pytest.fixture
def outside():
    """A tool's server, and a webhook."""
    with ModelServer(lambda request: (200, {"accepted": True})) as server:
        yield server


def test_up_every_rung_with_nothing_lost(service, outside):
    tool = {"name": "refund", "description": "Refunds.", "approval": False}
    tool |= {"http": {"method": "POST", "url": f"{outside.origin}/refund"}}
    tool |= {"parameters": {"type": "object", "properties": {"order": {"type": "string"}}}}
    unchecked = {"arguments": {"refund": {"order": "skip"}}}  # so that only the record of the call holds the order
    service.profile(
        tools=[tool], grounding=unchecked, health={"mode": "apply", "webhook": {"url": f"{outside.origin}/hook"}}
    )
    answers, results = recaps(), []
    say(service, "Hello.", "My locker code is 7741.", facts={"plan": "annual"}, rules=[RULE])
    say(service, "Fine.", progress={"done": ["measured the zebra"], "next": ["paint the stripes"]})

    for turn in range(3, 14):
        if turn == 4:  # after the last clean turn, so a hard fork goes back past all of this
            replies = iter([{"tool_calls": [REFUND]}, next(answers)])
            service.model.reply = lambda request, replies=replies: next(replies)
            results.append(service.turn("Refund it.", facts={"tier": "gold"}, rules=["Sign off as Support."]))
        else:
            results.append(say(service, next(answers)))
        for kept in ("plan: annual", RULE, *(["tier: gold", "Sign off as Support.", "AB-1234"] if turn > 4 else [])):
            assert kept in last_prompt(service)
        assert ("Do next: paint the stripes" in last_prompt(service)) == (turn > 5)
        # Compaction after turn 7 keeps one exchange, and the forks after turns 9 and 11 keep none.
        shown = sum(m["role"] == "assistant" for m in service.answering_calls[-1]["messages"])
        assert shown == {8: 1, 9: 2, 10: 0, 11: 1, 12: 0}.get(turn, shown)

    assert steps_of(results) == [
        "-",
        "-",
        "delta_prompt",
        "-",
        "compact",
        "-",
        "soft_fork",
        "-",
        "hard_fork",
        "-",
        "escalate",
    ]
    assert [one["status"] for one in results] == [*["answered"] * 10, "escalated"]
    assert [step["outcome"] for step in health_of(service)["steps"]] == [*["failed"] * 4, "pending"]

    assert say(service, next(answers))["status"] == "escalated"
    assert outside.paths == ["/refund", "/hook"]
    notice = outside.calls[-1]
    assert (notice["session"], notice["turn"], notice["signals"]) == ("s", 13, ["restatement"])
    assert "zebra" not in json.dumps(notice)

    assert say(service, "It is 7741.", "What is my locker code?")["status"] == "answered"
    assert "My locker code is 7741." in last_prompt(service)
    say(service, "Paint.", "What about the stripes on flank f3x?")
    assert "f3x get" not in last_prompt(service)
    session = ok(service.http.get("/sessions/s"))
    assert (session["health"]["status"], session["health"]["checked"]["outcome"]) == ("healthy", "worked")
    assert (session["facts"], len(session["rules"])) == ({"plan": "annual", "tier": "gold"}, 2)
    assert [action["tool"] for action in session["actions"]] == ["refund"]
    assert "f3x get" in ok(service.http.get("/sessions/s/turns/6"))["answer"]


def standings(answers, **settings):
    """After each answer, with no service around the ladder."""
    standing, policy = HealthState(), HealthPolicy(**settings)
    for seen, *_ in turns_of(messages_of(*answers), len):
        watch, fired = observe(standing.watch, seen, policy, len)
        standing = climb(standing.model_copy(update={"watch": watch}), fired, seen.turn, policy)
        yield standing


@pytest.mark.parametrize(("quiet_turns", "step"), [(2, "compact"), (8, "delta_prompt")])
def test_a_step_that_worked_has_failed_if_the_trouble_soon_returns(quiet_turns, step):
    answers = list(islice(recaps(), 6))
    found = list(
        standings([*answers[:3], *["Painted."] * quiet_turns, *answers[3:]], mode="apply", recurrence_events=12)
    )
    assert (found[-4].health.status, found[-4].steps[0].outcome) == ("healthy", "worked")
    assert [(one.step, one.turn) for one in found[-1].steps] == [("delta_prompt", 3), (step, len(found))]


def test_by_default_a_contradiction_brings_a_note_and_removes_no_answer(service):
    say(service, "The price is $40.", "How much is one shirt?")
    found = say(service, "The price is $80.", "And both?")["receipt"]["health"]
    assert (found["step"], found["applied"]) == ("delta_prompt", True)
    say(service, "Done.", "Charge me that.")
    assert all(text in last_prompt(service) for text in ("The price is $40.", "The price is $80.", "without a recap"))


def test_by_default_no_run_of_signals_that_read_english_climbs():
    answers = [f"{recap} The fee is ${number}." for number, recap in enumerate(islice(recaps(), 30))]
    *_, last = standings(answers, contradiction_stop_events=10)
    assert {one.name for one in last.health.signals} >= {"restatement", "contradiction"}
    assert {one.step for one in last.steps} == {"delta_prompt"}


def test_by_default_a_loop_that_goes_on_brings_a_fold_and_no_more():
    standing, policy, steps = HealthState(), HealthPolicy(), []
    for turn in range(1, 12):
        fired = (signal("tool_churn", [(turn, "view")], ""),)
        standing = climb(standing.watching(signals=fired), fired, turn, policy)
        steps += [standing.health.step] * standing.health.applied
    assert steps == ["delta_prompt", *["compact"] * 5]


def test_by_default_a_sound_session_that_fits_only_appends_whatever_its_load(service):
    service.profile(health={"stop_events": 4, "stop_tokens": 1000, "warn_ratio": 10})
    results = [service.turn(f"Page {number}: " + "word " * 900) for number in range(2)]
    results += [service.turn("Hello") for _ in range(5)]
    found = [one["receipt"]["health"] for one in results]
    assert {one["name"] for health in found for one in health["signals"]} == {"events", "total_tokens", "token_ratio"}
    assert {(health["status"], health["step"]) for health in found} == {("healthy", "none")}
    prompts = [call["messages"] for call in service.answering_calls]
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(prompts))


def test_by_default_load_adds_nothing_to_the_note_that_a_guess_brings():
    found = list(standings(["The fee is $5.", "The fee is $9.", *["Painted."] * 6], stop_events=2))
    assert [(one.step, one.signals, one.outcome) for one in found[-1].steps] == [
        ("delta_prompt", ("contradiction",), "worked")
    ]


def rot(service, first, second, message="Go on.", **fields):
    """A contradiction that a second signal bears out, under a profile with `TWO_RECAPS`."""
    say(service, f"As I said, hello. {first}", **fields)
    return say(service, f"As I said, hello. {second}", message)


def test_answers_that_a_hard_fork_barred_return_when_the_profile_no_longer_asks_for_the_ladder(service):
    service.profile(health={"mode": "apply", "contradiction_stop_events": 1, **TWO_RECAPS})
    assert steps_of([rot(service, "The fee is $5.", "The fee is $9.")]) == ["hard_fork"]
    assert "$9" not in previewed(service, "What is the fee?")
    service.profile()
    assert "The fee is $9." in previewed(service, "What is the fee?")


def test_confirmed_rot_forks_and_the_handoff_keeps_the_thread(service):
    service.profile(health={"mode": "apply", **TWO_RECAPS})
    result = rot(service, "The fee is $5.", "The fee is $9. Shall I charge it?", "Tell me the fee again.")
    found = result["receipt"]["health"]
    assert (found["status"], found["step"], found["applied"]) == ("rot_confirmed", "soft_fork", True)
    assert found["signals"][1]["quotes"] == ["The fee is $5.", "The fee is $9."]

    other = ok(service.http.post("/sessions/s/context", json={"message": "Yes.", "subject": "someone else"}))
    assert "Shall I charge it?" not in text_of(other)
    say(service, "Charged.", "Yes.")
    assert "Shall I charge it?" in last_prompt(service)
    assert [message["role"] for message in service.answering_calls[-1]["messages"]] == ["system", "user"]


@pytest.mark.parametrize(
    "change",
    [{"subject": "B"}, {"facts": {"tier": "gold"}}, {"data": {"prices": "Prices went up in spring."}}],
    ids=["subject", "fact", "data"],
)
def test_a_value_may_change_with_the_subject_or_the_data(service, change):
    say(service, "The fee is $5.", subject="A")
    assert say(service, "The fee is $9.", **change)["receipt"]["health"]["status"] == "healthy"
    assert say(service, "The fee is $12.")["receipt"]["health"]["status"] == "warning"


def test_an_answer_that_its_source_bears_out_is_no_contradiction(service):
    say(service, "The fee is $5.", "What is the fee?", data={"prices": "The fee is $9."})
    assert say(service, "The fee is $9.", "What is the fee?")["receipt"]["health"]["status"] == "healthy"


def test_a_superseded_fact_that_is_stated_as_current(service):
    say(service, "Hello.", facts={"plan": "annual"})
    say(service, "Your plan was annual.", facts={"plan": "monthly"})
    assert health_of(service)["status"] == "healthy"
    [signal] = say(service, "Your annual plan covers it.")["receipt"]["health"]["signals"]
    assert (signal["name"], signal["turns"]) == ("stale_reference", [2, 3])


def test_churn_within_one_turn(service):
    call = {"id": "c", "type": "function", "function": {"name": "read", "arguments": '{"ref": "notes"}'}}
    replies = iter([*[{"tool_calls": [call]}] * 5, "Done."])
    service.model.reply = lambda request: next(replies)
    found = service.turn("Read them.", data={"notes": "Nothing much."})["receipt"]["health"]
    assert ([signal["name"] for signal in found["signals"]], found["step"]) == (["tool_churn"], "delta_prompt")
    assert health_of(service)["quality"]["tie"]["value"] == 0.2


def test_advice_changes_nothing(service):
    service.profile(health={"mode": "advise", **TWO_RECAPS})
    found = rot(service, "The fee is $5.", "The fee is $9.")["receipt"]["health"]
    assert (found["step"], found["applied"]) == ("soft_fork", False)
    say(service, "Right.")
    assert "The fee is $9." in last_prompt(service)
    assert health_of(service)["steps"] == []


def test_load_is_compacted_again_and_again_without_climbing_if_the_profile_asks(service):
    service.profile(health={"mode": "apply", "warn_events": 4})
    assert steps_of([service.turn("Hello") for _ in range(4)]) == ["-", "compact"] * 2


def test_a_healthy_session_stays_healthy_and_its_state_flat():
    answers = [f"Parcel P-{number} weighs 3 kg. Order W-{number} was delivered." for number in range(100, 160)]
    found = list(standings(answers))
    assert not any(one.health.signals for one in found)
    assert len(found[-1].model_dump_json()) < 1.02 * len(found[44].model_dump_json())


def test_a_restart_by_turns_starts_the_count_of_events_again(service):
    service.profile(memory={"restart_after_turns": 2}, health={"check_events": 5})
    assert [service.turn("Hello")["receipt"]["health"]["signals"] for _ in range(3)] == [[]] * 3


@pytest.mark.parametrize(("hook_status", "deliveries"), [(200, 1), (403, 1), (503, 4)])
def test_the_breaker_escalates_and_does_not_call_the_model(service, outside, monkeypatch, hook_status, deliveries):
    monkeypatch.setenv("HOOK_KEY", "k1")
    webhook = {"url": outside.origin, "auth": {"secret": "HOOK_KEY"}}
    service.profile(health={"webhook": webhook}, subagents={"enabled": False})
    outside.reply = lambda request: (hook_status, {})
    service.configure(max_prompt_tokens=120)
    terms = "The warranty covers " + ", ".join(f"part p{n}q" for n in range(40)) + "."
    result = service.turn("What does the warranty cover?", data={"terms": terms})
    assert (result["status"], result["receipt"]["budget_status"]) == ("escalated", "critical")
    assert (service.model.calls, result["receipt"]["model_calls"]) == ([], 0)
    assert ok(service.http.get("/sessions/s/turns/1"))["prompts"] == []
    assert [call["signals"] for call in outside.calls] == [["budget"]] * deliveries
    assert outside.headers[0]["Authorization"] == "Bearer k1"
    assert service.turn("Thanks.")["status"] == "answered"


@pytest.mark.parametrize(("breaker", "status"), [("nothing_fits", "answered"), ("any_cut", "escalated")])
def test_a_profile_says_whether_a_labelled_cut_is_served(service, breaker, status):
    service.profile(health={"breaker": breaker}, subagents={"enabled": False})
    service.configure(max_prompt_tokens=200)
    rows = [{"order": f"W-{n}", "city": "Oslo", "note": f"left with neighbour number {n}"} for n in range(100, 130)]
    result = service.turn("List the orders for Oslo.", data={"orders": rows})
    assert (result["receipt"]["budget_status"], result["status"]) == ("critical", status)


def test_erasing_a_subject_takes_its_words_and_leaves_the_steps_and_labels(service):
    service.profile(health={"mode": "apply", **TWO_RECAPS})
    rot(service, "The quill fee is $5.", "The quill fee is $9. Shall I charge the quill fee?", subject="A")
    say(service, "Hello.", subject="B")
    ok(service.http.post("/sessions/s/turns/3/feedback", json={"correct": True}))
    ok(service.http.post("/erasures", json={"subject": "A"}))
    assert holders(service, "quill") == []
    health = ok(service.http.post("/sessions/s/turns/3/feedback", json={"correct": False}))
    assert ([step["step"] for step in health["steps"]], health["quality"]["dqr"]["samples"]) == (["soft_fork"], 3)
    sessions = runtime().sessions
    assert sessions.name_of(sessions.get(Address("default", "s")).prefix) == "s"
