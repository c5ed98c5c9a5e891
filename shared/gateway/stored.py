"""Stored responses. One that was made in a session is a part of it. Others share a home with their conversation.

A response names the last stretch of its input, and each stretch the one before it. So a conversation is stored once,
whether its client continues by `previous_response_id` or sends all of it again.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from typing import Any

from pydantic_core import to_json

from clearhead.core.protocols.items import is_assistants
from clearhead.core.protocols.protocol import Json
from clearhead.core.types.base import Stored
from clearhead.core.types.ids import digest, new_token
from clearhead.core.types.problem import Problem
from shared.privacy.retention import RESPONSE_DAYS
from shared.profiles.loader import NamedProfile
from shared.sessions.document import Address, SessionDocument
from shared.sessions.engine import Engine
from shared.sessions.erasure import finish_erasing, mark_erased
from shared.sessions.snapshot import Changes
from shared.sessions.store import SessionStore

_ID = re.compile(r"resp_([0-9a-f]{40})([0-9a-f]{16})")
_ENDS_TRIED = 3
"""An earlier request of the conversation ended just before one of the last few replies."""
_HOMES_A_RETENTION = 30
"""A home expires as one, so a conversation moves to a new one this often. No response is then kept much too long."""


class StoredResponse(Stored):
    response: dict[str, Any]
    session: str | None
    stretch: str | None = None
    input: list[dict[str, Any]] = []
    """Formats 1 and 2 stored the whole of it here."""


class _Stretch(Stored):
    before: str | None
    items: list[dict[str, Any]]


def home_of(tenant: str, named: NamedProfile, items: Sequence[Json]) -> Address:
    """For a response with no session. A conversation is known by how it opens, up to the first reply to the user."""
    asked = next((at for at, item in enumerate(items) if item.get("role") == "user"), len(items))
    replied = next((at for at in range(asked, len(items)) if is_assistants(items[at])), None)
    if replied is None:
        return Address(tenant, new_token(), "response")
    period = timedelta(days=named.profile.retention.session_days or RESPONSE_DAYS) / _HOMES_A_RETENTION
    when = str(datetime.now(UTC).timestamp() // period.total_seconds())
    return Address(tenant, digest(named.name, when, to_json(items[: replied + 1])), "response")


def new_id(address: Address) -> str:
    """It leads to the document, but only under the tenant that made it."""
    return f"resp_{address.document_id.rpartition('-')[2]}{new_token()[:16]}"


class StoredResponses:
    """Reads past the cache wherever it asks whether something is there, since another instance may have deleted it."""

    def __init__(self, sessions: SessionStore, tenant: str) -> None:
        self._sessions, self._blobs, self._tenant = sessions, sessions.blobs, tenant

    def save_alone(self, home: Address, profile: str, items: Sequence[Json], response: Json) -> None:
        """Its retention is the profile's, and counts from now."""
        document = self._sessions.open(home)
        if document.head is None:
            self._sessions.commit(document, Changes(profile=profile).apply)
        else:
            now = {"updated_at": datetime.now(UTC)}
            self._sessions.update(document.id, document.prefix, lambda current: current.model_copy(update=now))
        self.save(document, None, items, response)

    def save(self, document: SessionDocument, session: str | None, items: Sequence[Json], response: Json) -> None:
        """It is dropped if a deletion or an erasure has overtaken it."""
        names = list(accumulate(map(to_json, items), digest, initial=""))
        ends = [at for at in range(1, len(items)) if is_assistants(items[at]) and not is_assistants(items[at - 1])]
        held = (end for end in reversed(ends[-_ENDS_TRIED:]) if self._blobs.raw.read(_stretch(document, names[end])))
        start = next(held, 0)
        stretch = _Stretch(before=names[start] or None, items=list(items[start:]))
        self._blobs.save(_stretch(document, names[-1]), stretch)
        stored = StoredResponse(response=response, session=session, stretch=names[-1])
        self._blobs.raw.create(_key(document, response["id"]), stored.model_dump_json().encode())
        if not self._sessions.read_live(document.id, document.prefix):
            self._blobs.erase(document.prefix)

    def load(self, id: str) -> StoredResponse:
        return self._find(id, continued=False)[1]

    def continued(self, id: str) -> tuple[list[Json], str | None]:
        """The whole conversation of a response, with its output, and its session."""
        document, stored = self._find(id, continued=True)
        stretches = reversed([stretch.items for _, stretch in self._stretches(document, stored.stretch)])
        items = [*stored.input, *(item for own in stretches for item in own), *stored.response["output"]]
        return items, stored.session

    def delete(self, engine: Engine, id: str) -> None:
        """With all of its input that no other response has."""
        document, stored = self._find(id, continued=False)
        others = [key for key in self._blobs.raw.keys(f"{document.prefix}responses/") if key != _key(document, id)]
        if document.kind == "response" and not others:
            finish_erasing(self._sessions, engine, mark_erased(self._sessions, document))
            return
        needed = set[str]()
        for content in filter(None, map(self._blobs.raw.read, others)):
            for name, _ in self._stretches(document, StoredResponse.model_validate_json(content).stretch):
                if name in needed:
                    break
                needed.add(name)
        own = [name for name, _ in self._stretches(document, stored.stretch) if name not in needed]
        self._blobs.erase(f"{_key(document, id).rpartition('/')[0]}/")
        for name in own:
            self._blobs.remove(_stretch(document, name))

    def _stretches(self, document: SessionDocument, name: str | None) -> Iterator[tuple[str, _Stretch]]:
        """The last first."""
        while name:
            stretch = self._blobs.load(_stretch(document, name), _Stretch)
            yield name, stretch
            name = stretch.before

    def _find(self, id: str, *, continued: bool) -> tuple[SessionDocument, StoredResponse]:
        parts = _ID.fullmatch(id)
        found = self._sessions.read(f"{self._tenant}-{parts[1]}") if parts else None
        if found and not found[0].erased and (content := self._blobs.raw.read(_key(found[0], id))):
            return found[0], StoredResponse.model_validate_json(content)
        remedy = "Check the id. A response is not kept if it set `store: false`, or once it is deleted or has expired."
        status, code = (400, "previous_response_not_found") if continued else (404, "response_not_found")
        raise Problem(status, code, "There is no such response.", remedy)


def _key(document: SessionDocument, id: str) -> str:
    return f"{document.prefix}responses/{id[-16:]}/response.json"


def _stretch(document: SessionDocument, name: str) -> str:
    return f"{document.prefix}inputs/{name}.json"
