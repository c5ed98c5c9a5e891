"""Calls an HTTP tool. The profile alone chooses the host: no argument, redirect or link in a result can change it."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import httpx2

from shared.profiles.tools import PLACEHOLDER, READING_METHODS, Operation
from shared.tools.auth import auth_headers
from shared.tools.outcome import ToolFailed, ToolOutput, ToolRefused
from shared.tools.pages import Page, fetch_pages
from shared.tools.styles import Place

_IN_PATH = Place("path", "simple", explode=False)
_ERROR_CHARS = 500


@dataclass(frozen=True)
class HttpTool:
    method: str
    url: str
    settings: Operation
    places: Mapping[str, Place] = field(default_factory=dict)
    """Where an argument that is not in the URL goes, if not in the method's usual place."""

    def check(self, arguments: Mapping[str, Any]) -> None:
        for name in PLACEHOLDER.findall(self.url):
            # Each of these would name another resource.
            if name not in arguments or self._in_path(name, arguments[name]) in ("", ".", ".."):
                raise ToolRefused(f"`{name}` must be given, and must be more than dots.")
        for name, value in self._headers(arguments).items():
            if not (value.isascii() and value.isprintable()) or value != value.strip():
                raise ToolRefused(f"`{name}` goes in a header, so it must be one line of plain ASCII.")

    def call(self, arguments: dict[str, Any], idempotency_key: str | None) -> ToolOutput:
        deadline = time.monotonic() + self.settings.timeout_s
        headers = self._headers(arguments) | self.settings.headers | auth_headers(self.settings.auth)
        headers |= {"Idempotency-Key": idempotency_key} if idempotency_key else {}

        def fetch(added: dict[str, Any], link: str | None) -> Page:
            url, body = self._request(arguments | added)
            return self._send(url if link is None else _same_origin(url, link), body, headers, deadline)

        return fetch_pages(fetch, self.settings.paging, self.settings.max_bytes)

    def _in_path(self, name: str, value: Any) -> str:
        return self.places.get(name, _IN_PATH).text(name, value)

    def _headers(self, arguments: Mapping[str, Any]) -> dict[str, str]:
        given = [(name, value, self.places[name]) for name, value in arguments.items() if name in self.places]
        cookies = [pair for name, value, place in given if place.where == "cookie" for pair in place.pairs(name, value)]
        headers = {name: place.text(name, value) for name, value, place in given if place.where == "header"}
        return headers | ({"Cookie": "; ".join(cookies)} if cookies else {})

    def _request(self, arguments: dict[str, Any]) -> tuple[httpx2.URL, Any]:
        url = httpx2.URL(PLACEHOLDER.sub(lambda found: self._in_path(found[1], arguments[found[1]]), self.url))
        usual = Place("query" if self.method in (*READING_METHODS, "DELETE") else "body")
        rest = {name: value for name, value in arguments.items() if name not in PLACEHOLDER.findall(self.url)}
        body: Any = {name: value for name, value in rest.items() if self.places.get(name, usual).where == "body"}
        query = [url.query.decode()] * bool(url.query)
        for name, value in rest.items():
            if (place := self.places.get(name, usual)).where == "whole_body":
                body = value
            elif place.where == "query":
                # Only a document can say that an object's keys are parameters. Otherwise a model could add any.
                query += (Place("query", "json") if place is usual and isinstance(value, dict) else place).pairs(
                    name, value
                )
        url = url.copy_with(query="&".join(query).encode()) if query else url
        return url, body if body or usual.where == "body" else None

    def _send(self, url: httpx2.URL, body: Any, headers: dict[str, str], deadline: float) -> Page:
        content, limit = bytearray(), self.settings.max_bytes
        too_slow = ToolFailed(f"It did not finish within {self.settings.timeout_s:g} s.", may_have_run=True)
        if (left_s := deadline - time.monotonic()) <= 0:
            raise too_slow
        try:
            # A client for each call, so that no cookie passes from one session to another.
            with (
                httpx2.Client(verify=_tls(), timeout=left_s) as client,
                client.stream(self.method, url, json=body, headers=headers) as response,
            ):
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > limit:
                        raise ToolFailed(f"The result is over the limit of {limit} bytes.", may_have_run=True)
                    if time.monotonic() > deadline:
                        raise too_slow
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.LocalProtocolError):
            raise ToolFailed("The tool's server cannot be reached.", may_have_run=False) from None
        except httpx2.TimeoutException:
            raise too_slow from None
        except httpx2.HTTPError:
            raise ToolFailed("The connection broke before the reply was complete.", may_have_run=True) from None
        text = content.decode(response.encoding or "utf-8", errors="replace")
        if not response.is_success:
            # 409 is also how a server says that it has seen this idempotency key.
            refused = response.is_client_error and response.status_code not in (408, 409)
            raise ToolFailed(f"HTTP {response.status_code}: {text[:_ERROR_CHARS]}", may_have_run=not refused)
        media_type = response.headers.get("Content-Type", "text/plain").partition(";")[0]
        as_utf8 = text.encode() if response.charset_encoding else bytes(content)
        return Page(
            as_utf8 or f"HTTP {response.status_code}".encode(),
            media_type if content else "text/plain",
            response.links.get("next", {}).get("url"),
        )


def _same_origin(own: httpx2.URL, link: str) -> httpx2.URL:
    try:
        url = own.join(link)
        if (url.scheme, url.userinfo, url.netloc, url.path) == (own.scheme, own.userinfo, own.netloc, own.path):
            return url
    except (httpx2.InvalidURL, ValueError):
        pass
    raise ToolFailed("The next page is not at the tool's own address.", may_have_run=False)


_tls = cache(httpx2.create_ssl_context)
