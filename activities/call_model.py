"""Calls the model and checks its answer. A redelivery reuses the stored reply."""

import azure.durable_functions as df

from activities.step import Payload, step
from shared.turn.turn import Turn

blueprint = df.Blueprint()


@step(blueprint)
def call_model(turn: Turn, job: Payload) -> Payload:
    from shared.turn.call_model import call_model

    return {"then": call_model(turn).then}
