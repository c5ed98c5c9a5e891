"""Finds the names in an answer that no source has. A name is known by its capitals, with no dictionary."""

import re
from collections.abc import Iterable, Iterator

from shared.grounding.statements import Text
from shared.text.abbreviations import abbreviates
from shared.text.memo import memo
from shared.text.terms import STOP_WORDS, stems, words

_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|\S+://\S+", re.DOTALL)
_TITLE = re.compile(r"^[\W\d]*[^\n:.]{1,60}:|^\s*(?:#+ .*|[\W\d]*\*\*[^*\n]+\*\*)", re.MULTILINE)
_AFTER_A_WORD = re.compile(r"(?:\w,?|[\0\1],?|\b(?:Dr|Mrs?|Ms|St)\.) [*_(]*\Z")
_ROOT_CHARS = 5


def unknown_names(answer: Text, texts: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Each with its place. A capital says nothing at the start of a sentence, or in a title."""
    text = answer.masked
    for pattern in (_CODE, _TITLE):
        text = pattern.sub(lambda found: "\n" * len(found[0]), text)
    found = list(_WORD.finditer(text))
    common = {word[0] for word in found if word[0].islower()} | STOP_WORDS
    left = [
        word
        for word in found
        if word[0][0].isupper()
        and len(words(word[0])[0]) > 1
        and word[0].lower() not in common
        and _AFTER_A_WORD.search(text, max(word.start() - 8, 0), word.start())
    ]
    for source in texts if left else ():
        if not (left := [word for word in left if not _has(source, word)]):
            break
    runs: list[tuple[int, int]] = []
    for word in left:
        runs.append((runs.pop()[0] if runs and text[runs[-1][1] : word.start()] == " " else word.start(), word.end()))
    return ((start, answer.text[start:end]) for start, end in runs)


def _has(source: str, found: re.Match[str]) -> bool:
    """As written or inflected, or with either of the two abbreviated."""
    roots, shorts, initials = _read(source)
    parts, around = words(name := found[0]), found.string[max(found.start() - 30, 0) : found.end() + 30]
    runs = re.findall(rf"(?:[A-Z]\w+ )*{re.escape(name)}(?: [A-Z]\w+)*", around)
    if any("".join(word[0] for word in words(run)) in shorts for run in runs):
        return True
    if not roots.isdisjoint(
        [*stems([parts[0], "".join(parts), name.removesuffix("s").lower()]), parts[0][:_ROOT_CHARS]]
    ):
        return True
    if name.removesuffix("s").isupper():
        return name.removesuffix("s").lower() in initials
    word = parts[0]
    return any(word.startswith(short) or short == word[0] + word[-1] or abbreviates(short, [word]) for short in shorts)


@memo(1_000_000)
def _read(source: str) -> tuple[frozenset[str], frozenset[str], str]:
    found = words(source)
    unique = {*found, *re.findall(r"[^\W\d_]+", source.lower())}
    shorts = (
        frozenset(short.lower() for short in re.findall(r"\b(?:[A-Z]{2,5}|[A-Z][a-z]{1,2})\b", source.replace(".", "")))
        - STOP_WORDS
    )
    initials = "".join(word[0] for word in found if word not in STOP_WORDS)
    return frozenset([*stems(unique), *(word[:_ROOT_CHARS] for word in unique)]), shorts, initials
