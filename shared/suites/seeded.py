"""Built-in cases and filler history, made from the templates in shared/profiles/cases."""

import random
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from shared import profiles
from shared.suites.cases import Case

_FOLDER = Path(profiles.__file__).with_name("cases")
BUILT_IN = sorted(path.name.removesuffix(".session.jinja") for path in _FOLDER.glob("*.session.jinja"))
USUAL = "support"
UNRELATED = "office"
FULL_SIZE_WINDOW_TOKENS = 32_768
"""A session's 17,000 tokens of records come to nearly this in a vocabulary that splits every digit."""


def seeded_case(
    name: str, kind: str, seed: int | str, window_tokens: int = FULL_SIZE_WINDOW_TOKENS, more_questions: int = 0
) -> Case:
    """`kind` is "session" or "needle". In a small window a session has fewer records, so that appending still fits."""
    share = min(window_tokens / FULL_SIZE_WINDOW_TOKENS, 1)

    def scaled(records: int) -> int:
        return max(round(records * share), 2)

    made = _made(f"{name}.{kind}", seed, scaled=scaled, more_questions=more_questions)
    return Case.model_validate({"id": f"{name}-{seed}"} | made)


def filler(name: str, seed: int | str) -> Iterator[tuple[str, str]]:
    """An endless conversation that answers no case: each message with its answer. `name` is a set's, or UNRELATED."""
    for number in count():
        exchanges = _made(f"{name}.history", f"{seed}-{number}", number=number)
        random.Random(f"{seed}-{number}").shuffle(exchanges)
        yield from ((one["user"], one["assistant"]) for one in exchanges)


def _made(template: str, seed: int | str, **given: object) -> Any:
    chance = random.Random(seed)
    draws = {"pick": chance.choice, "between": chance.randint, "sample": chance.sample}
    text = _environment().get_template(f"{template}.jinja").render(draws | given, distinct=partial(_distinct, chance))
    return yaml.load(text, yaml.CSafeLoader)


def _distinct(chance: random.Random, count: int, lowest: float, highest: float, decimals: int = 0) -> list[float]:
    """No value comes twice, so that an answer from the wrong row is never right by luck."""
    scale = 10**decimals
    steps = chance.sample(range(round(lowest * scale), round(highest * scale) + 1), count)
    return [step / scale if decimals else step for step in steps]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER), undefined=StrictUndefined, auto_reload=False, extensions=["jinja2.ext.do"]
    )
    environment.globals["day"] = lambda first, later: str(date.fromisoformat(first) + timedelta(days=later))
    return environment
