"""The transcript's entries, and the manifest of the segments that hold them."""

from collections.abc import Iterator
from datetime import datetime

from shared.text.sentences import sentences
from shared.types.base import Value
from shared.types.chat import Role

_PART_CHARS = 700


class Entry(Value):
    """A message, or one part of a long one."""

    turn: int
    """For an imported message, the turns that had been taken before it."""
    role: Role
    name: str | None = None
    text: str
    at: datetime
    subject: str | None = None
    imported: bool = False
    part: int = 0
    sources: tuple[str, ...] = ()
    """For an answer: the versions of data that it was drawn from."""

    @property
    def speaker(self) -> str:
        return self.name or self.role

    def parts(self) -> Iterator["Entry"]:
        """They join back into the text, exactly."""
        texts = [""]
        for sentence in sentences(self.text):
            for start in range(0, len(sentence), 2 * _PART_CHARS):
                piece = sentence[start : start + 2 * _PART_CHARS]
                if texts[-1] and len(texts[-1]) + len(piece) > _PART_CHARS:
                    texts.append("")
                texts[-1] += piece
        return (self.model_copy(update={"text": text, "part": part}) for part, text in enumerate(texts))


class SegmentRef(Value):
    key: str
    size: int
