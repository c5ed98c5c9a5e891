"""Commits the turn and frees the session, in one write."""

import azure.durable_functions as df

from activities.step import Payload, step
from shared.turn.turn import Turn

blueprint = df.Blueprint()


@step(blueprint)
def persist_state(turn: Turn, job: Payload) -> Payload:
    from shared.turn.persist_state import persist_state

    health = persist_state(turn).receipt.health
    return {"turn": turn.attempt.turn, "escalates": health.step == "escalate" and health.applied}
