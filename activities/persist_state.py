"""Commits the turn and frees the session, in one write."""

import azure.durable_functions as df

from activities.step import Payload, step
from shared.sessions import turn_log
from shared.turn.metrics import measure
from shared.turn.turn import Turn

blueprint = df.Blueprint()


@step(blueprint)
def persist_state(turn: Turn, job: Payload) -> Payload:
    from shared.turn.persist_state import commit

    commit(turn)
    measure(turn)
    health = turn_log.record_of(turn.blobs, turn.attempt).result.receipt.health
    return {"turn": turn.attempt.turn, "escalates": health.step == "escalate" and health.applied}
