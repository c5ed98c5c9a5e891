"""What a route's handler can rely on: its threads, its streams, its body limit and word of a client that leaves."""

import itertools
import json
import socket
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import azure.durable_functions as df
import httpx2
import pytest

from api.route import Response, Stream, route
from clearhead.host import local_host
from shared.types.limits import MAX_BODY_BYTES
from tests.privacy.people import ADMIN, signed_in
from tests.service import ok

WAIT_S = 60
CROWD = 120


@pytest.fixture(scope="module")
def hosted():
    app, state = df.DFApp(), SimpleNamespace()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("api.route.ROUTES", [])

        @route(app, "POST", "/responses", also=("/other/{deployment}/responses",), action="read")
        def respond(call):
            return state.handle(call)

    limits = httpx2.Limits(max_connections=None)
    with (
        local_host(app) as origin,
        httpx2.Client(base_url=f"{origin}/api/v1", timeout=WAIT_S, limits=limits, trust_env=False) as state.http,
    ):
        yield state


@pytest.fixture
def app(hosted, service):
    return hosted


def primed(chunks, closed):
    """As the gateway returns one: begun, and holding something that it must let go."""

    def run():
        try:
            yield b""
            yield from chunks
        finally:
            closed.thread = threading.current_thread().name
            closed.set()

    generator = run()
    next(generator)
    return Stream(generator)


@contextmanager
def raw_request(app, length=0):
    with socket.create_connection((app.http.base_url.host, app.http.base_url.port), timeout=WAIT_S) as connection:
        head = f"POST /api/v1/responses HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
        connection.sendall(head.encode())
        yield connection


def test_a_chunk_arrives_before_the_next_is_made_and_after_the_audit_record(app, service):
    seen, closed, left = threading.Event(), threading.Event(), threading.Event()

    def chunks():
        yield b"first\n"
        yield b"last\n" if seen.wait(WAIT_S) else b"late\n"

    app.handle = lambda call: call.on_disconnect(left.set) or primed(chunks(), closed)
    with app.http.stream("POST", "/responses") as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        lines = response.iter_lines()
        assert next(lines) == "first"
        assert [one["route"] for one in ok(service.http.get("/audit"))["records"]] == ["POST /responses"]
        seen.set()
        assert list(lines) == ["last"]
    assert closed.wait(WAIT_S)
    assert not left.is_set()


def test_a_crowd_of_handlers_and_streams_wait_at_once(app):
    crowd = threading.Barrier(CROWD, timeout=WAIT_S)

    def handle(call):
        crowd.wait()
        return Stream(str(crowd.wait()).encode() for _ in range(1))

    app.handle = handle
    with ThreadPoolExecutor(CROWD) as pool:
        places = pool.map(lambda _: int(app.http.post("/responses").text), range(CROWD))
        assert sorted(places) == list(range(CROWD))


def test_a_client_that_leaves_a_silent_stream_is_noticed(app):
    left, closed = threading.Event(), threading.Event()

    def chunks():
        yield b"first\n"
        left.wait(2 * WAIT_S)
        yield from itertools.repeat(b"more\n")

    app.handle = lambda call: call.on_disconnect(left.set) or primed(chunks(), closed)
    with app.http.stream("POST", "/responses") as response:
        next(response.iter_lines())
    assert closed.wait(WAIT_S)
    assert closed.thread.startswith("handler")


def test_a_client_that_reads_nothing_is_given_up(app, monkeypatch):
    monkeypatch.setattr("api.exchange._STALLED_S", 0.05)
    closed = threading.Event()
    app.handle = lambda call: primed(itertools.repeat(bytes(2**16)), closed)
    with raw_request(app):
        assert closed.wait(WAIT_S)


def test_a_client_that_leaves_during_the_handler_is_noticed_and_its_stream_never_runs(app):
    begun, left, closed, happened = threading.Event(), threading.Event(), threading.Event(), []

    def handle(call):
        call.on_disconnect(lambda: 1 / 0)
        call.on_disconnect(left.set)
        begun.set()
        left.wait(2 * WAIT_S)
        call.on_disconnect(lambda: happened.append("told late"))
        return primed((happened.append("ran") for _ in range(1)), closed)

    app.handle = handle
    with raw_request(app):
        assert begun.wait(WAIT_S)
    assert closed.wait(WAIT_S)
    assert happened == ["told late"]


def test_a_stream_that_cannot_be_audited_is_closed_unsent(app, monkeypatch):
    closed = threading.Event()
    monkeypatch.setattr("api.access.write_record", lambda *given: 1 / 0)
    app.handle = lambda call: primed([b"secret"], closed)
    assert app.http.post("/responses").json()["code"] == "internal_error"
    assert closed.is_set()


def test_a_stream_that_crashes_is_cut_and_its_log_holds_no_content(app, caplog):
    def chunks(call):
        yield b"first\n"
        raise ValueError(call.content)

    app.handle = lambda call: Stream(chunks(call))
    with pytest.raises(httpx2.RemoteProtocolError):
        app.http.post("/responses", content="Margery")
    assert "A stream raised ValueError" in caplog.text
    assert "Margery" not in caplog.text


def test_a_further_path_has_the_access_rule_and_audit_route_of_the_main_one(app, service, monkeypatch):
    monkeypatch.setenv("WEBSITE_AUTH_ENABLED", "True")
    app.handle = lambda call: Response(repr(call.path_parameter("deployment")))
    assert app.http.post("/other/small/responses").status_code == 401
    assert app.http.post("/other/small/responses", headers=signed_in("ann")).text == "'small'"
    assert app.http.post("/responses", headers=signed_in("ann")).text == "None"
    assert {one["route"] for one in ok(service.http.get("/audit", headers=ADMIN))["records"]} == {"POST /responses"}


def test_a_body_at_the_limit_passes(app):
    app.handle = lambda call: Response(str(len(call.content)))
    assert app.http.post("/responses", content=bytes(MAX_BODY_BYTES)).text == str(MAX_BODY_BYTES)


def test_a_declared_excess_is_refused_before_it_is_sent(app):
    with raw_request(app, 2**40) as connection:
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")


def test_a_streamed_excess_is_refused(app):
    assert app.http.post("/responses", content=(bytes(2**20) for _ in range(80))).json()["code"] == "body_too_large"


def test_a_client_that_sends_everything_first_can_read_the_refusal(app):
    request = urllib.request.Request(f"{app.http.base_url}responses", bytes(MAX_BODY_BYTES + 1))
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.urlopen(request)
    assert json.load(refusal.value)["code"] == "body_too_large"
