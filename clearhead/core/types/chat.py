"""What is sent to a chat model, and what comes back."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, Field

from clearhead.core.types import blocks, items
from clearhead.core.types.base import Value
from clearhead.core.types.blocks import Block
from clearhead.core.types.items import Item

Role = Literal["system", "user", "assistant", "tool"]
Purpose = Literal["answer", "route", "extract", "subagent", "judge"]
_REASONING = ("reasoning", "reasoning_content")
_ASIDES = ("name", "refusal", *_REASONING)


class ToolCall(Value):
    id: str
    name: str
    arguments: str


class Message(Value):
    role: Role
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    sent: dict[str, Any] | None = Field(None, exclude_if=lambda sent: sent is None)
    """As a caller or a provider wrote it, where the fields above do not hold all of that."""
    items: tuple[Item, ...] = Field((), exclude_if=lambda items: not items)
    """Likewise, in the shape of the Responses API."""
    blocks: tuple[Block, ...] = Field((), exclude_if=lambda blocks: not blocks)
    """Likewise, as content blocks of Anthropic's Messages."""
    envelope: dict[str, Any] | None = Field(None, exclude_if=lambda envelope: envelope is None)
    """If it began one of those messages: that message, less its content."""
    loose: bool = Field(False, exclude_if=lambda loose: not loose)
    """It is never repaired: its results may come later or never, it is such a result, or its kind is not known."""
    media_tokens: int = Field(0, exclude_if=lambda tokens: not tokens)
    unseen_tokens: int = Field(0, exclude_if=lambda tokens: not tokens)
    """For what is neither text nor media, such as sealed reasoning. It goes only with the whole message."""

    @property
    def aside(self) -> str:
        """Text that costs tokens and is not its content."""
        if not self.sent or self.sent.keys().isdisjoint(_ASIDES):
            return ""
        return " ".join(text for key in _ASIDES if isinstance(text := self.sent.get(key), str))

    @property
    def reasoning(self) -> str:
        """Thinking that is plain text, and so can be cut."""
        return next((text for key in _REASONING if isinstance(text := (self.sent or {}).get(key), str) and text), "")

    def with_reasoning(self, text: str) -> "Message":
        sent = self.sent and self.sent | {key: text for key in _REASONING if self.sent.get(key)}
        return self.model_copy(update={"sent": sent})

    def without_thinking(self) -> "Message":
        """Less the thinking that Claude signs, in its own protocol or as a proxy passes it in chat completions."""
        if self.sent and self.sent.get("thinking_blocks"):
            sent = {key: value for key, value in self.sent.items() if key != "thinking_blocks"}
            return self.model_copy(update={"sent": sent})
        kept = self.blocks and tuple(block for block in self.blocks if block["type"] not in blocks.THINKING)
        return self if len(kept) == len(self.blocks) else self.model_copy(update={"blocks": kept})

    def saying(self, content: str) -> "Message":
        """With this text in place of its text and media."""
        update = {
            "content": content,
            "sent": self.sent and self.sent | {"content": blocks.marked_like(self.sent.get("content"), content)},
            "items": tuple(items.with_text(self.items, content)),
            "blocks": tuple(blocks.with_text(self.blocks, content)),
            "media_tokens": 0,
        }
        return self.model_copy(update=update)

    def calling(self, calls: Mapping[int, ToolCall]) -> "Message":
        """With only the calls at these places, and with these ids and arguments."""
        sent = self.sent and {key: value for key, value in self.sent.items() if key != "tool_calls"}
        if self.sent and sent and calls:
            sent["tool_calls"] = [_with_arguments(self.sent["tool_calls"][at], call) for at, call in calls.items()]
        given = {at: (call.id, call.arguments) for at, call in calls.items()}
        update = {
            "tool_calls": tuple(calls.values()),
            "sent": sent,
            "items": tuple(items.with_calls(self.items, given)),
            "blocks": tuple(blocks.with_calls(self.blocks, given)),
        }
        return self.model_copy(update=update)

    def as_blocks(self) -> list[Block]:
        """In the shape of Anthropic's Messages."""
        if self.blocks:
            return list(self.blocks)
        if self.role == "tool":
            return [{"type": "tool_result", "tool_use_id": self.tool_call_id, "content": self.content}]
        said = [{"type": "text", "text": self.content}] * bool(self.content)
        return [*said, *(blocks.tool_use(call.id, call.name, call.arguments) for call in self.tool_calls)]

    def as_items(self) -> list[Item]:
        """In the shape of the Responses API."""
        if self.items:
            return list(self.items)
        if self.role == "tool":
            return [{"type": "function_call_output", "call_id": self.tool_call_id, "output": self.content}]
        text = {"type": "message", "role": self.role, "content": self.content}
        said = [text] * bool(self.content or not self.tool_calls)
        calls = ({"call_id": call.id, "name": call.name, "arguments": call.arguments} for call in self.tool_calls)
        return [*said, *({"type": "function_call", **call} for call in calls)]

    def wire(self) -> dict[str, Any]:
        """In the shape of OpenAI's chat completions."""
        if self.sent is not None:
            return self.sent
        message: dict[str, Any] = {"role": self.role, "content": self.content}
        if self.tool_calls:
            message["tool_calls"] = [
                {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                for call in self.tool_calls
            ]
        if self.tool_call_id is not None:
            message["tool_call_id"] = self.tool_call_id
        return message


def _with_arguments(sent: dict[str, Any], call: ToolCall) -> dict[str, Any]:
    kind, key = ("function", "arguments") if sent.get("function") else ("custom", "input")
    return sent | {"id": call.id, kind: sent[kind] | {key: call.arguments}}


class Tool(Value):
    name: str
    description: str | None = None
    parameters: dict[str, Any] | None = None
    strict: bool | None = None

    def wire(self) -> dict[str, Any]:
        return {"type": "function", "function": self.model_dump(exclude_none=True)}


class ResponseSchema(Value):
    """A JSON schema that the reply must follow. With no definition, any JSON object will do."""

    name: str
    definition: dict[str, Any] | None
    description: str | None = None
    strict: bool = True

    @classmethod
    def of(cls, name: str, model: type[BaseModel]) -> "ResponseSchema":
        return cls(name=name, definition=_without_titles(model.model_json_schema()))

    def wire(self) -> dict[str, Any]:
        if self.definition is None:
            return {"type": "json_object"}
        described = self.model_dump(include={"name", "description", "strict"}, exclude_none=True)
        return {"type": "json_schema", "json_schema": described | {"schema": self.definition}}


class Prompt(Value):
    """Everything in a model call that costs input tokens."""

    messages: tuple[Message, ...]
    tools: tuple[Tool, ...] = ()
    response_schema: ResponseSchema | None = None
    parameters: dict[str, Any] = {}
    """An outside agent's `cache_control`, for what the call costs."""

    def wire(self) -> dict[str, Any]:
        body: dict[str, Any] = {"messages": [message.wire() for message in self.messages]}
        if self.tools:
            body["tools"] = [tool.wire() for tool in self.tools]
        if self.response_schema:
            body["response_format"] = self.response_schema.wire()
        return body


class Usage(Value):
    """As the provider reported it; zero where it reported nothing."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = Field(0, description="Of `prompt_tokens`, those that the provider served from its cache.")
    cache_write_tokens: int = Field(0, description="Of `prompt_tokens`, those that it wrote to its cache.")

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            cache_write_tokens=self.cache_write_tokens + other.cache_write_tokens,
        )


class Reply(Value):
    text: str
    tool_calls: tuple[ToolCall, ...] = ()
    cut: bool = False
    """The output limit ended the reply."""
    model: str
    """The model and version that the provider says answered."""
    usage: Usage = Usage()
    original: Message | None = Field(None, exclude_if=lambda message: message is None)
    """The message as the provider wrote it, if that has fields of the provider's own."""

    @classmethod
    def of(cls, message: Message, **fields: Any) -> "Reply":
        original = message if message.sent or message.items or message.blocks else None
        return cls(text=message.content, tool_calls=message.tool_calls, original=original, **fields)

    @property
    def message(self) -> Message:
        return self.original or Message(role="assistant", content=self.text, tool_calls=self.tool_calls)

    @property
    def without_calls(self) -> "Reply":
        return self.model_copy(update={"tool_calls": (), "original": None})

    def answering(self, text: str) -> Message:
        """The message that goes out, if its words were withheld or added to."""
        return self.message if text == self.text else self.message.saying(text)


class Call(Value):
    """A model call, as a turn's record keeps it."""

    purpose: Purpose
    prompt: Prompt
    reply: Reply


def _without_titles(schema: Any) -> Any:
    """Pydantic titles every field, which costs tokens and tells a model nothing."""
    if not isinstance(schema, dict):
        return schema
    return {key: _without_titles(value) for key, value in schema.items() if key != "title"}
