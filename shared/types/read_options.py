"""Options for reading a file."""

from typing import Literal

from pydantic import Field

from clearhead.core.types.base import Input
from clearhead.core.types.ids import digest


class ReadOptions(Input):
    """Settles what a file leaves ambiguous."""

    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    first_year: int | None = Field(None, ge=1000, le=9900, description="The earliest that a two-digit year can mean.")
    header: bool | None = Field(None, description="Whether the first row of a table names its columns.")
    side_by_side: bool | None = Field(None, description="Whether an empty column parts a sheet into tables.")
    totals: str | None = Field(
        None, description="The labels of the rows that are totals, with `|` between them, or `none` if there are none."
    )

    @property
    def spelled(self) -> str:
        # Stored digests were made without these, and must still match.
        unset = {name for name in ("first_year", "header", "side_by_side", "totals") if getattr(self, name) is None}
        return self.model_dump_json(exclude=unset)

    def digest_with(self, content: bytes, media_type: str) -> str:
        return digest(content, media_type, self.spelled)
