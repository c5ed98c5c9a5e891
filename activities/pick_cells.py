"""Counts a run's last batch against its budget, and picks the next."""

import azure.durable_functions as df

from activities.step import Payload, run_step
from shared.runtime import runtime

blueprint = df.Blueprint()


@run_step(blueprint)
def pick_cells(job: Payload) -> Payload:
    from shared.suites.batches import next_batch
    from shared.suites.runs import Runs

    return {"cells": next_batch(Runs(runtime().sessions), job["run"], job["leg"], job["cursor"])}
