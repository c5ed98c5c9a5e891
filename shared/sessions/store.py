"""Reads and commits sessions. Every change is one conditional write of the document, after its blobs are written."""

import random
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime

from clearhead.core.types.base import Stored
from clearhead.core.types.ids import digest, new_token
from clearhead.core.types.problem import Problem
from shared.data.catalog import DataRef
from shared.sessions.document import Address, SessionDocument, Summary
from shared.sessions.snapshot import FirstSubject, Snapshot
from shared.sessions.snapshot_store import load_snapshot, save_snapshot
from shared.sessions.subject_marks import has_marks
from shared.sessions.summary import with_turn_counted
from shared.stores.blobs import BlobGone, Blobs
from shared.stores.protocols import Conflict, StateStore

ERASING = "erasing"
"""The kind, in the state store, of a document whose blobs are being removed."""
_TRIES = 40
NAME = "name.json"


class _Name(Stored):
    name: str


def no_session() -> Problem:
    return Problem(404, "no_session", "There is no such session.", "Check the id. A turn or an upload creates one.")


def was_deleted() -> Problem:
    return Problem(
        409, "session_deleted", "The session was deleted meanwhile.", "Send the request again to start anew."
    )


class SessionStore:
    def __init__(self, store: StateStore, blobs: Blobs) -> None:
        self.store = store
        self.blobs = blobs

    def read(self, document_id: str) -> tuple[SessionDocument, str] | None:
        found = self.store.read(document_id)
        return (SessionDocument.model_validate(found.body), found.etag) if found else None

    def find(self, address: Address) -> SessionDocument | None:
        found = self.read(address.document_id)
        return self.upgraded(found[0]) if found and not found[0].erased else None

    def get(self, address: Address) -> SessionDocument:
        if document := self.find(address):
            return document
        raise no_session()

    def read_live(self, document_id: str, prefix: str) -> tuple[SessionDocument, str] | None:
        """The session that a request began with, and never a new one that has taken its id."""
        found = self.read(document_id)
        return found if found and not found[0].erased and found[0].prefix == prefix else None

    def current(self, document_id: str, prefix: str) -> SessionDocument:
        if found := self.read_live(document_id, prefix):
            return found[0]
        raise was_deleted()

    def explain(self, gone: BlobGone) -> Problem:
        """A delete leaves its tombstone before it removes any blob, so a blob that has none was really lost."""
        prefix = "/".join(gone.key.split("/")[:2]) + "/"
        return was_deleted() if self.store.read(tombstone_id(prefix)) else gone

    def open(self, address: Address) -> SessionDocument:
        """Creates the session if there is none."""
        for _ in range(_TRIES):
            found = self.read(address.document_id)
            if found and not found[0].erased:
                return self.upgraded(found[0])
            document = blank_document(address)
            try:
                if found:
                    self.leave_tombstone(found[0])
                self.write(document, found[1] if found else None)
            except Conflict:
                continue
            if address.kind == "session":
                self.blobs.save(f"{document.prefix}{NAME}", _Name(name=address.name))
            return document
        raise _contended()

    def upgraded(self, document: SessionDocument) -> SessionDocument:
        """A session of format 1 or 2 learns its first subject, and whose its agents' messages are. Its age stays."""

        def upgrade(current: SessionDocument) -> SessionDocument:
            if current.notes_first_subject:
                return current
            from shared.sessions.first_subject import first_on_record
            from shared.sessions.old_marks import with_marks_on_record

            snapshot, updated_at = self.snapshot(current.head), current.updated_at
            is_named = snapshot.subject_erased or has_marks(self.blobs, current)
            if is_named and (first := first_on_record(self.blobs, current, snapshot)):
                current = self.with_snapshot(current, snapshot.model_copy(update={"first_subject": first}))
                snapshot = self.snapshot(current.head)
            if snapshot.chat_marks:
                current = with_marks_on_record(self.blobs, current, snapshot)
                current = self.with_snapshot(current, snapshot.model_copy(update={"chat_marks": (), "chat_others": 0}))
            return current.model_copy(update={"notes_first_subject": True, "updated_at": updated_at})

        is_due = document.kind == "session" and not document.notes_first_subject
        return self.update(document.id, document.prefix, upgrade) if is_due else document

    def name_first_subject(self, document: SessionDocument, subject: str) -> SessionDocument:
        """Before a request runs. If it fails, the early messages are still its subject's, and not the next one's."""

        def name(current: SessionDocument) -> SessionDocument:
            before = self.snapshot(current.head)
            if before.first_subject:
                return current
            first = _named_now(subject, current, before)
            return self.with_snapshot(current, before.model_copy(update={"first_subject": first}))

        is_named = self.snapshot(document.head).first_subject
        return document if is_named else self.update(document.id, document.prefix, name)

    def name_of(self, prefix: str) -> str | None:
        """The id that the caller gave a session, which keys and documents hold only as a digest."""
        found = self.blobs.find(f"{prefix}{NAME}", _Name)
        return found.name if found else None

    def snapshot(self, head: str | None) -> Snapshot:
        return load_snapshot(self.blobs, head) if head else Snapshot()

    def versions(self, latest: DataRef) -> Iterator[DataRef]:
        ref: DataRef | None = latest
        while ref:
            yield ref
            # The earlier versions of an early tool result were stored before it had a subject.
            ref = self.snapshot(ref.replaced_in).data_of(latest.subject).get(latest.name)

    def update(
        self, document_id: str, prefix: str, change: Callable[[SessionDocument], SessionDocument]
    ) -> SessionDocument:
        """`change` runs again whenever another writer gets in first. It returns its argument to write nothing."""
        changed = None
        for tried in range(_TRIES):
            found = self.read(document_id)  # not `read_live`: the change may be the one that erases
            if found and found[0] == changed:  # the SDK sent the write twice, and the second met the first
                return found[0]
            if not found or found[0].erased or found[0].prefix != prefix:
                raise was_deleted()
            try:
                changed = with_turn_counted(self.blobs, found[0], change(found[0]))
            except BlobGone as gone:
                raise self.explain(gone) from None
            try:
                if changed is not found[0]:
                    self.write(changed, found[1])
            except Conflict:
                time.sleep(random.uniform(0, 0.005 * (tried + 1)))
                continue
            return changed
        raise _contended()

    def commit(self, document: SessionDocument, change: Callable[[Snapshot], Snapshot]) -> Snapshot:
        """For a change that is not a turn. It needs no claim, so an upload never waits for a model."""

        def advance(current: SessionDocument) -> SessionDocument:
            before = self.snapshot(current.head)
            after = change(before)
            return current if after is before else self.with_snapshot(current, after)

        try:
            return self.snapshot(self.update(document.id, document.prefix, advance).head)
        except Problem as problem:
            # An erasure has overtaken this write. What that has put under the old prefix must not wait for the sweep.
            if problem.code == "session_deleted":
                for folder in ("data", "imports", "transcript", "snapshots"):
                    self.blobs.erase(f"{document.prefix}{folder}/")
            raise

    def with_snapshot(self, document: SessionDocument, snapshot: Snapshot) -> SessionDocument:
        key = f"{document.prefix}snapshots/{new_token()}.json"
        snapshot = self._with_first_subject(document, snapshot)
        save_snapshot(self.blobs, snapshot.model_copy(update={"key": key}), document.head)
        return document.model_copy(update={"head": key, "updated_at": datetime.now(UTC)})

    def _with_first_subject(self, document: SessionDocument, snapshot: Snapshot) -> Snapshot:
        """Every commit passes here, so it does not matter what kind of request names the first subject."""
        before, first = self.snapshot(document.head), snapshot.first_subject
        if first is None and snapshot.named_subject is not None:
            first = _named_now(snapshot.named_subject, document, before)
        if first is None:
            return snapshot
        # The side effect of an early turn that failed comes to light only with the next turn.
        recovered = any(one.subject is None and one.recovered and one.at <= first.at for one in snapshot.actions)
        if not recovered and (first == before.first_subject or not (first.entries or document.record)):
            return snapshot.model_copy(update={"first_subject": first})
        from shared.sessions.first_subject import Early

        return Early(self.blobs, document, snapshot, first).labelled()

    def write(self, document: SessionDocument, etag: str | None) -> str:
        kind = ERASING if document.erased else document.kind
        return self.store.write(document.id, kind, document.model_dump(mode="json"), etag)

    def leave_tombstone(self, erased: SessionDocument) -> None:
        """A copy under an id of its own, which keeps the blobs findable once the session's id is free again."""
        tombstone = erased.model_copy(update={"id": tombstone_id(erased.prefix)})
        if self.store.read(tombstone.id) is None:
            self.write(tombstone, None)


def _named_now(subject: str, document: SessionDocument, before: Snapshot) -> FirstSubject:
    return FirstSubject(name=subject, turns=document.turn_count, entries=before.entry_count, at=datetime.now(UTC))


def tombstone_id(prefix: str) -> str:
    return f"erased-{digest(prefix)}"


def blank_document(address: Address) -> SessionDocument:
    now = datetime.now(UTC)
    prefix = f"{address.tenant}/{new_token()}/"
    return SessionDocument(
        id=address.document_id,
        kind=address.kind,
        prefix=prefix,
        created_at=now,
        updated_at=now,
        summary=Summary(),
        notes_first_subject=True,
    )


def _contended() -> Problem:
    return Problem(409, "contended", "Too many changes to this session came at once.", "Try again.", retry_after_s=1)
