"""Checks the direction in which an answer says that a series moves."""

import re
from collections.abc import Iterator

from shared.grounding import wording
from shared.grounding.case import Case
from shared.grounding.layout import Span
from shared.grounding.sources import Held
from shared.grounding.statements import Statement
from shared.grounding.wording import naming_words
from shared.text.terms import stems
from shared.types.evidence import Reading
from shared.types.grounding import Traced, Untraced

_MOVES = r"(?:go(?:es|ing|ne)?|went|trend(?:s|ed|ing)?|moved|moving|is|was)"
_DIRECTION = re.compile(
    rf"\b(?:(?P<rising>{wording.RISING}|{_MOVES} up(?! to)|up(?= from))"
    rf"|(?P<falling>(?:{wording.FALLING})(?! (?:within|into|outside|under|in the|on|short|between|of \d{{4}}))"
    rf"|{_MOVES} down|down(?= from))"
    r"|(?P<flat>flat|stable|steady(?! \w*(?:rise|crease|decline|drop|fall|ward))|unchanged))\b",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;]|\b(?:and|but|while|whereas|though|although|because|so|which)\b", re.IGNORECASE)
_OVERALL = re.compile(r"\b(?:trend\w*|overall|over time|(?:is|are|been) (?:\w+ly )?\w+ing)\b", re.IGNORECASE)
_PART_OF_SERIES = re.compile(
    r"\b(?:recent(?:ly)?|latest|last|since|between|then|briefly|initially|first|previous|times|occasional\w*|some)\b",
    re.IGNORECASE,
)
_MANNER = re.compile(
    r"\b(?:\w+ly|trend\w*|remain\w*|stay\w*|slight|steady|gradual|clear|general|rather|years?)\b", re.I
)


def check_trends(case: Case, traced: dict[Statement, Held]) -> Iterator[tuple[int, Traced | Untraced]]:
    """Each verdict with its place in the answer."""
    points: dict[Span, list[Held]] = {}
    for claim, held in traced.items():
        if held.reading and held.periods and held.mention.kind == "number":
            points.setdefault(claim.sentence, []).append(held)
    text = case.answer.masked
    for passage in case.answer.passages:
        matches = list(_DIRECTION.finditer(text, *passage.span))
        for match in matches:
            before = text[max(passage.span[0], match.start() - 200) : match.start()]
            after = text[match.end() : min(passage.span[1], match.end() + 200)]
            lead, rest = _CLAUSE_END.split(before)[-1], _CLAUSE_END.split(after)[0]
            if wording.SUPPOSITION.search(lead) or lead.endswith(" to ") or after.endswith("?"):
                continue
            denial = wording.NEGATION.search(lead)
            clause, way = lead + match[0] + rest, str(match.lastgroup)
            is_specific = _PART_OF_SERIES.search(before + rest) or any(
                mention.kind != "identifier" for mention in case.answer.within(passage.span)
            )
            if _OVERALL.search(clause) and not _PART_OF_SERIES.search(clause):
                is_specific = (
                    len(points.get(passage.span, [])) == 2 and "trend" not in clause and "overall" not in clause
                )
            if not is_specific:
                end = match.end() + len(rest)
                subject = case.answer.text[match.start() - len(lead) : match.start()]
                subject = subject if naming_words(_MANNER.sub(" ", subject)) else case.answer.text[match.end() : end]
                if trends := _trends_of(subject, passage.headings, case):
                    start = match.start() - len(lead) + denial.start() if denial else match.start()
                    yield start, _judge(case.answer.text[start : match.end()], way, bool(denial), trends)
            elif len(matches) == 1 and not denial:
                yield from (
                    (match.start(), one) for one in _between_points(match[0], way, points.get(passage.span, []))
                )


def _trends_of(subject: str, headings: tuple[Span, ...], case: Case) -> list[tuple[str, Reading]]:
    """The computed trends of whatever `subject` names best. A pronoun stands for what was asked about."""
    own = naming_words(_MANNER.sub(" ", subject))
    for phrase in [own] if own else [*(case.answer.words(*span) for span in headings), case.asked_words]:
        scores = [len(case.terms(phrase) & set(stems(naming_words(trend.label)))) for _, trend in case.sources.trends]
        if any(scores):
            return [trend for trend, score in zip(case.sources.trends, scores, strict=True) if score == max(scores)]
    return [] if own else case.sources.trends


def _judge(written: str, way: str, is_denied: bool, trends: list[tuple[str, Reading]]) -> Traced | Untraced:
    for ref, trend in trends:
        if (trend.value == way) != is_denied:
            return Traced(value=written, ref=ref)
    trend = trends[0][1]
    return Untraced(value=written, reason=f"The computed trend of {trend.label} is {trend.value}.")


def _between_points(written: str, way: str, points: list[Held]) -> Iterator[Untraced]:
    if len(points) != 2 or points[0].name != points[1].name or way == "flat":
        return
    earlier, later = sorted(points, key=lambda held: held.periods[0].first)
    change = later.mention.number - earlier.mention.number
    if earlier.periods[0].first != later.periods[0].first and change and (change > 0) != (way == "rising"):
        yield Untraced(value=written, reason=f"The value went from {earlier.mention.text} to {later.mention.text}.")
