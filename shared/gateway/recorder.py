"""Writes a request and its reply to their session. It takes no claim, so no request waits for another's model."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import cached_property
from threading import Lock

from clearhead.core.loop.additions import Addition, Hidden, Marker
from clearhead.core.loop.outcome import Outcome
from clearhead.core.types.base import Stored
from clearhead.core.types.chat import Call, Message
from clearhead.core.types.ids import digest, new_token
from clearhead.core.types.problem import Problem
from shared.additions.kept import SessionNote
from shared.gateway.keeper import Asked
from shared.gateway.standing import Standing
from shared.gateway.subjects import Subjects
from shared.gateway.threads import Threads
from shared.memory.extraction import Extraction
from shared.memory.state import Fact
from shared.sessions import turn_log
from shared.sessions.claims import is_live
from shared.sessions.document import Address, Attempt, SessionDocument
from shared.sessions.engine import Engine
from shared.sessions.exchanges import Packer, name_of
from shared.sessions.record import ADDITIONS, Arrival, Index, Record, Said, page_name, remove_additions
from shared.sessions.snapshot import ERASED, Changes, Snapshot
from shared.sessions.subject_marks import mark_subject
from shared.sessions.subjects import heard, publish
from shared.types.turn import TurnResult

_READS_AT_ONCE = 16
_writing = [Lock() for _ in range(256)]
"""Writes to one session take turns within a process, which spares them from being tried again."""


class _Added(Stored):
    additions: tuple[SessionNote | Hidden | Marker, ...]


class Recorder:
    def __init__(self, asked: Asked, engine: Engine, address: Address, subject: str | None) -> None:
        """`subject` is that of this request alone. Without it, the session's holds."""
        self._asked, self._engine, self._address = asked, engine, address
        self._sessions, self._blobs = asked.runtime.sessions, asked.runtime.sessions.blobs
        self.document = self._opened(subject)
        stored = self._sessions.snapshot(self.document.head)
        stored.check_subject(named=subject is not None)
        self._stored = stored.model_copy(update={"subject": stored.subject if subject is None else subject})
        self._heard = Changes(facts=tuple(self._lasting_facts()))
        self._learned: Extraction | None = None
        self.view = self._changes(self._stored).apply(self._stored) if self._heard.facts else self._stored
        self.record = Record(self._blobs, self.document)
        self.subjects = Subjects(asked.request, self.record, self.view, datetime.now(UTC))
        self._is_recorded = False
        self._pages: dict[str, Sequence[Said]] = {}

    def is_live(self) -> bool:
        return self._sessions.read_live(self.document.id, self.document.prefix) is not None

    def is_new(self, at: int) -> bool:
        known = self.record.arrival(self.subjects.marks[at], self._asked.request.messages[at])
        return known is None or not self._covers(known, self.subjects.here)

    def learn(self, extraction: Extraction) -> Snapshot:
        """Returns the session with what the router found, which is stored with the request."""
        self._learned = extraction
        self.view = self._changes(self._stored).apply(self._stored)
        return self.view

    def additions(self, anchors: Sequence[str]) -> list[Addition]:
        """One that went with an item of data is simply not found."""
        keys = self.record.additions(list(map(self._of_this_subject, anchors)))
        if len(unread := [key for key in keys if self._blobs.cached(key) is None]) > 1:
            with ThreadPoolExecutor(_READS_AT_ONCE) as pool:
                list(pool.map(lambda key: self._blobs.find(key, _Added), unread))
        found = (self._blobs.find(key, _Added) for key in keys)
        return [addition for one in found if one for addition in one.additions]

    def record_request(self, additions: Sequence[Addition] = ()) -> None:
        """Raises if the session has been deleted or erased from meanwhile, since the prompt may hold what went."""
        if self._is_recorded and not additions:
            return
        is_first, self._is_recorded = not self._is_recorded, True
        arriving, index = list(self.subjects.arriving()) if is_first else [], Index(additions=self._saved(additions))

        def advance(current: SessionDocument) -> SessionDocument:
            before, current = self._sessions.snapshot(current.head), self._with_page(current, arriving, index)
            if deleted := {ref.key for ref in self.view.data} - {ref.key for ref in before.data}:
                remove_additions(self._blobs, current, deleted)
            if not (is_first and (self._learned or self._heard.facts)):
                return current
            backlog = {"unextracted": self._learned.backlog} if self._learned else {}
            after = self._changes(before).as_edit(before).model_copy(update=backlog)
            return self._sessions.with_snapshot(current, after)

        self._commit(advance)
        if is_first and self._learned:
            publish(self._sessions, self._address.tenant, self._asked.named, self.view.subject, self._learned.facts)

    def record_reply(
        self, standing: Standing, result: TurnResult, helper_calls: Sequence[Call]
    ) -> tuple[TurnResult, int | None]:
        """The exchange becomes the session's next turn, unless a turn that is running or waiting has that number."""
        outcome, given, now = standing.outcome, self._asked.request.messages, datetime.now(UTC)
        threads, here = Threads(self.record, given, outcome.said), self.subjects.here._replace(at=now)
        arriving = [(mark, one, here) for mark, one in zip(threads.marks[len(given) :], outcome.said, strict=True)]
        names, turns = self._saved(outcome.additions), list[tuple[Snapshot, TurnResult]]()
        exchange = name_of(outcome.report.id, self.view.deletions)
        places = self._keep_exchange(exchange, outcome, helper_calls, threads.new_from)

        def advance(current: SessionDocument) -> SessionDocument:
            turns.clear()
            before = self._sessions.snapshot(current.head)
            is_busy = before.paused or (current.claim and is_live(current.claim, self._engine))
            if is_busy or before.deletions != self.view.deletions:
                self._blobs.remove(self.document.prefix + exchange)
                places.clear()
            if is_busy:
                return self._with_page(current, arriving, Index(additions=names))
            attempt = Attempt.on(current, outcome.report.id, self.subjects.here.at, request_digest="", key_digest=None)
            index = Index(additions=names, places=places, threads=threads.onward(attempt.turn))
            current = self._with_page(current, arriving, index)
            receipt = result.receipt.model_copy(update={"subject": self._owner(before)})
            after, turn = standing.after(before, attempt.turn, result.model_copy(update={"receipt": receipt}))
            turns.append((after, turn))
            record = turn_log.TurnRecord(
                attempt=attempt, at=now, message=self._message, result=turn, steps=0, thread=threads.own(attempt.turn)
            )
            self._blobs.remove(attempt.key(turn_log.RECORD))  # a try that met a conflict has left another number there
            self._blobs.save(attempt.key(turn_log.RECORD), record)
            turn_log.file_last_turn(self._blobs, current, attempt)
            return self._sessions.with_snapshot(current, after).model_copy(update={"last_turn": attempt, "claim": None})

        try:
            self._commit(advance)
        except Problem as problem:
            if problem.code != "session_deleted":
                raise
            turns.clear()
        for after, turn in turns:
            standing.report(self._address.name, after, turn)
            return turn, turn.turn
        return result, None

    def _keep_exchange(
        self, name: str, outcome: Outcome, helper_calls: Sequence[Call], new_from: int
    ) -> dict[str, str]:
        """Returns the places of its parts. What was erased is not stored again, nor are the calls that showed it."""
        given, erased = outcome.came.messages, self.subjects.erased
        came = outcome.came.model_copy(update={"messages": [one for at, one in enumerate(given) if at not in erased]})
        shows_erased = erased and outcome.calls[0].prompt.messages == given
        calls = () if shows_erased else (*helper_calls, *outcome.calls)
        packer = Packer(self.record, self.view.deletions, self._pages)
        kept = packer.pack(came, new_from - sum(at < new_from for at in erased), calls, outcome.said)
        self._blobs.raw.create(self.document.prefix + name, kept.model_dump_json().encode())
        return packer.places(name)

    def _opened(self, subject: str | None) -> SessionDocument:
        document = self._sessions.open(self._address)
        if subject is not None:
            mark_subject(self._blobs, document, subject)
            document = self._sessions.name_first_subject(document, subject)
        return document

    def _lasting_facts(self) -> Iterable[Fact]:
        turn = self.document.turn_count + 1
        return heard(self._sessions, self._address.tenant, self._asked.named, self._stored, turn)

    def _changes(self, current: Snapshot) -> Changes:
        """The first subject may have been named since the router read a message that had none."""
        learned, owner = self._learned or Extraction(), {"subject": self._owner(current)}
        facts = (*self._heard.facts, *(fact.model_copy(update=owner) for fact in learned.facts))
        return Changes(facts=facts, tasks=tuple(task.model_copy(update=owner) for task in learned.tasks))

    def _owner(self, current: Snapshot) -> str | None:
        first = current.first_subject
        return first.name if first and self._stored.first_subject is None else self._stored.subject

    @property
    def _message(self) -> str:
        """What the user has just said. A step of work has none."""
        newest = self._asked.request.messages[self.subjects.newest :][:1]
        return "".join(one.content for one in newest if one.role == "user")

    def _of_this_subject(self, anchor: str) -> str:
        """What was added before any subject was named stays the first one's."""
        subject, first = self.view.subject, self.view.first_subject
        return anchor if first is None or subject == first.name else f"{self._tag}{anchor}"

    @cached_property
    def _tag(self) -> str:
        return digest(self.view.subject or "")[:12]

    def _covers(self, known: Arrival, new: Arrival) -> bool:
        return known.owner(self.view) in (None, new.owner(self.view)) or new.subject in known.also

    def _saved(self, additions: Sequence[Addition]) -> dict[str, tuple[str, ...]]:
        """By anchor, the names of the blobs."""
        names: dict[str, tuple[str, ...]] = {}
        for anchor in dict.fromkeys(one.anchor for one in additions):
            added = _Added.model_validate({"additions": [one for one in additions if one.anchor == anchor]})
            self._blobs.save(f"{self.document.prefix}{ADDITIONS}{(name := f'{new_token()}.json')}", added)
            names[self._of_this_subject(anchor)] = (name,)
        return names

    def _with_page(
        self, current: SessionDocument, arriving: Iterable[tuple[str, Message, Arrival]], index: Index
    ) -> SessionDocument:
        """Another request may have recorded the same messages since this one began."""
        record, arrivals, said = Record(self._blobs, current), dict[str, Arrival](), list[Said]()
        request = self._asked.request
        pinned = {id(request.messages[at]) for at in request.pinned}
        for mark, message, arrival in arriving:
            known = arrivals.get(mark) or record.arrival(mark, message)
            if known and self._covers(known, arrival):
                continue
            arrivals[mark] = known._replace(also=(*known.also, arrival.subject)) if known else arrival
            if arrival.owner(self.view) != ERASED:
                said.append(Said.of(message, arrival=arrival, turn=current.turn_count, pinned=id(message) in pinned))
        if not (arrivals or index.size):
            return current
        written = record.with_page(said, index.model_copy(update={"arrivals": arrivals}))
        self._pages[page_name(written.record[-1])] = said
        return written.model_copy(update={"updated_at": datetime.now(UTC)})

    def _commit(self, advance: Callable[[SessionDocument], SessionDocument]) -> None:
        try:
            with _writing[hash(self.document.id) % len(_writing)]:
                self._sessions.update(self.document.id, self.document.prefix, advance)
        except Problem as problem:
            if problem.code == "session_deleted":  # what was just written must not wait for the sweep
                self._blobs.erase(self.document.prefix)
            raise
