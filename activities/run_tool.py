"""Runs the tools that the model asked for, or stops the turn for a result or an approval."""

import azure.durable_functions as df

from activities.step import Payload, step
from shared.turn.turn import Turn

blueprint = df.Blueprint()


@step(blueprint)
def run_tool(turn: Turn, job: Payload) -> Payload:
    from shared.turn.run_tool import run_tool

    return {"then": "commit" if run_tool(turn).pending else "ask"}
