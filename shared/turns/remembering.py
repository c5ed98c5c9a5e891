"""Picks the recent and the recalled messages that a turn may show."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice

import numpy as np

from shared.memory import recall
from shared.memory.matching import match
from shared.memory.past import looks_back
from shared.memory.transcript import Transcript
from shared.prompt.material import Remembered
from shared.search.vectors import Meanings
from shared.text.question import Question, read_question
from shared.turns.scope import Scope
from shared.turns.turn import Turn

_COLD = timedelta(days=1)
_CHARS_PER_TOKEN = 5  # generous: the compiler counts, and this only bounds what it is handed
_STATEMENT_SHARE = 0.25
_SHORTEST_CHARS = 25
_FOLLOWED, _LOOKS_BACK = 3, 20


class Remembering:
    def __init__(self, turn: Turn, transcript: Transcript, scope: Scope) -> None:
        self._turn, self._transcript, self._scope = turn, transcript, scope
        self._visible = transcript.visible_to(turn.view.subject).copy() if len(transcript) else np.zeros(0, bool)
        if turn.first_entry is not None:  # the question is not its own past
            self._visible[turn.first_entry :] = False
        self._limits = turn.named_profile.profile.budget
        self.scrubbed: set[int] = set()

    def exchanges(self, recent_tokens: int) -> Iterator[tuple[Remembered, ...]]:
        """The buffer, newest first. Another day's talk is recalled like any other, unless the question leans on it."""
        question, now = self._scope.question, self._turn.attempt.started_at
        leans = len(question.telling) < 2
        room, latest = recent_tokens * _CHARS_PER_TOKEN, True
        for numbers in self._buffer():
            entries = [self._transcript[number] for number in numbers]
            if now - entries[-1].at > _COLD:
                if entries[-1].imported and entries[-1].turn:  # older history, imported between turns
                    continue
                if not (latest and leans):
                    return
            # "Yes, do that" needs the last exchange, even if that was about going back to an old value.
            raised = entries[0].text if latest and not looks_back(entries[0].text) else ""
            exchange = tuple(filter(None, (self._current(number, raised=raised) for number in numbers)))
            # An answer with its question gone would open the buffer with the assistant, or answer the wrong thing.
            if exchange and exchange[0].entry.role != "assistant":
                yield exchange
            if (room := room - sum(len(entry.text) for entry in entries)) < 0:
                return
            latest = False

    def questions(self) -> list[Question]:
        """The user's last few messages, the newest first, for a follow-up to go on from."""
        numbers = np.flatnonzero(self._visible[-_LOOKS_BACK:]) + max(len(self._visible) - _LOOKS_BACK, 0)
        said = (self._transcript[number] for number in numbers[::-1].tolist())
        asked = (entry for entry in said if entry.role == "user" and not entry.part)
        return [read_question(entry.text, entry.at.date()) for entry in islice(asked, _FOLLOWED)]

    def recalled(self, meanings: Meanings) -> Iterator[Remembered]:
        question = self._scope.question
        room = min(self._limits.recall_tokens, self._turn.model.budget.room_tokens) * _CHARS_PER_TOKEN
        room = room if question.asks else int(_STATEMENT_SHARE * room)
        seen = {question.text}
        for number in self._ranked(meanings) if room and self._visible.any() else ():
            shown = None if self._transcript[number].text in seen else self._current(number, dated=True)
            if shown and shown.entry.text not in seen:
                seen.add(shown.entry.text)
                yield shown
                room -= len(shown.entry.text)
            else:
                room -= _SHORTEST_CHARS  # or a long run of repeats would be read to its end
            if room < 0:
                return

    def _ranked(self, meanings: Meanings) -> Sequence[int]:
        question, synonyms = self._scope.question, self._turn.named_profile.profile.all_synonyms
        matches = match(question, self._transcript, self._visible, synonyms, meanings)
        if matches is None:
            return []
        if question.asks:
            return recall.for_a_question(matches, self._transcript, self._visible)
        return recall.for_a_statement(matches, self._transcript)

    def _buffer(self) -> Iterator[list[int]]:
        """Each message of the user with all that answered it, the newest first."""
        start, numbers = self._turn.view.buffer_start, list[int]()
        for number in (start + np.flatnonzero(self._visible[start:]))[::-1].tolist():
            numbers.insert(0, number)
            if (entry := self._transcript[number]).role == "user" and not entry.part:
                yield numbers
                numbers = []

    def _current(self, number: int, *, dated: bool = False, raised: str = "") -> Remembered | None:
        """A question about the past brings back what the user said, under its date. Old answers stay out."""
        entry, scope = self._transcript[number], self._scope
        answer = entry.role == "assistant"
        if answer and not entry.imported and self._turn.view.standing.discards(entry.turn):
            return None
        text = (scope.dated_supersession if dated and not answer else scope.supersession).scrub_entry(entry, raised)
        if text and answer:
            text = scope.rulings.scrub_answer(text)
        if text != entry.text:
            self.scrubbed.add(number)
            entry = entry.model_copy(update={"text": text or ""})
        return Remembered(number=number, entry=entry) if entry.text.strip() else None
