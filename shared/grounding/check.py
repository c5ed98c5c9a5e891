"""Traces each number, date and identifier in an answer to a source, or says why it could not."""

import re
from collections.abc import Iterable, Sequence
from datetime import date

from shared.grounding import wording
from shared.grounding.case import Case
from shared.grounding.echoes import contradicted_echo
from shared.grounding.labels import wrong_label
from shared.grounding.layout import count_items
from shared.grounding.matching import falls_on, find_lookalike, find_matches
from shared.grounding.omissions import find_omissions
from shared.grounding.series import find_difference, wrong_date, wrong_sense, wrong_statistic
from shared.grounding.sources import MESSAGE, Held, Sources
from shared.grounding.statements import Statement, Text
from shared.grounding.trends import check_trends
from shared.text.units import agree
from shared.types.evidence import Line
from shared.types.grounding import Grounding, Traced, Untraced

MAX_CHARACTERS = 40_000
MAX_VALUES = 600
_MAX_MATCHES = 30


def check_answer(
    answer: str,
    question: str,
    sources: Sequence[Line],
    *,
    synonyms: Iterable[Sequence[str]] = (),
    today: date | None = None,
) -> Grounding:
    """`sources` are the lines that the prompt held. `synonyms` are groups of phrases that name the same thing.

    With `today`, a question about "yesterday" or "last month" is held to that date.
    """
    question = question[-MAX_CHARACTERS:]
    lines = [*(line for line in sources if line.ref != MESSAGE), Line(text=question, ref=MESSAGE)]
    case = Case(
        Text(_without_citations(answer[:MAX_CHARACTERS], lines)),
        Text(question, today),
        lambda: Sources(lines, synonyms, today),
    )
    claims = case.answer.statements[:MAX_VALUES]
    _date_lone_number(case)

    # Numbers go first, since a date that came with its own value needs no other check.
    outcomes: dict[Statement, Held | str] = {}
    for claim in sorted(claims, key=lambda claim: claim.mention.kind != "number"):
        if claim not in outcomes and not _is_name(claim, case):
            outcome = _trace(claim, case)
            if isinstance(outcome, Held) or not _is_tally(claim, case):
                outcomes[claim] = outcome
                outcomes |= _dates_borne_out(claim, outcome, case)

    verdicts: list[Traced | Untraced] = [
        Traced(value=claim.mention.text, ref=outcome.ref)
        if isinstance(outcome := outcomes[claim], Held)
        else Untraced(value=claim.mention.text, reason=outcome)
        for claim in claims
        if claim in outcomes
    ]
    verdicts += check_trends(case, {claim: held for claim, held in outcomes.items() if isinstance(held, Held)})
    if len(answer) > MAX_CHARACTERS or len(case.answer.statements) > MAX_VALUES:
        start = (
            case.answer.statements[MAX_VALUES].mention.start if case.answer.statements[MAX_VALUES:] else MAX_CHARACTERS
        )
        verdicts.append(
            Untraced(value=answer[start : start + 40], reason="The answer is too long to check from here on.")
        )
    unique = dict.fromkeys(verdicts)
    return Grounding(
        verified=tuple(verdict for verdict in unique if isinstance(verdict, Traced)),
        unverified=tuple(verdict for verdict in unique if isinstance(verdict, Untraced)),
        omitted=find_omissions(case.answer, question, lines),
    )


def _without_citations(answer: str, lines: Sequence[Line]) -> str:
    """The digits in a reference such as "labs#12" are no value."""
    for ref in {line.ref for line in lines if re.fullmatch(r"[^\W\d].*[#/:].*", line.ref) and line.ref in answer}:
        answer = re.sub(rf"{re.escape(ref)}(?!\w)", " " * len(ref), answer)
    return answer


def _trace(claim: Statement, case: Case) -> Held | str:
    """The source of the claim, or the reason against the likeliest one."""
    matches = find_matches(claim, case.sources)
    if len(matches) > _MAX_MATCHES:
        named = frozenset().union(*case.levels(claim))
        matches.sort(key=lambda held: (not falls_on(held.periods, claim.dates), -len(named & held.scope)))
    reasons = []
    for held in matches[:_MAX_MATCHES]:
        if not (reason := _objection(claim, held, case)):
            return held
        reasons.append(reason)
    other = find_difference(claim, case) or (None if reasons else find_lookalike(claim, case.sources))
    return other or (reasons[0] if reasons else _absence(claim, case))


