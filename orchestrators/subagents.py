"""Fan-out: subagents read the shares, so many at a time, and their findings are merged until they fit."""

from datetime import timedelta
from itertools import batched, count

from durabletask.task import OrchestrationContext

from orchestrators.retries import Payload, StepFailed, Steps, run, run_together


def fan_out(ctx: OrchestrationContext, job: Payload, plan: Payload) -> Steps[None]:
    stop_at, shares = ctx.current_utc_datetime + timedelta(seconds=plan["max_time_s"]), plan["shares"]
    for level in count():
        for batch in batched(range(shares), plan["width"], strict=False):
            if ctx.current_utc_datetime > stop_at:
                break
            results = yield from run_together(ctx, "run_subagent", [job | {"level": level, "share": n} for n in batch])
            # One share that fails makes the answer partial. A first batch that all fails means that the model is down.
            if level == batch[0] == 0 and len(batch) > 1 and all("code" in result for result in results):
                raise StepFailed(results[0])
        if not (shares := (yield from run(ctx, "merge_findings", job | {"level": level}))["shares"]):
            return
