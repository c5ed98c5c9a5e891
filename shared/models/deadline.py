"""An HTTP client's timeout is for each read, so a reply that drips never meets it. This makes it one for the call."""

import time
from collections.abc import Iterator

import httpx2
from openai import DefaultHttpxClient


def bounded_client() -> httpx2.Client:
    return DefaultHttpxClient(event_hooks={"request": [_start], "response": [_bound]})


def _start(request: httpx2.Request) -> None:
    request.extensions["started"] = time.monotonic()


def _bound(response: httpx2.Response) -> None:
    if isinstance(response.stream, httpx2.SyncByteStream) and (
        limit_s := response.request.extensions["timeout"]["read"]
    ):
        response.stream = _DeadlineStream(response.stream, response.request.extensions["started"] + limit_s)


class _DeadlineStream(httpx2.SyncByteStream):
    def __init__(self, stream: httpx2.SyncByteStream, deadline: float) -> None:
        self._stream, self._deadline = stream, deadline

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            if time.monotonic() > self._deadline:
                raise httpx2.ReadTimeout("the reply is not whole in time")
            yield chunk

    def close(self) -> None:
        self._stream.close()
