"""A session's contents at one commit, and the changes that lead to the next."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from shared.data.catalog import DataRef
from shared.health.ladder import Standing
from shared.health.watch import Tally
from shared.memory.entries import Entry, SegmentRef
from shared.memory.state import Fact, Stage, State, Task
from shared.profiles.loader import DEFAULT
from shared.sessions.document import Attempt
from shared.types.actions import Action, PendingCall
from shared.types.base import Stored, Value
from shared.types.turn import RefusedFact

_KEPT_ACTIONS = 50
_KEPT_TOOL_RESULTS = 100


class Paused(Value):
    """A turn that waits for the caller."""

    attempt: Attempt
    step: int
    calls: tuple[PendingCall, ...]
    first_entry: int
    """Where its message is in the transcript."""


class ChatMark(NamedTuple):
    mark: str
    """A short digest of the message."""
    entry: int
    """How long the transcript was before it."""


class Snapshot(Stored):
    key: str | None = None
    profile: str = DEFAULT
    subject: str | None = None
    state: State = State()
    data: tuple[DataRef, ...] = ()
    transcript: tuple[SegmentRef, ...] = ()
    buffer_start: int = 0
    """The first entry that may be shown as a recent turn. Earlier ones come back only by recall."""
    buffer_turns: int = 0
    last_question: str | None = None
    unextracted: tuple[Entry, ...] = ()
    """Messages that the extractor failed on, for the next turn to read."""
    chat_marks: tuple[ChatMark, ...] = ()
    """One for each message that came through the chat-completions route."""
    chat_others: int = 0
    """How many of those came before the last subject ended. The agent still resends them."""
    paused: Paused | None = None
    actions: tuple[Action, ...] = ()
    """The latest side effects. The journal has all of them."""
    appended_tokens: int = 0
    """All messages and data received so far."""
    last_prompt: tuple[str, ...] = ()
    """A short digest of its tools, and of each of its messages."""
    last_appended_tokens: int = 0
    drift: dict[str, float] = {}
    """By model. See `Budget.drift`."""
    imports: dict[str, str] = {}
    """Digests of the latest imports' idempotency keys and bodies."""
    standing: Standing = Standing()
    labels_key: str | None = None
    relabelled: Tally = Tally()
    """What the caller's labels, which are at that key, add to the tally of answers."""

    @property
    def entry_count(self) -> int:
        return sum(segment.size for segment in self.transcript)

    def data_of(self, subject: str | None) -> dict[str, DataRef]:
        """By name. A subject's own data hides general data of the same name."""
        visible = (ref for ref in self.data if ref.subject in (None, subject))
        return {ref.name: ref for ref in sorted(visible, key=lambda ref: ref.subject is not None)}

    def visible(self, shared: Sequence[DataRef], subject: str | None) -> list[DataRef]:
        """With a profile's shared data, which the session's own of the same name hides."""
        return list(({ref.name: ref for ref in shared} | self.data_of(subject)).values())


class Changes(Value):
    """Applied twice: to the snapshot that a turn starts from, and at commit to whichever is current by then."""

    profile: str | None = None
    names_subject: bool = False
    subject: str | None = None
    facts: tuple[Fact, ...] = ()
    rules: tuple[str, ...] = ()
    remove_rules: tuple[str, ...] = ()
    tasks: tuple[Task, ...] = ()
    cleared_stages: tuple[Stage, ...] = ()
    data: tuple[DataRef, ...] = ()
    actions: tuple[Action, ...] = ()
    changed_at: datetime | None = None
    """When the caller reported a side effect that it ran itself."""

    def then(self, later: "Changes") -> "Changes":
        """With what a step of the same turn added."""
        added = {name: getattr(self, name) + getattr(later, name) for name in ("facts", "data", "actions")}
        return self.model_copy(update=added | {"changed_at": later.changed_at or self.changed_at})

    def apply(self, snapshot: Snapshot) -> Snapshot:
        subject = self.subject if self.names_subject else snapshot.subject
        state = snapshot.state.with_facts(self.facts)[0].with_rules(self.rules, self.remove_rules)
        held = {(ref.subject, ref.name): ref for ref in snapshot.data}
        # A version is found through the snapshot that held it, so a commit makes only one.
        for ref in {(ref.subject, ref.name): ref for ref in self.data}.values():
            old = held.pop((ref.subject, ref.name), None)
            if old and old.key != ref.key:
                ref = ref.model_copy(update={"version": old.version + 1, "replaced_in": snapshot.key})
            held[ref.subject, ref.name] = ref
        actions = tuple({one.entry: one for one in (*snapshot.actions, *self.actions)}.values())[-_KEPT_ACTIONS:]
        return snapshot.model_copy(
            update={
                "profile": self.profile or snapshot.profile,
                "subject": subject,
                "state": state.with_tasks(self.tasks, self.cleared_stages, subject),
                "data": _after_effects(list(held.values()), [self.changed_at, *(one.at for one in actions)]),
                "actions": actions,
                "chat_others": snapshot.chat_others
                if snapshot.subject in (None, subject)
                else len(snapshot.chat_marks),
                "last_question": snapshot.last_question if subject == snapshot.subject else None,
                "appended_tokens": snapshot.appended_tokens + sum(ref.tokens for ref in self.data),
            }
        )

    def refused(self, snapshot: Snapshot) -> list[RefusedFact]:
        return snapshot.state.with_facts(self.facts)[1]


def _after_effects(data: list[DataRef], moments: Sequence[datetime | None]) -> tuple[DataRef, ...]:
    """What a tool read before the last side effect may no longer be true, so it expires there and then."""
    changed_at = max(filter(None, moments), default=None)
    dropped = {ref.key for ref in [ref for ref in data if ref.from_tool][:-_KEPT_TOOL_RESULTS]}
    return tuple(
        ref.model_copy(update={"expires_at": changed_at})
        if changed_at and ref.expires_at and ref.stored_at < changed_at < ref.expires_at
        else ref
        for ref in data
        if ref.key not in dropped
    )
