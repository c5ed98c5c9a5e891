"""Gathers one level's findings. If they are still too many, they are split again."""

import azure.durable_functions as df

from activities.step import Payload, step
from shared.turn.turn import Turn

blueprint = df.Blueprint()


@step(blueprint)
def merge_findings(turn: Turn, job: Payload) -> Payload:
    from shared.turn.merge_findings import merge_findings

    return {"shares": merge_findings(turn, job["level"]).shares}
