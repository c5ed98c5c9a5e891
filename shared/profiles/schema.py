"""Every key that a profile may have. docs/profiles.md describes them."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from clearhead.core.grounding.policy import CheckPolicy
from clearhead.core.text.everyday import everyday_names
from clearhead.core.types.base import Input
from clearhead.core.types.ids import fact_name
from shared.profiles.health import HealthPolicy
from shared.profiles.suites import CalibrationPolicy, Prices, ScheduledSuite
from shared.profiles.tools import Tools
from shared.text.synonyms import Synonyms
from shared.types.effort import Effort
from shared.types.read_options import ReadOptions
from shared.types.zones import TimeZone

Share = Annotated[float, Field(gt=0, le=1)]
Text = Annotated[str, Field(min_length=1)]
OptionalEffort = Annotated[Effort | None, Field(exclude_if=lambda effort: effort is None)]
"""Unset, it leaves a profile's digest as it is."""

_INSTRUCTIONS = "You are a careful assistant. Answer briefly and directly."


class Models(Input):
    main: str | None = None
    router: str | None = None
    pass_through: list[Text] = []
    context_window: PositiveInt | None = None
    reasoning_effort: OptionalEffort = None
    router_reasoning_effort: OptionalEffort = None
    max_output_tokens: PositiveInt = 2048
    timeout_s: PositiveFloat = 45
    router_timeout_s: PositiveFloat = 8
    prices: Prices = Prices()


class BudgetLimits(Input):
    max_fill: Share = 0.35
    max_prompt_tokens: PositiveInt = 48_000
    rules_share: Share = 0.25
    facts_share: Share = 0.25
    recall_tokens: NonNegativeInt = 2000
    pinned_tools: list[Text] = []


class EvidencePolicy(Input):
    passages: PositiveInt | None = None
    whole_tokens: NonNegativeInt = 4000
    quote_first: bool = False
    tools: bool = True


class GroundingPolicy(Input):
    policy: Literal["flag", "retry", "withhold"] = "flag"
    withheld_answer: Text = "I could not check this answer against the records, so I am not giving it."
    names: bool = True
    judge: bool = False
    generic_words: list[Text] = []
    arguments: dict[Text, dict[Text, Literal["trace", "skip"]]] = {}
    """By tool, then by the path of an argument."""


class WatchedFact(Input):
    description: Text
    values: list[Text] = []


class MemoryPolicy(Input):
    restart_after_turns: PositiveInt = 20
    extract: bool = True
    facts: dict[str, WatchedFact] = {}
    subject_facts_across_sessions: bool = False


class Preference(Input):
    source: Text
    when: dict[str, str | bool | int | float] = {}

    @property
    def conditions(self) -> dict[str, str]:
        return {fact_name(key): str(value).casefold() for key, value in self.when.items()}


class Precedence(Input):
    topic: Text
    match: list[Text] = Field(min_length=1)
    unless: list[Text] = []
    prefer: list[Preference] = Field(min_length=1)


class SubagentPolicy(Input):
    enabled: bool = True
    model: str | None = None
    runner: Literal["model", "foundry_agents"] = "model"
    max_fill: Share = 0.3
    width: Annotated[int, Field(ge=1, le=64)] = 8
    max_tokens: PositiveInt = 1_000_000
    max_time_s: PositiveFloat = 600
    tools: list[Text] = []


class Retention(Input):
    """Days since the last change. Left out, nothing expires."""

    session_days: Annotated[float, Field(gt=0, le=36_500)] | None = None
    subject_facts_days: Annotated[float, Field(gt=0, le=36_500)] | None = None


class Rule(Input):
    text: Text
    tools: list[Text] = []

    @model_validator(mode="before")
    @classmethod
    def _may_be_plain_text(cls, written: object) -> object:
        return {"text": written} if isinstance(written, str) else written


class Profile(Input):
    instructions: Text = _INSTRUCTIONS
    tools: Tools = []
    rules: list[Rule] = []
    observe_only: bool = False
    task_class: Text = "general"
    time_zone: TimeZone = "UTC"
    models: Models = Models()
    budget: BudgetLimits = BudgetLimits()
    evidence: EvidencePolicy = EvidencePolicy()
    read: ReadOptions = ReadOptions()
    synonyms: list[Annotated[list[Text], Field(min_length=2)]] = []
    grounding: GroundingPolicy = GroundingPolicy()
    subagents: SubagentPolicy = SubagentPolicy()
    memory: MemoryPolicy = MemoryPolicy()
    retention: Retention = Retention()
    health: HealthPolicy = HealthPolicy()
    precedence: list[Precedence] = []
    suites: list[ScheduledSuite] = []
    calibration: CalibrationPolicy = CalibrationPolicy()
    shared_data: dict[str, Path] = {}

    def rules_of(self, tool: str) -> list[str]:
        return [rule.text for rule in self.rules if tool in rule.tools]

    @cached_property
    def check_policy(self) -> CheckPolicy:
        given = self.grounding.model_dump(include={"names", "generic_words", "arguments"})
        return CheckPolicy(**given, synonyms=self.synonyms)

    @cached_property
    def all_synonyms(self) -> Synonyms:
        return Synonyms(self.synonyms, everyday_names())
