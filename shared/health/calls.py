"""Tells a tool call that brings something new from one that repeats."""

import json
from collections.abc import Sequence
from contextlib import suppress

from shared.health.observation import Observation, ToolUse
from shared.health.watch import CallMark
from shared.health.wording import READ_CHARS, quoted, telling_terms
from shared.text.terms import words
from shared.types.ids import digest

_KEPT_CALLS = 60
_READING = frozenset(
    words(
        """get list view read search find fetch query look lookup show check describe inspect open cat ls grep glob
        status think calculate count browse retrieve"""
    )
)


def mark_calls(seen: Observation, earlier: Sequence[CallMark]) -> tuple[list[CallMark], list[CallMark], list[ToolUse]]:
    """The marks to keep, those of this turn, and this turn's uses that brought something new."""
    # A user who asks again is owed a fresh look.
    prompted = seen.data_changed or seen.facts or telling_terms(seen.asked[:READ_CHARS])
    kept, own, novel = _settled(earlier) if prompted else list(earlier), [], []
    for use in seen.uses:
        arguments = _canonical(use.arguments)
        call, result = digest(use.name, arguments)[:12], digest(use.result)[:12]
        last = next((mark for mark in reversed(kept) if mark.call == call), None)
        same = last is not None and last.result == result
        if not same:
            novel.append(use)
            if _READING.isdisjoint(words(use.name)) if use.writes is None else use.writes:
                kept = _settled(kept)
        repeats = last.repeats + 1 if last and same else 1
        own.append(
            CallMark(turn=use.turn, shown=quoted(f"{use.name} {arguments}"), call=call, result=result, repeats=repeats)
        )
        kept = [*kept[1 - _KEPT_CALLS :], own[-1]]
    return kept, own, novel


def _settled(marks: Sequence[CallMark]) -> list[CallMark]:
    """Something has changed, so every run of repeats starts again."""
    return [mark.model_copy(update={"repeats": 0}) if mark.repeats else mark for mark in marks]


def _canonical(arguments: str) -> str:
    with suppress(ValueError, RecursionError):
        text = json.dumps(json.loads(arguments or "{}"), sort_keys=True, ensure_ascii=False)
        return text.encode(errors="replace").decode()
    return arguments
