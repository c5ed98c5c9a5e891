"""What a committed turn adds to the metrics, and to the shadow curve."""

import random

from shared import telemetry
from shared.sessions import turn_log
from shared.turn.turn import Turn


def measure(turn: Turn) -> None:
    if turn.attempt.rehearses:
        return
    result, profile = turn_log.record_of(turn.blobs, turn.attempt).result, turn.named_profile.profile
    telemetry.turn_committed(result)
    grounding, policy = result.grounding, profile.calibration
    # An answer with no value in it says nothing of accuracy.
    if grounding.verdict is not None and random.random() < policy.shadow_share:
        held = turn.runtime.calibration(profile)
        turn.runtime.calibrations.sample(held, result.receipt.prompt_tokens, policy, right=grounding.holds)
