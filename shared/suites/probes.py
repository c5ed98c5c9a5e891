"""The prompt for one question under one condition."""

import random
from collections.abc import Iterator, Sequence
from itertools import chain, cycle, groupby, islice

from clearhead.core.types.chat import Message
from shared.suites.baseline import AppendingAgent, as_history, said
from shared.suites.cases import Case, CaseTurn
from shared.suites.plan import Cell, RunRequest
from shared.suites.seeded import UNRELATED, filler
from shared.types.history import PastMessage

Exchange = Sequence[Message]

_FOCUSED_HISTORY_TURNS = 30


def probe(request: RunRequest, cell: Cell, case: Case, baseline: AppendingAgent) -> list[Message]:
    """What a turn gives with its question, such as data, stays with the question."""
    at, seed = cell.turn or 0, f"{request.seed}-{cell.case}"
    needed = as_history(case.turns[:at] if cell.arm == "full" else case.needed_by(at))
    question = said(case.turns[at])
    decoys = [as_history([CaseTurn(message=text)]) for text in case.distractors[: cell.distractors]]
    is_built_in_needle = cell.arm == "needle" and isinstance(request.cases, str)
    talk = _talk(request.history, str(request.cases) if is_built_in_needle else UNRELATED, seed)
    if cell.length_tokens:
        # A needle's questions all get the same history, which the provider then reads from its cache.
        asked = [said(case.turns[one]) for one in case.closing_questions] if cell.arm == "needle" else [question]
        unpadded = (baseline.prompt([*needed, *chain(*decoys), one]) for one in asked)
        spare = cell.length_tokens - max(map(baseline.model.count_prompt, unpadded))
        padding = list(_filling(talk, spare, baseline))
    else:
        turns = _FOCUSED_HISTORY_TURNS if cell.arm == "full" and request.history else cell.history_turns
        padding = list(islice(talk, turns or 0))
    chance = random.Random(seed)
    for decoy in decoys:
        padding.insert(chance.randint(0, len(padding)), decoy)
    padding.insert(round(cell.position * len(padding)), needed)
    return [*chain(*padding), question]


def _talk(history: Sequence[PastMessage], built_in: str, seed: str) -> Iterator[Exchange]:
    """The user's own history, from a seeded place and round again if need be. Otherwise the built-in filler."""
    spoken = [one for one in history if one.text and one.speaks_as != "system"]
    runs = [
        (answers, "\n".join(one.text for one in group))
        for answers, group in groupby(spoken, key=lambda one: one.role == "assistant")
    ]
    own = [(runs[at - 1][1], text) for at, (answers, text) in enumerate(runs) if answers and at]
    pairs = islice(cycle(own), random.Random(seed).randrange(len(own)), None) if own else filler(built_in, seed)
    return ((Message(role="user", content=asked), Message(role="assistant", content=told)) for asked, told in pairs)


def _filling(talk: Iterator[Exchange], spare_tokens: int, baseline: AppendingAgent) -> Iterator[Exchange]:
    empty_tokens = baseline.model.count_prompt(baseline.prompt([]))

    def cost(exchange: Exchange) -> int:
        return baseline.model.count_prompt(baseline.prompt(exchange)) - empty_tokens

    while (tokens := cost(exchange := next(talk))) <= spare_tokens:
        spare_tokens -= tokens
        yield exchange
    # The last is cut short, so that a history of long messages still comes close to the length.
    while tokens > spare_tokens and min(len(one.content) for one in exchange) > 10:
        exchange = [one.model_copy(update={"content": one.content[: len(one.content) * 4 // 5]}) for one in exchange]
        tokens = cost(exchange)
    if tokens <= spare_tokens:
        yield exchange
