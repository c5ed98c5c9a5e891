"""Gathers one level's findings. If they are still too many, they are split again."""

import azure.durable_functions as df

from activities.step import Payload, step
from shared.turn.turn import Turn

blueprint = df.Blueprint()


@step(blueprint)
def merge_findings(turn: Turn, job: Payload) -> Payload:
    from shared.turn.merge_findings import Level, next_level

    name = f"level-{job['level'] + 1}"
    level = turn.find(name, Level) or turn.save(name, next_level(turn, job["level"]))
    if not level.shares:
        turn.save("findings", level)
    return {"shares": level.shares}
