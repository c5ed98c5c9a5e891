"""Reading, editing and deleting a session, and the facts that outlast one."""

from datetime import datetime

import azure.durable_functions as df
from pydantic import Field, JsonValue

from api.call import Call
from api.data import DataSummary
from api.health import session_health
from api.route import route
from clearhead.core.types.base import Value
from clearhead.core.types.health import SessionHealth
from shared.memory.state import Fact
from shared.sessions.document import Address, SessionDocument
from shared.sessions.erasure import erase
from shared.sessions.listing import Listing, Paging, listing
from shared.sessions.subjects import lasting_state, subject_address
from shared.types.actions import Action, PendingCall
from shared.types.turn import Progress, StateRequest

blueprint = df.Blueprint()


class Session(Value):
    id: str
    profile: str
    subject: str | None
    turn_count: int
    created_at: datetime
    updated_at: datetime
    facts: dict[str, JsonValue] = Field(description="Those that the current subject sees.")
    rules: tuple[str, ...] = Field(description="Those that callers set. The profile's own apply as well.")
    subject_rules: tuple[str, ...] = Field(description="Those of the current subject alone.")
    progress: Progress
    health: SessionHealth
    pending: tuple[PendingCall, ...] = Field(description="The calls that the last turn is waiting on.")
    actions: tuple[Action, ...] = Field(description="The latest side effects, of every subject.")
    data: list[DataSummary] = Field(description="Of every subject.")


class Facts(Value):
    current: tuple[Fact, ...]
    superseded: tuple[Fact, ...]


@route(blueprint, "GET", "/sessions", reply=Listing, parameters=Paging)
def list_sessions(call: Call) -> Listing:
    """The caller's sessions, with their size, health, flags and cost."""
    return listing(call.runtime.sessions, call.tenant, call.parameters(Paging))


@route(blueprint, "GET", "/sessions/{id}", reply=Session)
def get_session(call: Call) -> Session:
    """The session's state."""
    return _described(call, call.runtime.sessions.get(call.session))


def _described(call: Call, document: SessionDocument) -> Session:
    snapshot = call.runtime.sessions.snapshot(document.head)
    return Session(
        id=call.name("id"),
        profile=snapshot.profile,
        subject=snapshot.subject,
        turn_count=document.turn_count,
        created_at=document.created_at,
        updated_at=document.updated_at,
        facts={fact.key: fact.value for fact in snapshot.state.facts_of(snapshot.subject)},
        rules=snapshot.state.rules,
        subject_rules=snapshot.state.rules_of(snapshot.subject),
        progress=snapshot.state.progress_of(snapshot.subject),
        health=session_health(call, snapshot),
        pending=snapshot.paused.calls if snapshot.paused else (),
        actions=snapshot.actions,
        data=[DataSummary.of(ref) for ref in snapshot.data],
    )


@route(blueprint, "PATCH", "/sessions/{id}", body=StateRequest, reply=Session)
def edit_session(call: Call) -> Session:
    """Sets or removes facts, rules, progress, the subject or the profile, without a turn."""
    from shared.turn.state_edits import edit_state

    return _described(call, edit_state(call.runtime, call.session, call.body(StateRequest)))


@route(blueprint, "DELETE", "/sessions/{id}")
def delete_session(call: Call) -> None:
    """Removes the session's state, blobs, indexes and engine history."""
    erase(call.runtime.sessions, call.engine, call.session)


@route(blueprint, "GET", "/sessions/{id}/facts", reply=Facts)
def get_facts(call: Call) -> Facts:
    """Every subject's facts, each with its origin and source turn, and the values that they superseded."""
    sessions = call.runtime.sessions
    state = sessions.snapshot(sessions.get(call.session).head).state
    return Facts(current=state.facts, superseded=state.past)


@route(blueprint, "GET", "/profiles/{profile}/subjects/{subject}/facts", reply=Facts)
def get_subject_facts(call: Call) -> Facts:
    """The facts that a profile keeps about a subject across the caller's sessions."""
    state = lasting_state(call.runtime.sessions, _subject(call))
    return Facts(current=state.facts, superseded=state.past)


@route(blueprint, "DELETE", "/profiles/{profile}/subjects/{subject}/facts")
def delete_subject_facts(call: Call) -> None:
    """Removes those facts. A session that already holds them keeps its copy: an erasure removes those too."""
    if call.runtime.sessions.read(_subject(call).document_id):
        erase(call.runtime.sessions, call.engine, _subject(call))


def _subject(call: Call) -> Address:
    return subject_address(call.tenant, call.runtime.profile(call.name("profile")).name, call.name("subject"))
