"""Spends the room under the ceiling, on the most needed things first."""

import json
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date

from shared.prompt import sections
from shared.prompt.material import Material, Remembered, Round
from shared.prompt.slices import evidence
from shared.types.chat import Message
from shared.types.evidence import Line, Slice

_MESSAGE_TOKENS = 5
_LAST_EXCHANGE_SHARE = 0.2
_RECENT_SHARE = 0.3
_LEAD_SHARE = 0.6
_MISSES = 5
_BRIEF_CHARS = 160
_LEFT_OUT = "[This result no longer fits. Ask for less, or answer with what you have.]"


@dataclass
class Selection:
    rounds: list[Round] = field(default_factory=list)
    facts: list[Line] = field(default_factory=list)
    slices: list[Slice] = field(default_factory=list)
    """Cut to what fits."""
    exchanges: list[Sequence[Remembered]] = field(default_factory=list)
    recalled: list[Remembered] = field(default_factory=list)


def select(material: Material, rounds: Sequence[Round], room_tokens: int, count: Callable[[str], int]) -> Selection:
    """Costs are sums of parts, so they are close but not exact. The compiler counts the whole."""
    chosen, purse = Selection(), _Purse(room_tokens, count)
    chosen.rounds = _rounds(rounds, purse)

    allowance = material.facts_share * room_tokens
    for line in material.facts:
        if (cost := purse.cost(line.text) + 1) <= allowance and purse.spend(cost):
            chosen.facts.append(line)
            allowance -= cost

    recent = min(material.recent_tokens, _RECENT_SHARE * room_tokens)
    exchanges = list(material.exchanges)

    def take_exchange(allowance: float) -> int:
        cost = sum(purse.cost(item.entry.text) + _MESSAGE_TOKENS for item in exchanges[0])
        if cost > allowance or not purse.spend(cost):
            return 0
        chosen.exchanges.append(exchanges.pop(0))
        return cost

    # "Yes, do that" means nothing without the turn before it, so that one comes ahead of the evidence.
    if exchanges and material.recent_tokens:
        recent -= take_exchange(_LAST_EXCHANGE_SHARE * room_tokens)
    chosen.slices = _evidence(material.slices, purse, material.today)
    if exchanges and material.recent_tokens and not chosen.exchanges:
        recent -= take_exchange(purse.left / 2)
    while exchanges and chosen.exchanges and (cost := take_exchange(recent)):
        recent -= cost
    _recall(material, chosen, purse)
    chosen.facts += [
        line for line in material.facts if line not in chosen.facts and purse.spend(purse.cost(line.text) + 1)
    ]
    return chosen


def fit_slices(slices: Sequence[Slice], room_tokens: int, count: Callable[[str], int], today: date) -> list[Slice]:
    """Cut to size, each with the count of what went."""
    return _evidence(slices, _Purse(room_tokens, count), today)


@dataclass
class _Purse:
    left: int
    count: Callable[[str], int]

    def cost(self, text: str) -> int:
        return self.count(text) + 1

    def spend(self, tokens: int) -> bool:
        affordable = tokens <= self.left
        self.left -= tokens if affordable else 0
        return affordable


def _rounds(rounds: Sequence[Round], purse: _Purse) -> list[Round]:
    """A call and its results stay or go together, since a provider rejects either alone. The newest are kept."""

    def cost(messages: Sequence[Message]) -> int:
        calls = (call.name + call.arguments for message in messages for call in message.tool_calls)
        return sum(purse.cost(text) + _MESSAGE_TOKENS for text in (*(m.content for m in messages), *calls))

    kept: list[Round] = []
    for one in reversed(rounds):
        # A model that cannot see that it made a call will make it again, so a round shrinks before it goes.
        brief = one.model_copy(update={"messages": tuple(map(_brief, one.messages))})
        emptied = tuple(m.model_copy(update={"content": _LEFT_OUT}) if m.role == "tool" else m for m in brief.messages)
        for form in (one, brief, Round(messages=emptied)):
            if (not kept or cost(form.messages) <= purse.left / 2) and purse.spend(cost(form.messages)):
                kept.insert(0, form)
                break
    return kept


def _brief(message: Message) -> Message:
    """Cuts what the model itself wrote. Arguments stay a JSON object, which some providers insist on."""

    def cut(text: str) -> str:
        hidden = len(text) - _BRIEF_CHARS
        return f"{text[:_BRIEF_CHARS]}[{hidden} characters not shown]" if hidden > 0 else text

    if message.role != "assistant":
        return message
    calls = tuple(
        call.model_copy(update={"arguments": json.dumps({"_sent_whole": cut(call.arguments)}, ensure_ascii=False)})
        if len(call.arguments) > _BRIEF_CHARS
        else call
        for call in message.tool_calls
    )
    return message.model_copy(update={"content": cut(message.content), "tool_calls": calls})


def _evidence(slices: Sequence[Slice], purse: _Purse, today: date) -> list[Slice]:
    """Where not all fit, the first gets the largest share, and each other a share of what is left."""

    def cost(piece: Slice) -> int:
        return purse.cost(evidence(piece, today))

    chosen, wanted = [], [cost(piece) for piece in slices]
    for at, piece in enumerate(slices):
        limit = max(_LEAD_SHARE * purse.left, purse.left - sum(wanted[at + 1 :]))
        if wanted[at] > limit:
            counts = range(1, len(piece.lines))
            piece = piece.first(bisect_right(counts, limit, key=lambda count: cost(piece.first(count))))
        # With no room for a line, the frame alone still says that there is evidence, and how much.
        if purse.spend(cost(piece)):
            chosen.append(piece)
    return chosen


def _recall(material: Material, chosen: Selection, purse: _Purse) -> None:
    shown = {item.number for exchange in chosen.exchanges for item in exchange}
    allowance, misses = material.recall_tokens, 0
    days: set[str] = set()
    for item in material.recalled:
        if item.number in shown:
            continue
        day = sections.day_heading(item.entry)
        cost = purse.count(f"{sections.said(item.entry)}\n") + (0 if day in days else purse.count(f"{day}\n"))
        cost += 0 if days else purse.cost("<earlier>\n</earlier>\n")
        if cost <= allowance and purse.spend(cost):
            chosen.recalled.append(item)
            days.add(day)
            allowance -= cost
        elif (misses := misses + 1) == _MISSES:
            return
