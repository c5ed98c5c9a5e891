"""Section numbers, such as K.3 or 16.3(b), as documents give them and as people cite them."""

import re
from collections.abc import Iterator

_PART = r"(?:\d{1,3}|[A-Za-z]|[IVXLC]{2,6})"
_NUMBER = rf"{_PART}(?:\.{_PART}(?!\w)|\({_PART}\))*"
_WORD = r"(?i:section|article|clause|chapter|part|appendix|annex|paragraph|schedule|exhibit|rule|sec\.|art\.|§)"
_OPENING = re.compile(
    rf"[\s#*_>]*(?:{_WORD} ?(?P<named>{_NUMBER})(?!\w)|\(?(?P<bare>{_NUMBER})(?:[.):]|(?<=[\d)]))[*_]*\s)"
)
_CITED = re.compile(rf"(?<!\w){_WORD}s? ?({_NUMBER})(?!\w)|(?<![\w.])([A-Z]\.\d{{1,3}}(?:\.\d{{1,3}})*)(?!\w)")


def cited_sections(text: str) -> list[str]:
    return [_plain(match[1] or match[2]) for match in _CITED.finditer(text)]


def sections_of(headings: str, text: str) -> Iterator[str]:
    """The numbers that a passage goes by: "3." under "K." is in K, and is K.3."""
    above = ""
    for opening in (*headings.split(" > "), "" if text.startswith("#") else text[:40]):
        if not (match := _OPENING.match(f"{opening} ")):
            continue
        own = _plain(match["named"] or match["bare"])
        above = own if not above or own.startswith(f"{above}.") or "." in own else f"{above}.{own}"
        parts = above.split(".")
        yield from (".".join(parts[:size]) for size in range(1, len(parts) + 1))


def _plain(number: str) -> str:
    return ".".join(re.findall(r"\w+", number.lower()))
