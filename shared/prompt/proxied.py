"""What an outside agent's request adds to a turn."""

from typing import Any

from shared.prompt.material import Round
from shared.types.base import Value
from shared.types.chat import Message, ResponseSchema, Tool
from shared.types.evidence import Slice


class Proxied(Value):
    instructions: str
    tools: tuple[Tool, ...]
    response_schema: ResponseSchema | None
    parameters: dict[str, Any]
    max_output_tokens: int | None
    rounds: tuple[Round, ...] = ()
    """The agent's tool calls since the latest request, with their results."""
    results: tuple[Slice, ...] = ()
    """Small results of earlier requests, the newest first. Large ones are stored as data."""
    first_entry: int = 0
    """Where the latest request is in the transcript."""
    observed: tuple[Message, ...] | None = None
    """In observe-only mode, the messages to send as they are."""
    unwatched: tuple[Message, ...] = ()
    """What the health detectors have yet to see, after the tool calls that it answers."""
    kept: bool = True
    """The session outlives the request."""
