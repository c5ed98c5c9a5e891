"""From signals to a status, and the step that it calls for."""

from collections.abc import Sequence
from typing import get_args

from clearhead.core.signals.thresholds import Thresholds
from clearhead.core.types.health import Primary, Remedy, Signal, Status

PRIMARY_SIGNALS: tuple[Primary, ...] = get_args(Primary)
LOAD_SIGNALS = ("events", "token_ratio", "total_tokens")
"""These describe the buffer as it is now, and not something that happened."""


def verdict(signals: Sequence[Signal], events: int, policy: Thresholds) -> tuple[Status, Remedy]:
    """Load alone is no trouble, since every long session has it. One primary signal alone may be a false alarm."""
    primary = {signal.name for signal in signals if signal.name in PRIMARY_SIGNALS}
    if not primary:
        return "healthy", "none"
    if len(primary) == 1:
        return "warning", "delta_prompt"
    contradicts = "contradiction" in primary
    at_a_stop = any(signal.level == "stop" for signal in signals)
    if at_a_stop or (contradicts and events >= policy.contradiction_stop_events):
        return "hard_stop", "hard_fork"
    if contradicts or len(primary) >= 3:
        return "rot_confirmed", "soft_fork"
    return "rot_risk", "compact"
