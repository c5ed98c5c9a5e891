"""Runs the tools that the model asked for, or stops the turn for a result or an approval."""

import azure.durable_functions as df

from activities.step import Payload, step
from shared.turn.turn import ToolRound, Turn

blueprint = df.Blueprint()


@step(blueprint)
def run_tool(turn: Turn, job: Payload) -> Payload:
    from shared.turn.run_tool import ToolStep

    played = turn.find(f"round-{turn.step}", ToolRound) or ToolStep(turn).run()
    turn.save(f"pending-{turn.step}" if played.pending else f"round-{turn.step}", played)
    return {"then": "commit" if played.pending else "ask"}
