"""Two support conversations that an appended history gets wrong."""

import json

import pytest

from tests.scripts import answered, imported, previewed, purpose, small_talk
from tests.service import ok

SELLER = "This seller accepts returns within 14 days of delivery. The buyer pays the postage."
SHOP = """# Help

## Returns

You can return an item within 30 days of delivery.

## Damage in transit

If a parcel is damaged in transit, send a photo within 48 hours and we replace it.
"""
WINDOW = {
    "topic": "return window",
    "match": ["return", "day"],
    "prefer": [{"source": "seller*", "when": {"sold by": "marketplace"}}, {"source": "shop*"}],
}
HOW_LONG = "How long do I have to return it?"


def test_the_sellers_window_outlasts_a_later_page_of_the_shop(service):
    service.profile(precedence=[WINDOW])
    service.turn("I bought a lamp from a seller.", facts={"sold by": "marketplace"}, data={"seller policy": SELLER})
    answered(
        service, "What if it was damaged in transit?", "You can return it within 30 days.", data={"shop page": SHOP}
    )
    small_talk(service, 1)
    shown = service.shown(HOW_LONG)
    assert "14 days" in shown and "30 days" not in shown
    assert "within 48 hours" in service.shown("What do I do about damage in transit?")


def test_the_shops_window_applies_when_the_shop_sold_it(service):
    service.profile(precedence=[WINDOW])
    data = {"seller policy": SELLER, "shop page": SHOP}
    shown = service.shown(HOW_LONG, facts={"sold by": "shop"}, data=data)
    assert "30 days" in shown and "14 days" not in shown
    assert "30 days" not in service.shown(HOW_LONG, facts={"sold by": "marketplace"})


def test_a_conflict_that_no_rule_settles_is_reported(service):
    turn = service.turn("Within how many days can I return it?", data={"seller policy": SELLER, "shop page": SHOP})
    [conflict] = turn["receipt"]["conflicts"]
    assert sorted(conflict["values"]) == ["14 days", "30 days"]
    assert "disagree" in service.answering_calls[-1]["messages"][-1]["content"]


def plan_reader(request):
    if purpose(request) == "answer":
        return "Noted."
    found = "once a year" in request["messages"][-1]["content"]
    return json.dumps({"facts": [{"key": "plan", "value": "annual", "quote": "once a year"}] * found, "tasks": []})


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({"router_model": "router"}, "plan: annual"), ({"embeddings": "auto"}, "billed once a year")],
    ids=["extracted by a router", "recalled by meaning"],
)
def test_a_plan_told_long_ago_is_in_the_prompt_when_it_matters(service, settings, expected):
    service.configure(**settings)
    service.profile(memory={"facts": {"plan": {"description": "How she is billed.", "values": ["annual", "monthly"]}}})
    service.model.reply = plan_reader
    chatter = [f"Crate {number} was counted and stacked in bay {number % 9}." for number in range(300)]
    ok(imported(service, chatter[:150]))
    service.turn("By the way, I am billed once a year.")
    ok(imported(service, chatter[150:]))
    small_talk(service, 2)
    for asked in ("I would like a refund.", "Can I get my money back?"):
        assert expected in previewed(service, asked)
    assert expected in service.shown("Can I get a refund?")
