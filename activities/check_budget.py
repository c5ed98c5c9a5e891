"""Compiles the prompt under the ceiling, or splits the evidence if the question needs more than fits."""

import azure.durable_functions as df

from activities.step import Payload, step
from shared.turn.turn import Turn

blueprint = df.Blueprint()


@step(blueprint)
def check_budget(turn: Turn, job: Payload) -> Payload:
    from shared.turn.call_model import compile_step
    from shared.turn.merge_findings import Level, first_level, to_read

    if to_read(turn) and not turn.find("findings", Level):
        level = turn.find("level-0", Level) or turn.save("level-0", first_level(turn))
        if level.shares:
            policy = turn.named_profile.profile.subagents
            return {"shares": level.shares, "width": policy.width, "max_time_s": policy.max_time_s}
        turn.save("findings", level)
    compiled = turn.save(f"prompt-{turn.step}", compile_step(turn, turn.step))
    return {"prompt_tokens": compiled.tokens, "budget_status": compiled.status}
