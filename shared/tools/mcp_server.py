"""Lists and calls the tools of an MCP server. Each call has a connection of its own, as instances share nothing."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import (
    CallToolResult,
    ContentBlock,
    EmbeddedResource,
    ResourceLink,
    TextContent,
    TextResourceContents,
    Tool,
)

from shared.profiles.tools import Mcp, Operation
from shared.tools.auth import auth_headers, setting
from shared.tools.outcome import ToolFailed, ToolOutput
from shared.tools.pages import Page, fetch_pages

_ERROR_CHARS = 500


@dataclass(frozen=True)
class McpServer:
    address: Mcp
    folder: Path

    def tools(self, settings: Operation) -> dict[str, Tool]:
        async def every_page(client: Client) -> dict[str, Tool]:
            page = await client.list_tools()
            found = list(page.tools)
            while page.next_cursor:
                page = await client.list_tools(cursor=page.next_cursor)
                found += page.tools
            return {tool.name: tool for tool in found}

        return self._run(settings, every_page)

    def call(
        self, name: str, settings: Operation, arguments: dict[str, Any], idempotency_key: str | None
    ) -> ToolOutput:
        meta: Any = {"idempotency_key": idempotency_key} if idempotency_key else None

        def fetch(added: dict[str, Any], _link: str | None) -> Page:
            result = self._run(settings, lambda client: client.call_tool(name, arguments | added, meta=meta))
            return _page(result, settings.max_bytes)

        return fetch_pages(fetch, settings.paging, settings.max_bytes)

    def _run[T](self, settings: Operation, work: Callable[[Client], Awaitable[T]]) -> T:
        headers, environment = auth_headers(settings.auth), {name: setting(name) for name in self.address.env}
        connected, results = False, list[T]()

        async def connect_and_work() -> None:
            nonlocal connected
            async with asyncio.timeout(settings.timeout_s), AsyncExitStack() as stack:
                if self.address.url:
                    http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, timeout=None))
                    # An event holds the result twice, as text and as structure, with escapes.
                    size = 4 * settings.max_bytes + 2**20
                    transport = streamable_http_client(self.address.url, http_client=http, max_sse_event_size=size)
                else:
                    command, *args = self.address.command or list[str]()
                    server = StdioServerParameters(command=command, args=args, env=environment, cwd=self.folder)
                    # What it prints may quote a user, so it stays out of our log.
                    transport = stdio_client(server, stack.enter_context(Path(os.devnull).open("w")))  # noqa: SIM115
                client = await stack.enter_async_context(Client(transport))
                connected = True
                results.append(await work(client))

        try:
            asyncio.run(connect_and_work())
        except Exception as error:  # the SDK raises groups of whatever its transports do
            if not results:  # with a result in hand, a failure to hang up does not matter
                slow = isinstance(error, TimeoutError)
                said = "The call broke off." if connected else "The MCP server cannot be reached."
                message = f"It did not finish within {settings.timeout_s:g} s." if slow else said
                raise ToolFailed(message, may_have_run=connected) from None
        return results[0]


def _text(part: ContentBlock) -> str:
    match part:
        case TextContent():
            return part.text
        case ResourceLink():
            return " ".join(filter(None, [f"Link to {part.title or part.name}: {part.uri}", part.description]))
        case EmbeddedResource(resource=TextResourceContents() as resource):
            return f"Resource {resource.uri}:\n{resource.text}"
        case EmbeddedResource():
            return f"[Resource {part.resource.uri} is not text, and is not shown.]"
    return f"[Content of type {part.type} is not shown.]"


def _page(result: CallToolResult, max_bytes: int) -> Page:
    text = "\n".join(map(_text, result.content))
    if result.is_error:
        raise ToolFailed(text[:_ERROR_CHARS], may_have_run=True)
    structured = result.structured_content
    if isinstance(structured, dict) and structured.keys() == {"result"}:  # how servers wrap what is not an object
        structured = structured["result"]
    as_json = isinstance(structured, dict | list)
    # Structured content repeats the text, but not the resources.
    if resources := [_text(part) for part in result.content if not isinstance(part, TextContent)] * as_json:
        structured = {"result": structured, "resources": resources}
    content = (json.dumps(structured, ensure_ascii=False) if as_json else text).encode(errors="replace")
    if len(content) > max_bytes:
        raise ToolFailed(f"The result is over the limit of {max_bytes} bytes.", may_have_run=True)
    return Page(content, "application/json" if as_json else "text/plain")
