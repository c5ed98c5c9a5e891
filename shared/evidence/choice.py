"""Which tables a question is about, with what a follow-up inherits from the questions before it."""

from collections.abc import Sequence
from dataclasses import replace

from shared.data.sql.views import View
from shared.evidence.matches import Match, match_tables
from shared.evidence.tables import TableEvidence
from shared.search.vectors import Meanings
from shared.text.question import Question
from shared.text.synonyms import Synonyms


def choose_tables(
    views: Sequence[View], question: Question, earlier: Sequence[Question], synonyms: Synonyms, meanings: Meanings
) -> list[TableEvidence]:
    """A question that names no value goes on with the values that the last one to name any had named."""
    own = match_tables(question, views, synonyms, meanings)
    found = [TableEvidence.of(match, question) for match in own]
    if views and (question.weights or question.dates) and not any(hit.stands for one in own for hit in one.values):
        found = _inherited(found, views, question, earlier, synonyms)
    if question.dates and all(hit.guessed for one in found for hit in one.match.hits):
        dated = (
            TableEvidence.of(Match(view), question)
            for view in views
            if view.table.time and not view.table.time.inherited and all(view is not one.view for one in found)
        )
        found = [*found, *[replace(one, groups=one.groups[:-1]) for one in dated if len(one.groups) > 1][:4]]
    tops = [view for view in views if view.table.info.parent is None or view.table.info.subset]
    if not found and len(tops) == 1 and question.telling and tops[0].dataset.catalog.read_as != "text":
        found = [TableEvidence.of(Match(tops[0]), question)]
    return found


def _inherited(
    own: list[TableEvidence], views: Sequence[View], question: Question, earlier: Sequence[Question], synonyms: Synonyms
) -> list[TableEvidence]:
    fallback = None
    for before in earlier:
        matches = match_tables(before, views, synonyms, Meanings(None))
        fallback = fallback or ((before, matches) if matches else None)
        if any(match.values for match in matches):
            break
    else:
        if own or fallback is None:
            return own
        before, matches = fallback
    asked = replace(question, dates=question.dates or before.dates)
    named = {one.view: [hit for hit in one.match.hits if hit.value is None] for one in own}
    inherited = [
        TableEvidence.of(Match(match.view, [*named.get(match.view, ()), *match.hits], match.entries), asked)
        for match in matches[:2]
    ]
    leads = [one for one in own if one.match.is_named or one.match.values or one.match.entries]
    about_a_record = [one for one in inherited if one.groups and one.groups[0].identifies and one.view in named]
    return [*about_a_record, *leads, *(one for one in inherited if one not in about_a_record)]
