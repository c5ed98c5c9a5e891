"""Ends an attempt that failed: says why, frees the session, and removes what it stored."""

import azure.durable_functions as df

from activities.step import turn_of

blueprint = df.Blueprint()


@blueprint.activity_trigger(input_name="job")
def release_claim(job: dict) -> dict:  # type: ignore[type-arg]  # the worker rejects a subscripted type
    from shared.turn.release_claim import release_claim

    turn = turn_of(job)
    release_claim(turn, turn.records.failure(job["failure"]).find() if job["failure"] else None)
    return {}
