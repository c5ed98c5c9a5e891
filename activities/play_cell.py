"""Takes one step of a cell of a suite."""

import azure.durable_functions as df

from activities.step import Payload, run_step
from shared.runtime import runtime

blueprint = df.Blueprint()


@run_step(blueprint)
def play_cell(job: Payload) -> Payload:
    from shared.suites.cell import CellRun

    state = CellRun(runtime(), job["run"], job["leg"], job["cell"]).step(job["step"])
    if state is None:
        return {"done": True}
    return {"done": False, "pause_s": state.pause_s, "attempt": state.attempt and state.attempt.model_dump(mode="json")}
