"""Compiles the prompt under the ceiling, or splits the evidence if the question needs more than fits."""

import azure.durable_functions as df

from activities.step import Payload, step
from shared.turn.records import Level
from shared.turn.turn import Turn

blueprint = df.Blueprint()


@step(blueprint)
def check_budget(turn: Turn, job: Payload) -> Payload:
    from shared.turn.check_budget import check_budget

    checked, policy = check_budget(turn), turn.named_profile.profile.subagents
    if isinstance(checked, Level):
        return {"shares": checked.shares, "width": policy.width, "max_time_s": policy.max_time_s}
    return {"prompt_tokens": checked.tokens, "budget_status": checked.status}
