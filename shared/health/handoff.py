"""A note from which a fresh session can take over a transcript. It quotes, and never paraphrases."""

from collections.abc import Sequence

from clearhead.core.signals.observation import Observation
from clearhead.core.signals.statements import CLOSED
from clearhead.core.signals.watch import Watch
from clearhead.core.text.cues import cue
from clearhead.core.text.cuts import quoted
from clearhead.core.text.fillers import telling_terms
from clearhead.core.text.prose import sentences_of
from shared.templates import render

_RULE = cue("never|always|must|do not|don't|only|make sure|at most|at least|no more than")
_REQUEST_CHARS = 1000
_LISTED = 8


def handoff(turns: Sequence[Observation], watch: Watch) -> str:
    requests = [seen.asked for seen in turns if telling_terms(seen.asked[:_REQUEST_CHARS])]
    between = requests[1:-1]
    rules = [one for text in between for one in sentences_of(text) if _RULE.search(one) and not one.endswith("?")]
    calls = {
        f"{use.name} {use.arguments}": f"{quoted(f'{use.name} {use.arguments}')} gave: {quoted(_line(use.result))}"
        for seen in turns
        for use in seen.uses
    }
    clean = [seen.said for seen in turns if seen.said and seen.turn <= watch.last_clean_turn]
    doubts = {one.name: one.quotes for one in watch.signals}
    return render(
        "handoff",
        first=_cut(requests[0]) if requests else "",
        latest=_cut(requests[-1]) if len(requests) > 1 else "",
        lists={
            "The user's conditions": _last([quoted(rule) for rule in rules]),
            "The user also said": _last([quoted(_line(text)) for text in between]),
            "Calls already made": _last(list(calls.values())),
            "Closed": _last([one.quote for one in watch.statements if one.value == CLOSED]),
            "In conflict, so check before relying on either": doubts.get("contradiction"),
            "Repeated to no effect": doubts.get("tool_churn"),
        },
        answer=_cut(clean[-1]) if clean else "",
    )


def _last(lines: list[str]) -> list[str]:
    lines = list(dict.fromkeys(lines))
    hidden = len(lines) - _LISTED
    return [f"[{hidden} earlier not shown]", *lines[-_LISTED:]] if hidden > 0 else lines


def _line(text: str) -> str:
    return " ".join(text[:_REQUEST_CHARS].split()) or "nothing"


def _cut(text: str) -> str:
    hidden = len(text) - _REQUEST_CHARS
    return f"{text[:_REQUEST_CHARS]} [{hidden} more characters not shown]" if hidden > 0 else text
