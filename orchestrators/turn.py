"""A turn. Its steps are the files in activities/.

    classify_needs → load_slices → check_budget ─ fits ──→ call_model ⇄ run_tool → persist_state (→ call_webhook)
                                        └─ too much → run_subagent × N → merge_findings ─┘

Payloads hold references and numbers only. Content stays in blobs, out of the engine's history.
"""

from itertools import count

import azure.durable_functions as df
from durabletask.task import OrchestrationContext

from orchestrators.retries import Payload, StepFailed, Steps, run, run_together
from orchestrators.subagents import fan_out

blueprint = df.Blueprint()


@blueprint.orchestration_trigger(context_name="ctx")
def turn(ctx: OrchestrationContext, attempt: Payload) -> Steps[Payload]:
    job = {"attempt": attempt, "step": 0}
    try:
        resumes_at = (yield from run(ctx, "classify_needs", job))["resumes_at"]
        yield from run(ctx, "load_slices", job)
        for step in count(resumes_at or 0):  # the last step that is allowed always says "commit"
            job = job | {"step": step}
            # A turn that waited for the caller goes on at its tool calls.
            then = "tools" if step == resumes_at else (yield from ask_model(ctx, job))
            if then == "tools":
                then = (yield from run(ctx, "run_tool", job))["then"]
            if then == "commit":
                break
        committed = yield from run(ctx, "persist_state", job)
    except StepFailed as failed:
        yield ctx.call_activity("release_claim", input=job | failed.args[0])
        return {"failed": failed.args[0]["code"]}
    if committed.get("escalates"):
        yield from run_together(ctx, "call_webhook", [job])  # the turn stands, even if this fails
    return committed


def ask_model(ctx: OrchestrationContext, job: Payload) -> Steps[str]:
    budget = yield from run(ctx, "check_budget", job)
    if "shares" in budget:
        yield from fan_out(ctx, job, budget)
        yield from run(ctx, "check_budget", job)
    return str((yield from run(ctx, "call_model", job))["then"])
