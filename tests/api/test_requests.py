"""Malformed requests and limits."""

import pytest

from shared.runtime import runtime
from tests.scripts import imported, refusal, state
from tests.service import ok

TURNS = "/sessions/s/turns"


@pytest.mark.parametrize(
    ("body", "status", "named"),
    [
        (b"", 400, "JSON"),
        (b'{"message": "Hi"', 400, "JSON"),
        (b'{"message": "\xff"}', 400, "JSON"),
        (b"[]", 422, "object"),
        (b"{}", 422, "message"),
        (b'{"message": 7}', 422, "message"),
        (b'{"message": "Hi", "fact": {}}', 422, "fact"),
        (b'{"message": "Hi", "facts": []}', 422, "facts"),
        (b'{"message": "Hi", "facts": {"": 1}}', 422, "facts"),
        (b'{"message": "Hi", "facts": {"limit": NaN}}', 422, "facts"),
        (b'{"message": "Hi", "rules": [" "]}', 422, "rules.0"),
        (b'{"message": "Hi", "subject": ""}', 422, "subject"),
        (b'{"message": "Hi", "profile": "absent"}', 422, "default"),
        (b'{"message": "Hi", "proxied": {}}', 422, "proxied"),
        (b'{"message": "Hi", "data": {"d": ' + b"[" * 101 + b"]" * 101 + b"}}", 422, "100 levels"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_malformed_turn_is_refused_by_name_and_creates_nothing(service, body, status, named):
    response = service.http.post(TURNS, content=body)
    assert refusal(response)[0] == status and named in response.json()["detail"]
    assert (service.model.calls, runtime().sessions.store.ids("session")) == ([], [])


def test_an_unknown_profile_creates_no_session_by_any_route(service):
    refused = [
        imported(service, ["Hello."], profile="absent"),
        service.http.patch("/sessions/s", json={"profile": "absent"}),
        service.http.put("/sessions/s/data/d", content=b"Hello.", params={"profile": "absent"}),
    ]
    assert {refusal(response) for response in refused} == {(422, "no_profile")}
    assert service.http.get("/sessions/s").status_code == 404


@pytest.mark.parametrize("session", ["x" * 128, "東京 é", "a.b", "A"])
def test_any_printable_id_of_up_to_128_characters_is_a_session_of_its_own(service, session):
    service.turn("Hello.", "a")
    assert service.turn("Hello.", session)["turn"] == 1
    assert state(service, session)["id"] == session


@pytest.mark.parametrize("name", ["x" * 129, "a%00b"])
def test_other_names_are_refused(service, name):
    assert refusal(service.post_turn("Hello.", name)) == (422, "bad_name")
    assert refusal(service.http.put(f"/sessions/s/data/{name}", content=b"Hello.")) == (422, "bad_name")


def test_brackets_inside_a_message_are_not_depth(service):
    assert service.turn('"' + "[" * 200)["status"] == "answered"


@pytest.mark.parametrize("messages", [[], [{"role": "robot"}], [{"role": "user", "created_at": "soon"}], ["Hi"] * 5001])
def test_a_malformed_import_is_refused(service, messages):
    assert refusal(imported(service, messages)) == (422, "bad_request")


@pytest.mark.parametrize("at", ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", 0])
def test_an_import_of_any_date_leaves_the_session_usable(service, at):
    ok(imported(service, [{"role": "user", "content": "My kayak is orange.", "created_at": at}]))
    assert "kayak is orange" in service.shown("What colour is my kayak?")


def test_what_does_not_exist_is_a_404(service):
    for path in ("", "/turns", "/turns/1", "/facts", "/data/d", "/attempts/ab"):
        assert refusal(service.http.get(f"/sessions/s{path}")) == (404, "no_session")
    service.turn("Hello.")
    for path in ("/turns/0", "/turns/2", "/turns/first", "/data/d", "/attempts/ab", "/attempts/X"):
        assert refusal(service.http.get(f"/sessions/s{path}"))[0] == 404


def test_a_file_that_is_not_text_is_refused_and_not_kept(service):
    assert 400 <= refusal(service.http.put("/sessions/s/data/scan", content=b"\x89PNG\r\n\x1a\n" + bytes(500)))[0] < 500
    assert service.turn("Hello.")["receipt"]["slices"] == []
