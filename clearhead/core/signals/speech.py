"""Parts an answer into its preamble and its work."""

from collections.abc import Sequence
from itertools import takewhile

from clearhead.core.signals.observation import Count, Observation
from clearhead.core.signals.watch import Speech
from clearhead.core.text.cues import cue
from clearhead.core.text.cuts import quoted
from clearhead.core.text.fillers import telling_terms
from clearhead.core.text.prose import sentences_of
from clearhead.core.types.ids import digest

_RECAP = cue(
    r"""(?:as|like) (?:I |we )?(?:already |previously )?(?:mentioned|said|noted|explained|discussed)
    |to (?:recap|reiterate|summari[sz]e)"""
)
_REPLAN = cue(r"(?:different|another|new|alternative) (?:approach|strategy)")
_TELLING_TERMS = 4
"""A sentence with fewer, such as "Let me check the file", may well come again by chance."""
_KEPT_MARKS = 30
_KEPT_REPLANS = 5


def read_speech(seen: Observation, earlier: Sequence[Speech], count: Count) -> Speech:
    """The preamble is the opening sentences that were said before, or that say so of themselves."""
    sentences = [one for one in sentences_of(seen.said) if telling_terms(one) or _RECAP.search(one)]
    marks = {one: digest(*sorted(telling_terms(one)))[:8] for one in sentences}
    before = {mark for speech in earlier for mark in speech.marks}
    # The same reply again is no preamble to anything.
    goes_on = seen.acts or not before.issuperset(marks.values())

    def recaps(sentence: str) -> bool:
        is_repeat = marks[sentence] in before and len(telling_terms(sentence)) >= _TELLING_TERMS
        return (is_repeat and goes_on) or bool(_RECAP.search(sentence))

    opening = list(takewhile(recaps, sentences))
    preamble, rest = " ".join(opening), " ".join(sentences[len(opening) :])
    return Speech(
        turn=seen.turn,
        opening=quoted(sentences[0] if sentences else seen.said),
        recaps=bool(opening),
        works=seen.acts or bool(seen.uses) or "```" in seen.said or len(rest) >= len(preamble),
        preamble_tokens=count(f"{preamble} {rest}" if seen.acts else preamble),
        replans=tuple(quoted(one) for one in sentences if _REPLAN.search(one))[:_KEPT_REPLANS],
        marks=tuple(marks.values())[:_KEPT_MARKS],
    )
