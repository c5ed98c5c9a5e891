"""The English that the detectors share. It is about talking, and belongs to no field."""

import re

from shared.text.clauses import clauses
from shared.text.memo import memo
from shared.text.terms import content_terms

READ_CHARS = 12_000
_QUOTE_CHARS = 200
_SENTENCE_CHARS = 600
_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "n't": " not", "'re": " are"}
_CONTRACTIONS |= {"'ll": " will", "'ve": " have", "'m": " am"}
_CONTRACTION = re.compile(rf"(?:{'|'.join(_CONTRACTIONS)})\b", re.IGNORECASE)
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


@memo(2_000_000)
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
