"""All that a session holds, as a zip. No name that a user chose becomes a path as it is."""

import io
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from clearhead.core.types.base import Stored, Value
from clearhead.core.types.chat import Message
from clearhead.core.types.problem import Problem
from shared.memory.entries import Entry
from shared.memory.state import State
from shared.memory.transcript import Transcript
from shared.sessions import turn_log
from shared.sessions.document import Address, SessionDocument
from shared.sessions.record import Record
from shared.sessions.snapshot import Snapshot
from shared.sessions.store import SessionStore, was_deleted
from shared.stores.blobs import Blobs

MAX_EXPORT_BYTES = 256 * 2**20
"""A reply is built in memory, and copied on its way to the Functions host."""
_NAME_CHARS = 60
_OF_THE_TRANSCRIPT = {"part", "sources", "sent", "untraced", "traced", "folds_before", "added", "steps", "tools"}
_DERIVED = re.compile(r"^transcript/|^subjects/|/index(?:-\d+)?\.zip$")

File = tuple[str, bytes]


class ExportedData(Value):
    name: str
    subject: str | None
    version: int
    media_type: str
    table: str | None
    stored_at: datetime
    path: str


class Manifest(Stored):
    id: str
    exported_at: datetime
    created_at: datetime
    updated_at: datetime
    profile: str
    subject: str | None
    turn_count: int
    state: State
    data: list[ExportedData]


def export_session(sessions: SessionStore, address: Address) -> bytes:
    document, content = sessions.get(address), io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for path, file in _files(sessions, address, document):
            archive.writestr(path, file)
            if content.tell() > MAX_EXPORT_BYTES:
                cause = f"The export would be over {MAX_EXPORT_BYTES // 2**20} MB."
                raise Problem(413, "export_too_large", cause, "Fetch the turns, facts and data by their own routes.")
    if sessions.get(address).prefix != document.prefix:  # or the zip may lack what was removed as it was read
        raise was_deleted()
    return content.getvalue()


def _files(sessions: SessionStore, address: Address, document: SessionDocument) -> Iterator[File]:
    snapshot, blobs = sessions.snapshot(document.head), sessions.blobs
    versions = (ref for latest in snapshot.data for ref in sessions.versions(latest))
    data = {f"data/{number}-{_plain(ref.name)}": ref for number, ref in enumerate(versions, 1)}
    manifest = Manifest(
        id=address.name,
        exported_at=datetime.now(UTC),
        created_at=document.created_at,
        updated_at=document.updated_at,
        profile=snapshot.profile,
        subject=snapshot.subject,
        turn_count=document.turn_count,
        state=snapshot.state,
        data=[ExportedData(**dict(ref), path=path) for path, ref in data.items()],
    )
    yield "session.json", manifest.model_dump_json(indent=2).encode()
    messages = exported_messages(blobs, document, snapshot)
    yield "transcript.jsonl", "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in messages).encode()
    for record in turn_log.records(blobs, document, range(1, document.turn_count + 1)):
        yield f"turns/{record.attempt.turn}.json", record.model_dump_json(indent=2, exclude={"attempt"}).encode()
    yield from ((path, blobs.read(ref.raw_key)) for path, ref in data.items())
    given = {ref.raw_key for ref in data.values()}
    for key in blobs.raw.keys(document.prefix):
        path = key.removeprefix(document.prefix)
        if key not in given and not _DERIVED.search(path):
            yield f"stored/{path}", blobs.read(key)


def exported_messages(blobs: Blobs, document: SessionDocument, snapshot: Snapshot) -> list[dict[str, Any]]:
    return [*_messages(Transcript(blobs, snapshot.transcript)), *_recorded(Record(blobs, document), snapshot)]


def _messages(transcript: Transcript) -> list[dict[str, Any]]:
    """A long message is stored in parts, and exported whole."""
    messages = []
    for entry in (transcript.whole(number) for number in range(len(transcript)) if not transcript[number].part):
        sent = {"message": Message.model_validate_json(entry.sent).wire()} if entry.sent else {}
        messages.append(entry.model_dump(mode="json", exclude=_OF_THE_TRANSCRIPT) | sent)
    return messages


def _recorded(record: Record, snapshot: Snapshot) -> Iterator[dict[str, Any]]:
    """What agents sent. Each message is also under stored/record, as its protocol had it."""
    for said in record.said():
        message, arrival = said.message, said.arrival
        own = {"turn": said.turn, "at": arrival.at, "subject": arrival.owner(snapshot), "pinned": said.pinned}
        entry = Entry.of(message, imported=True, **own)
        yield entry.model_dump(mode="json", exclude=_OF_THE_TRANSCRIPT) | {"message": message.wire()}


def _plain(name: str) -> str:
    """Safe on any file system once a number leads it. The manifest has the real name."""
    return re.sub(r"[^A-Za-z0-9._-]|\.(?=\.|$)", "_", name[-_NAME_CHARS:])
