"""A case: the turns of one session, with what each answer must be."""

import datetime
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, JsonValue, NonNegativeFloat, PositiveInt, ValidationError, model_validator

from clearhead.core.types.base import Input
from clearhead.core.types.problem import Problem
from shared.types.history import PastMessage
from shared.types.turn import Name, Sentence, Subject, TurnRequest

_SCORERS = ("exact", "contains", "number", "tool", "judge")


class Expected(Input):
    """Every scorer that is given must pass."""

    exact: Sentence | None = None
    contains: Sentence | list[Sentence] | None = None
    number: float | None = Field(None, allow_inf_nan=False)
    tolerance: NonNegativeFloat = 0
    date: datetime.date | None = Field(None, description="If the answer gives dates, this must be among them.")
    tool: Name | None = None
    arguments: dict[str, JsonValue] = Field({}, description="The call must have these, and may have more.")
    judge: Sentence | None = Field(None, description="What a right answer says, for a model to decide.")
    rivals: list[float | str] = Field([], description="Wrong values that the data also holds.")
    outdated: list[float | str] = Field([], description="Values that were right earlier in the session.")
    by_rule: bool = Field(False, description="A miss means that a rule was not followed.")

    @model_validator(mode="after")
    def _scores_something(self) -> Self:
        if all(getattr(self, name) in (None, []) for name in _SCORERS):
            raise ValueError(f"give one of: {', '.join(_SCORERS)}")
        return self

    @property
    def phrases(self) -> list[str]:
        return [self.contains] if isinstance(self.contains, str) else self.contains or []

    @property
    def text(self) -> str:
        number = None if self.number is None else f"{self.number:.15g}"
        call = self.tool and f"{self.tool} {json.dumps(self.arguments, ensure_ascii=False)}"
        return ", ".join(filter(None, [self.exact, number, *self.phrases, call, self.judge]))


class CaseTurn(Input):
    message: str = Field(min_length=1)
    subject: Subject | None = None
    data: dict[Name, Any] = {}
    facts: dict[Name, JsonValue] = {}
    rules: list[Sentence] = []
    tool_results: dict[Name, Any] = Field({}, description="By tool: what a call to it returns in this turn.")
    expect: Expected | None = None
    reply: str | None = Field(None, description="The right reply, for when this turn is shown as history.")
    needs: list[PositiveInt] | None = Field(None, description="The earlier turns that it rests on. All, if left out.")

    def request(self, profile: str) -> TurnRequest:
        named = {"subject": self.subject} if self.subject else {}
        return TurnRequest(
            message=self.message, profile=profile, data=self.data, facts=self.facts, rules=self.rules, **named
        )

    def result_of(self, tool: str) -> Any:
        return self.tool_results.get(tool, "No result is recorded for this call.")


class Case(Input):
    id: str | int | None = None
    turns: list[CaseTurn] = Field(min_length=1, max_length=200)
    distractors: list[Sentence] = Field([], description="For the needle suite.")

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        if not self.scored:
            raise ValueError("no turn has an `expect`")
        for number, turn in enumerate(self.turns, 1):
            if max(turn.needs or [0]) >= number:
                raise ValueError(f"turn {number} `needs` a turn that does not come before it")
        return self

    @property
    def scored(self) -> list[int]:
        return [at for at, turn in enumerate(self.turns) if turn.expect]

    @property
    def closing_questions(self) -> list[int]:
        """The last scored turn, and any others that rest on the same turns, so that one history serves them all."""
        needs = self.turns[self.scored[-1]].needs
        return [at for at in self.scored if self.turns[at].needs == needs] if needs else self.scored[-1:]

    def needed_by(self, at: int) -> list[CaseTurn]:
        needs = self.turns[at].needs
        return self.turns[:at] if needs is None else [self.turns[number - 1] for number in sorted(set(needs))]


def cases_named(name: str | None, folder: Path) -> list[Case] | str | None:
    """The cases in a file. A bare word that is no file is left as the name of a built-in set."""
    is_file = name and (not name.isalnum() or (folder / name).is_file())
    return list(_read(folder / name, Case)) if name and is_file else name


def read_history(path: Path) -> list[PastMessage]:
    return list(_read(path, PastMessage))


def _read[T: BaseModel](path: Path, kind: type[T]) -> Iterator[T]:
    """JSON Lines, or one JSON array."""
    name, remedy = path.name, "Give UTF-8 JSON Lines, in the format that docs/suites.md describes."
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise Problem(422, "no_file", f"{name} cannot be read: {error.strerror}.", "Check the path.") from None
    except UnicodeDecodeError:
        raise Problem(422, "bad_cases", f"{name} is not UTF-8 text.", remedy) from None
    if not text.strip():
        raise Problem(422, "bad_cases", f"{name} is empty.", remedy)
    whole = text.lstrip().startswith("[")
    for number, line in enumerate([text] if whole else text.split("\n"), 1):
        where = f"line {number}"
        try:
            items = json.loads(line) if whole else [json.loads(line)] if line.strip() else []
            for at, item in enumerate(items, 1):
                where = f"item {at}" if whole else where
                yield kind.model_validate(item)
        except json.JSONDecodeError as error:
            cause = f"{name}, line {number + error.lineno - 1}, is not JSON: {error.msg}."
            raise Problem(422, "bad_cases", cause, remedy) from None
        except ValidationError as error:
            first = error.errors()[0]
            fault = ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
            raise Problem(422, "bad_cases", f"{name}, {where}: {fault}.", remedy) from None
