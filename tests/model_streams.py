"""What the scripted server sends in the Responses API, and in a stream of either protocol. No product code is used."""

import re


def _pieces(text):
    return re.findall(r"\s*\S+", text)


def chunks(completion, request):
    [choice], head = completion["choices"], {key: completion[key] for key in ("id", "created", "model")}
    message, head = choice["message"], head | {"object": "chat.completion.chunk"}
    deltas = [{key: value for key, value in message.items() if key not in ("content", "tool_calls")}]
    deltas += [{"content": word} for word in _pieces(message.get("content") or "")]
    for at, call in enumerate(message.get("tool_calls") or ()):
        deltas.append({"tool_calls": [call | {"index": at, "function": call["function"] | {"arguments": ""}}]})
        pieces = _pieces(call["function"]["arguments"])
        deltas += [{"tool_calls": [{"index": at, "function": {"arguments": piece}}]} for piece in pieces]
    for delta, ending in [*((delta, None) for delta in deltas), ({}, choice["finish_reason"])]:
        yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": ending}]}
    if (request.get("stream_options") or {}).get("include_usage"):
        yield head | {"choices": [], "usage": completion["usage"]}
    yield "[DONE]"


def response(request, message):
    """A reasoning item comes first, as from a reasoning model."""
    output = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VhbGVk"}]
    if message.get("content"):
        part = {"type": "output_text", "text": message["content"], "annotations": []}
        output.append({"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]})
    for at, call in enumerate(message.get("tool_calls") or ()):
        output.append({"type": "function_call", "id": f"fc_{at}", "call_id": f"{call['id']}{at}", **call["function"]})
    details = {"input_tokens_details": {"cached_tokens": 3}, "output_tokens_details": {"reasoning_tokens": 1}}
    return {
        "id": "resp_scripted",
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "model": request["model"],
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": request.get("tools") or [],
        "usage": {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15, **details},
    }


def response_events(whole):
    events = [("created", {"response": whole | {"status": "in_progress", "output": [], "usage": None}})]
    for at, item in enumerate(whole["output"]):
        place = {"output_index": at, "item_id": item["id"]}
        empty = {key: type(item[key])() for key in ("content", "arguments") if key in item}
        events.append(("output_item.added", {"output_index": at, "item": item | empty}))
        events += [
            ("function_call_arguments.delta", place | {"delta": one}) for one in _pieces(item.get("arguments", ""))
        ]
        for part in item.get("content", ()):
            within = place | {"content_index": 0}
            events.append(("content_part.added", within | {"part": part | {"text": ""}}))
            events += [
                ("output_text.delta", within | {"delta": word, "logprobs": []}) for word in _pieces(part["text"])
            ]
            events.append(("output_text.done", within | {"text": part["text"], "logprobs": []}))
            events.append(("content_part.done", within | {"part": part}))
        events.append(("output_item.done", {"output_index": at, "item": item}))
    for number, (kind, fields) in enumerate([*events, ("completed", {"response": whole})]):
        yield {"type": f"response.{kind}", "sequence_number": number, **fields}
