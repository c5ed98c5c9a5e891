"""Whole numbers written in words."""

import re

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_RANKS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""".split()  # noqa: SIM905
_VALUES = (
    {word: value for value, word in enumerate(_SMALL)}
    | {word: value * 10 for value, word in enumerate(_TENS, 2)}
    | {word: value for value, word in enumerate(_RANKS, 1)}
    | {"thirtieth": 30}
)
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}

_UNDER_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(_SMALL[1:10])})\b)?|{'|'.join(_SMALL)})\b"
_UNDER_1000 = rf"(?:(?:{_UNDER_100}|a) hundred\b(?: (?:and )?{_UNDER_100})?|{_UNDER_100})"
_SCALE = rf"(?:{'|'.join(SCALES)})\b"
CARDINAL = rf"(?:{_UNDER_1000}|a(?= {_SCALE}))(?: {_SCALE}(?: (?:and )?{_UNDER_1000})?){{0,4}}"
ORDINAL = rf"(?:(?:twenty|thirty)[- ](?:{'|'.join(_RANKS[:9])})|{'|'.join(_RANKS)}|thirtieth)"


def read_number(text: str) -> int:
    """The value of text that matches CARDINAL or ORDINAL."""
    total = group = 0
    for word in re.findall("[a-z]+", text.casefold()):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in SCALES:
            total, group = total + (group or 1) * SCALES[word], 0
        else:
            group += _VALUES.get(word, 0)
    return total + group
