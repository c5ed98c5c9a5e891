"""Fetches a result's pages and joins them into one."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from shared.profiles.tools import Paging
from shared.tools.outcome import ToolFailed, ToolOutput


@dataclass(frozen=True)
class Page:
    content: bytes
    media_type: str
    next_link: str | None = None


FetchPage = Callable[[dict[str, Any], str | None], Page]
"""Takes arguments to add to the call's own, or else the URL of a later page."""


def fetch_pages(fetch: FetchPage, paging: Paging | None, max_bytes: int) -> ToolOutput:
    """Whatever stops it early, what was fetched is kept, and is marked as partial."""
    if paging is None:
        page = fetch({}, None)
        return ToolOutput(page.content, page.media_type, partial=bool(page.next_link))
    name = paging.parameter or ""
    page = fetch({name: paging.first_page} if paging.page_number else {}, None)
    whole = body = _parsed(page)
    items = latest = _items(body, paging)
    size, seen = len(page.content), set[str]()
    for fetched in range(1, paging.max_pages + 1):
        following = _following(paging, page, body, paging.first_page + fetched if latest else None)
        if following in (None, "", False):
            return _joined(whole, paging, partial=False)
        if fetched == paging.max_pages or str(following) in seen:
            break
        seen.add(str(following))
        try:
            page = fetch({name: following}, None) if name else fetch({}, str(following))
            body = _parsed(page)
            before, latest = latest, _items(body, paging)
        except ToolFailed:
            break
        # A server that ignores the parameter sends the same page for ever.
        if (size := size + len(page.content)) > max_bytes or (latest and latest == before):
            break
        items += latest
    return _joined(whole, paging, partial=True)


def _following(paging: Paging, page: Page, body: Any, number: int | None) -> Any:
    if paging.page_number:
        return number
    return page.next_link if paging.link_header else _at(body, paging.cursor or paging.next_url)


def _parsed(page: Page) -> Any:
    try:
        return json.loads(page.content)
    except (ValueError, RecursionError):
        raise ToolFailed("The tool is paged, and its reply is not JSON.", may_have_run=True) from None


def _items(body: Any, paging: Paging) -> list[Any]:
    if isinstance(items := _at(body, paging.items), list):
        return items
    raise ToolFailed(f"The reply has no list at {paging.items or 'its top'}.", may_have_run=True)


def _at(body: Any, path: str | None) -> Any:
    """A key may itself hold dots, as `@odata.nextLink` does."""
    if not path:
        return body
    if not isinstance(body, dict):
        return None
    first, _, rest = path.partition(".")
    return body[path] if path in body else _at(body.get(first), rest)


def _joined(first: Any, paging: Paging, *, partial: bool) -> ToolOutput:
    """The first page, holding every page's items, less the pointer to the second."""
    if path := paging.cursor or paging.next_url:
        parent, _, key = ("", "", path) if path in first else path.rpartition(".")
        if isinstance(holder := _at(first, parent), dict):
            holder.pop(key, None)
    return ToolOutput(json.dumps(first, ensure_ascii=False).encode(errors="replace"), "application/json", partial)
