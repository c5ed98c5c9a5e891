"""The routes of OpenAI's and Anthropic's APIs, for an agent that changes only its base URL."""

import json
import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import azure.durable_functions as df
from pydantic import BaseModel

from api.call import Call
from api.route import Handler, Response, Stream, refuse_path, route
from clearhead.core.loop.options import HEADERS
from clearhead.core.protocols.chat import Chat
from clearhead.core.protocols.errors import anthropic_error, openai_error, unsupported
from clearhead.core.protocols.messages import Messages
from clearhead.core.protocols.protocol import Json
from clearhead.core.types.problem import Problem
from shared.gateway.requests import EmbeddingsRequest, MessagesRequest, ResponsesRequest, parse_body
from shared.gateway.stored import StoredResponses
from shared.profiles.loader import DEFAULT

if TYPE_CHECKING:
    from shared.gateway.serve import Gateway, Served

blueprint = df.Blueprint()

_HEADERS = {
    "X-Session-Id": "Adds that session's facts, rules and data, and records the exchange there.",
    "X-Clearhead-Subject": "The subject of this request alone. Without it, the session's holds.",
    **HEADERS,
}
_FAMILIES = (
    *("assistants", "audio", "batches", "completions", "containers", "conversations", "files", "fine_tuning"),
    *("images", "moderations", "realtime", "threads", "uploads", "vector_stores", "videos"),
)
# One catch-all would not do, since the Functions host may match it before a route of our own.
_OPENAIS_OTHERS = (*(f"/{name}/{{*rest}}" for name in _FAMILIES), "/responses/input_tokens", "/responses/{id}/{part}")
_ANTHROPICS_OTHERS = ("/messages/batches/{*rest}", "/v1/messages/batches/{*rest}", "/v1/files/{*rest}")


def _openai_route(method: str, path: str, body: type[BaseModel] | None = None) -> Callable[[Handler], Handler]:
    """At Azure OpenAI's paths too, and with errors in OpenAI's shape."""
    prefixes = ["/openai", "/openai/v1"]
    prefixes += [f"{prefix}/deployments/{{deployment}}" for prefix in prefixes if method == "POST"]
    also, headers = (
        tuple(prefix + path for prefix in prefixes),
        _HEADERS if body in (MessagesRequest, ResponsesRequest) else None,
    )
    return route(blueprint, method, path, also=also, body=body, reply=bytes, headers=headers, error_body=openai_error)


def _anthropic_route(path: str, headers: dict[str, str] | None = None) -> Callable[[Handler], Handler]:
    """Anthropic's clients put /v1 after their base URL, so they may be given ours with or without it."""
    also, body = (f"/v1{path}",), MessagesRequest
    return route(
        blueprint, "POST", path, also=also, body=body, reply=bytes, headers=headers, error_body=anthropic_error
    )


@_openai_route("POST", "/chat/completions", body=MessagesRequest)
def complete_chat(call: Call) -> Response | Stream:
    """OpenAI's chat completions, under the ceiling, with the grounding and the receipt in the field `clearhead`."""
    body = parse_body(call.content)
    return _sent(_gateway(call, body).relay(Chat(body)))


@_openai_route("POST", "/responses", body=ResponsesRequest)
def create_response(call: Call) -> Response | Stream:
    """OpenAI's Responses, likewise. The response is stored here, unless it sets `store: false`."""
    body = parse_body(call.content)
    return _sent(_gateway(call, body).respond(body))


@_anthropic_route("/messages", _HEADERS)
def create_message(call: Call) -> Response | Stream:
    """Anthropic's Messages, likewise."""
    body = parse_body(call.content)
    return _sent(_gateway(call, body).relay(Messages(body)))


@_anthropic_route("/messages/count_tokens")
def count_message_tokens(call: Call) -> Response | Stream:
    """The provider's count of a request as it came, with no fold."""
    body = parse_body(call.content)
    return _sent(_gateway(call, body).forward("messages/count_tokens", body))


@_openai_route("POST", "/responses/compact", body=ResponsesRequest)
def compact_response(call: Call) -> Response | Stream:
    """The provider's own compaction."""
    body = parse_body(call.content)
    return _sent(_gateway(call, body).compact(body))


@_openai_route("POST", "/embeddings", body=EmbeddingsRequest)
def create_embeddings(call: Call) -> Response | Stream:
    """The provider's embeddings, by the model that is named."""
    body = parse_body(call.content)
    body["model"] = call.path_parameter("deployment") or body.get("model")
    return _sent(_gateway(call, {}, DEFAULT).forward("embeddings", body, as_named=True))


@_openai_route("GET", "/responses/{response}")
def get_response(call: Call) -> Response:
    """A stored response."""
    if call.query.get("stream") == "true":
        raise unsupported("A stored response cannot be streamed again.", "Leave `stream` out.")
    return _json(StoredResponses(call.runtime.sessions, call.tenant).load(call.name("response")).response)


@_openai_route("DELETE", "/responses/{response}")
def remove_response(call: Call) -> Response:
    """Deletes a stored response. Those that continued it stay whole."""
    StoredResponses(call.runtime.sessions, call.tenant).delete(call.engine, id := call.name("response"))
    return _json({"id": id, "object": "response", "deleted": True})


@_openai_route("GET", "/models")
def list_models(call: Call) -> Response:
    """The profiles, their models, and the names that they pass through, in OpenAI's shape."""
    return _json({"object": "list", "data": list(map(_model, call.runtime.model_names))})


@_openai_route("GET", "/models/{model}")
def get_model(call: Call) -> Response:
    """One of those."""
    call.runtime.profile_for(name := call.name("model"))
    return _json(_model(name))


def _not_served() -> Problem:
    cause = "The gateway serves chat completions, Responses, Messages, embeddings and models, and not this route."
    return Problem(404, "unsupported_route", cause, "Give this call a client of its own, with the provider's URL.")


for _path in _OPENAIS_OTHERS:
    refuse_path(blueprint, _path, _not_served(), openai_error)
for _path in _ANTHROPICS_OTHERS:
    refuse_path(blueprint, _path, _not_served(), anthropic_error)


def _gateway(call: Call, body: Json, model: str = "") -> "Gateway":
    from shared.gateway.serve import Gateway
    from shared.models.transport import Transport

    runtime, settings = call.runtime, call.runtime.settings
    named = runtime.profile_for(model or call.path_parameter("deployment") or body.get("model") or DEFAULT)
    patience_s = max(named.profile.models.timeout_s, settings.http_wait_s)
    # Azure ends a request that has sent nothing after 230 s. A stream that has begun may go on.
    limit_s = math.inf if body.get("stream") else settings.http_wait_s if settings.on_azure else patience_s
    transport = Transport(patience_s, call.arrived + limit_s)
    call.on_disconnect(transport.cancel)
    session, subject = (_named_in(call, header) for header in ("X-Session-Id", "X-Clearhead-Subject"))
    call.subject = subject
    return Gateway(runtime, call.engine, call.tenant, named, session, subject, call.request.headers, transport)


def _named_in(call: Call, header: str) -> str | None:
    name = call.header(header)
    return call.checked(header, name) if name else None


def _sent(served: "Served") -> Response | Stream:
    reply = served.reply
    return _json(reply, served.headers) if isinstance(reply, dict) else Stream(reply, served.headers)


def _model(name: str) -> Json:
    return {"id": name, "object": "model", "created": 0, "owned_by": "clearhead"}


def _json(body: Json, headers: dict[str, str] | None = None) -> Response:
    headers = {"Cache-Control": "no-store", **(headers or {})}
    return Response(json.dumps(body), media_type="application/json", headers=headers)
