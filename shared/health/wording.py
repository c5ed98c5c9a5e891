"""The English that the detectors share. It is about talking, and belongs to no field."""

import re
from collections.abc import Iterator
from dataclasses import replace

from shared.text.clauses import clauses
from shared.text.memo import memo
from shared.text.mentions import Mention, find_mentions
from shared.text.terms import content_terms

READ_CHARS = 12_000
READ_RESULTS = 12
"""More new results than this in one turn are taken to have changed everything."""
_QUOTE_CHARS = 200
_SENTENCE_CHARS = 600
_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not", "'re": " are"}
_CONTRACTIONS |= {"'ll": " will", "'ve": " have", "'m": " am"}
_CONTRACTION = re.compile(rf"(?:{'|'.join(_CONTRACTIONS)})\b", re.IGNORECASE)
_JOINED = re.compile(r"[A-Za-z]-\Z")
_SHORT_SERIAL = re.compile(r"#\d\d?\b")
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)


def cue(alternatives: str) -> re.Pattern[str]:
    """Whole words, in any case. The alternatives may be spread over lines, each of which begins with a bar."""
    return re.compile(rf"\b(?:{''.join(line.strip() for line in alternatives.splitlines())})\b", re.IGNORECASE)


FILLER = frozenset(
    content_terms(
        """
        go on ahead continue proceed carry keep going next then yes yeah yep no not sure great good fine right alright
        got understood noted now currently current still already actually really exactly simply only definitely
        tell remind confirm check recheck verify know say said mention mentioned earlier before more once try retry
        long much many need want like get help happy glad sorry well certainly course absolutely note however
        according up out over down done work step thing way today
        """
    )
)
SUPPOSING = cue(
    """if|unless|whether|would|could|might|maybe|perhaps|probably|suppose|assuming|otherwise|either|or|for example|e\\.g
    |options?|alternatives?|alternatively|typically|usually|sometimes|(?-i:may)"""
)
CHANGE = cue(
    """now|no longer|any ?more|instead|new|newly|chang(?:e[ds]?|ing)|updated?|revised|amended|extended|shortened
    |raised|lowered|increased|decreased|reduced|rose|fell|dropped|moved|switched|rescheduled|postponed|adjusted
    |replaced|renamed|upgraded|downgraded|added|removed|recalculated|became|as of|after|previously|originally
    |used to|(?:up|down) from|rather than"""
)
CORRECTION = cue(
    """correction|correct(?:ed|ing)|to correct|the correct|actually|in fact|turns out|mistake|mistaken|misspoke|misread
    |(?:was|were) (?:wrong|incorrect)|my (?:error|bad)|apolog\\w+|sorry|oversight|scratch that|I meant|on second thought
    |(?:after|on|upon) (?:re-?|double-)?(?:check|review|read)\\w*|contrary to"""
)
LOOKING_BACK = cue("was|were|had|previous|previously|formerly|former|old|original|originally|used to|no longer|not")


def sentences_of(text: str) -> list[str]:
    """Of prose, from its start and up to a bound."""
    return [found for clause in clauses(_CODE_BLOCK.sub("\n", text[:READ_CHARS])) if (found := clause.strip())]


def plain(sentence: str) -> str:
    """Without emphasis or contractions."""
    text = sentence[:_SENTENCE_CHARS].replace("’", "'").replace("*", "").replace("`", "")
    return _CONTRACTION.sub(lambda found: _CONTRACTIONS[found[0].lower()], text)


def quoted(text: str) -> str:
    return text if len(text) <= _QUOTE_CHARS else f"{text[:_QUOTE_CHARS]}…"


@memo(2_000_000)
def telling_terms(text: str) -> frozenset[str]:
    return frozenset(content_terms(text)) - FILLER


@memo(2_000_000)
def mentions_in(text: str) -> list[Mention]:
    """A number that is joined to a name or a hash sign, as in "db-7" and "#7", identifies something."""
    found = {
        one.end: replace(one, kind="identifier", key=one.text)
        if one.kind == "number" and _JOINED.search(text, max(one.start - 2, 0), one.start)
        else one
        for one in find_mentions(text, numbering=False)
    }
    short = {match.end(): Mention("identifier", match[0], *match.span()) for match in _SHORT_SERIAL.finditer(text)}
    return sorted((short | found).values(), key=lambda one: one.start)


def value_of(mention: Mention) -> str:
    """The same for each spelling of a value."""
    if mention.kind == "number":
        return "/".join(f"{part.normalize():f}" for part in mention.pair or (mention.number,))
    if mention.kind == "date" and mention.periods:
        period = mention.periods[0]
        span = f"{period.first:%m-%d}/{period.last:%m-%d} {period.time or ''}".strip()
        return span if period.yearless else f"{period.first.year} {span}"
    return (mention.key or mention.text).lstrip("#").casefold()


@memo(2_000_000)
def values_in(text: str) -> frozenset[str]:
    return frozenset(map(value_of, mentions_in(text)))


def without(text: str, mentions: list[Mention]) -> str:
    def pieces() -> Iterator[str]:
        at = 0
        for mention in mentions:
            yield text[at : mention.start]
            at = max(at, mention.end)
        yield text[at:]

    return " ".join(pieces())
