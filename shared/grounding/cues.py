"""The English words that say how a value is meant."""

import re

from shared.text.terms import STOP_WORDS, stems, words
from shared.types.evidence import Statistic


def _any_of(source: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{source})\b", re.IGNORECASE)


_STATISTICS: dict[Statistic, str] = {
    "latest": r"latest|most recent(?:ly)?|newest|current(?:ly)?|last(?! (?:\d|name|week|month|year|few|two|three))",
    "first": r"first(?! name|,)|earliest|oldest|initial",
    "highest": r"highest|max(?:imum)?|peak(?:ed)?|largest|biggest|greatest",
    "lowest": r"lowest|min(?:imum)?|smallest",
    "mean": r"average[ds]?|mean|avg",
    "median": r"median",
    "sum": r"total(?:l?ed|s)?|sum|combined",
    "count": r"count|number of|how many",
}
# "The latest two readings" singles out neither. \0 is a number that has been blotted out.
_STATISTIC = _any_of("|".join(rf"(?P<{name}>{source})(?! \0+ [a-z]+s\b)" for name, source in _STATISTICS.items()))
_RANKED = _any_of(r"(?:second|third|fourth|2nd|3rd|next|(?:before|after|to|than|since) (?:the|that|her|his|your))")

RISING = r"ris(?:e[sn]?|ing)|rose|increas(?:e[sd]?|ing)|climb(?:s|ed|ing)?|gr(?:ew|own|owing)|upwards?|uptrend|gained"
FALLING = r"f[ae]ll(?:s|en|ing)?|de(?:creas|clin)(?:e[sd]?|ing)|drop(?:s|ped|ping)?|downwards?|downtrend"
MOVEMENT = _any_of(rf"(?P<up>{RISING}|up|higher|more|above|gain)|{FALLING}|down|lower|less|below|lost|loss|reduc\w+")
# The value is set against another one, so the date or statistic of that one does not carry over.
CONTRAST = _any_of(
    r"from|than|previous(?:ly)?|prior|earlier|before|preceding|compared|versus|vs|later|then|after|next|closest"
    r"|nearest|other|older|formerly|rang(?:e[sd]?|ing)|between|second|third"
)
NEGATION = re.compile(r"\b(?:not|no|never|neither|nor|without|cannot|rather than|instead of)\b|n['’]t\b", re.I)
SUPPOSITION = _any_of(r"if|whether|may|might|could|would|should|can|will|unless|you (?:said|asked|mentioned)")
HEDGE = re.compile(r"(?:\b(?:about|around|roughly|approx(?:imately|\.)?|nearly|almost|close to)|[~≈])[ *]*$", re.I)
# The value is a limit that something is measured against, or is denied. It is not claimed of the thing itself.
LIMIT = re.compile(
    r"(?:\b(?:above|below|over|under|than|least|most|exceed\w*|within|past|top|not|(?:the|for) (?:last|first|latest)"
    r"|instead of|(?:target|threshold|goal|limit)(?: of| is)?)|n['’]t|[<>≤≥])(?: the| a| your)?[ *]*$",
    re.IGNORECASE,
)
# The date bounds a stretch of time. It is not when the value was recorded.
OPEN_DATE = re.compile(
    r"\b(?:since|before|after|until|till|by|through|as of|prior to|born(?: on| in)?|today(?: is)?)[ *(,]*(?:the )?$",
    re.IGNORECASE,
)

# Words that could be said of any value, and so name none.
_FILLER = frozenset(
    stems(
        words(
            """
            value result reading level measurement measure record figure number amount data entry row line field
            report show list note document log observe observation answer question
            according based available provided given source evidence file table information detail summary
            latest recent recently newest current currently last first earliest oldest initial highest lowest peak
            largest smallest biggest greatest average mean avg median sum count most least more less many much
            approximately approx around roughly nearly almost exactly only still now already yes no not none sure
            correct indeed actually previous previously prior earlier later before after next time date day today
            overall respectively versus vs compared up down over under above below between during since until per
            take get got come stand reach see find say tell give remind know like look appear seem include other
            however new old same known single daily ago out what through within
            """
        )
    )
)
_LETTER = re.compile(r"\w")
_IDLE_TOTAL = re.compile(r"\b(?:a total of|in total|total number)\b", re.IGNORECASE)


def naming_words(text: str, generic: tuple[str, ...] = ()) -> tuple[str, ...]:
    """The words of `text` that may say what a value belongs to. `generic` are the stems of more that do not."""
    if not _LETTER.search(text):
        return ()
    found = [word for word in words(_IDLE_TOTAL.sub(" ", text)) if word not in STOP_WORDS]
    return tuple(w for w, stem in zip(found, stems(found), strict=True) if stem not in _FILLER and stem not in generic)


def statistics_named(text: str) -> dict[str, str]:
    """Each word that names a statistic, with that statistic. "The second highest" names none."""
    found = {}
    for match in _STATISTIC.finditer(text):
        ranked = list(_RANKED.finditer(text, max(0, match.start() - 14), match.start()))
        if ranked and ranked[-1].end() >= match.start() - 1:
            return {}
        found[match[0].lower()] = str(match.lastgroup)
    return found
