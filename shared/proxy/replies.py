"""A turn, or a problem, in the shapes that OpenAI's clients expect."""

import json
from collections.abc import Iterator
from typing import Any

from shared.sessions.turn_log import TurnRecord
from shared.types.chat import Reply
from shared.types.problem import Problem

_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 404: "not_found_error"}
# Agents that shorten their own history on this code then do the right thing.
_CODES = {"over_ceiling": "context_length_exceeded"}


def completion(record: TurnRecord, reply: Reply) -> dict[str, Any]:
    result, usage = record.result, record.result.receipt.usage
    message = reply.answering(result.answer).wire()
    ending = "content_filter" if result.status == "withheld" else "length" if reply.cut else "stop"
    choice = {
        "index": 0,
        "message": message | {"content": result.answer or (None if reply.tool_calls else "")},
        "finish_reason": "tool_calls" if reply.tool_calls else ending,
    }
    return {
        "id": f"chatcmpl-{record.attempt.id}",
        "object": "chat.completion",
        "created": int(record.at.timestamp()),
        "model": reply.model,
        "choices": [choice],
        "usage": {
            "prompt_tokens": usage.prompt_tokens,
            "completion_tokens": usage.completion_tokens,
            "total_tokens": usage.prompt_tokens + usage.completion_tokens,
            "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
        },
        "clearhead": result.model_dump(mode="json", include={"turn", "status", "grounding", "receipt"}),
    }


def events(whole: dict[str, Any], *, with_usage: bool) -> Iterator[str]:
    """All at once: the answer is checked before any of it is sent."""
    [choice] = whole["choices"]
    delta = dict(choice["message"])
    if "tool_calls" in delta:
        delta["tool_calls"] = [{"index": at, **call} for at, call in enumerate(delta["tool_calls"])]
    head = {key: whole[key] for key in ("id", "created", "model")} | {"object": "chat.completion.chunk"}
    chunks = [
        {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        {
            "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}],
            "clearhead": whole["clearhead"],
        },
        *([{"choices": [], "usage": whole["usage"]}] if with_usage else []),
    ]
    yield from (f"data: {json.dumps(head | chunk)}\n\n" for chunk in chunks)
    yield "data: [DONE]\n\n"


def error(problem: Problem) -> dict[str, object]:
    kind = _ERROR_TYPES.get(problem.status, "invalid_request_error" if problem.status < 500 else "server_error")
    return {
        "error": {
            "message": problem.detail,
            "type": kind,
            "param": None,
            "code": _CODES.get(problem.code, problem.code),
        }
    }
