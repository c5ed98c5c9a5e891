"""Finds a number with the word that it counts, such as "fourteen business days"."""

import re
from typing import NamedTuple

from shared.text.clock import TIME
from shared.text.number_words import CARDINAL, read_number
from shared.text.terms import STOP_WORDS, terms

_AMOUNT = re.compile(
    rf"(?<![\w.])(?P<sign>[$€£])?(?:(?P<digits>\d+(?:,\d{{3}})*(?:\.\d+)?)|(?P<words>{CARDINAL}))"
    r"\)?[ -]?(?:(?:calendar|business|working|full) )?(?P<unit>%|[^\W\d_]+)?",
    re.IGNORECASE,
)
_TIMESTAMP = re.compile(rf"(?:\d{{4}}-\d\d-\d\d[T ](?=\d\d:)|\b(?=\d\d:[\d:.]{{2,15}}Z)){TIME}")


class Amount(NamedTuple):
    number: float
    unit: str
    """Stemmed, or empty."""


def amounts(text: str) -> dict[Amount, str]:
    """Each with the words that state it."""
    found = {}
    for match in _AMOUNT.finditer(_TIMESTAMP.sub(lambda found: "_" * len(found[0]), text)):
        counts = not match["sign"] and match["unit"] and match["unit"].lower() not in STOP_WORDS
        unit = "".join(terms(match["unit"])) or "%" if counts else match["sign"] or ""
        if match["digits"] or (unit and match["words"].lower() != "one"):
            number = float(match["digits"].replace(",", "")) if match["digits"] else read_number(match["words"])
            found[Amount(number, unit)] = match[0] if counts else text[match.start() : match.end("digits")]
    return found
