"""Loads the evidence and facts that the question may need."""

import azure.durable_functions as df

from activities.step import Payload, step
from shared.turn.turn import Turn

blueprint = df.Blueprint()


@step(blueprint)
def load_slices(turn: Turn, job: Payload) -> Payload:
    from shared.turn.load_slices import load_slices

    return {"slices": len(load_slices(turn).material.slices)}
