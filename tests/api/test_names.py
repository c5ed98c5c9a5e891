"""Every name that can be stored can be reached, though Azure decodes a path before it routes it."""

import time

import pytest

from tests.scripts import refusal
from tests.service import ok


@pytest.mark.parametrize("name", ["trip/1", "..", "a%2Fb +\\?#é", "-"])
def test_a_session_and_its_data_are_written_read_and_erased_by_the_query_string(service, name):
    http, session, item = service.http, {"id": name}, {"id": name, "name": name}
    stored = ok(http.put("/sessions/-/data/-", params=item, content="Bay 4.", headers={"Content-Type": "text/plain"}))
    assert stored["name"] == name
    assert http.get("/sessions/-/data/-", params=item).text == "Bay 4."
    assert http.get("/sessions/-").is_success == (name == "-")

    reply = http.post("/sessions/-/turns", params=session, json={"message": "Hi."}, headers={"Prefer": "respond-async"})
    while reply.status_code == 202:
        time.sleep(0.05)
        reply = http.get(service.origin + reply.headers["Location"])
    assert ok(reply)["turn"] == 1
    assert http.delete("/sessions/-", params=session).status_code == 204
    assert refusal(http.get("/sessions/-", params=session)) == (404, "no_session")


def test_an_encoded_slash_is_refused_with_the_way_that_works(service):
    reply = service.http.get("/sessions/trip%2F1")
    assert refusal(reply) == (404, "no_such_route") and "/sessions/-?id=" in reply.json()["remedy"]
    assert refusal(service.http.get("/sessions/-?id=")) == (422, "bad_name")


def test_the_audit_record_names_the_subject_and_not_its_placeholder(service):
    subject = {"subject": "Patient/1041"}
    ok(service.http.get("/profiles/default/subjects/-/facts", params=subject))
    assert len(ok(service.http.get("/audit", params=subject))["records"]) == 1
