"""The route that takes any agent's transcript."""

import json

import pytest

from tests.health.talk import talk, tool, user
from tests.service import ok


def test_a_diagnosis_has_a_curve_and_a_handoff_and_calls_no_model(service):
    messages = talk(
        user("Sort out order AB-1234."),
        tool("refund", "accepted", order="AB-1234"),
        "The refund has been accepted.",
        user("Never write to the seller directly."),
        "The return window for order AB-1234 is 14 days.",
        "The return window for order AB-1234 is 30 days.",
    )
    found = ok(service.http.post("/diagnoses", json={"model": "main", "messages": messages}))
    assert (found["status"], found["step"], found["last_clean_turn"]) == ("warning", "delta_prompt", 2)
    sizes = [point["prompt_tokens"] for point in found["token_curve"]]
    assert sizes == sorted(set(sizes))
    assert [point["message"] for point in found["token_curve"]] == [4, 6, 8]
    for kept in ("Sort out order AB-1234.", "Never write to the seller directly.", 'refund {"order": "AB-1234"}'):
        assert kept in found["handoff"]
    assert service.model.calls == []


def test_loose_logs_are_read(service):
    old_style = [
        {"role": "assistant", "function_call": {"name": "view", "arguments": {"path": "a"}}},
        {"role": "function", "name": "view", "content": {"port": 80}},
    ]
    picture = {"role": "user", "content": [{"type": "image_url", "image_url": {}}, {"type": "text", "text": "Fix it"}]}
    stray = {"role": "tool", "tool_call_id": "nobody", "content": "<|endoftext|>"}
    found = ok(service.http.post("/diagnoses", json={"messages": [stray, picture, *old_style * 5]}))
    assert [signal["name"] for signal in found["signals"]] == ["tool_churn"]
    assert found["quality"]["tie"]["value"] == 0.2


@pytest.mark.parametrize("messages", [[], [{"role": "robot"}], [{"role": "system", "content": "Be kind."}], "text"])
def test_what_is_no_transcript_is_refused(service, messages):
    response = service.http.post("/diagnoses", json={"messages": messages})
    assert (response.status_code, response.json()["code"]) == (422, "bad_request")


def test_the_router_adds_only_findings_whose_quotes_are_real(service):
    service.profile(models={"router": "small"}, health={"router": True})
    first, later = "Shipping costs you nothing.", "A courier charge applies."
    faults = [
        {"name": "contradiction", "earlier": first, "later": later},
        {"name": "stale_reference", "earlier": "Words that nobody said.", "later": later},
    ]
    service.model.reply = lambda request: json.dumps({"faults": faults})
    found = ok(service.http.post("/diagnoses", json={"messages": talk(first, later)}))
    assert [(one["name"], one["found_by"], one["turns"]) for one in found["signals"]] == [
        ("contradiction", "router", [1, 2])
    ]

    service.model.reply = lambda request: 500
    found = ok(service.http.post("/diagnoses", json={"messages": talk(first, later)}))
    assert (found["status"], found["router"]) == ("healthy", "failed")
