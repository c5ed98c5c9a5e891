"""OpenAI's chat-completions request, as far as Clearhead must understand it."""

from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from shared.types.base import Value
from shared.types.chat import Message, ResponseSchema, Tool, ToolCall
from shared.types.history import MAX_MESSAGES

# Each would need more than one checked text answer, or would put input before the model that cannot be counted.
_UNSUPPORTED = ("audio", "functions", "function_call", "logprobs", "top_logprobs", "web_search_options", "prediction")


class _Open(Value):
    """Keys that Clearhead does not know are kept."""

    model_config = ConfigDict(extra="allow")


class _Function(_Open):
    name: str
    arguments: str


class _Call(_Open):
    id: str
    type: Literal["function"] = "function"
    function: _Function


class _Part(_Open):
    type: str
    text: str = ""
    refusal: str = ""

    @model_validator(mode="after")
    def _is_text(self) -> Self:
        if self.type not in ("text", "refusal"):
            raise ValueError(f"content of type {self.type} is not supported, since its tokens cannot be counted")
        return self


class SentMessage(_Open):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[_Part] | None = None
    name: str | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None
    pinned: bool = Field(False, description="It is never folded. The provider does not see this key.")

    def plain(self) -> Message:
        parts = self.content if isinstance(self.content, list) else [_Part(type="text", text=self.content or "")]
        calls = ((call.id, call.function) for call in self.tool_calls or ())
        message = Message(
            role="system" if self.role == "developer" else self.role,
            content="\n".join(part.text or part.refusal for part in parts),
            tool_calls=tuple(ToolCall(id=id, name=called.name, arguments=called.arguments) for id, called in calls),
            tool_call_id=self.tool_call_id if self.role == "tool" else None,
        )
        sent = self.model_dump(exclude_unset=True, exclude={"pinned"})
        return message if sent == message.wire() else message.model_copy(update={"sent": sent})


class _SentTool(Value):
    type: Literal["function"]
    function: Tool


class _JsonSchema(Value):
    name: str
    definition: dict[str, Any] = Field({}, alias="schema")
    description: str | None = None
    strict: bool | None = False


class _Format(Value):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _JsonSchema | None = None


class _StreamOptions(Value):
    include_usage: bool | None = False


class ChatRequest(_Open):
    """Any other key is passed to the model as it is."""

    model: str = Field(description="A profile's name. Any other name selects the default profile.")
    messages: list[SentMessage] = Field(min_length=1, max_length=MAX_MESSAGES)
    tools: list[_SentTool] | None = None
    response_format: _Format | None = None
    stream: bool | None = False
    stream_options: _StreamOptions | None = None
    n: Literal[1] | None = None
    max_tokens: int | None = Field(None, gt=0)
    max_completion_tokens: int | None = Field(None, gt=0)

    @model_validator(mode="after")
    def _can_be_served(self) -> Self:
        if given := [name for name in _UNSUPPORTED if self.parameters.get(name)]:
            raise ValueError(f"`{given[0]}` is not supported")
        return self

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: value for name, value in (self.model_extra or {}).items() if value is not None}

    @property
    def response_schema(self) -> ResponseSchema | None:
        asked = self.response_format
        if asked is None or asked.type == "text":
            return None
        if asked.json_schema is None:
            return ResponseSchema(name="json", definition=None)
        return ResponseSchema(**dict(asked.json_schema) | {"strict": bool(asked.json_schema.strict)})
