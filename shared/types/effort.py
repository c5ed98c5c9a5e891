"""How hard a reasoning model thinks, and what a call allows for that."""

from typing import Literal, NamedTuple

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]


class Allowance(NamedTuple):
    tokens: int
    time_s: float


# Azure charges the whole output limit to the quota, so a small effort gets a small allowance.
THINKING: dict[Effort, Allowance] = {
    "none": Allowance(0, 0),
    "minimal": Allowance(512, 7),
    "low": Allowance(4096, 30),
    "medium": Allowance(12_288, 75),
    "high": Allowance(24_576, 150),
    "xhigh": Allowance(32_768, 210),
    "max": Allowance(32_768, 210),
}
