"""What an outside agent's request adds to a turn."""

from typing import Any

from shared.types.base import Value
from shared.types.chat import Message, ResponseSchema, Tool


class Proxied(Value):
    messages: tuple[Message, ...] = ()
    """As they were sent, instructions included, less what was about earlier subjects."""
    entries: tuple[int | None, ...] = ()
    """Where each of them is in the session's transcript, if it is."""
    pinned: tuple[int, ...] = ()
    """Places among the messages."""
    start: int = 0
    """The transcript up to here comes before these messages."""
    first_entry: int = 0
    """Where the latest request is in the transcript."""
    tools: tuple[Tool, ...]
    response_schema: ResponseSchema | None
    parameters: dict[str, Any]
    max_output_tokens: int | None
    observes: bool = False
    """The messages are sent as they are."""
    unwatched: tuple[Message, ...] = ()
    """What the health detectors have yet to see, after the tool calls that it answers."""
    kept: bool = True
    """There is a session."""

    @property
    def instructions(self) -> str:
        return "\n\n".join(message.content for message in self.messages if message.role == "system")

    @property
    def may_add_tool(self) -> bool:
        """Not where the request forces or forbids one, or wants a reply in a format that may rule tools out."""
        return self.parameters.get("tool_choice", "auto") == "auto" and bool(self.tools or not self.response_schema)
