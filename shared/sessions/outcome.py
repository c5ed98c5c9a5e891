"""How an attempt ended."""

from clearhead.core.types.problem import Problem
from shared.sessions import claims, turn_log
from shared.sessions.document import attempt_key
from shared.sessions.engine import Engine
from shared.sessions.failure import INTERRUPTED, Failure, failure_key
from shared.sessions.store import SessionStore
from shared.sessions.turn_log import TurnRecord


def outcome(
    sessions: SessionStore, engine: Engine, document_id: str, prefix: str, attempt_id: str
) -> TurnRecord | None:
    """None while it runs. Raises the attempt's Problem if it failed. The stores decide, since engines forget."""
    document = sessions.current(document_id, prefix)
    if document.claim and document.claim.attempt.id == attempt_id:
        if claims.is_live(document.claim, engine):
            return None
        claims.release(sessions, document.claim.attempt)  # one that is only late must not commit after it has failed
        claims.discard(sessions, document.claim.attempt)
        document = sessions.current(document_id, prefix)  # it may have committed since the first read
    record = sessions.blobs.find(attempt_key(prefix, attempt_id, turn_log.RECORD), TurnRecord)
    if record and turn_log.is_committed(sessions.blobs, document, record.attempt):
        return record
    began = sessions.blobs.raw.keys(attempt_key(prefix, attempt_id, ""))
    for key in (failure_key(prefix, attempt_id), attempt_key(prefix, attempt_id, "failure.json")):  # as in format 1
        if failure := sessions.blobs.find(key, Failure):
            raise failure.problem()
    if began:
        raise INTERRUPTED.problem()
    raise no_attempt()


def no_attempt() -> Problem:
    return Problem(404, "no_attempt", "This session has no such attempt.", "Use the Location that a 202 gave.")
