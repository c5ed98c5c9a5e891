"""An answer that leaves out what was asked for has no wrong value in it, and is wrong all the same."""

import re
from collections import Counter
from collections.abc import Sequence

from shared.grounding.statements import Text
from shared.text.terms import content_terms
from shared.types.evidence import Line
from shared.types.grounding import Traced

_MOST = 0.5
_DENIAL = re.compile(
    r"\bno (?:record|data|information)|not (?:available|provided|recorded|found)|n(?:o|['’])t have", re.I
)
_ASKS_FOR_TIME = re.compile(r"\b(?:when|dates?|days?|weeks?|months?|years?|wh(?:at|ich) time|how (?:long|old))\b", re.I)
_AMOUNT = re.compile(r"-?\d+(?:\.\d+)?")


def find_omissions(answer: Text, question: str, sources: Sequence[Line]) -> tuple[Traced, ...]:
    """The items left out of a list, or the value that an answer denies or gives only the date of."""
    items = {line.item: line for line in sources if line.item}
    values = [reading.value for line in items.values() for reading in line.readings[:1]]
    if len(items) == 1 and values and values[0] not in answer.text:
        only_dates = {mention.kind for mention in answer.mentions} == {"date"}
        dodges = only_dates and _AMOUNT.fullmatch(values[0]) and not _ASKS_FOR_TIME.search(question)
        if dodges or _DENIAL.search(answer.text):
            return tuple(Traced(value=item, ref=line.ref) for item, line in items.items())
    words = {item: set(content_terms(item)) for item in items}
    holders = Counter(term for found in words.values() for term in found)
    said = set(content_terms(answer.text))
    named, missing = 0, []
    for item, line in items.items():
        own = {term for term in words[item] if holders[term] == 1 and len(term) > 3}
        if own and not own & said:
            missing.append(Traced(value=item, ref=line.ref))
        named += bool(own & said)
    return tuple(missing) if named >= max(2, _MOST * len(items)) else ()
