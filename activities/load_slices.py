"""Loads the evidence and facts that the question may need."""

import azure.durable_functions as df

from activities.step import Payload, step
from shared.turns.turn import Turn

blueprint = df.Blueprint()


@step(blueprint)
def load_slices(turn: Turn, job: Payload) -> Payload:
    from shared.turns.gathering import gather

    return {"slices": len(turn.save("gathered", gather(turn)).material.slices)}
