"""Adds up a run, compares it with earlier ones, and calibrates."""

import azure.durable_functions as df

from activities.step import Payload, run_step
from shared.runtime import runtime

blueprint = df.Blueprint()


@run_step(blueprint)
def finish_run(job: Payload) -> Payload:
    from shared.suites.finish import finish

    finish(runtime(), job["run"], job["leg"])
    return {}
