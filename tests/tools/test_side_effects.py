"""A refund is sent exactly once."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from shared.turn.run_tool import ToolStep
from shared.turn.turn import Turn
from tests.model_server import text_of
from tests.scripts import previewed
from tests.service import ok
from tests.tools.shop import call, results, script

REFUND = call("refund", order="A-1", amount=20)
SENT = [{"order": "A-1", "amount": 20}]


@pytest.fixture(autouse=True)
def refunding(service, shop):
    service.profile(instructions="The order is A-1.", tools=[shop.refund(limits={"amount": {"max": 50}})])
    service.model.reply = script(REFUND)


def decide(service, pending, approved):
    return service.http.post("/sessions/s/approvals", json={"approvals": [{"id": pending["id"], "approved": approved}]})


@pytest.mark.parametrize("again", ["Refund me.", "Hello? I asked for a refund."])
def test_when_the_model_fails_after_it(service, shop, again):
    service.model.reply = script(REFUND, 400)
    assert service.post_turn("Refund me.").status_code == 502
    service.model.reply = script(call("refund", amount=20.0, order="A-1"))
    turn = service.turn(again)
    assert (shop.refunds, "R-7001" in turn["answer"]) == (SENT, True)
    assert [action["outcome"] for action in turn["receipt"]["actions"]] == ["done"]


def test_a_retry_with_other_arguments_waits_for_a_person(service, shop):
    service.model.reply = script(REFUND, 400)
    service.post_turn("Refund me.")
    service.model.reply = script(call("refund", order="a-1", amount=20))
    turn = service.turn("Refund me.")
    assert (turn["status"], shop.refunds) == ("needs_approval", SENT)
    assert "may repeat" in turn["tool_calls"][0]["reason"]


def test_when_the_activity_is_delivered_twice_at_once(service, shop, monkeypatch):
    run, played = ToolStep.run, []

    def twice(step):
        turn = step._turn
        copies = [ToolStep(Turn(turn.runtime, turn.attempt, step=turn.step)) for _ in range(2)]
        with ThreadPoolExecutor() as pool:
            played.extend(pool.map(run, copies))
        return run(step)

    monkeypatch.setattr(ToolStep, "run", twice)
    assert "R-7001" in service.turn("Refund me.")["answer"]
    assert shop.refunds == SENT
    assert played[0].messages == played[1].messages


def test_when_the_client_retries_the_turn(service, shop):
    first, second = (service.turn("Refund me.", headers={"Idempotency-Key": "k"}) for _ in range(2))
    assert (first, shop.refunds) == (second, SENT)


def test_when_the_model_repeats_the_call(service, shop):
    service.model.reply = script(REFUND, REFUND)
    service.turn("Refund me.")
    assert shop.refunds == SENT


def test_an_unknown_outcome_is_never_tried_again(service, shop):
    shop.refund_status = 503
    service.model.reply = script(REFUND, REFUND)
    turn = service.turn("Refund me.")
    assert "not known whether" in turn["answer"]
    assert (shop.refunds, turn["receipt"]["actions"][0]["outcome"]) == (SENT, "unknown")


def test_a_later_turn_is_told_and_may_send_another(service, shop):
    service.turn("Refund me.")
    service.turn("The second parcel was lost too.")
    assert "Already done" in text_of(service.model.calls[2])
    assert len({request.headers["Idempotency-Key"] for request in shop.requests}) == 2


def test_one_over_the_limit_is_never_sent(service, shop):
    service.model.reply = script(call("refund", order="A-1", amount=50.5))
    service.turn("Refund me.")
    assert "at most 50" in results(service.model.calls[-1])[0] and shop.requests == []


@pytest.mark.parametrize("approved", [True, False])
def test_by_default_it_waits_for_approval(service, shop, approved):
    service.profile(tools=[shop.refund(approval=None)])
    [pending] = service.turn("Refund me.")["tool_calls"]
    assert (pending["arguments"], shop.refunds) == (SENT[0], [])
    assert ok(service.http.get("/sessions/s"))["pending"] == [pending]

    service.model.reply = script(REFUND, 400)
    assert decide(service, pending, approved).status_code == 502
    service.model.reply = script(REFUND)
    assert ok(decide(service, pending, approved))["turn"] == 1

    assert decide(service, pending, approved).status_code == 409
    assert shop.refunds == SENT * approved


def test_a_call_that_others_have_overtaken_is_not_reported_as_done_again(service, shop):
    service.model.reply = script(REFUND, call("refund", order="A-1", amount=-20), REFUND)
    assert service.turn("Refund, undo, refund.")["answer"].startswith("Not run.")
    assert [one["amount"] for one in shop.refunds] == [20, -20]


def test_the_context_route_shows_what_a_failed_turn_did(service):
    service.model.reply = script(REFUND, 400)
    service.post_turn("Refund me.")
    assert "Already done" in previewed(service, "Did it work?")
