"""The values that a reply took from earlier in its transcript, and whether a prompt still shows them."""

import re
from collections.abc import Sequence
from functools import cache, partial
from itertools import accumulate
from typing import Literal

from clearhead.core.types.chat import Message
from shared.replay.transcript import Transcript

_KINDS = (
    r"\b[\w.+-]{1,64}@[\w-]+\.[\w.]*\w",  # an address
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b\d+[a-f][0-9a-f]{5,}\b",  # a UUID or a hash
    r"\d{4}-\d\d-\d\d",  # a date
    r"(?:/[\w.-]*\w){2,}|\b[\w-]+/[\w/-]{1,200}\.[a-z]{1,3}\b|[\w/-]{1,200}\.py\b",  # a path
    r"\b[A-Z]{1,6}(?:-[A-Z]*\d+)+\b|\b[A-Za-z]\w*[_\d]\w*|\b\d+[A-Z]\w{3,}|\b[A-Z]{6}\b",  # a code
    r"\b[A-Z][a-z]+(?:[A-Z][a-z]+)+\b",  # a name in CamelCase
    r"\b\d{3,}\b",
)
VALUE = re.compile("|".join(_KINDS))
_MARK = re.compile(r"\A\[Folded[\s\S]*|\n\[Folded.*")
"""A whole stub, with all that it quotes, or a mark on its own line in a text that was cut."""
_ESCAPE = re.compile(r"\\[nrt]")

Fate = Literal["kept", "named", "lost"]
"""A value is kept only where it stands in its context. A stub may still name it."""


class Values:
    def __init__(self, transcript: Transcript) -> None:
        texts = [_ESCAPE.sub(" ", _text_of(message)) for message in transcript.messages]
        starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
        instructions = "\n".join(
            text for text, message in zip(texts, transcript.messages, strict=True) if message.role == "system"
        )
        first_place = cache(partial(_place, "\n".join(texts)))
        self.used = {
            at: [
                value
                for value in dict.fromkeys(VALUE.findall(texts[at]))
                if 0 <= first_place(value) < starts[at] and _place(instructions, value) < 0
            ]
            for at in transcript.calls
        }
        """By the place of a reply: its values that stood earlier, and not in the instructions."""
        self._read = cache(_whole_and_unmarked)

    def fate(self, value: str, prompt: Sequence[Message]) -> Fate:
        fate: Fate = "lost"
        for message in reversed(prompt):
            whole, unmarked = self._read(_text_of(message) if message.tool_calls else message.content)
            if _place(whole, value) >= 0:
                if _place(unmarked, value) >= 0:
                    return "kept"
                fate = "named"
        return fate


def _place(text: str, value: str) -> int:
    """As `str.find`, but 123 is not in 51234, nor is A-12 in A-123."""
    at = text.find(value)
    while at >= 0 and (
        _joins(text[at - 1 : at], value[0]) or _joins(value[-1], text[at + len(value) : at + len(value) + 1])
    ):
        at = text.find(value, at + 1)
    return at


def _joins(before: str, after: str) -> bool:
    return before.isdigit() and after.isdigit()


def _text_of(message: Message) -> str:
    return "\n".join([message.content, *(f"{call.name} {call.arguments}" for call in message.tool_calls)])


def _whole_and_unmarked(text: str) -> tuple[str, str]:
    return _ESCAPE.sub(" ", text), _ESCAPE.sub(" ", _MARK.sub("", text))
