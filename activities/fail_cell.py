"""Records a cell as an error, which is never a wrong answer."""

import azure.durable_functions as df

from activities.step import Payload, run_step
from shared.runtime import runtime
from shared.sessions.failure import Failure

blueprint = df.Blueprint()


@run_step(blueprint)
def fail_cell(job: Payload) -> Payload:
    from shared.suites.cell import CellRun

    name = job["failed"]["failure"]
    cause = runtime().sessions.blobs.load(name, Failure).problem().detail if name else job["failed"]["code"]
    CellRun(runtime(), job["run"], job["leg"], job["cell"]).fail(job["step"], cause)
    return {}
