"""What ingest found in a piece of data. Light to import: the API describes data without loading any."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from clearhead.core.types.base import Stored, Value
from clearhead.core.types.evidence import Line, Slice, SliceKind
from shared.types.read_options import ReadOptions as ReadOptions

_PARTIAL = "This is only part of the result: more pages exist, so counts and totals are incomplete."

READERS = 3
"""Earlier revisions took out a total on too little proof. The first also misplaced a PDF's figures, missed struck text
and clause numbers, and took some years for amounts."""

Kind = Literal["text", "number", "date", "boolean"]
Use = Literal["label", "category", "key", "measure", "time", "unit", "prose", "detail", "noise", "echo"]
ReadAs = Literal["json", "json_lines", "delimited", "log", "text", "xml"]
ExtractedFrom = Literal["xlsx", "parquet", "pdf", "docx", "html"]


class Field(Value):
    name: str
    kind: Kind
    use: Use = "detail"
    """What the field is good for, judged from its values. See `roles.py`."""
    filled: int = 0
    distinct: int = 0
    lowest: str | int | float | None = None
    highest: str | int | float | None = None
    common: dict[str, int] = {}
    """The most frequent values of a label or category, with their counts."""
    unit: str | None = None
    """The unit that every cell was written with, as in "7.2 %"."""
    unit_field: str | None = None
    """The field that gives this one's unit, row by row."""
    clock_field: str | None = None
    """The field that gives the time of day, if this one has only dates."""
    ambiguity: str | None = None
    """Why the field was left as text, though it looks like dates or numbers."""
    mixed: bool = False
    inherits: str | None = None
    """Its name in the parent table, if it belongs to the record that this table's rows are nested in."""

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def inherited(self) -> bool:
        return self.inherits is not None


class TableInfo(Value):
    name: str
    sql_name: str | None = None
    """What a statement calls it. That depends on the session's other items, so it is not stored."""
    rows: int
    fields: tuple[Field, ...]
    parent: str | None = None
    subset: bool = False
    """The rows are those of one record type among the parent's, not records nested in them."""
    caption: str = ""
    """What a document's headings say of the whole table, as written. It may give a scale, such as "(in millions)"."""
    may_have_totals: bool = True
    """False if the caller has said that no row is a total."""


class Catalog(Stored):
    name: str
    media_type: str
    read_as: ReadAs
    extracted_from: ExtractedFrom | None = None
    """The file's format, where a model is shown the text that was taken from it. `read_as` describes that text."""
    encoding: str | None = None
    """That the bytes were read in. None for a binary format."""
    size_bytes: int
    tables: tuple[TableInfo, ...] = ()
    passages: int = 0
    embedder: str | None = None
    notes: tuple[str, ...] = ()
    """What a reader set aside or could not settle: title rows, a totals row, an ambiguous field."""
    readers: int = 1
    """The revision of the readers that it was made by."""


class DataRef(Value):
    """A session's entry for one version of a piece of data."""

    name: str
    key: str
    """The prefix of its blobs. Unique to this version."""
    subject: str | None = None
    media_type: str
    encoding: str | None = None
    size_bytes: int
    tokens: int
    """What sending it whole would cost, JSON minified. Estimated from a sample when the data is large."""
    stored_at: datetime
    version: int = 1
    replaced_in: str | None = None
    """The key of the last snapshot that holds the version before."""
    digest: str
    """Of the bytes and of how they were read. The same data sent again is not a new version."""
    shared: bool = False
    """Belongs to the profile, not to the session."""
    from_tool: bool = False
    expires_at: datetime | None = None
    partial: bool = False
    """The tool had more pages than were fetched."""
    table: str | None = None
    """The table that the caller said this is a batch of."""
    batches: tuple["DataRef", ...] = ()
    """Set on the entry that stands for such a table, which is never stored."""

    @property
    def item_keys(self) -> tuple[str, ...]:
        return tuple(batch.key for batch in self.batches) or (self.key,)

    def is_current(self, now: datetime) -> bool:
        return self.expires_at is None or now < self.expires_at

    @property
    def raw_key(self) -> str:
        return f"{self.key}/raw"

    @property
    def index_key(self) -> str:
        return f"{self.key}/index-2.zip"

    @property
    def revised_index_key(self) -> str:
        """Of an item that was read again, since blobs never change."""
        return f"{self.key}/index-2.{READERS}.zip"

    def slice(
        self, kind: SliceKind, lines: Sequence[Line], *, ref: str | None = None, heading: str = "", **details: Any
    ) -> Slice:
        notes = (*details.pop("notes", ()), *([_PARTIAL] if self.partial else []))
        return Slice(
            source=self.name,
            ref=ref or self.name,
            kind=kind,
            heading=heading,
            lines=tuple(lines),
            notes=notes,
            stored_at=self.stored_at,
            dataset_id=self.item_keys[-1],
            pooled_ids=self.item_keys if self.batches else (),
            **details,
        )
