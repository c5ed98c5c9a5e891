"""Deletes a session: mark it, stop its work, purge the engine, remove the blobs, and sweep again later."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from shared.sessions.document import Address, SessionDocument
from shared.sessions.engine import Engine
from shared.sessions.failure import FAILURES
from shared.sessions.store import ERASING, SessionStore, no_session, tombstone_id
from shared.stores.protocols import Conflict

_PURGES_AT_ONCE = 16


def erase(sessions: SessionStore, engine: Engine | None, address: Address) -> None:
    """`engine` is None if no orchestration took the session's turns."""
    found = sessions.read(address.document_id)
    if found is None:
        raise no_session()
    finish_erasing(sessions, engine, mark_erased(sessions, found[0]))


def mark_erased(sessions: SessionStore, document: SessionDocument) -> SessionDocument:
    if document.erased:  # an earlier delete was cut short
        return document
    return sessions.update(document.id, document.prefix, _as_erased)


def erase_if_unchanged(sessions: SessionStore, engine: Engine, document: SessionDocument, etag: str) -> bool:
    """For a delete that was decided on this version. Any write since, a claim included, spares the session."""
    erased = _as_erased(document)
    try:
        sessions.write(erased, etag)
    except Conflict:
        return False
    finish_erasing(sessions, engine, erased)
    return True


def sweep(sessions: SessionStore, engine: Engine, straggle: timedelta) -> None:
    """An activity that was running at the delete may have written since. After `straggle`, none can be."""
    for document_id in sessions.store.ids("request"):  # format 1 stored requests, and a crash could leave one
        if (found := sessions.read(document_id)) and datetime.now(UTC) >= found[0].updated_at + straggle:
            erase_if_unchanged(sessions, engine, *found)
    for document_id in sessions.store.ids(ERASING):
        found = sessions.read(document_id)
        if not found or not found[0].erased:
            continue
        document, etag = found
        if document.id != tombstone_id(document.prefix):
            finish_erasing(sessions, engine, document)
            continue
        _remove(sessions, engine, document)
        if datetime.now(UTC) >= document.updated_at + straggle:
            sessions.store.delete(document.id, etag)


def discard(sessions: SessionStore, engine: Engine | None, document: SessionDocument) -> None:
    """Removes a prefix that no live document leads to, and leaves the tombstone that has it swept again."""
    erased = _as_erased(document)
    with suppress(Conflict):
        sessions.leave_tombstone(erased)
    _remove(sessions, engine, erased)


def finish_erasing(sessions: SessionStore, engine: Engine | None, erased: SessionDocument) -> None:
    discard(sessions, engine, erased)
    found = sessions.read(erased.id)
    if found and found[0].prefix == erased.prefix:
        with suppress(Conflict):  # a new session has just taken the id
            sessions.store.delete(erased.id, found[1])


def _as_erased(document: SessionDocument) -> SessionDocument:
    return document.model_copy(update={"erased": True, "updated_at": datetime.now(UTC)})


def _remove(sessions: SessionStore, engine: Engine | None, erased: SessionDocument) -> None:
    if engine:
        keys = (key for folder in ("attempts/", FAILURES) for key in sessions.blobs.raw.keys(erased.prefix + folder))
        attempts = {key.removeprefix(erased.prefix).split("/")[1] for key in keys}
        with ThreadPoolExecutor(_PURGES_AT_ONCE) as pool:
            list(pool.map(engine.forget, attempts | ({erased.claim.attempt.id} if erased.claim else set())))
    sessions.blobs.erase(erased.prefix)
