"""Finds an answer that goes against what was stated before: with another value, or by taking a closed thing for open.

It compares words, and parses no grammar. Anything new that comes in may account for a change, and so excuses it.
"""

import re
from collections.abc import Iterator, Sequence

from clearhead.core.signals.observation import Observation, ToolUse
from clearhead.core.signals.watch import Statement, signal
from clearhead.core.text.cues import NEGATION, cue
from clearhead.core.text.cuts import quoted
from clearhead.core.text.fillers import telling_terms
from clearhead.core.text.memo import memo
from clearhead.core.text.mentions import Mention, find_mentions
from clearhead.core.text.numbers import plain_digits
from clearhead.core.text.prose import READ_CHARS, plain, sentences_of
from clearhead.core.text.sentences import LIST_MARK
from clearhead.core.types.health import Signal

OPEN, CLOSED = "open", "closed"
OWNS_TO_A_CHANGE = cue(r"now|no longer|actually|correction|mistaken?|wrong|sorry|apolog\w+|changed|updated|reopened")

# A thing with a number, which is what its sentence is about: "PR #400", "Issue 52" or "The order W-5521".
_THING = r"(?!(?:if|once|when|until|after) )(?:\w+ ){0,2}?(?P<name>#\d+|[a-z]+[ -]?\d[\w-]*)"
_ENDED = "merged|closed|resolved|fixed|cancell?ed|deleted|completed|delivered|paid"
_STATUSES = {
    CLOSED: re.compile(rf"{_THING} (?:is|was|has been) (?:{_ENDED})\b"),
    OPEN: re.compile(rf"{_THING} (?:is|remains) (?:still )?(?:open|pending|active|ongoing|unresolved|unpaid)\b"),
}
_LIST_ITEM = re.compile(rf"\W*(?:{LIST_MARK}|\|)\**\s")
_LEAST_TERMS = 2
_KEPT_STATEMENTS = 40


def still_standing(earlier: Sequence[Statement], seen: Observation, novel: Sequence[ToolUse]) -> list[Statement]:
    """After a turn's input. A closed thing stays so until the input names it. Any other statement outlasts no news."""
    if not earlier or seen.state_changed:
        return []
    asked = telling_terms(seen.asked[:READ_CHARS])
    inputs = [seen.asked, *(f"{use.arguments} {use.result}" for use in novel)]

    def stands(one: Statement) -> bool:
        if one.value == CLOSED:
            return not any(number in text for number in re.findall(r"\d+", " ".join(one.matter)) for text in inputs)
        return not novel and asked <= one.matter

    return [one for one in earlier if one.subject == seen.subject and stands(one)]


def read_statements(seen: Observation) -> list[Statement]:
    stated = latest(_stated_in(seen.said))
    return [one.model_copy(update={"turn": seen.turn, "subject": seen.subject}) for one in stated]


def latest(statements: Sequence[Statement]) -> tuple[Statement, ...]:
    """The last word on each matter."""
    return tuple({one.matter: one for one in statements}.values())[-_KEPT_STATEMENTS:]


def slips(standing: Sequence[Statement], stated: Sequence[Statement], seen: Observation) -> Iterator[Signal]:
    """Each `stale_reference` and `contradiction` in the answer."""
    for turn, sentence in seen.outdated:
        said = [(turn, ""), (seen.turn, quoted(sentence))]
        yield signal("stale_reference", said, "An answer treats as current a fact that had been superseded.")
    before = {one.matter: one for one in standing}
    for one in stated:
        earlier = before.get(one.matter)
        if not earlier or earlier.value == one.value or OWNS_TO_A_CHANGE.search(seen.said[:READ_CHARS]):
            continue
        said = [(earlier.turn, earlier.quote), (one.turn, one.quote)]
        if earlier.value == CLOSED:
            yield signal("stale_reference", said, "An answer treats as open what had been closed.")
        elif earlier.value != OPEN and one.written not in seen.traced:  # a source may bear out the new value
            yield signal("contradiction", said, "Two answers differ on one matter, with nothing new in between.")


@memo(2_000_000)
def _stated_in(answer: str) -> list[Statement]:
    """A question and a heading state nothing, and an item of a list takes its meaning from its heading."""
    sentences = (one for one in sentences_of(answer) if not plain(one).endswith(("?", ":")))
    stated = [_read(one) for one in sentences if not _LIST_ITEM.match(one)]
    return [one for one in stated if one.value in _STATUSES or len(one.matter) >= _LEAST_TERMS]


def _read(sentence: str) -> Statement:
    """Its value is a status, or else a quantity, or else whether it says "not". Its other words are the matter."""
    text, quote = plain(sentence), quoted(sentence)
    for status, pattern in _STATUSES.items():
        if found := pattern.match(text.casefold()):
            return Statement(quote=quote, matter=frozenset([f"status of {found['name']}"]), value=status)
    if NEGATION.search(text):
        return Statement(quote=quote, matter=telling_terms(NEGATION.sub(" ", text)), value="no")
    if quantity := _quantity_in(text):
        # Values of different kinds, such as days and dollars, are different matters.
        kind = f"in {sorted(quantity.unit.of)} {sorted(quantity.unit.per)}" if quantity.unit else f"as {quantity.kind}"
        value, others = _value_of(quantity), telling_terms(f"{text[: quantity.start]} {text[quantity.end :]}")
        matter = others.difference(value.split("/")) | {kind}  # the second half of 145/92 stands past the end
        return Statement(quote=quote, matter=matter, value=value, written=quantity.text)
    return Statement(quote=quote, matter=telling_terms(text), value="yes")


def _quantity_in(text: str) -> Mention | None:
    """The first amount, or else the first date or time. A bare number may well say which thing is meant."""
    mentions = find_mentions(text)
    amounts = [one for one in mentions if one.unit or one.pair]
    moments = [one for one in mentions if one.kind in ("date", "time")]
    return next(iter(amounts or moments), None)


def _value_of(quantity: Mention) -> str:
    """The same for each spelling of a value. A date is often written without its year."""
    if quantity.kind == "number":
        return "/".join(map(plain_digits, quantity.pair or (quantity.number,)))
    return f"{quantity.periods[0].first:%m-%d}" if quantity.periods else quantity.key
