"""Checks a reply, its words and its calls, against the conversation that it answers."""

import json
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple

from clearhead.core.grounding.arguments import check_call, less_echoes, written_by
from clearhead.core.grounding.check import check_answer
from clearhead.core.grounding.policy import CheckPolicy
from clearhead.core.grounding.sources import OWN_CALL, Sources
from clearhead.core.text.thinking import split_thinking
from clearhead.core.types.chat import Message, Tool, ToolCall
from clearhead.core.types.evidence import Line
from clearhead.core.types.grounding import Grounding, Untraced
from clearhead.core.window.items import Item


class Verdicts(NamedTuple):
    grounding: Grounding
    untraced: dict[int, tuple[Untraced, ...]]
    """By the place of a tool call in the reply, its values that are in no source."""


def check_reply(
    reply: Message,
    history: Sequence[Item],
    policy: CheckPolicy,
    *,
    tools: Sequence[Tool] = (),
    added: Sequence[Line] = (),
    today: date | None = None,
    subject: str | None = None,
) -> Verdicts:
    """`history` is the whole conversation, folded or not. `added` are the facts and evidence that were put into it."""
    asked = next((item.message.content for item in reversed(history) if item.message.role == "user"), "")
    lines = [*calls_of(history), *lines_of(history), *added]
    has_sources = bool(added) or any(item.message.role == "tool" for item in history)
    # With no source, a model answers from what it knows.
    policy = policy if has_sources else policy.model_copy(update={"names": False})
    grounding = check_answer(split_thinking(reply.content)[1], asked, lines, policy, today=today, subject=subject)
    if not reply.tool_calls:
        return Verdicts(grounding, {})

    grounding, untraced = grounding.model_copy(update={"omitted": ()}), {}  # there is no answer yet
    sources = Sources([*offered_by(tools), *calls_of(history), *lines_of(list(_less_echoes(history))), *added])
    for at, call in enumerate(reply.tool_calls):
        own = Grounding().plus(*check_call(call, sources, policy.arguments.get(call.name, {})))
        grounding = grounding.plus(*own.verified, *own.unverified)
        if own.unverified:
            untraced[at] = own.unverified
    return Verdicts(grounding, untraced)


def lines_of(history: Sequence[Item]) -> list[Line]:
    """The model's own earlier words are no source."""
    told = (item for item in history if item.message.role != "assistant" and item.message.content)
    return [Line(text=item.message.content, ref=f"message:{item.ref}") for item in told]


def _less_echoes(history: Sequence[Item]) -> Iterator[Item]:
    calls: dict[str | None, ToolCall] = {}
    for item in history:
        message = item.message
        calls |= {call.id: call for call in message.tool_calls}
        call = calls.get(message.tool_call_id) if message.role == "tool" else None
        text = less_echoes(message.content, call) if call else message.content
        yield item if text == message.content else Item(Message(role="tool", content=text), item.ref)


def calls_of(history: Sequence[Item]) -> list[Line]:
    return [Line(text=written_by(call), ref=OWN_CALL) for item in history for call in item.message.tool_calls]


def offered_by(tools: Sequence[Tool]) -> list[Line]:
    """The values that their schemas let the model choose. An example in a description is none."""
    return [Line(text=" ".join(_choices(tool.parameters)), ref=f"tool:{tool.name}") for tool in tools]


def _choices(schema: Any) -> Iterator[str]:
    left = [schema]
    while left:
        if isinstance(one := left.pop(), dict):
            yield from (json.dumps(one[key], default=str) for key in ("enum", "const", "default") if key in one)
            left += one.values()
        elif isinstance(one, list):
            left += one
