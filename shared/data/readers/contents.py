"""What a reader returns."""

from dataclasses import dataclass, field, replace

import pyarrow as pa

from shared.data.catalog import Kind


@dataclass(frozen=True)
class Cells:
    """One typed column. An empty cell is null."""

    kind: Kind
    values: pa.Array
    """What routes return: int64 or float64 for numbers, bool, ISO 8601 text for dates, else the text as it is.

    A column of numbers keeps every cell as text where some are words ("<5", "pending"), where they may be versions
    or codes ("1.1", "1.10"), and where JSON gave them in quotes.
    """
    order: pa.Array | None = None
    """What is compared and computed on, where that differs from `values`: timestamp[us] in UTC for dates, and
    float64 for numbers held as text. Null where a cell is not a date or a number."""
    unit: str | None = None
    ambiguity: str | None = None
    """Names the cell that can be read two ways, and the option that settles it. The kind is then text."""
    mixed: bool = False
    """The cells disagree in their unit, date order or decimal mark, or may be codes. They are stored as they are."""
    note: str | None = None
    """What was assumed in reading the column, such as the century of two-digit years."""
    written: pa.Array | None = None
    """What prompts show: each cell as it was written. None where that is just the text of `values`."""

    @property
    def comparable(self) -> pa.Array:
        return self.values if self.order is None else self.order

    def noting(self, note: str | None) -> "Cells":
        return replace(self, note=f"{self.note or ''} {note}".strip()) if note else self


@dataclass(frozen=True)
class ParsedTable:
    name: str
    columns: dict[str, Cells]
    parent: str | None = None
    parent_rows: pa.Array | None = None
    """For each row, the index of the parent's row that it is nested in."""
    subset: bool = False
    rows: int = 0
    """For a table that has no column to count them by."""
    caption: str = ""
    may_have_totals: bool = True


@dataclass(frozen=True)
class Passage:
    text: str
    """An exact substring of the source."""
    line: int
    """Where it starts, counted from 1."""
    heading: str = ""
    page: int | None = None

    @property
    def place(self) -> str:
        return f"line {self.line}" if self.page is None else f"page {self.page}, line {self.line}"


@dataclass(frozen=True)
class Contents:
    tables: list[ParsedTable] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    text: str | None = None
    """What a model is shown in place of the file, where its bytes are not that text."""
