"""What is remembered of a conversation in order to judge its next turn. Every part is bounded."""

from collections.abc import Sequence
from typing import Literal, Self

from clearhead.core.types.base import Value
from clearhead.core.types.health import FailureMode, Primary, Signal, Supporting

_KEPT_QUOTES = 5
_FAILURE_MODES: dict[str, FailureMode] = {
    "restatement": "instruction_decay",
    "replanning": "instruction_decay",
    "contradiction": "contradiction",
    "setup_ratio": "distraction",
    "tool_churn": "distraction",
    "preamble_growth": "distraction",
    "stale_reference": "position",
    "large_message": "position",
}
type Level = Literal["notice", "warning", "stop"]


def signal(
    name: Primary | Supporting, said: Sequence[tuple[int, str]], detail: str, level: Level = "warning"
) -> Signal:
    """`said` holds each turn that fired it, with its words if there are any."""
    turns = tuple(sorted({turn for turn, _ in said}))
    quotes = tuple(dict.fromkeys(words for _, words in said if words))[-_KEPT_QUOTES:]
    return Signal(
        name=name, turns=turns, quotes=quotes, failure_mode=_FAILURE_MODES.get(name), detail=detail, level=level
    )


class Speech(Value):
    """The shape of one answer."""

    turn: int
    opening: str
    recaps: bool
    works: bool
    """It does more than recap."""
    preamble_tokens: int
    replans: tuple[str, ...]
    marks: tuple[str, ...]
    """A digest of each sentence."""


class CallMark(Value):
    turn: int
    shown: str
    call: str
    """A digest of the tool and its arguments."""
    result: str
    repeats: int
    """How often it has been made with nothing changed in between, this time included."""
    origin: str = ""
    """If it repeats an earlier call and its result, the `loop` of that call."""
    news: bool = True
    changes: bool = False
    """It brought news, and may have had a side effect."""
    kind: str = ""
    """A digest of the tool and of the progress that its result shows. Only calls of one kind can be nearly the same."""
    request: dict[str, frozenset[int]] = {}
    outcome: frozenset[int] = frozenset()
    """Sketches of the arguments and of the result."""

    @property
    def loop(self) -> str:
        """The same for a call and for all that repeat it."""
        return self.origin or self.call + self.result


class Statement(Value):
    """One thing that an answer stated as so."""

    turn: int = 0
    subject: str | None = None
    quote: str
    matter: frozenset[str]
    """The terms that say what it is about."""
    value: str
    written: str = ""
    """If the value is a quantity, as the answer had it."""


class _Counts(Value):
    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: count + getattr(other, name) for name, count in vars(self).items()})


class Load(_Counts):
    """Since the buffer last restarted."""

    events: int = 0
    model_calls: int = 0
    advances: int = 0
    """Actions that brought something new."""
    input_tokens: int = 0
    output_tokens: int = 0


class Tally(_Counts):
    """Over the whole session."""

    turns: int = 0
    events: int = 0
    judged: int = 0
    right: int = 0
    replans: int = 0
    calls: int = 0
    useful_calls: int = 0


class Watch(Value):
    speeches: tuple[Speech, ...] = ()
    calls: tuple[CallMark, ...] = ()
    action: str = ""
    """What the last answer wrote to be run, if it called no tool."""
    statements: tuple[Statement, ...] = ()
    signals: tuple[Signal, ...] = ()
    """The last firing of each, while it is within the window."""
    last_clean_turn: int = 0
    load: Load = Load()
    tally: Tally = Tally()
