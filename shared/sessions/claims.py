"""One turn at a time: an attempt claims the session, and only the holder of the claim may commit."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from threading import Event, Thread
from typing import cast

from clearhead.core.types.ids import digest, new_token
from clearhead.core.types.problem import Problem
from shared.sessions import turn_log
from shared.sessions.document import Address, Attempt, Claim, SessionDocument
from shared.sessions.engine import Engine
from shared.sessions.failure import INTERRUPTED, failure_key
from shared.sessions.store import SessionStore
from shared.sessions.subject_marks import mark_subject
from shared.settings import Settings

REQUEST = "request.json"
# A claim is written before its orchestration starts, so for a moment the engine rightly knows nothing of it.
STARTING = timedelta(seconds=5)
LEASE = timedelta(seconds=15)
_POLL_S = 0.05


def begin_turn(
    sessions: SessionStore,
    engine: Engine,
    settings: Settings,
    address: Address,
    body: bytes,
    key: str | None,
    body_digest: str,
    *,
    resumes: bool = False,
    subject: str | None = None,
) -> Attempt:
    """Starts an attempt, or returns the one, running or committed, that has this idempotency key."""
    document, own_id = sessions.open(address), new_token()
    if subject is not None:
        mark_subject(sessions.blobs, document, subject)
        if document.head or document.record:
            sessions.name_first_subject(document, subject)
    key_digest = digest(key) if key else None
    attempt = _claim(
        sessions,
        engine,
        settings,
        document,
        own_id,
        leased=False,
        request_digest=body_digest,
        key_digest=key_digest,
        resumes=resumes,
    )
    if attempt.id == own_id:
        try:
            sessions.blobs.raw.create(attempt.key(REQUEST), body)
            engine.start(attempt)
        except Exception:
            release(sessions, attempt)
            raise
    return attempt


@contextmanager
def claimed(sessions: SessionStore, engine: Engine, settings: Settings, address: Address) -> Iterator[None]:
    """Keeps turns out while this process works. If it dies, the session is free again within seconds."""
    document, ended = sessions.open(address), Event()
    attempt = _claim(sessions, engine, settings, document, new_token(), leased=True)

    def renewed(current: SessionDocument) -> SessionDocument:
        claim = Claim(attempt=attempt, deadline=datetime.now(UTC) + LEASE, leased=True)
        return current.model_copy(update={"claim": claim}) if holds(current, attempt) else current

    def renew() -> None:
        give_up = time.monotonic() + settings.turn_deadline_s
        while not ended.wait(LEASE.total_seconds() / 3) and time.monotonic() < give_up:
            with suppress(Problem):
                sessions.update(attempt.document_id, attempt.prefix, renewed)

    Thread(target=renew, name="lease", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        release(sessions, attempt)


def claim_as(sessions: SessionStore, address: Address, attempt_id: str, *, resumes: bool) -> Attempt:
    """For a session that has one caller, who names the attempts. The same name gives the same attempt."""

    def own(document: SessionDocument) -> Attempt | None:
        attempts = (document.claim and document.claim.attempt, document.last_turn)
        return next((one for one in attempts if one and one.id == attempt_id), None)

    def claim(current: SessionDocument) -> SessionDocument:
        now = datetime.now(UTC)
        attempt = Attempt.on(current, attempt_id, now, request_digest="", key_digest=None, resumes=resumes)
        return current if own(current) else current.model_copy(update={"claim": Claim(attempt=attempt, deadline=now)})

    document = sessions.open(address)
    return cast(Attempt, own(sessions.update(document.id, document.prefix, claim)))


def _claim(
    sessions: SessionStore,
    engine: Engine,
    settings: Settings,
    document: SessionDocument,
    own_id: str,
    *,
    leased: bool,
    request_digest: str = "",
    key_digest: str | None = None,
    resumes: bool = False,
) -> Attempt:
    give_up = time.monotonic() + settings.claim_wait_s
    found: list[Attempt] = []

    def claim(current: SessionDocument) -> SessionDocument:
        found.clear()
        earlier = turn_log.by_key(sessions.blobs, current, key_digest) if key_digest else None
        if earlier or (current.claim and is_live(current.claim, engine)):
            found.append(earlier or current.claim.attempt)  # type: ignore[union-attr]
            return current
        now = datetime.now(UTC)
        attempt = Attempt.on(
            current, own_id, now, request_digest=request_digest, key_digest=key_digest, resumes=resumes
        )
        found.extend([attempt, *([current.claim.attempt] if current.claim and not current.claim.leased else [])])
        deadline = now + (LEASE if leased else timedelta(seconds=settings.turn_deadline_s))
        return current.model_copy(update={"claim": Claim(attempt=attempt, deadline=deadline, leased=leased)})

    while True:
        try:
            sessions.update(document.id, document.prefix, claim)
        except Problem:
            if found and found[0].id == own_id:  # the write may have landed, though its reply was lost
                release(sessions, found[0])
            raise
        attempt = found[0]
        if attempt.id == own_id:
            for abandoned in found[1:]:
                with suppress(Problem):  # it is then left until the session goes
                    discard(sessions, abandoned)
            return attempt
        if key_digest and attempt.key_digest == key_digest:
            if attempt.request_digest != request_digest:
                raise key_reused()
            if engine.progress(attempt.id) != "unknown" or _has_committed(sessions, attempt):
                return attempt
        if (left_s := give_up - time.monotonic()) <= 0:
            cause = "Another turn of this session is still running."
            raise Problem(409, "turn_in_progress", cause, "Send this one again when it is done.", retry_after_s=1)
        # Waiting on one that the engine does not know would take all the time that is left.
        if engine.progress(attempt.id) == "unknown" or engine.wait(attempt.id, left_s) == "unknown":
            time.sleep(_POLL_S)


def key_reused() -> Problem:
    return Problem(422, "key_reused", "This Idempotency-Key was used with another body.", "Use a new key.")


def is_live(claim: Claim, engine: Engine) -> bool:
    now = datetime.now(UTC)
    if now > claim.deadline or claim.leased:
        return now <= claim.deadline
    progress = engine.progress(claim.attempt.id)
    return progress == "running" or (progress == "unknown" and now < claim.attempt.started_at + STARTING)


def holds(document: SessionDocument, attempt: Attempt) -> bool:
    return document.claim is not None and document.claim.attempt.id == attempt.id


def check_holds(document: SessionDocument, attempt: Attempt) -> SessionDocument:
    if not holds(document, attempt):
        cause = "This turn ran past its deadline, and no longer holds the session."
        raise Problem(409, "claim_lost", cause, "Send it again.", retry_after_s=1)
    return document


def check_still_held(sessions: SessionStore, attempt: Attempt) -> None:
    """Before something that cannot be undone."""
    sessions.update(attempt.document_id, attempt.prefix, lambda current: check_holds(current, attempt))


def release(sessions: SessionStore, attempt: Attempt) -> None:
    def without_claim(current: SessionDocument) -> SessionDocument:
        return current.model_copy(update={"claim": None}) if holds(current, attempt) else current

    with suppress(Problem):  # deleted, or out of reach: the next turn takes over a claim whose work has ended
        sessions.update(attempt.document_id, attempt.prefix, without_claim)


def discard(sessions: SessionStore, attempt: Attempt) -> None:
    """Removes all that an attempt stored but why it failed, if it can no longer commit."""
    found = sessions.read_live(attempt.document_id, attempt.prefix)
    if not found or holds(found[0], attempt):
        return
    if not turn_log.is_committed(sessions.blobs, found[0], attempt):
        sessions.blobs.save(failure_key(attempt.prefix, attempt.id), INTERRUPTED)  # unless it has a reason already
        sessions.blobs.erase(attempt.key(""))


def _has_committed(sessions: SessionStore, attempt: Attempt) -> bool:
    found = sessions.read(attempt.document_id)
    return found is not None and turn_log.is_committed(sessions.blobs, found[0], attempt)
