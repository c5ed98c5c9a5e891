"""Runs the core's request loop for one call of a route, with the service's model, and a session if one is named."""

from collections.abc import Generator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass

from clearhead.core.loop.blocking import each, finished
from clearhead.core.loop.exchange import Exchange
from clearhead.core.protocols.errors import reading_request
from clearhead.core.protocols.items import group_items
from clearhead.core.protocols.protocol import Json, Request
from clearhead.core.protocols.responses import Responses, items_of
from clearhead.core.types.problem import Problem
from shared.gateway.keeper import Asked, ProfileKeeper
from shared.gateway.provider import Upstream
from shared.gateway.recorder import Recorder
from shared.gateway.session import SessionKeeper
from shared.gateway.stored import StoredResponses, home_of, new_id
from shared.models.transport import Transport
from shared.profiles.loader import NamedProfile
from shared.runtime import Runtime
from shared.sessions.document import Address
from shared.sessions.engine import Engine

_SEALED_REASONING = "reasoning.encrypted_content"


@dataclass(frozen=True)
class Served:
    reply: Json | Generator[bytes]
    headers: dict[str, str]


@dataclass(frozen=True)
class Gateway:
    runtime: Runtime
    engine: Engine
    tenant: str
    named: NamedProfile
    session: str | None
    subject: str | None
    headers: Mapping[str, str]
    transport: Transport

    def relay(self, request: Request) -> Served:
        """Chat completions, or Messages."""
        keeper, _ = self._keeper(request, self.session)
        return self._run(request, keeper, {})

    def respond(self, body: Json) -> Served:
        """The provider is sent the whole input, and told to store nothing."""
        stored, (items, session) = StoredResponses(self.runtime.sessions, self.tenant), self._whole_input(body)
        with reading_request():
            home = Address(self.tenant, session) if session else home_of(self.tenant, self.named, items)
            included = [*(body.get("include") or ())]
        stores, previous = body.get("store") is not False, body.get("previous_response_id")
        sent = {key: value for key, value in body.items() if key != "previous_response_id"} | {"store": False}
        echoed = {"id": new_id(home), "store": stores, "previous_response_id": previous}
        request = Responses(sent | {"input": items} if previous else sent, echoed)
        keeper, recorder = self._keeper(request, session)

        def save(response: Json) -> None:
            if recorder:
                stored.save(recorder.document, session, _less(items, request, recorder.subjects.erased), response)
            else:
                stored.save_alone(home, self.named.name, items, response)

        if stores:
            keeper.on_reply = save
        # The client counts on the provider to keep its reasoning, which now has to travel with the conversation.
        asks = stores and _SEALED_REASONING not in included
        return self._run(request, keeper, {"include": [*included, _SEALED_REASONING]} if asks else {})

    def compact(self, body: Json) -> Served:
        """What the provider seals cannot be taken apart again, so other subjects' messages are left out first."""
        items, session = self._whole_input(body)
        body = {key: value for key, value in body.items() if key != "previous_response_id"} | {"input": items}
        if recorder := self._keeper(request := Responses(body), session)[1]:
            body["input"] = _less(items, request, recorder.subjects.hidden)
        return self.forward("responses/compact", body)

    def forward(self, path: str, body: Json, *, as_named: bool = False) -> Served:
        """With no fold and no check. Unless `as_named`, it goes to the profile's model."""
        model = self.runtime.main_model(self.named.profile)
        upstream = Upstream(model, self.transport, path, self.headers)
        [*_, reply] = filter(None, upstream.arrivals(body if as_named else body | {"model": model.model.name}))
        return Served(reply, self.transport.headers)

    def _whole_input(self, body: Json) -> tuple[list[Json], str | None]:
        """Also gives the session: the one that is named, or else that of the previous response."""
        with reading_request():
            items = [dict(item) for item in items_of(body)]
        if not (previous := body.get("previous_response_id")):
            return items, self.session
        sessions = self.runtime.sessions
        earlier, made_in = StoredResponses(sessions, self.tenant).continued(str(previous))
        moves = made_in and self.session not in (None, made_in)
        if made_in and moves and sessions.snapshot(sessions.get(Address(self.tenant, made_in)).head).first_subject:
            cause = "The previous response is of another session, which alone knows whose its messages are."
            raise Problem(400, "other_session", cause, "Continue it under its own X-Session-Id, or with none.")
        return [*earlier, *items], self.session or made_in

    def _keeper(self, request: Request, session: str | None) -> tuple[ProfileKeeper, Recorder | None]:
        asked = Asked(self.runtime, self.tenant, self.named, request, self.headers)
        if session:
            recorder = Recorder(asked, self.engine, Address(self.tenant, session), self.subject)
            return SessionKeeper(asked, recorder), recorder
        if self.subject is not None:
            cause = "X-Clearhead-Subject came with no session, and only a session knows whose each message is."
            raise Problem(400, "session_needed", cause, "Send X-Session-Id too.")
        return ProfileKeeper(asked), None

    def _run(self, request: Request, keeper: ProfileKeeper, parameters: Json) -> Served:
        """A stream's first chunk is made here, so that a failure up to then has an HTTP status."""
        provider = Upstream(keeper.model, self.transport, request.path, self.headers, parameters)
        try:
            exchange = Exchange(request, provider, keeper, keeper.options)
            reply = _begun(each(exchange.stream())) if request.body.get("stream") else finished(exchange.whole())
        except Problem:
            with suppress(Problem):  # a message keeps the subject that it came under, even if no call was made
                keeper.keep(())
            raise
        return Served(reply, self.transport.headers | exchange.headers)


def _begun(chunks: Generator[bytes]) -> Generator[bytes]:
    """Takes the first chunk at once. Closing the result closes `chunks`, whether or not it was read."""

    def resumed() -> Generator[bytes]:
        with closing(chunks):
            first = next(chunks)
            yield b""
            yield first
            yield from chunks

    next(begun := resumed())
    return begun


def _less(items: list[Json], request: Responses, places: set[int]) -> list[Json]:
    """Without the items of the request's messages at those places."""
    groups = group_items(items)
    numbered = enumerate(groups, len(request.messages) - len(groups))
    return [item for at, group in numbered if at not in places for item in group]
