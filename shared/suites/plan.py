"""Lays a request out as cells."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, Literal

from pydantic import Field

from clearhead.core.types.base import Stored, Value
from clearhead.core.types.problem import Problem
from shared.profiles.loader import DEFAULT
from shared.profiles.suites import SuiteSettings
from shared.suites.cases import Case
from shared.types.history import MAX_MESSAGES, PastMessage
from shared.types.turn import Name

Arm = Literal["appending", "clearhead", "padded", "needle", "focused", "full", "folded"]

MAX_CELLS = 20_000
_DEFAULT_LENGTHS = (500, 1000, 2000, 4000, 8000, 16_000, 32_000)
_DISTRACTOR_COUNTS = (0, 1, 4)


class RunRequest(SuiteSettings):
    profile: Name = DEFAULT
    cases: list[Case] | str | None = Field(None, description="Your own, or a built-in set. The task class picks one.")
    history: list[PastMessage] = Field([], max_length=MAX_MESSAGES, description="Real talk to pad prompts with.")
    transcripts: list[list[Any] | dict[str, Any]] = Field(
        [], description="Each is a list of messages, or `{messages, tools}`.", exclude_if=lambda given: not given
    )


class Cell(Value):
    """A whole session, or else one question under one condition."""

    case: int
    arm: Arm
    turn: int | None = None
    history_turns: int | None = None
    length_tokens: int | None = None
    position: float = 0
    distractors: int = 0


class Plan(Stored):
    request: RunRequest
    """Less its cases and transcripts, which are stored one by one."""
    cells: tuple[Cell, ...]
    homes: dict[int, str] = {}
    """By case, the prefix of the session that a step came from. Its copy is kept there, so that erasure reaches it."""


def lay_out(request: RunRequest, cases: Sequence[Case], longest_tokens: int) -> tuple[Cell, ...]:
    """Case by case, so that a run that stops early has covered every condition alike."""
    if too_long := [length for length in request.lengths if length > longest_tokens]:
        cause = f"A prompt of {too_long[0]} tokens leaves no room for a reply. The longest can be {longest_tokens}."
        raise Problem(422, "too_long", cause, "Shorten `lengths`, or set the model's real context window.")
    cells = tuple(cell for at, case in enumerate(cases) for cell in _cells(request, at, case, longest_tokens))
    if not cells:
        cause = "No turn of these cases has history that it does not need."
        raise Problem(422, "nothing_to_run", cause, "Give later turns a `needs`, or give a `history`.")
    if len(cells) > MAX_CELLS:
        cause = f"The run would have {len(cells)} cells, and the limit is {MAX_CELLS}."
        raise Problem(422, "too_many_cells", cause, "Lower `repeats`, or give fewer cases or conditions.")
    return cells


def _cells(request: RunRequest, at: int, case: Case, longest_tokens: int) -> Iterator[Cell]:
    if request.suite == "session":
        yield from (Cell(case=at, arm="appending"), Cell(case=at, arm="clearhead"))
    elif request.suite == "focused":
        for turn in case.scored:
            if request.history or len(case.needed_by(turn)) < turn:
                yield from (Cell(case=at, arm="focused", turn=turn), Cell(case=at, arm="full", turn=turn))
    elif request.suite == "padding":
        # Each case gives one question. Those that look back come first, since padding is what they must see past.
        turns = [turn for turn in case.scored if case.needed_by(turn)] or case.scored
        cell = Cell(case=at, arm="padded", turn=turns[-1 - at % len(turns)])
        yield from (cell.model_copy(update={"history_turns": n}) for n in sorted({0, *request.history_turns}))
        for fill in sorted(set(request.fills)):
            yield cell.model_copy(update={"length_tokens": int(fill * longest_tokens)})
    else:
        lengths = sorted(set(request.lengths or {min(length, longest_tokens) for length in _DEFAULT_LENGTHS}))
        counts = sorted({min(count, len(case.distractors)) for count in _DISTRACTOR_COUNTS})
        conditions = product(lengths, sorted(set(request.positions)), counts, case.closing_questions)
        for length, position, count, turn in conditions:
            yield Cell(case=at, arm="needle", turn=turn, length_tokens=length, position=position, distractors=count)
