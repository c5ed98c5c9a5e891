"""Calls the model and checks its answer. A redelivery reuses the stored reply."""

import azure.durable_functions as df

from activities.step import Payload, step
from shared.turn.turn import Turn

blueprint = df.Blueprint()


@step(blueprint)
def call_model(turn: Turn, job: Payload) -> Payload:
    from shared.turn.call_model import Step, answer_step, correction_round

    name = f"step-{turn.step}"
    answered = turn.find(name, Step) or turn.save(name, answer_step(turn, turn.step))
    if answered.then == "retry":
        turn.save(f"round-{turn.step}", correction_round(answered))
    return {"then": answered.then}
