"""Ends an attempt that failed: says why, frees the session, and removes what the attempt stored."""

from shared.sessions import claims
from shared.sessions.failure import Failure, failure_key
from shared.turn.turn import Turn


def release_claim(turn: Turn, failure: Failure | None) -> None:
    if failure:
        turn.blobs.save(failure_key(turn.attempt.prefix, turn.attempt.id), failure)
    claims.release(turn.runtime.sessions, turn.attempt)
    claims.discard(turn.runtime.sessions, turn.attempt)
