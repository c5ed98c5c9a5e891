"""Sends every call to a provider. Calls run on one event loop, because only there can one be cancelled at any point."""

import asyncio
import math
import re
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import aclosing, suppress
from functools import cache
from queue import Empty, SimpleQueue
from threading import Lock, Thread

import httpx2
from pydantic_core import to_json

from clearhead.core.loop.calls import KEEP_ALIVE_S
from clearhead.core.protocols.errors import broke_off
from clearhead.core.protocols.events import arrivals
from clearhead.core.protocols.protocol import Json
from clearhead.core.text.unicode import well_formed_body
from clearhead.core.types.problem import Problem
from shared.models.failures import timed_out, unreachable
from shared.models.servers import Server

_CONNECT_S = 10
_KEEP_ALIVES = ("ping", "keepalive")
_PASSED_BACK = re.compile(r"(x-|x-ms-|apim-)?request-id|(x|anthropic)-ratelimit-.*|retry-after(-ms)?|x-should-retry")
_starting = Lock()


def client_left() -> Problem:
    return Problem(499, "client_left", "The client closed the connection.", "No reply was recorded.")


class Transport:
    """The calls of one request."""

    def __init__(self, patience_s: float, deadline: float = math.inf) -> None:
        """A provider may send nothing but keep-alives for `patience_s`. No call outlasts the monotonic `deadline`."""
        self._patience_s, self._deadline = patience_s, deadline
        self._running: Future[None] | None = None
        self._cancelled = False
        self.headers: dict[str, str] = {}
        """Those of the last reply that the client gets too."""

    def cancel(self) -> None:
        """From any thread."""
        self._cancelled = True
        if self._running:
            self._running.cancel()

    def check_wanted(self) -> None:
        if self._cancelled:
            raise client_left()

    def post(self, server: Server, path: str, body: Json, headers: Mapping[str, str]) -> Iterator[Json | None]:
        """Each event of a stream, or else the one reply. Once the provider has accepted, None now and then."""
        arrived: SimpleQueue[Json | None] = SimpleQueue()
        accepted = False
        with _starting:
            loop, client = _loop(), _client(uses_proxies=not server.is_local)
        url, signed = server.address(path)
        content, sent = to_json(server.adapted(path, body)), {**signed, **headers, "Content-Type": "application/json"}
        follows = "Authorization" in signed  # the client keeps that header from another host, and no other
        if server.is_local:
            self._patience_s = self._deadline = math.inf

        async def receive() -> None:
            nonlocal accepted
            async with client.stream("POST", url, content=content, headers=sent, follow_redirects=follows) as response:
                self.headers = {name: text for name, text in response.headers.items() if _PASSED_BACK.fullmatch(name)}
                accepted = response.is_success
                async with aclosing(arrivals(response)) as events:
                    async for event in events:
                        if event is not None:
                            arrived.put(event)

        self.check_wanted()
        self._running = running = asyncio.run_coroutine_threadsafe(receive(), loop)
        running.add_done_callback(lambda _: arrived.put(None))
        try:
            for event in self._until_done(arrived):
                if event is not None or accepted:
                    yield event
            running.result()
        except (httpx2.TimeoutException, TimeoutError):
            raise timed_out(server) from None
        except httpx2.ConnectError:
            raise unreachable(server) from None
        except httpx2.HTTPError:
            raise broke_off() from None
        finally:
            running.cancel()

    def _until_done(self, arrived: SimpleQueue[Json | None]) -> Iterator[Json | None]:
        give_up = time.monotonic() + self._patience_s
        while (left_s := min(give_up, self._deadline) - time.monotonic()) > 0:
            self.check_wanted()
            with suppress(Empty):
                event = arrived.get(timeout=min(left_s, KEEP_ALIVE_S))
                self.check_wanted()
                if event is None:
                    return
                yield event
                if event.get("type") not in _KEEP_ALIVES:
                    give_up = time.monotonic() + self._patience_s
                continue
            yield None
        raise TimeoutError


def post(server: Server, path: str, body: Json, timeout_s: float, headers: Mapping[str, str] = {}) -> Json:
    """A call of Clearhead's own, which is never streamed. Make it within `naming_failures`."""
    transport = Transport(timeout_s, time.monotonic() + timeout_s)
    [*_, reply] = filter(None, transport.post(server, path, well_formed_body(body), headers))
    return well_formed_body(reply)


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name="provider", daemon=True).start()
    return loop


@cache
def _client(*, uses_proxies: bool) -> httpx2.AsyncClient:
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=100)
    return httpx2.AsyncClient(limits=limits, timeout=httpx2.Timeout(None, connect=_CONNECT_S), trust_env=uses_proxies)
