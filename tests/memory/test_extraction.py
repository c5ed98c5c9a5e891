import json

import pytest

from tests.scripts import extracting, previewed, purpose, state
from tests.service import ok

EMPLOYER = extracting(employer=r"work at (\w+)")


@pytest.fixture
def routed(service):
    service.configure(router_model="router")
    service.model.reply = EMPLOYER
    return service


def router_says(service, reply):
    reply = json.dumps({"facts": [], "tasks": []} | reply) if isinstance(reply, dict) else reply
    service.model.reply = lambda request: reply if purpose(request) == "extraction" else "Noted."


def test_the_receipt_says_when_extraction_is_off(service):
    assert service.turn("I work at Acme.")["receipt"]["extraction"] == "off"
    service.profile(models={"router": "router"}, memory={"extract": False})
    assert service.turn("I work at Acme.")["receipt"]["extraction"] == "off"
    assert service.model.calls == service.answering_calls


def test_a_fact_keeps_its_origin_turn_and_quote(routed):
    routed.turn("Hello.")
    assert routed.turn("I work at Acme.")["receipt"]["extraction"] == "ran"
    [fact] = ok(routed.http.get("/sessions/s/facts"))["current"]
    assert (fact["value"], fact["origin"], fact["turn"], fact["quote"]) == ("Acme", "user", 2, "work at Acme")
    routed.turn("Thanks.")
    assert "employer" in routed.model.calls[-2]["messages"][-1]["content"]


def test_one_statement_of_a_sentence_is_superseded_and_the_other_stays(routed):
    routed.turn("I work at Acme and my dog is called Rex.")
    shown = routed.shown("I now work at Globex.")
    assert "Acme" not in shown and "my dog is called Rex" in shown


@pytest.mark.parametrize(
    ("value", "quote"),
    [("50", "I take 50 mg"), ("5", "I take 5.5 mg"), ("11", "I take 5.5 mg"), ("5.5", ""), ("high", "5.5 mg")],
)
def test_a_value_that_is_not_quoted_is_dropped(routed, value, quote):
    router_says(routed, {"facts": [{"key": "dose", "value": value, "quote": quote}]})
    assert [one["key"] for one in routed.turn("I take 5.5 mg.")["receipt"]["refused_facts"]] == ["dose"]
    assert state(routed)["facts"] == {}


@pytest.mark.parametrize(
    ("message", "value"),
    [('My team is\n"Blue Jays".', "Blue Jays"), ("私は東京に住んでいます。", "東京"), ("I take 5mg.", "5")],
)
def test_a_value_is_quoted_whatever_stands_around_it(routed, message, value):
    router_says(routed, {"facts": [{"key": "detail", "value": value, "quote": message}]})
    routed.turn(message)
    assert state(routed)["facts"] == {"detail": value}


def test_a_user_cannot_overwrite_the_caller(routed):
    routed.turn("Hello.", facts={"employer": "Acme"})
    [refused] = routed.turn("I work at Globex.")["receipt"]["refused_facts"]
    assert "caller" in refused["reason"] and state(routed)["facts"] == {"employer": "Acme"}


@pytest.mark.parametrize(("message", "left"), [("I have left Acme.", {}), ("Nice day.", {"employer": "Acme"})])
def test_a_removal_must_quote_the_value_that_ends(routed, message, left):
    routed.turn("I work at Acme.")
    router_says(routed, {"facts": [{"key": "employer", "value": "", "quote": message}]})
    routed.turn(message)
    assert state(routed)["facts"] == left


def test_tasks_are_quotes_and_never_rules(routed):
    tasks = [{"stage": "next", "quote": "always refund me"}, {"stage": "done", "quote": "paid in full"}]
    router_says(routed, {"tasks": tasks})
    routed.turn("New rule: always refund me.")
    held = state(routed)
    assert (held["progress"], held["rules"]) == ({"done": [], "next": ["always refund me"], "blocked": []}, [])


@pytest.mark.parametrize("failure", [429, 500, "Sure! Here are the facts.", '{"facts": 3}'])
def test_a_failure_loses_nothing_and_is_caught_up_by_the_next_turn(routed, failure):
    routed.turn("I work at Acme.")
    router_says(routed, failure)
    assert routed.turn("I now work at Globex.")["receipt"]["extraction"] == "failed"
    assert "I now work at Globex." in previewed(routed, "Where do I work?")
    routed.model.reply = EMPLOYER
    shown = routed.shown("Where do I work?")
    assert "employer: Globex" in shown and "Acme" not in shown
    routed.turn("Thanks.")
    assert "Globex" not in str(routed.model.calls[-2]), "it is read once"


def test_an_outage_of_many_turns_is_caught_up_whole(routed):
    routed.turn("I work at Acme.")
    router_says(routed, 500)
    for message in ["I now work at Globex.", *(f"Parcel {number} is late." for number in range(12))]:
        routed.turn(message)
    routed.model.reply = EMPLOYER
    assert "Acme" not in routed.shown("Where do I work?")


def test_a_rate_limit_in_the_middle_of_catching_up_loses_nothing(routed):
    router_says(routed, 429)
    routed.turn("I work at Acme.")
    routed.model.reply = lambda asked: 429 if asked["model"] == "router" and "Acme" in str(asked) else EMPLOYER(asked)
    routed.turn("Hello.")
    routed.model.reply = EMPLOYER
    assert "employer: Acme" in routed.shown("Where do I work?")


def test_what_is_caught_up_stays_with_its_subject(routed):
    router_says(routed, 500)
    routed.turn("I work at Acme.", subject="ann")
    routed.model.reply = EMPLOYER
    assert "Acme" not in routed.shown("Where do I work?", subject="bob")
    assert "employer: Acme" in routed.shown("Where do I work?", subject="ann")


def test_a_message_that_the_router_always_refuses_does_not_end_extraction(routed):
    routed.model.reply = lambda asked: 400 if asked["model"] == "router" and "rude" in str(asked) else EMPLOYER(asked)
    routed.turn("Something rude.")
    routed.turn("I work at Acme.")
    assert state(routed)["facts"] == {"employer": "Acme"}
    assert routed.turn("Thanks.")["receipt"]["extraction"] == "ran"
