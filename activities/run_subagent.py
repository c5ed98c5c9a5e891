"""Has one subagent read its share."""

import azure.durable_functions as df

from activities.step import Payload, step
from shared.turn.turn import Turn

blueprint = df.Blueprint()


@step(blueprint)
def run_subagent(turn: Turn, job: Payload) -> Payload:
    from shared.turn.run_subagent import run_subagent

    return {"read": run_subagent(turn, job["level"], job["share"]).whole}
