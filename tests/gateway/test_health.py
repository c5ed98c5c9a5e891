"""Health of an outside agent's conversation, through the gateway."""

import pytest

from tests.health.talk import talk, tool, user
from tests.service import ok


def complete(service, messages, reply, **headers):
    service.model.reply = lambda request: reply
    headers = {f"X-{name.replace('_', '-')}": value for name, value in headers.items()}
    body = ok(service.http.post("/chat/completions", json={"model": "main", "messages": messages}, headers=headers))
    return body["clearhead"]["receipt"]["health"]


def test_observed_turns_are_measured_and_never_changed(service):
    messages, found = [], []
    for answer in ("The fee is $5.", "The fee is $9.", "The fee is $12.", "Right."):
        messages += user("Go on.")
        found.append(complete(service, messages, answer, Session_Id="s", Clearhead_Mode="observe"))
        assert service.model.calls[-1]["messages"] == messages
        messages = [*messages, {"role": "assistant", "content": answer}]
    assert [(one["step"], one["applied"]) for one in found] == [("none", False), *[("delta_prompt", False)] * 3]
    health = ok(service.http.get("/sessions/s"))["health"]
    assert (health["events"], health["steps"]) == (8, [])


def test_a_request_with_no_session_is_judged_by_its_own_history(service):
    found = complete(service, talk("The fee is $5.", user("Go on.")), "The fee is $9.")
    assert (found["status"], found["applied"]) == ("warning", False)


@pytest.mark.parametrize("asked_for", [True, False])
def test_an_agent_that_churns_is_told_so_if_its_profile_asks(service, asked_for):
    service.profile(health={"mode": "apply"} if asked_for else {})
    messages, asking = user("Fix the config."), tool("view", "port: 80", path="app.yaml")
    steps, told = [], []
    for _ in range(7):
        steps.append(complete(service, messages, {"tool_calls": asking[0]["tool_calls"]}, Session_Id="s")["step"])
        told.append(service.model.calls[-1]["messages"] != messages)
        messages = [*messages, *asking]
    assert steps == [*["none"] * 5, "delta_prompt", "delta_prompt"]
    assert told == [*[False] * 6, asked_for]
    assert ok(service.http.get("/sessions/s"))["health"]["events"] == 14 + asked_for


def test_a_long_sound_run_is_not_listed_as_troubled(service):
    service.configure(max_prompt_tokens=20_000, context_window=128_000)
    steps = (tool("view", f"part {n} of the ledger", path=f"f{n}.py") for n in range(300))
    found = complete(service, talk(user("Read the files."), *steps), "All read.", Session_Id="s")
    assert [(one["name"], one["level"]) for one in found["signals"]] == [("events", "stop")]
    listed = ok(service.http.get("/sessions"))
    assert (found["step"], listed["sessions"][0]["health"], listed["totals"]["troubled"]) == ("none", "healthy", 0)


def test_an_answer_that_is_asked_for_again_replaces_the_first(service):
    messages = [*user("Hello."), *talk("Hello.")[-1:], *user("Name a fee.")]
    complete(service, messages, "The fee is $5.", Session_Id="s")
    assert complete(service, messages, "The fee is $9.", Session_Id="s")["status"] == "healthy"
