"""One turn as the detectors see it, whether it is ours or from a transcript."""

from collections.abc import Callable
from dataclasses import dataclass, field

from clearhead.core.signals.watch import Load

Count = Callable[[str], int]

# An agent that answers in a word is terse, and that alone says nothing about its prompt.
_LEAST_REPLY_TOKENS = 32


@dataclass(frozen=True)
class ToolUse:
    turn: int
    name: str
    arguments: str
    result: str
    writes: bool | None = None
    """None if nothing declares whether it has side effects."""


@dataclass
class Observation:
    """What came in, then what the model said to it."""

    turn: int
    subject: str | None = None
    asked: str = ""
    uses: list[ToolUse] = field(default_factory=list)
    state_changed: bool = False
    """A fact or an item of data was set or removed since the last turn."""
    said: str = ""
    acts: bool = False
    """Tool calls came with the words."""
    traced: frozenset[str] = frozenset()
    """The values in the answer that its sources bear out, as written."""
    outdated: list[tuple[int, str]] = field(default_factory=list)
    """Sentences that state a superseded fact, each with the turn that superseded it."""
    grounded: bool | None = None
    """None if there was nothing to check."""
    largest_bytes: int = 0
    load: Load = field(default_factory=Load)

    @property
    def fingerprint(self) -> int:
        """Of all that a transcript tells of a turn."""
        return hash(
            (self.turn, self.subject, self.asked, *self.uses, self.said, self.acts, self.largest_bytes, self.load)
        )

    def add(self, *, events: int = 0, call_tokens: tuple[int, int] | None = None) -> None:
        """`call_tokens` are the input and the output of one model call."""
        read, written = call_tokens or (0, 0)
        written = max(written, _LEAST_REPLY_TOKENS) if call_tokens else 0
        self.load += Load(events=events, model_calls=bool(call_tokens), input_tokens=read, output_tokens=written)
