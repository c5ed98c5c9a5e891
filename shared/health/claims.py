"""Reads what an answer states as so, in a form that can be compared with a later answer."""

import re
from collections import defaultdict
from collections.abc import Iterator

from shared.health.observation import Observation
from shared.health.watch import Claim
from shared.health.wording import (
    SUPPOSING,
    cue,
    mentions_in,
    plain,
    quoted,
    sentences_of,
    telling_terms,
    value_of,
    without,
)
from shared.text.mentions import Mention
from shared.text.terms import content_terms, stems, words

POLARITY = "so or not"
_VERBS = """is are was were be has have had equals equal cost costs come comes total totals take takes last lasts
    use uses run runs listen listens start starts begin begins end ends expire expires arrive arrives depart departs
    leave leaves close closes open opens weigh weighs contain contains hold holds allow allows require requires
    support supports remain remains stand stands get gets receive receives owe owes pay pays live lives can must
    will does do"""
_LINK = re.compile(rf"\b(?:{'|'.join(_VERBS.split())})\b|:\s|=", re.IGNORECASE)
# These join a thing to its value, or name the value's type. Two wordings of one claim may differ in them.
_LIGHT = telling_terms(
    """equal come take last use run listen remain stand get receive hold contain allow set within around
    approximately roughly window period amount value number limit length duration size figure date time level cost price
    fee charge updated
    schedule due located full"""
)
# With a verb that is not listed, a sentence still makes a claim if it opens with a definite thing.
_SOME_VERB = re.compile(
    r"(?:(?:the|your|our|its|his|her|their) (?:\S+ ){1,4}?|\w+ \S*\d\S* )[a-z]{2,}(?:s|ed) ", re.IGNORECASE
)
# "The region of cluster C-12 is" asks for one value, whatever the words that follow.
_ATTRIBUTE = re.compile(r"the (?:\w+ ){1,3}(?:of|for|on) (?:\w+ ){0,2}\S*\d\d\S* is (?:([a-z]+)\.?$)?", re.IGNORECASE)
_SAME_AS = {"yearly": "annual", "leaves": "departs", "begins": "starts", "finishes": "ends"}
_MOVING = cue(
    """next|progress|remaining|left|so far|yet|elapsed|another|also|too
    |(?:step|attempt|iteration|batch|round)(?! size| limit| cap)"""
)
_OWN_DOING = re.compile(r"\bI (?!recommend|suggest|can confirm)|\b(?:we|We) have\b|\b[Pp]lease\b|\b[Ll]et\b")
_LEAD_IN = re.compile(
    r"^(?:(?:yes|no|so|well|ok|okay|sure|unfortunately|again|remember|note|as (?:I|we) \w+(?: \w+)?)[,:] "
    r"|(?:please note|note|I can confirm|I see|I found|remember) that )+",
    re.IGNORECASE,
)
_JOINT = re.compile(r",? (?:and|but|while|whereas) (?=(?:the|your|its|our|it|you|we)\b)|, (?:so|which|because) ")
_LISTED = re.compile(r"[-*+•|]|\d+[.)]")
_NEGATION = cue("not|no|never|non|none|neither")
_NAME = re.compile(r"(?:(?:on|in|at|by|to|use|using|be) )*([A-Z][\w+#-]+(?: [A-Z][\w+#-]+)*)")
_OPPOSITES = {
    stems([negative])[0]: stems([positive])[0]
    for pair in """disabled/enabled denied/approved rejected/approved declined/approved failed/passed false/true
        forbidden/allowed prohibited/allowed optional/required absent/present offline/online unsafe/safe invalid/valid
        ineligible/eligible unavailable/available unsupported/supported impossible/possible incompatible/compatible
        nonrefundable/refundable inactive/active unencrypted/encrypted unpaid/paid unable/able abnormal/normal
        negative/positive excluded/included incorrect/correct unhealthy/healthy""".split()  # noqa: SIM905
    for negative, positive in [pair.split("/")]
}
_SCALES = {
    term: scale
    for scale, members in {
        "how often": "hourly daily weekly monthly quarterly annual",
        "weekday": "monday tuesday wednesday thursday friday saturday sunday",
        "direction": "rising falling flat",
    }.items()
    for term in content_terms(members)
}
_STATE = frozenset(words("status state stage priority severity type tier"))
_MOST_CLAIMS = 20


