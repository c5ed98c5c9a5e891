"""Tells a tool call that brings something new from one that repeats, and finds the loops that repeats add up to."""

import re
from collections.abc import Iterator, Sequence

from clearhead.core.signals.likeness import read_arguments, read_result, same_request, same_result
from clearhead.core.signals.observation import Observation, ToolUse
from clearhead.core.signals.thresholds import Thresholds
from clearhead.core.signals.watch import CallMark, Watch, signal
from clearhead.core.text.cuts import quoted
from clearhead.core.text.fillers import telling_terms
from clearhead.core.text.prose import READ_CHARS
from clearhead.core.text.terms import words
from clearhead.core.types.health import Signal
from clearhead.core.types.ids import digest

_WRITTEN = "written:"
"""Stands for the tool of an agent that ends its text with an action, and is given the result as a user's message."""
_ACTION = re.compile(r"^(?:```|<\w).*", re.DOTALL | re.MULTILINE)
_ACTION_END = re.compile(r"(?:```|</\w+>)\Z")
_ACTION_CHARS = 2000
_KEPT_RUNS = 8
"""So many times `churn_calls` calls are remembered."""
_RECEIPT_TOKENS = 12
"""A result this short, such as "saved", says little about whether a request that was not made before did anything."""
_READING = frozenset(
    words(
        """get list view read search find fetch query look lookup show check describe inspect open cat ls grep glob
        status think calculate count browse retrieve"""
    )
)


def written_action(seen: Observation) -> str:
    """The block of code or the tagged text that an answer ends with."""
    text = seen.said.rstrip()[-READ_CHARS:]
    found = _ACTION.search(text) if not seen.acts and _ACTION_END.search(text[-100:]) else None
    return found[0][-_ACTION_CHARS:] if found else ""


def mark_calls(seen: Observation, watch: Watch, policy: Thresholds) -> tuple[list[CallMark], list[CallMark]]:
    """The marks to keep, and this turn's: one for each of its uses, or else one for the action that it answers."""
    uses, asked = seen.uses, seen.asked
    if watch.action and asked and not uses and all(one.shown.startswith(_WRITTEN) for one in watch.calls):
        uses, asked = [ToolUse(max(seen.turn - 1, 1), _WRITTEN, watch.action, asked)], ""
    # A user who asks again is owed a fresh look.
    prompted = seen.state_changed or telling_terms(asked[:READ_CHARS])
    kept, own = [] if prompted else list(watch.calls), []
    for use in uses:
        own.append(_mark(use, kept, seen.turn - policy.window_turns))
        kept = [*kept[1 - _KEPT_RUNS * policy.churn_calls :], own[-1]]
    return kept, own


def churn(calls: Sequence[CallMark], fresh: int, least: int) -> Iterator[Signal]:
    """The latest loop that one of the last `fresh` calls is part of."""
    for end in range(len(calls), max(len(calls) - fresh, 0), -1):
        last, recent = calls[end - 1], calls[max(end - 2 * least, 0) : end]
        same, repeats = [one for one in calls[:end] if one.loop == last.loop], [one for one in recent if one.origin]
        if last.repeats >= least:
            run, detail = same[-last.repeats :], f"One call was made {last.repeats} times, with the same result."
        elif len(same) >= 2 * least:
            run, detail = same, f"One call gave the same result {len(same)} times, whatever was done in between."
        elif last.origin and len(repeats) >= least and len(repeats) > 2 * sum(one.news for one in recent):
            run, detail = repeats, f"{len(repeats)} of {len(recent)} calls were repeats, and few brought news."
        else:
            continue
        yield signal("tool_churn", [(one.turn, one.shown) for one in run], detail)
        return


def _mark(use: ToolUse, earlier: Sequence[CallMark], horizon: int) -> CallMark:
    (arguments, request), (result, progress, outcome) = read_arguments(use.arguments), read_result(use.result)
    # A user's messages may be one template with a new item in it, so only the very same one is no news.
    call, kind = digest(use.name, arguments)[:12], digest(use.name, result if use.name == _WRITTEN else progress)[:8]
    repeated, known, changed = None, False, False
    for one in reversed(earlier):
        alike = one.kind == kind and same_result(one.outcome, outcome)
        if (one.call, one.result) == (call, result) or (
            alike and (one.call == call or same_request(one.request, request))
        ):
            repeated = one
            break
        known, changed = known or alike, changed or one.changes
    news = not repeated and not (known and len(outcome) > _RECEIPT_TOKENS)
    return CallMark(
        turn=use.turn,
        shown=quoted(f"{use.name} {arguments}"),
        call=call,
        result=result,
        repeats=repeated.repeats + 1 if repeated and not changed and repeated.turn > horizon else 1,
        origin=repeated.loop if repeated else "",
        news=news,
        changes=news and (_READING.isdisjoint(words(use.name)) if use.writes is None else use.writes),
        kind=kind,
        request=request,
        outcome=outcome,
    )
