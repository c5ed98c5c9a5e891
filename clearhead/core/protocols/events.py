"""Reads a provider's reply, whole or as server-sent events, and writes such events."""

import json
from collections.abc import AsyncGenerator, Iterator

import httpx2

from clearhead.core.protocols.errors import Refusal, reading_reply
from clearhead.core.protocols.protocol import Json

DONE: Json = {"type": "[DONE]"}
"""Ends a stream of chat completions, whether or not the connection closes."""
KEEP_ALIVE = b": keep-alive\n\n"


async def arrivals(response: httpx2.Response) -> AsyncGenerator[Json | None]:
    """Each event of a provider's stream, or else its one reply. None stands for a keep-alive. Raises Refusal."""
    if not is_stream(response):
        await response.aread()
        yield _whole(response)
        return
    async for event in httpx2.EventSource(response, max_event_size=None):
        yield (read := _event(event.data))
        if read is DONE:
            return


def blocking_arrivals(response: httpx2.Response) -> Iterator[Json | None]:
    if not is_stream(response):
        response.read()
        yield _whole(response)
        return
    for event in httpx2.EventSource(response, max_event_size=None):
        yield (read := _event(event.data))
        if read is DONE:
            return


def framed(events: list[Json], *, named: bool) -> bytes:
    lines = (
        (f"event: {event['type']}\n" if named else "") + f"data: {'[DONE]' if event is DONE else json.dumps(event)}\n\n"
        for event in events
    )
    return "".join(lines).encode()


def is_stream(response: httpx2.Response) -> bool:
    return response.is_success and "text/event-stream" in response.headers.get("content-type", "")


def _event(data: str) -> Json | None:
    with reading_reply():
        return DONE if data == "[DONE]" else dict(json.loads(data)) if data else None


def _whole(response: httpx2.Response) -> Json:
    if response.is_success:
        with reading_reply():
            return dict(json.loads(response.text))
    try:
        body = response.json()
    except ValueError:
        body = response.text if "text/plain" in response.headers.get("content-type", "") else "Its reply is not JSON."
    raise Refusal(response.status_code if response.is_error else 502, body, response.headers)
