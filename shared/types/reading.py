"""Options for reading a file."""

from typing import Literal

from shared.types.base import Input
from shared.types.ids import digest


class ReadOptions(Input):
    """Settles what a file leaves ambiguous."""

    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None

    def digest_with(self, content: bytes, media_type: str) -> str:
        return digest(content, media_type, self.model_dump_json())
