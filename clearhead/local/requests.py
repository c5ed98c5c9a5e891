"""Changes a chat request where llama.cpp would ignore or refuse what OpenAI's API allows."""

import json

from clearhead.core.protocols.chat import Chat
from clearhead.core.protocols.protocol import Json
from clearhead.core.types.chat import Message, ToolCall

_CALL_TAG, _RESULT_TAG = "<tool_call>", "<tool_response>"
_WORDS_ALONE = r"root ::= [^<{\[ \n] .*"


def adapted(request: Json, *, calls_by_tag: bool) -> Json:
    """`calls_by_tag` says that the model's calls begin with `<tool_call>`."""
    asked = Chat(request)
    request = request | {"messages": [_with_json_arguments(message).wire() for message in asked.messages]}
    tools, choice = request.get("tools") or [], request.get("tool_choice") or "auto"
    if isinstance(choice, dict) and "function" in choice:  # llama.cpp takes this for "auto"
        tools = [tool for tool in tools if tool.get("function", {}).get("name") == choice["function"].get("name")]
        request |= {"tools": tools, "tool_choice": (choice := "required"), "parallel_tool_calls": False}
    if not calls_by_tag:
        return request
    if tools and choice == "required":  # llama.cpp lets any amount of talk come first
        begun = {"role": "assistant", "content": _CALL_TAG}
        continued = {"continue_final_message": True, "add_generation_prompt": False, "stop": ["</tool_call>"]}
        return request | continued | {"messages": [*request["messages"], begun]}
    must_answer = not tools or choice == "none" or _is_looping(asked.messages)
    if must_answer and not asked.response_schema and any(message.tool_calls for message in asked.messages):
        # A model that has seen a call may write another, which would be taken for its answer.
        no_calls = {"tools": [], "grammar": _WORDS_ALONE, "stop": [_CALL_TAG, _RESULT_TAG]}
        return request | no_calls
    return request


def _with_json_arguments(message: Message) -> Message:
    """llama.cpp refuses a history that holds a call which was cut off. Such arguments go as a JSON string."""
    return message.calling(dict(enumerate(map(_parsable, message.tool_calls)))) if message.tool_calls else message


def _parsable(call: ToolCall) -> ToolCall:
    try:
        json.loads(call.arguments)
    except ValueError:
        return call.model_copy(update={"arguments": json.dumps(call.arguments)})
    return call


def _is_looping(messages: list[Message]) -> bool:
    """The same call has just had the same result twice. Greedy decoding would go on making it."""
    if [message.role for message in messages[-4:]] != ["assistant", "tool"] * 2:
        return False
    before, latest = (
        ([(call.name, call.arguments) for call in asked.tool_calls], result.content)
        for asked, result in (messages[-4:-2], messages[-2:])
    )
    return before == latest