def _objection(claim: Statement, held: Held, case: Case) -> str | None:
    if not agree(claim.mention.unit, held.mention.unit) or (held.statistic == "count" and _is_measured(claim)):
        return "The sources give this number with another unit."
    if claim.is_limit and not (held.reading or held.in_cell or _is_measured(claim)):
        return None
    checks = [wrong_label] if claim.is_limit else [contradicted_echo, wrong_label, wrong_date, wrong_statistic]
    checks.append(wrong_sense)
    if held.ref == MESSAGE:
        checks = [] if claim.is_limit else [contradicted_echo]
    return next((reason for check in checks if (reason := check(claim, held, case))), None)


def _is_measured(claim: Statement) -> bool:
    unit = claim.mention.unit
    return unit is not None and (unit.is_physical or bool(unit.of & {"%", "$", "€", "£"}))


def _absence(claim: Statement, case: Case) -> str:
    mention = claim.mention
    if mention.number and any(held.mention.number == -mention.number for held in case.sources.by_kind["number"]):
        return "The sources give this number with the opposite sign."
    return f"No source has this {mention.kind}."


def _date_lone_number(case: Case) -> None:
    """An answer with one number and one date ties them together, however far apart they are."""
    numbers = [claim for claim in case.answer.statements if claim.mention.kind == "number"]
    dates = [claim for claim in case.answer.statements if claim.mention.kind == "date"]
    if len(numbers) == len(dates) == 1 and not numbers[0].dates and not dates[0].name:
        sentence = case.answer.masked[slice(*dates[0].sentence)]
        if not wording.CONTRAST.search(sentence) and not wording.NEGATION.search(sentence):
            numbers[0].dates = case.answer.dates(dates[0].sentence)


def _dates_borne_out(claim: Statement, outcome: Held | str, case: Case) -> dict[Statement, Held]:
    """A date that is stated with a number only has to exist: whether the two belong together was the number's check."""
    found = {}
    for day in claim.dates:
        statement = case.answer.statement_at[day.start]
        matches = find_matches(statement, case.sources)
        own = [held for held in matches if isinstance(outcome, Held) and held.line == outcome.line]
        if matches:
            found[statement] = (own or matches)[0]
    return found


def _is_name(claim: Statement, case: Case) -> bool:
    """A short word with a digit, such as B12, that the sources or the question use in a name."""
    mention = claim.mention
    if mention.kind != "identifier" or not re.fullmatch(r"(?=.{2,5}$)[A-Za-z]+\d\d?[A-Za-z]*", mention.text):
        return False
    if any(held.reading and held.mention.key == mention.key for held in case.sources.by_kind["identifier"]):
        return False
    spaced = re.sub(r"(\d+)", r"[ -]?\1", mention.key)
    # The sources may hold only the end of the name (A1c), or spell it out.
    is_written = re.search(rf"(?<![a-z0-9]){spaced}(?!\d)|\b[a-z]{{1,2}}{re.escape(mention.key)}\b", case.sources.text)
    return is_written is not None or case.sources.vocabulary.expands(mention.key)


def _is_tally(claim: Statement, case: Case) -> bool:
    """The answer is counting its own items ("two options"), and the sources count no such thing."""
    mention = claim.mention
    if mention.kind != "number" or mention.unit or not mention.noun:
        return False
    identifiers = {other.key for other in case.answer.mentions if other.kind == "identifier"}
    is_listed = mention.number in count_items(case.answer.text) | {len(identifiers) or None}
    if not is_listed and not (mention.in_words and mention.number <= 10):
        return False
    named = case.terms(claim.name) | {mention.noun}
    return not any(
        (held.statistic == "count" and held.terms & named and not is_listed)
        or (held.mention.noun == mention.noun and not is_listed)
        or (held.statistic == "count" and held.terms <= named | case.asked_terms)
        for held in case.sources.by_kind["number"]
    )
