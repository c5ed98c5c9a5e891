"""Takes one step of a cell of a suite."""

import azure.durable_functions as df

from activities.step import Payload, run_step
from shared.runtime import runtime

blueprint = df.Blueprint()


@run_step(blueprint)
def play_cell(job: Payload) -> Payload:
    from shared.suites.cell import CellRun

    return {"done": not CellRun(runtime(), job["run"], job["leg"], job["cell"]).step(job["step"])}
