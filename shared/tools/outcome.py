"""The ways in which a tool call ends."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ToolOutput:
    content: bytes
    media_type: str
    partial: bool = False
    """There are, or may be, more pages than were fetched."""


class ToolRefused(Exception):
    """The arguments are not acceptable, and nothing was sent.

    `message` is for the model, and may quote content. `str()` does not, so it is safe in a log.
    """

    def __init__(self, message: str) -> None:
        super().__init__("tool_refused")
        self.message = message


class ToolFailed(Exception):
    """The call gave no result. As with ToolRefused, `message` is for the model and `str()` is safe in a log."""

    def __init__(self, message: str, may_have_run: bool) -> None:
        super().__init__("tool_failed")
        self.message = message
        self.may_have_run = may_have_run
        """False only when it is certain that nothing happened."""
