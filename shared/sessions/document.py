"""The one thing about a session that changes. It holds no content, and does not grow."""

from datetime import datetime
from typing import Literal, NamedTuple

from clearhead.core.types.base import Stored, Value
from clearhead.core.types.health import Status
from clearhead.core.types.ids import digest

Kind = Literal["session", "subject", "library", "response", "request"]
"""Each is stored as a session is. Only format 1 stored a request."""


SINGLE_TENANT = "default"
"""Of every caller, where nobody signs in."""
REHEARSAL = "suite-"
"""Begins the tenant of a session that a suite plays."""


class Address(NamedTuple):
    tenant: str
    """A digest, like every other part of a key."""
    name: str
    kind: Kind = "session"

    @property
    def document_id(self) -> str:
        return f"{self.tenant}-{digest(self.tenant, self.kind, self.name)}"


def tenant_of(principal: str) -> str:
    return digest(principal)[:24]


def ids_of(tenant: str, ids: list[str]) -> list[str]:
    """An id begins with its tenant, so one tenant's documents are found without reading any other's."""
    return [one for one in ids if one.startswith(f"{tenant}-")]


def library_address(profile: str, *, files: bool = False) -> Address:
    """What was uploaded to a profile, or the files that it lists."""
    return Address("profiles", digest(profile, "files" if files else "uploads"), "library")


class Attempt(Stored):
    """One try at a turn. This is also the whole of an orchestration's input: references and numbers."""

    id: str
    document_id: str
    prefix: str
    head: str | None
    turn: int
    follows: str | None
    """The id of the last attempt that had committed."""
    started_at: datetime
    request_digest: str
    key_digest: str | None

    @classmethod
    def on(
        cls,
        document: "SessionDocument",
        id: str,
        at: datetime,
        *,
        request_digest: str,
        key_digest: str | None,
        resumes: bool = False,
    ) -> "Attempt":
        return cls(
            id=id,
            document_id=document.id,
            prefix=document.prefix,
            head=document.head,
            turn=document.turn_count + (0 if resumes else 1),
            follows=document.last_turn.id if document.last_turn else None,
            started_at=at,
            request_digest=request_digest,
            key_digest=key_digest,
        )

    @property
    def tenant(self) -> str:
        return self.prefix.partition("/")[0]

    @property
    def rehearses(self) -> bool:
        """Nothing outside the session may be touched: no tool is run, and no metric counts it."""
        return self.tenant.startswith(REHEARSAL)

    def key(self, name: str) -> str:
        return attempt_key(self.prefix, self.id, name)


def attempt_key(prefix: str, attempt_id: str, name: str) -> str:
    return f"{prefix}attempts/{attempt_id}/{name}"


class Claim(Value):
    attempt: Attempt
    deadline: datetime
    leased: bool = False
    """No orchestration holds it. A process does, and moves the deadline on for as long as it lives."""


class Summary(Value):
    """What a list of sessions shows of one, so that the list needs no snapshot and no turn."""

    health: Status = "healthy"
    prompt_tokens: int = 0
    append_everything_tokens: int = 0
    """These three are the last turn's. The rest are sums over all turns."""
    flags: int = 0
    cost_tokens: int = 0
    append_everything_cost_tokens: int = 0
    cost_if_managed_tokens: int = 0


class SessionDocument(Stored):
    id: str
    kind: Kind
    prefix: str
    """Of all its blobs: the tenant, then a random incarnation, so a reused id never meets what was deleted."""
    created_at: datetime
    updated_at: datetime
    head: str | None = None
    """The key of the current snapshot."""
    last_turn: Attempt | None = None
    summary: Summary | None = None
    """None for a session of format 1 or 2, until it is first listed."""
    claim: Claim | None = None
    record: tuple[str, ...] = ()
    """The few pages whose indexes cover all that agents have sent under its id, oldest first. See `record.py`."""
    erased: bool = False
    notes_first_subject: bool = False
    """Whether its snapshots do. Those that formats 1 and 2 stored are brought to that when they are first opened."""

    @property
    def tenant(self) -> str:
        return self.prefix.partition("/")[0]

    @property
    def turn_count(self) -> int:
        return self.last_turn.turn if self.last_turn else 0
