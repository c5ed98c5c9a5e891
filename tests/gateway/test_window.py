"""An agent's conversation: unchanged while it fits, and readable once it is folded."""

import pytest

from tests.gateway.test_completions import LOOKUP, SYSTEM, tool_round, user
from tests.model_server import text_of
from tests.scripts import calling, edited, in_order
from tests.service import ok

SESSION = {"X-Session-Id": "s"}
LOG = "".join(f"job {n} finished\n" for n in range(900)) + "deploy ticket is QX-88213\n" + "all quiet\n" * 900
FOLDED = [SYSTEM, user("Carry on."), *tool_round("a", "{}", LOG), *tool_round("b", '{"n": 2}', "Nothing new.")]
READ = ("clearhead_read", {"find": "deploy ticket"})


def complete(service, messages, headers=None, **fields):
    return ok(
        service.http.post("/chat/completions", json={"model": "main", "messages": messages, **fields}, headers=headers)
    )


def relayed(service, messages, headers=None, **fields):
    complete(service, messages, headers, **fields)
    return service.model.calls[-1]["messages"]


def offered(service):
    return [tool["function"]["name"] for tool in service.model.calls[-1].get("tools", ())]


def signed():
    message = calling(("lookup", {})) | {"role": "assistant", "content": None, "reasoning_content": "Look first."}
    message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "c2ln"}}
    return message


@pytest.mark.parametrize("headers", [None, SESSION])
def test_what_fits_reaches_the_model_as_it_came(service, headers):
    messages = [
        {"role": "developer", "content": "It is 2019-05-15."},
        {"role": "user", "name": "planner", "content": "Ship on Friday."},
        {"role": "user", "name": "reviewer", "content": [{"type": "text", "text": "No.", "cache_control": {}}]},
        {"role": "system", "content": "From here on, only read."},
        signed(),
        {"role": "tool", "tool_call_id": "c", "content": ""},
        *tool_round("a", "{}", "Made T-1."),
        *tool_round("a", "{}", "Made T-2."),
    ]
    assert relayed(service, messages, headers, tools=[LOOKUP]) == messages
    assert offered(service) == ["lookup"]


@pytest.mark.parametrize("headers", [None, SESSION])
def test_the_model_reads_a_fold_and_the_agent_never_sees_the_call(service, headers):
    service.model.reply = in_order(calling(READ), "It is QX-88213.")
    reply = complete(service, FOLDED, headers, tools=[LOOKUP])
    assert "deploy ticket is QX-88213" in service.model.calls[-1]["messages"][-1]["content"]
    assert reply["choices"][0]["message"] == {"role": "assistant", "content": "It is QX-88213."}
    assert reply["clearhead"]["grounding"]["unverified"] == []
    [fold] = reply["clearhead"]["receipt"]["folds"][-1:]
    assert fold["shortened"] == [[4, 4]] and fold["tokens_before"] > 2000 > fold["tokens_after"]


def test_of_a_reply_that_mixes_calls_the_agent_gets_only_its_own(service):
    service.model.reply = lambda request: calling(READ, ("lookup", {}))
    [call] = complete(service, FOLDED, tools=[LOOKUP])["choices"][0]["message"]["tool_calls"]
    assert call["function"]["name"] == "lookup"


def test_a_pin_and_an_exempt_tool_hold_and_the_provider_never_sees_the_pin(service):
    terms, policy = "These terms hold. " * 70, "This policy holds. " * 70
    service.profile(budget={"pinned_tools": ["policy"]})
    read = [{"role": "assistant"} | calling(("policy", {})), {"role": "tool", "tool_call_id": "c", "content": policy}]
    work = [one for n in range(30) for one in tool_round("a", f'{{"n": {n}}}', "word " * 200)]
    sent = relayed(service, [user("Go."), user(terms) | {"pinned": True}, *read, user("Go on."), *work])
    assert user(terms) in sent and read[1] in sent and "[Folded" in str(sent)


def test_an_answer_that_gave_a_superseded_value_is_cut_from_a_resent_history(service):
    edited(service, facts={"plan": "Bronze-7"})
    service.model.reply = in_order("You are on Bronze-7. Anything else?", "Noted.")
    messages = [user("My plan?")]
    messages += [complete(service, messages, SESSION)["choices"][0]["message"], user("And now?")]
    edited(service, facts={"plan": "Gold-2"})
    shown = text_of({"messages": relayed(service, messages, SESSION)})
    assert "Bronze-7" not in shown and "Anything else?" in shown and "Gold-2" in shown


def test_another_subject_cannot_be_read_back_and_returns_with_its_turn(service):
    edited(service, subject="bed-1")
    complete(service, first := [SYSTEM, user("The record is MRN-55102.")], SESSION)
    edited(service, subject="bed-2")
    service.model.reply = in_order(calling(("clearhead_read", {"find": "MRN"})), "Noted.")
    later = [*first, {"role": "assistant", "content": "Noted."}, *FOLDED[1:]]
    complete(service, later, SESSION, tools=[LOOKUP])
    assert not any("55102" in text_of(call) for call in service.model.calls[1:])
    edited(service, subject="bed-1")
    shown = str(relayed(service, [*later, {"role": "assistant", "content": "Noted."}, user("Back.")], SESSION))
    assert "55102" in shown and "Nothing new" not in shown


@pytest.mark.parametrize("choice", ["none", "required", {"type": "function", "function": {"name": "lookup"}}])
def test_the_tools_stay_the_same_whatever_the_choice_among_them(service, choice):
    complete(service, FOLDED, tools=[LOOKUP], tool_choice=choice)
    assert offered(service) == ["lookup", "clearhead_read"]
