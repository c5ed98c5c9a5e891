"""Everything that a prompt could hold. The compiler decides how much of it does."""

from datetime import date
from typing import Any, Literal

from shared.memory.entries import Entry
from shared.types.base import Stored, Value
from shared.types.chat import Message, Prompt, ResponseSchema, Tool
from shared.types.evidence import Line, Slice
from shared.types.turn import BudgetStatus, Disagreement, LeftOut, LoadedSlice

SUPERSEDED = "[Superseded by a later result of the same call.]"


class Remembered(Value):
    """A message of the transcript, with superseded values already taken out."""

    number: int
    entry: Entry


class Round(Stored):
    """An earlier step of this turn: the model's message, and what answered it."""

    messages: tuple[Message, ...]
    slices: tuple[Slice, ...] = ()
    """What the tool results hold."""
    restated: tuple[str, ...] = ()
    """Tools whose rules the results spell out."""


class Material(Stored):
    instructions: str
    tools: tuple[Tool, ...] = ()
    response_schema: ResponseSchema | None = None
    parameters: dict[str, Any] = {}
    rules: tuple[str, ...] = ()
    message: str
    message_apart: bool = False
    """It is sent as a message of its own, exactly as it came."""
    today: date
    subject: str | None = None
    facts: tuple[Line, ...] = ()
    """These and what follows come with the most needed first."""
    slices: tuple[Slice, ...] = ()
    recalled: tuple[Remembered, ...] = ()
    exchanges: tuple[tuple[Remembered, ...], ...] = ()
    """Recent turns, the newest first, each a message with its answer."""
    notes: tuple[str, ...] = ()
    data_keys: tuple[str, ...] = ()
    """Of all the stored data that the turn may see. Unless all of it is shown, the prompt says so."""
    facts_share: float = 0.25
    recent_tokens: int = 800
    recall_tokens: int = 2000
    left_out: tuple[LeftOut, ...] = ()
    conflicts: tuple[Disagreement, ...] = ()


class Compiled(Stored):
    prompt: Prompt
    tokens: int
    status: BudgetStatus
    sections: dict[str, int]
    slices: tuple[LoadedSlice, ...]
    left_out: tuple[LeftOut, ...]
    sources: tuple[Line, ...]
    """What an answer may be traced to: all that the prompt shows, less earlier answers."""
    data_keys: tuple[str, ...]
    coverage: Literal["whole", "partial"] | None = None
    statements: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    restated: tuple[str, ...] = ()
