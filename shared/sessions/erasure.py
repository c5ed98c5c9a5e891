"""Deletes a session: mark it, stop its work, purge the engine, remove the blobs, and sweep again later."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from shared.sessions.document import Address, SessionDocument
from shared.sessions.engine import Engine
from shared.sessions.failure import FAILURES
from shared.sessions.ledger import ERASING, Ledger, no_session, tombstone_id
from shared.stores.protocols import Conflict

_PURGES_AT_ONCE = 16


def erase(ledger: Ledger, engine: Engine, address: Address) -> None:
    found = ledger.read(address.document_id)
    if found is None:
        raise no_session()
    finish_erasing(ledger, engine, mark_erased(ledger, found[0]))


def mark_erased(ledger: Ledger, document: SessionDocument) -> SessionDocument:
    if document.erased:  # an earlier delete was cut short
        return document
    marked = {"erased": True, "updated_at": datetime.now(UTC)}
    return ledger.update(document.id, document.prefix, lambda current: current.model_copy(update=marked))


def erase_if_unchanged(ledger: Ledger, engine: Engine, document: SessionDocument, etag: str) -> bool:
    """For a delete that was decided on this version. Any write since, a claim included, spares the session."""
    erased = document.model_copy(update={"erased": True, "updated_at": datetime.now(UTC)})
    try:
        ledger.write(erased, etag)
    except Conflict:
        return False
    finish_erasing(ledger, engine, erased)
    return True


def sweep(ledger: Ledger, engine: Engine, straggle: timedelta) -> None:
    """An activity that was running at the delete may have written since. After `straggle`, none can be."""
    for document_id in ledger.store.ids("request"):  # format 1 stored requests, and a crash could leave one
        if (found := ledger.read(document_id)) and datetime.now(UTC) >= found[0].updated_at + straggle:
            erase_if_unchanged(ledger, engine, *found)
    for document_id in ledger.store.ids(ERASING):
        found = ledger.read(document_id)
        if not found or not found[0].erased:
            continue
        document, etag = found
        if document.id != tombstone_id(document):
            finish_erasing(ledger, engine, document)
            continue
        _remove(ledger, engine, document)
        if datetime.now(UTC) >= document.updated_at + straggle:
            ledger.store.delete(document.id, etag)


def discard(ledger: Ledger, engine: Engine, document: SessionDocument) -> None:
    """Removes a prefix that no live document leads to, and leaves the tombstone that has it swept again."""
    erased = document.model_copy(update={"erased": True, "updated_at": datetime.now(UTC)})
    with suppress(Conflict):
        ledger.leave_tombstone(erased)
    _remove(ledger, engine, erased)


def finish_erasing(ledger: Ledger, engine: Engine, erased: SessionDocument) -> None:
    discard(ledger, engine, erased)
    found = ledger.read(erased.id)
    if found and found[0].prefix == erased.prefix:
        with suppress(Conflict):  # a new session has just taken the id
            ledger.store.delete(erased.id, found[1])


def _remove(ledger: Ledger, engine: Engine, erased: SessionDocument) -> None:
    keys = (key for folder in ("attempts/", FAILURES) for key in ledger.vault.blobs.keys(erased.prefix + folder))
    attempts = {key.removeprefix(erased.prefix).split("/")[1] for key in keys}
    with ThreadPoolExecutor(_PURGES_AT_ONCE) as pool:
        list(pool.map(engine.forget, attempts | ({erased.claim.attempt.id} if erased.claim else set())))
    ledger.vault.erase(erased.prefix)
