"""`clearhead_read`: searches and pages through what a window does not show."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pydantic import NonNegativeInt, ValidationError

from clearhead.core.text.cuts import longest_start, word_edge
from clearhead.core.types.base import Input
from clearhead.core.types.chat import Message, Tool
from clearhead.core.window.items import STUB, Item
from clearhead.core.window.search import search

READ = Tool(
    name="clearhead_read",
    description=(
        "Read parts of this conversation that are marked [Folded]. Give text to find, or the ref of a message. "
        "offset pages on."
    ),
    parameters={
        "type": "object",
        "properties": {"find": {"type": "string"}, "ref": {"type": "integer"}, "offset": {"type": "integer"}},
    },
)

_FRAME_TOKENS = 40
"""For the line that says how to go on."""
_WEAK_SHARE = 1 / 3


class Excerpt(NamedTuple):
    item: Item
    text: str


class _ReadArguments(Input):
    find: str | None = None
    ref: int | None = None
    offset: NonNegativeInt | None = None


def read(
    arguments: str, folded: Sequence[Item], count: Callable[[str], int], limit_tokens: int
) -> tuple[str, list[Excerpt]]:
    """The tool's result, and the excerpts that it holds."""
    try:
        asked = _ReadArguments.model_validate_json(arguments or "{}")
    except ValidationError as invalid:
        error = invalid.errors()[0]
        return f"Error: {'.'.join(map(str, error['loc']))[:60]}: {error['msg']}. Give find, ref or offset.", []
    folded = [item for item in folded if item.ref != STUB]
    later = [item for item in folded if item.ref >= (asked.ref or 0)]
    if not later:
        return "No message from that ref on is folded. Those that are not stand above.", []
    if asked.find and asked.find.strip():
        within = folded if asked.ref is None else later[:1]
        return _search(asked.find.strip(), within, asked.offset or 0, count, limit_tokens - _FRAME_TOKENS)
    return _pages(later, asked.offset or 0, count, limit_tokens - _FRAME_TOKENS)


def text_of(message: Message) -> str:
    calls = (f"{call.name}({call.arguments})" for call in message.tool_calls)
    return "\n".join(filter(None, [message.content, *calls]))


def _pages(items: Sequence[Item], start: int, count: Callable[[str], int], tokens: int) -> tuple[str, list[Excerpt]]:
    """From a place in the first message on, and through as many of the next as fit whole."""
    blocks, excerpts = list[str](), list[Excerpt]()
    for item in items:
        text, heading = text_of(item.message), _heading(item, start)
        tokens -= count(heading) + 2
        end = start + len(longest_start(text[start : start + 8 * max(tokens, 1)], count, tokens))
        if blocks and (end < len(text) or tokens <= 0):
            return "\n".join([*blocks, f"[The next folded message is ref {item.ref}.]"]), excerpts
        end = word_edge(text, end, start + 1) if end < len(text) else end
        blocks += [heading, text[start:end]]
        excerpts.append(Excerpt(item, text[start:end]))
        if end < len(text):
            rest = f"[{len(text) - end} more characters. Read on with ref {item.ref} and offset {end}.]"
            return "\n".join([*blocks, rest]), excerpts
        tokens, start = tokens - count(text[start:end]), 0
    return "\n".join(blocks), excerpts


def _search(
    find: str, items: Sequence[Item], offset: int, count: Callable[[str], int], tokens: int
) -> tuple[str, list[Excerpt]]:
    """A page ends early where the matches get much weaker, since all that is read stays in the window.

    `offset` is the rank of the first match to give. Models send 0, 1 or a count of characters with a first search, and
    none of those may skip the best match.
    """
    passages = search(find, [(item, text_of(item.message)) for item in items])
    if not passages:
        return "No place in what is folded has those letters. It may be there in other words.", []
    first = offset if 1 < offset <= len(passages) else 1
    opening = "The best match is first" if first == 1 else f"From match {first} on: offset 1 gives the best"
    passages = passages[first - 1 :]
    blocks, excerpts = [f"[{opening}. A higher ref is later.]"], list[Excerpt]()
    tokens -= count(blocks[0])
    for item, start, text, score in passages:
        text = text if excerpts else longest_start(text, count, tokens - _FRAME_TOKENS)
        tokens -= count(block := f"{_heading(item, start)}\n{text}") + 1
        if excerpts and (tokens < 0 or score < _WEAK_SHARE * passages[0].score):
            blocks.append(
                f"[There are more places. Search again with offset {first + len(excerpts)}, or read on by ref.]"
            )
            break
        blocks.append(block)
        excerpts.append(Excerpt(item, text))
    return "\n".join(blocks), excerpts


def _heading(item: Item, offset: int) -> str:
    return f"[ref {item.ref}, {item.message.role}" + (f", from offset {offset}]" if offset else "]")
