"""What every step of one attempt works from."""

from datetime import date, datetime
from functools import cached_property, reduce
from typing import Literal
from zoneinfo import ZoneInfo

from shared.budget.metered import MeteredModel
from shared.calibration.record import Limits
from shared.data.catalog import DataRef
from shared.memory.entries import Entry
from shared.profiles.loader import NamedProfile
from shared.prompt.agent_input import AgentInput
from shared.prompt.material import Round
from shared.runtime import Runtime
from shared.sessions.document import Attempt
from shared.sessions.snapshot import Changes, Snapshot
from shared.stores.blobs import Blobs
from shared.types.actions import Approval, PendingCall, ToolResult
from shared.types.base import Stored
from shared.types.chat import Call
from shared.types.evidence import Slice
from shared.types.turn import RefusedFact, TurnRequest

MAX_STEPS = 12


class AgentRequest(TurnRequest):
    """A request that brings its own conversation. No caller of the turns route can send one."""

    proxied: AgentInput | None = None

    @property
    def needs_message(self) -> bool:
        return self.proxied is None and super().needs_message


class Needs(Stored):
    """What `classify_needs` made of the request."""

    message: str
    """As prompts show it. An oversized message is among the data, and this is its two ends."""
    changes: Changes
    pinned: bool = False
    time_zone: str = "UTC"
    calibrated: Limits = Limits()
    """Read once, so that every step has the same ceiling."""
    heard: int = 0
    """How many of the first facts among the changes came from the subject's other sessions."""
    shared_data: tuple[DataRef, ...] = ()
    routed: tuple[Slice, ...] = ()
    """The results of the router's statements."""
    read_all: tuple[str, ...] = ()
    """The keys of the data that the router wants subagents to read."""
    router: Literal["off", "not_needed", "asked"] = "off"
    extraction: Literal["off", "ran", "failed"] = "off"
    unextracted: tuple[Entry, ...] = ()
    refused: tuple[RefusedFact, ...] = ()
    calls: tuple[Call, ...] = ()
    notes: tuple[str, ...] = ()
    exhaustive: bool | None = None
    proxied: AgentInput | None = None
    resumes_at: int | None = None
    """The step whose tool calls were waiting."""
    remark: str = ""
    """A message that came with the results or approvals."""
    tool_results: tuple[ToolResult, ...] = ()
    approvals: tuple[Approval, ...] = ()


class ToolRound(Round):
    """A finished step, with what it changed. Or one that cannot finish until the caller answers `pending`."""

    changes: Changes = Changes()
    calls: tuple[Call, ...] = ()
    pending: tuple[PendingCall, ...] = ()
    read_from: dict[str, str] = {}
    """By call id, the keys of the data that its result shows, with spaces between them."""
    read_all: tuple[str, ...] = ()
    """The keys of the data that the model wants subagents to read."""


class Turn:
    """Each step stores its result under a name, which is how the next step, perhaps on another instance, finds it."""

    def __init__(self, runtime: Runtime, attempt: Attempt, blobs: Blobs | None = None, *, step: int = 0) -> None:
        self.step = step
        self.runtime = runtime
        self.attempt = attempt
        self.blobs = blobs or runtime.sessions.blobs

    def save[T: Stored](self, name: str, value: T) -> T:
        return self.blobs.save(self.attempt.key(f"{name}.json"), value)

    def find[T: Stored](self, name: str, kind: type[T]) -> T | None:
        return self.blobs.find(self.attempt.key(f"{name}.json"), kind)

    def load[T: Stored](self, name: str, kind: type[T]) -> T:
        return self.blobs.load(self.attempt.key(f"{name}.json"), kind)

    @cached_property
    def base(self) -> Snapshot:
        return self.runtime.sessions.snapshot(self.attempt.head)

    @cached_property
    def needs(self) -> Needs:
        return self.load("needs", Needs)

    @cached_property
    def rounds(self) -> list[ToolRound]:
        return [self.load(f"round-{earlier}", ToolRound) for earlier in range(self.step)]

    @cached_property
    def changes(self) -> Changes:
        """Those of steps before a pause were committed with it."""
        own = self.rounds[self.needs.resumes_at or 0 :]
        return reduce(Changes.then, (played.changes for played in own), self.needs.changes)

    @property
    def now(self) -> datetime:
        """When the turn began, or its last side effect. Not the clock, so that a redelivered step sees the same."""
        return max([self.attempt.started_at, *(one.at for one in self.changes.actions)])

    @property
    def began(self) -> datetime:
        """In the user's time zone."""
        return self.attempt.started_at.astimezone(ZoneInfo(self.needs.time_zone))

    @property
    def today(self) -> date:
        return self.began.date()

    def at_step(self, step: int) -> "Turn":
        later = Turn(self.runtime, self.attempt, self.blobs, step=step)
        later.base = self.base
        return later

    def after(self, changes: Changes) -> "Turn":
        later = self.at_step(self.step)
        later.changes = self.changes.then(changes)
        return later

    @cached_property
    def view(self) -> Snapshot:
        """The session as it will be if this turn commits, but for the turn's own messages."""
        return self.changes.apply(self.base)

    @cached_property
    def named_profile(self) -> NamedProfile:
        model = self.needs.proxied.model if self.needs.proxied else None
        return self.runtime.profile(self.needs.changes.profile or self.base.profile, model)

    @cached_property
    def model(self) -> MeteredModel:
        model = self.runtime.main_model(self.named_profile.profile, self.base.drift)
        return model.under(self.needs.calibrated.ceiling_tokens)

    @property
    def data(self) -> list[DataRef]:
        """All that the turn may see, some of which may have expired."""
        return self.view.visible(self.needs.shared_data, self.view.subject)

    @property
    def observes(self) -> bool:
        return bool(self.needs.proxied and self.needs.proxied.observes)

    @property
    def mitigates(self) -> bool:
        """Whether steps of the ladder are applied, and not only advised. An outside agent's profile must ask for it."""
        policy, proxied = self.named_profile.profile.health, self.needs.proxied
        wanted = proxied is None or (proxied.kept and not proxied.observes and "mode" in policy.model_fields_set)
        return policy.mode == "apply" and wanted

    @property
    def first_entry(self) -> int | None:
        """Where this turn's message is in the transcript, if it was put there before the turn."""
        if self.needs.proxied:
            return self.needs.proxied.first_entry
        return self.base.paused.first_entry if self.base.paused and self.needs.resumes_at is not None else None

    @cached_property
    def subagent_model(self) -> MeteredModel:
        model = self.runtime.subagent_model(self.named_profile.profile, self.base.drift)
        return model.under(self.needs.calibrated.ceiling_tokens)
