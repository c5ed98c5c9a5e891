"""One session from its first write to its deletion, on both pairs of stores."""

from datetime import timedelta

import pytest

from shared.runtime import runtime
from shared.sessions.erasure import sweep
from shared.sessions.store import ERASING
from tests.model_server import prompt_tokens
from tests.scripts import Gate, answered, blob_keys, document, imported, on_azure_stores, refusal, state
from tests.service import ok

LABS = "date,test,value,unit\r\n2026-01-05,Ferritin,41,ng/mL\r\n2026-03-02,Ferritin,58,ng/mL\r\n"
ASKED = "What is the latest ferritin?"


@pytest.mark.parametrize("stores", ["embedded", "azure"])
def test_a_session_from_end_to_end(service, stores, request):
    if stores == "azure":
        on_azure_stores(service, request.getfixturevalue("azure_env"))
    service.put("labs", LABS, "text/csv")
    ok(imported(service, ["My locker is number 7741."]))
    keyed = {"headers": {"Idempotency-Key": "k"}, "facts": {"ward": "East"}}
    first = answered(service, ASKED, "It is 58 ng/mL.", **keyed)
    assert (first["turn"], first["status"], first["grounding"]["unverified"]) == (1, "answered", [])
    assert first["grounding"]["verified"][0]["ref"].startswith("labs")

    service.configure(cache_mb=0)
    shown = service.shown("Which locker is mine?")
    assert "7741" in shown and "ward: East" in shown
    assert service.turn(ASKED, **keyed) == first
    assert service.http.get("/sessions/s/data/labs").text == LABS

    prefix = document().prefix
    assert service.http.delete("/sessions/s").status_code == 204
    assert (
        refusal(service.http.get("/sessions/s")) == refusal(service.http.delete("/sessions/s")) == (404, "no_session")
    )
    assert blob_keys(prefix) == []


def test_the_receipt_counts_what_the_model_was_sent(service):
    service.put("labs", LABS, "text/csv")
    receipt = service.turn(ASKED, rules=["Be brief."])["receipt"]
    [sent] = service.model.calls
    assert prompt_tokens(sent) <= receipt["prompt_tokens"] <= 1.2 * prompt_tokens(sent)
    assert sum(receipt["sections"].values()) == receipt["prompt_tokens"]
    assert (receipt["ceiling_tokens"], receipt["budget_status"], receipt["model_calls"]) == (2000, "ok", 1)
    assert receipt["usage"]["prompt_tokens"] == prompt_tokens(sent)


def test_the_context_is_the_prompt_that_the_turn_sends_and_writes_nothing(service):
    service.turn("Hello.")
    body, before = {"message": ASKED, "data": {"labs": LABS}, "facts": {"ward": "East"}}, (document(), blob_keys())
    context = ok(service.http.post("/sessions/s/context", json=body))
    assert (document(), blob_keys()) == before and len(service.model.calls) == 1
    service.turn(**body)
    assert (context["messages"], context["tools"]) == tuple(service.model.calls[-1][k] for k in ("messages", "tools"))


def test_turns_are_paged_and_one_comes_with_its_prompts(service):
    for number in range(3):
        service.turn(f"Note {number}.")
    first = ok(service.http.get("/sessions/s/turns", params={"limit": 2}))
    rest = ok(service.http.get("/sessions/s/turns", params={"cursor": first["next_cursor"]}))
    assert [turn["message"] for turn in first["turns"] + rest["turns"]] == ["Note 0.", "Note 1.", "Note 2."]
    assert rest["next_cursor"] is None
    [prompt] = ok(service.http.get("/sessions/s/turns/2"))["prompts"]
    assert prompt["messages"] == service.model.calls[1]["messages"]


def test_a_deleted_id_starts_anew_and_other_sessions_are_untouched(service):
    key = {"Idempotency-Key": "k"}
    for session in ("s", "other"):
        service.turn("My locker is number 7741.", session, headers=key)
    service.http.delete("/sessions/s")
    assert "7741" not in service.shown("Which locker is mine?", headers=key)
    assert state(service)["turn_count"] == 1
    assert "7741" in service.shown("Which locker is mine?", "other")


class Forgetful:
    def forget(self, attempt_id):
        """The engine was purged by the delete itself."""


def test_a_delete_stops_a_running_turn_and_the_sweep_removes_what_it_writes_late(service):
    service.model.reply = held = Gate()
    location = service.post_turn("Hello.", headers={"Prefer": "respond-async"}).headers["Location"]
    assert held.waits()
    sessions, prefix = runtime().sessions, document().prefix
    assert service.http.delete("/sessions/s").status_code == 204
    assert service.http.get(service.origin + location).status_code == 404
    sessions.blobs.raw.create(f"{prefix}attempts/ab/step-0.json", b"{}")

    sweep(sessions, Forgetful(), timedelta(hours=1))
    assert blob_keys(prefix) == [] and len(sessions.store.ids(ERASING)) == 1
    sweep(sessions, Forgetful(), timedelta(0))
    assert sessions.store.ids(ERASING) == sessions.store.ids("session") == []
    held.released.set()


def test_data_that_a_profile_shares_reaches_its_sessions_until_it_is_withdrawn(service):
    (service.folder / "profiles" / "terms.md").write_text("The warranty lasts 24 months.")
    service.profile("shop", shared_data={"terms": "terms.md"})
    path, asked = "/profiles/shop/data/terms", "How long does the warranty last?"
    assert "24 months" in service.shown(asked, profile="shop", subject="ann")
    assert "24 months" not in service.shown(asked, "other")

    ok(service.http.put(path, content="The warranty lasts 36 months.", headers={"Content-Type": "text/plain"}))
    shown = service.shown(asked)
    assert "36 months" in shown and "24 months" not in shown
    service.http.delete("/sessions/s")
    assert "36 months" in service.http.get(path).text
    assert service.http.delete(path).status_code == 204
    assert "24 months" in service.shown(asked, profile="shop")


def test_a_sessions_own_data_hides_shared_data_of_that_name(service):
    ok(service.http.put("/profiles/default/data/terms", content="The warranty lasts 36 months."))
    shown = service.shown("How long does the warranty last?", data={"terms": "The warranty lasts 12 months."})
    assert "12 months" in shown and "36 months" not in shown
