"""Declares a route once, for the Functions host and for the OpenAPI document."""

import json
import math
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass

import azure.durable_functions as df
import azure.functions as func
from azure.durable_functions.decorators.metadata import DurableClient
from pydantic import BaseModel
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from api.access import audit, authorise
from api.call import Call, easy_auth_is_on
from api.engine import DurableEngine
from api.exchange import Departure, Stream, answer_on_thread, read_body
from api.extension import Request
from clearhead.core.types.problem import Problem, unexpected
from shared.privacy.audit import Act
from shared.stores.blobs import BlobGone
from shared.stores.reserve import deleting
from shared.types.limits import MAX_BODY_BYTES

__all__ = ["ROUTES", "Handler", "Reply", "Response", "Route", "Stream", "refuse_path", "route"]

Reply = BaseModel | Response | Stream | None
Handler = Callable[[Call], Reply]
_ACTIONS: dict[str, Act] = {"GET": "read", "DELETE": "delete"}


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    handler: Handler
    body: type[BaseModel] | type[bytes] | None
    reply: type[BaseModel] | type[bytes] | None
    parameters: type[BaseModel] | None
    headers: dict[str, str]
    may_defer: bool
    also: tuple[str, ...]


ROUTES: list[Route] = []


def route(
    blueprint: df.Blueprint,
    method: str,
    path: str,
    *,
    also: tuple[str, ...] = (),
    body: type[BaseModel] | type[bytes] | None = None,
    reply: type[BaseModel] | type[bytes] | None = None,
    parameters: type[BaseModel] | None = None,
    headers: dict[str, str] | None = None,
    may_defer: bool = False,
    public: bool = False,
    action: Act | None = None,
    error_body: Callable[[Problem], dict[str, object]] | None = None,
) -> Callable[[Handler], Handler]:
    """A handler returns a model for a 200, None for a 204, or a response or stream. Its docstring is its summary.

    `action` is for the audit record, where the method would mislead. The path decides who may call: see `access.py`.
    The paths in `also` are served and audited as the main one, and left out of the OpenAPI document.
    """

    act = action or _ACTIONS.get(method, "write")

    def register(handler: Handler) -> Handler:
        def refusal(error: Exception) -> tuple[Response, str]:
            problem = error if isinstance(error, Problem) else unexpected(handler.__name__, error)
            return _refuse(problem, error_body), problem.code

        def answer(call: Call, *, too_large: bool) -> Response | Stream:
            with deleting() if act == "delete" else nullcontext():
                return audited(call, too_large=too_large)

        def audited(call: Call, *, too_large: bool) -> Response | Stream:
            try:
                if not public:
                    authorise(call, path)
                if too_large:
                    cause = f"The body is over the limit of {MAX_BODY_BYTES // 2**20} MB."
                    raise Problem(413, "body_too_large", cause, "Split it, and send each part under its own name.")
                response, code = _respond(_handled(handler, call)), None
            except Exception as error:
                response, code = refusal(error)
            try:
                if not public:
                    audit(call, method, path, act, response.status_code, code)
            except Exception as error:
                if isinstance(response, Stream):
                    response.chunks.close()
                response, _ = refusal(error)
            return response

        # With Easy Auth on, sign-in guards the routes. Without it, the function key does.
        level = func.AuthLevel.ANONYMOUS if public or easy_auth_is_on() else func.AuthLevel.FUNCTION
        for number, served in enumerate((path, *also)):
            function = _function(f"{handler.__name__}_{number}" if number else handler.__name__, answer)
            builder = blueprint.route(route=f"v1{served}", methods=[method], auth_level=level)(function)
            # The binding that `durable_client_input` adds, without the client that it would open for every request.
            builder.add_binding(DurableClient("client"))
        ROUTES.append(Route(method, path, handler, body, reply, parameters, headers or {}, may_defer, also))
        return handler

    return register


def refuse_path(
    blueprint: df.Blueprint, path: str, problem: Problem, error_body: Callable[[Problem], dict[str, object]]
) -> None:
    """Answers every method of a path with an error in the shape that its clients read. It reaches nothing stored."""

    async def function(req: Request) -> Response:
        return _refuse(problem, error_body)

    function.__name__ = "refuse" + re.sub(r"\W+", "_", path).rstrip("_")
    level = func.AuthLevel.ANONYMOUS if easy_auth_is_on() else func.AuthLevel.FUNCTION
    blueprint.route(route=f"v1{path}", auth_level=level)(function)


def _function(name: str, answer: Callable[..., Response | Stream]) -> Callable[[Request, str], Awaitable[Response]]:
    async def function(req: Request, client: str) -> Response:
        arrived, departure = time.monotonic(), Departure()
        try:
            content = await read_body(req)
        except ClientDisconnect:
            return Response(status_code=400)

        def on_thread() -> Response | Stream:
            engine = DurableEngine(df.SyncDurableFunctionsClient.get_cached(client))
            return answer(Call(req, content or b"", engine, departure, arrived), too_large=content is None)

        return await answer_on_thread(on_thread, req.receive, departure)

    function.__name__ = name
    return function


def _handled(handler: Handler, call: Call) -> Reply:
    try:
        return handler(call)
    except BlobGone as gone:
        raise call.runtime.sessions.explain(gone) from None


def _respond(reply: Reply) -> Response | Stream:
    if isinstance(reply, BaseModel):
        return Response(reply.model_dump_json(), media_type="application/json", headers={"Cache-Control": "no-store"})
    return Response(status_code=204) if reply is None else reply


def _refuse(problem: Problem, error_body: Callable[[Problem], dict[str, object]] | None) -> Response:
    headers = dict(problem.headers)
    if problem.retry_after_s is not None:
        headers["Retry-After"] = str(max(math.ceil(problem.retry_after_s), 1))
    body, media_type = (error_body(problem), "json") if error_body else (problem.body(), "problem+json")
    return Response(
        json.dumps(body), status_code=problem.status, headers=headers, media_type=f"application/{media_type}"
    )
