"""Ends an attempt that failed: says why, frees the session, and removes what it stored."""

import azure.durable_functions as df

from activities.step import turn_of
from shared.sessions import claims
from shared.sessions.failure import Failure, failure_key

blueprint = df.Blueprint()


@blueprint.activity_trigger(input_name="job")
def release_claim(job: dict) -> dict:  # type: ignore[type-arg]  # the worker rejects a subscripted type
    turn = turn_of(job)
    if job["failure"] and (failure := turn.find(job["failure"], Failure)):
        turn.blobs.save(failure_key(turn.attempt.prefix, turn.attempt.id), failure)
    claims.release(turn.runtime.sessions, turn.attempt)
    claims.discard(turn.runtime.sessions, turn.attempt)
    return {}
