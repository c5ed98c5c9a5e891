"""Fails or repeats each storage call and each activity of a turn, and races turns, uploads and deletes."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx2
import pytest

import function_app
from clearhead.core.types.problem import Problem
from clearhead.host import local_host
from clearhead.host.functions import Function
from shared.runtime import runtime
from shared.sessions.document import Address
from shared.sessions.erasure import erase
from shared.stores.protocols import Conflict
from tests.scripts import blob_keys, document, imported, on_azure_stores, refusal, snapshot, state
from tests.service import ok

ACTIVITIES = ("classify_needs", "load_slices", "check_budget", "call_model", "persist_state")
WRITES = ("create", "write", "delete")


@pytest.fixture(params=["embedded", "azure"])
def stores(service, request):
    if request.param == "azure":
        on_azure_stores(service, request.getfixturevalue("azure_env"))
    yield request.param
    service.http.delete("/sessions/s")  # the emulators are shared


class Fault:
    """Strikes one storage call: it is `refused`, its reply is `lost`, or it is sent `twice`, as an SDK's retry does.

    One that is `overtaken` comes just after the session's delete.
    """

    def __init__(self):
        self.arm(None, None)
        sessions = runtime().sessions
        sessions.store, sessions.blobs.raw = _Struck(sessions.store, self), _Struck(sessions.blobs.raw, self)

    def arm(self, at, kind):
        self._at, self._kind, self._numbers, self.struck = at, kind, count(), None

    def run(self, name, call):
        if next(self._numbers) != self._at:
            return call()
        self.struck = name
        if self._kind == "overtaken":
            erase(runtime().sessions, None, Address("default", "s"))
            return call()
        if self._kind != "refused":
            with suppress(Conflict):
                call()
        if self._kind == "twice":
            return call()
        raise Problem(503, "store_unavailable", "The store did not answer.", "Try again.", retry_after_s=0)


class _Struck:
    def __init__(self, store, fault):
        self._store, self._fault = store, fault

    def __getattr__(self, name):
        return lambda *arguments: self._fault.run(name, lambda: getattr(self._store, name)(*arguments))


def take(service, number):
    """As a careful caller does: with a key, and once more after a 503."""
    asked = {"headers": {"Idempotency-Key": str(number)}, "facts": {"last": f"v{number}"}}
    response = service.post_turn(f"Note {number}.", **asked)
    if response.status_code != 200:
        assert refusal(response)[0] == 503
        response = service.post_turn(f"Note {number}.", **asked)
    assert ok(response)["turn"] == number


def assert_whole(service, turns):
    """Read past every cache: no turn is lost or doubled, and no reference dangles."""
    service.configure()
    listed = ok(service.http.get("/sessions/s/turns", params={"limit": 100}))["turns"]
    assert [turn["message"] for turn in listed] == [f"Note {number}." for number in range(1, turns + 1)]
    assert (state(service)["facts"], snapshot().entry_count) == ({"last": f"v{turns}"}, 2 * turns)
    assert "Note 1." in service.shown("What was note 1?")


def test_each_storage_call_of_a_turn_may_fail_or_repeat(service, stores):
    fault, numbers, chance, struck = Fault(), count(1), random.Random(7), set()
    take(service, next(numbers))
    for at in count():
        kinds = chance.sample(["refused", "lost", "twice"], 3)
        for kind in kinds[: 3 if stores == "embedded" else 1]:  # the emulators are slow
            fault.arm(at, kind)
            take(service, next(numbers))
            if fault.struck not in WRITES and kind != "twice":
                break
        if not fault.struck:
            break
        struck.add(fault.struck)
    assert struck >= {"read", "create", "write"}
    assert_whole(service, next(numbers) - 1)


@pytest.mark.parametrize(
    ("stores", "kind"),
    [
        *(("embedded", kind) for kind in ("dies before", "dies after", "twice at once", "again after the next turn")),
        ("azure", "twice at once"),  # the one kind in which writes race
    ],
    indirect=["stores"],
)
def test_each_activity_may_die_or_be_delivered_again(service, stores, monkeypatch, kind):
    deliver, due, late = Function.call, [], []

    def faulty(function, *arguments):
        if function.name not in due:
            return deliver(function, *arguments)
        due.clear()
        if kind == "twice at once":
            with ThreadPoolExecutor(2) as pool:
                return [*pool.map(lambda _: deliver(function, *arguments), range(2))][-1]
        result = None if kind == "dies before" else deliver(function, *arguments)
        if kind.startswith("dies"):
            raise RuntimeError("The worker is gone.")
        late.append((function, *arguments))
        return result

    monkeypatch.setattr(Function, "call", faulty)
    for number, name in enumerate(ACTIVITIES, 1):
        due.append(name)
        take(service, number)
        assert not due
    for delivery in late:
        deliver(*delivery)
    assert len(service.model.calls) <= len(ACTIVITIES) + (kind == "twice at once"), "a stored reply is used again"
    assert_whole(service, len(ACTIVITIES))


def test_an_import_and_an_upload_whose_write_is_sent_twice_happen_once(service):
    fault = Fault()
    for at in range(10):
        fault.arm(at, "twice")
        ok(imported(service, [f"Note {at}."]))
        fault.arm(at, "twice")
        assert service.put("notes", f"Note {at}.", "text/plain")["version"] == at + 1
    assert snapshot().entry_count == 10


def test_a_delete_that_is_cut_short_anywhere_is_finished_by_the_next(service):
    fault = Fault()
    for at in count():
        fault.arm(None, None)
        service.turn("Hello.")
        fault.arm(at, "lost")
        if service.http.delete("/sessions/s").status_code == 204:
            break
        assert service.http.delete("/sessions/s").status_code in (204, 404)
        assert service.http.get("/sessions/s").status_code == 404 and blob_keys() == []
    assert at > 4


ASKED = {"role": "user", "content": "What is the total of A-1771?"}
OVERTAKEN = {
    "turn": ("POST", "/sessions/s/turns", {"message": ASKED["content"], "subject": "p1"}),
    "upload": ("PUT", "/sessions/s/data/order", {"id": "A-1771", "total": 5512}),
    "edit": ("PATCH", "/sessions/s", {"facts": {"locker": 12}}),
    "import": ("POST", "/sessions/s/messages", {"messages": [ASKED]}),
    "gateway": ("POST", "/chat/completions", {"model": "default", "messages": [ASKED]}),
}


@pytest.mark.parametrize("name", OVERTAKEN)
def test_a_write_that_a_delete_overtakes_anywhere_succeeds_or_says_so(service, name):
    (method, url, body), statuses = OVERTAKEN[name], set()
    for at in count():
        service.put("order", {"id": "A-1771", "total": 4471})
        ok(imported(service, ["My locker is number 7741."]))
        service.configure()  # what is cached would hide that it has gone
        fault, calls = Fault(), len(service.model.calls)
        fault.arm(at, "overtaken")
        reply = service.http.request(method, url, json=body, headers={"X-Session-Id": "s"})
        if not fault.struck:
            break
        statuses.add(reply.status_code)
        if reply.status_code != 200:
            assert (reply.status_code, reply.json().get("error", reply.json())["code"]) == (409, "session_deleted")
            assert name != "gateway" or len(service.model.calls) == calls, "a reply that was paid for is passed on"
        service.http.delete("/sessions/s")
    assert statuses == {200, 409}


@pytest.fixture(scope="module")
def other_origin():
    with local_host(function_app.app) as found:
        yield found


@pytest.fixture
def hosts(service, stores, other_origin):
    """Two engines that know nothing of each other, on one pair of stores."""
    service.configure(claim_wait_s=80)
    with httpx2.Client(base_url=f"{other_origin}/api/v1", timeout=90, trust_env=False) as other:
        yield service.http, other


def race(hosts, seed, requests):
    chance, start = random.Random(seed), threading.Barrier(len(requests))

    def send(http, request):
        start.wait()
        return http.request(**request)

    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(send, chance.choices(hosts, k=len(requests)), requests))


def writes(number):
    turn = {"method": "POST", "url": "/sessions/s/turns", "json": {"message": f"Note {number}.", "facts": {number: 1}}}
    return turn, {"method": "PUT", "url": f"/sessions/s/data/{number}", "content": f"File {number}."}


def test_turns_and_uploads_that_race_on_two_hosts_are_each_kept_once(service, hosts):
    replies = race(hosts, 1, [request for number in range(4) for request in writes(number)])
    taken = {reply.json()["turn"]: number for number, reply in enumerate(replies[::2]) if reply.status_code == 200}
    assert all(reply.status_code == 200 or refusal(reply)[0] in (409, 503) for reply in replies[::2])

    listed = ok(service.http.get("/sessions/s/turns"))["turns"]
    assert taken and {turn["turn"]: turn["message"] for turn in listed} == {t: f"Note {n}." for t, n in taken.items()}
    assert state(service)["facts"].keys() == set(map(str, taken.values()))
    assert [service.http.get(f"/sessions/s/data/{n}").text for n in range(4)] == [f"File {n}." for n in range(4)]


@pytest.mark.parametrize("seed", range(2))
def test_what_a_racing_delete_removed_stays_deleted(service, hosts, seed):
    service.turn("My locker is number 7741.", facts={"locker": 7741})
    prefix = document().prefix
    deleted, *others = race(hosts, seed, [{"method": "DELETE", "url": "/sessions/s"}, *writes(0), *writes(1)])
    assert deleted.status_code == 204
    assert {refusal(reply) for reply in others if reply.status_code != 200} <= {(409, "session_deleted")}
    assert "7741" not in service.shown("Which locker is mine?") and document().prefix != prefix
    assert all(service.http.get(f"/sessions/s/data/{one['name']}").is_success for one in state(service)["data"])
