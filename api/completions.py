"""The drop-in endpoint for agents that speak OpenAI's chat completions."""

import json

import azure.durable_functions as df
import azure.functions as func

from api.call import Call
from api.routing import route
from api.turns import wait_for_turn
from shared.profiles.loader import DEFAULT
from shared.proxy import replies
from shared.sessions.claims import begin_turn
from shared.sessions.document import Address
from shared.sessions.turn_log import TurnRecord
from shared.types.chat import Reply
from shared.types.completions import ChatRequest
from shared.types.ids import digest
from shared.types.problem import Problem

blueprint = df.Blueprint()

_HEADERS = {
    "X-Session-Id": "Keeps the conversation as this session. Without it, nothing is stored.",
    "X-Clearhead-Mode": "`observe` sends the request as it is, and only measures and checks.",
}


@route(
    blueprint, "POST", "/chat/completions", body=ChatRequest, reply=bytes, headers=_HEADERS, error_body=replies.error
)
def complete_chat(call: Call) -> func.HttpResponse:
    """Answers in OpenAI's format, under the ceiling, with the grounding and the receipt in the field `clearhead`."""
    request = call.body(ChatRequest)
    whole = replies.completion(*_complete(call, request))
    if request.stream:
        with_usage = bool(request.stream_options and request.stream_options.include_usage)
        return func.HttpResponse("".join(replies.events(whole, with_usage=with_usage)), mimetype="text/event-stream")
    return func.HttpResponse(json.dumps(whole), mimetype="application/json")


def _complete(call: Call, request: ChatRequest) -> tuple[TurnRecord, Reply]:
    from shared.turns.proxying import Proxy
    from shared.turns.steps import Step
    from shared.turns.turn import Turn
    from shared.turns.unstored import answer_alone

    runtime, mode = call.runtime, call.header("X-Clearhead-Mode")
    if mode not in (None, "observe", "manage"):
        raise Problem(
            422, "bad_request", "X-Clearhead-Mode is not `observe` or `manage`.", "Correct it, or leave it out."
        )
    named = runtime.profile(request.model if request.model in runtime.profiles else DEFAULT)
    observe = mode == "observe" if mode else named.profile.observe_only
    proxy = Proxy(runtime, named, request, observe=observe)
    if not (session_id := call.header("X-Session-Id")):
        return answer_alone(runtime, call.tenant, proxy.alone())
    address = Address(call.tenant, call.checked("X-Session-Id", session_id))
    body = proxy.in_session(address).model_dump_json(exclude_unset=True).encode()
    attempt = begin_turn(runtime.ledger, call.engine, runtime.settings, address, body, None, digest(body))
    record = wait_for_turn(call, attempt)
    if record is None:
        cause = "The answer was not ready within the platform's limit on an HTTP request."
        raise Problem(504, "too_slow", cause, "Try again, or use the turns route, which can answer later.")
    return record, Turn(runtime, attempt).load(f"step-{record.steps - 1}", Step).reply