def read_claims(seen: Observation) -> list[tuple[Claim, str]]:
    """Each with its value as written. A topic that the answer gives several values is a list, and is left out."""
    asked = telling_terms(plain(seen.asked)) - _LIGHT
    found: dict[object, list[tuple[Claim, str]]] = defaultdict(list)
    for sentence in sentences_of(seen.said):
        text = plain(sentence)
        if text.endswith(("?", ":")) or SUPPOSING.search(text):
            continue
        listed = bool(_LISTED.match(sentence.removeprefix("**")))
        for statement in _JOINT.split(_LEAD_IN.sub("", text)):
            for topic, anchors, kind, value, written in _read(statement, listed=listed):
                claim = Claim(
                    turn=seen.turn,
                    subject=seen.subject,
                    quote=quoted(sentence),
                    topic=topic,
                    anchors=anchors,
                    kind=kind,
                    value=value,
                    asked=frozenset(sorted(asked - topic - set(content_terms(statement)))[:20]),
                )
                found[topic, anchors, kind].append((claim, written))
    return [same[0] for same in found.values() if len({claim.value for claim, _ in same}) == 1][:_MOST_CLAIMS]


def same_matter(one: Claim, other: Claim) -> bool:
    """Any word of substance that only one has may be what sets them apart, as in "the fee" and "the late fee"."""
    if (one.subject, one.kind, one.anchors) != (other.subject, other.kind, other.anchors):
        return False
    if one.topic == other.topic:
        return True
    # "Order A-17" and "A-17" are one thing.
    spare = _LIGHT | (_labels(one) | _labels(other) if one.anchors else frozenset())
    shared = one.topic & other.topic
    return (one.topic ^ other.topic) <= spare and bool(shared - _LIGHT or (shared and one.anchors))


def _labels(claim: Claim) -> frozenset[str]:
    """The words that stand directly before an anchor."""
    text = claim.quote
    mentions = (one for one in mentions_in(text) if value_of(one) in claim.anchors)
    return frozenset(term for one in mentions for term in stems(words(text[: one.start])[-1:]))


def _read(text: str, *, listed: bool) -> Iterator[tuple[frozenset[str], frozenset[str], str, str, str]]:
    attribute = _ATTRIBUTE.match(text)
    if (_MOVING.search(text) and not attribute) or _OWN_DOING.search(text):
        return
    mentions = mentions_in(text)
    link = _LINK.search(text, 1) or _SOME_VERB.match(text)
    if not link:
        return
    # An item of a list takes its meaning from a heading, unless it says which thing it is about.
    if listed and not any(one.kind == "identifier" and one.start < link.start() for one in mentions):
        return
    stated = [one for one in mentions if one.start >= link.end()]
    chosen = next((one for one in stated if one.kind != "identifier" and not _is_label(text, one, stated)), None)
    if not chosen and stated and telling_terms(text[link.end() : stated[0].start]) <= _LIGHT | {"version"}:
        chosen = stated[0]
    rest = words(_NEGATION.sub(" ", without(text, mentions)))
    terms = telling_terms(" ".join(_SAME_AS.get(word, word) for word in rest))
    everything = frozenset(map(value_of, mentions))
    denied = len(_NEGATION.findall(text)) % 2 == 1

    if chosen and not denied:
        kind = _kind(chosen)
        topic = terms - ({chosen.noun} if chosen.kind == "number" else set())
        anchors = frozenset(value_of(one) for one in mentions) - {value_of(chosen)}
        if topic or anchors:
            yield topic, anchors, kind, value_of(chosen), chosen.text
    elif not denied and len(scaled := terms & _SCALES.keys()) == 1:
        [term] = scaled
        if len(terms) > 1:
            yield terms - scaled, everything, _SCALES[term], term, term
    elif not denied and (name := _NAME.match(text[link.end() :].lstrip())):
        value = telling_terms(name[1])
        if value and terms - value - _LIGHT:
            yield terms - value, everything, "name", " ".join(sorted(value)), name[1]
    elif not denied and attribute and attribute[1] and not _STATE.isdisjoint(words(text)):
        yield terms - telling_terms(attribute[1]), everything, "name", attribute[1].lower(), attribute[1]
    turned = len(terms & _OPPOSITES.keys()) % 2 == 1
    topic = frozenset(_OPPOSITES.get(term, term) for term in terms)
    if len(topic | everything) >= 2 and (denied or not chosen):
        yield topic, everything, POLARITY, "no" if denied != turned else "yes", ""


def _is_label(text: str, mention: Mention, stated: list[Mention]) -> bool:
    """In "gate 4 at 10:30", the 4 says which gate. With nothing after it, it is the value."""
    bare = mention.kind == "number" and not mention.unit and not mention.pair
    after_noun = bool(telling_terms(" ".join(words(text[: mention.start])[-1:])) - _LIGHT)
    return bare and after_noun and any(one.start > mention.start and one.kind != "identifier" for one in stated)


def _kind(mention: Mention) -> str:
    if mention.kind != "number":
        return mention.kind
    unit = mention.unit
    return f"number {sorted(unit.of)} {sorted(unit.per)}" if unit else f"number {mention.noun}"
