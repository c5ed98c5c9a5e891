"""Stores a piece of data byte for byte, and builds its catalog and indexes once."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from shared.data.catalog import READERS, Catalog, Field, ReadOptions, TableInfo
from shared.data.lexicon import build_lexicon
from shared.data.readers.contents import ParsedTable, Passage
from shared.data.readers.dispatch import Reading, read
from shared.data.readers.prose import MAX_CHARS, read_prose
from shared.data.roles import describe, is_identity_number
from shared.data.table import ORDER, PARENT_ROWS, VALUES, WRITTEN, Table, assemble
from shared.models.protocols import Embedder
from shared.search.archive import write_archive
from shared.search.term_index import TermIndex
from shared.search.vectors import Vectors, embed, pack

MAX_EMBEDDED_PASSAGES = 2000
"""Past this, embedding would hold up an upload for minutes. The rest are found by their words."""
_LARGE_BYTES = 4 * 2**20
_reading_large = threading.Lock()
"""The limits on a file are set so that one fits in an instance's memory, not two."""
LOCAL_EMBEDDING_WORK = 75_000
"""About 10 s of CPU, in the units of `_work`. A contract of 30,000 tokens takes about 90% of it."""
_LOCAL_EMBEDDING_TOKENS = 256
_WORD_PIECE = re.compile(r"[A-Za-z]{1,10}|\d{1,2}|\S")
_PASSAGE = pa.schema([("text", pa.string()), ("heading", pa.string()), ("place", pa.string())])


@dataclass(frozen=True)
class IngestResult:
    catalog: Catalog
    index: bytes
    text: str | None
    """What was extracted from a file that is not shown as it came."""

    @property
    def ambiguities(self) -> list[str]:
        """Those that a read option would settle. A log or a document is of use with a column as text."""
        if self.catalog.read_as in ("log", "text"):
            return []
        fields = (field for table in self.catalog.tables for field in table.fields if not field.inherited)
        return [f"Field {field.name!r}: {field.ambiguity}" for field in fields if field.ambiguity and not field.mixed]


class _CappedEmbedder:
    """Embeds texts in order until one upload's allowance is spent. The rest get zeros, which match nothing."""

    is_local = True

    def __init__(self, embedder: Embedder) -> None:
        self.name, self._embedder, self._left = embedder.name, embedder, float(LOCAL_EMBEDDING_WORK)

    def embed(self, texts: Sequence[str]) -> Vectors:
        count = 0
        while count < len(texts) and self._left > 0:
            self._left -= _work(texts[count])
            count += 1
        return np.pad(self._embedder.embed(texts[:count]), ((0, len(texts) - count), (0, 0)))


def _work(text: str) -> float:
    """A run costs a little to start, then by the token, and attention by their square. A clock would not repeat."""
    tokens = min(len(_WORD_PIECE.findall(text)), _LOCAL_EMBEDDING_TOKENS)
    return 20 + tokens + tokens**2 / 200


def ingest(name: str, content: bytes, media_type: str, options: ReadOptions, embedder: Embedder | None) -> IngestResult:
    with _reading_large if len(content) > _LARGE_BYTES else nullcontext():
        return index_reading(name, read(content, media_type, name, options), media_type, len(content), embedder)


def index_reading(
    name: str, reading: Reading, media_type: str, size_bytes: int, embedder: Embedder | None
) -> IngestResult:
    read_as, parsed = reading.read_as, reading.parsed
    embedder = _CappedEmbedder(embedder) if embedder and embedder.is_local else embedder
    rows = [{"text": p.text, "heading": p.heading, "place": p.place} for p in parsed.passages]
    # A document's passages have first claim on the embedder, before the labels of its tables.
    passages = index_passages(rows, embedder) if read_as == "text" else None
    infos, parts = index_tables(name, parsed.tables)
    rows += _prose_cells(assemble(name, infos, parts)) if read_as not in ("log", "text") else []
    parts |= passages or index_passages(rows, embedder)
    embedded = parts["passages"]["vector"].null_count < len(rows)
    catalog = Catalog(
        name=name,
        media_type=media_type,
        read_as=read_as,
        extracted_from=reading.extracted_from,
        encoding=reading.encoding,
        size_bytes=size_bytes,
        tables=infos,
        passages=len(rows),
        embedder=embedder.name if embedder and embedded else None,
        notes=tuple(parsed.notes),
        readers=READERS,
    )
    if parsed.text is not None:
        parts["text"] = pa.table({"text": [parsed.text]})
    return IngestResult(catalog, write_archive(catalog, parts), parsed.text)


def index_passages(rows: Sequence[dict[str, str]], embedder: Embedder | None) -> dict[str, pa.Table]:
    texts = [f"{row['heading']}\n{row['text']}" for row in rows]
    embedded = {text: at for at, text in enumerate(list(dict.fromkeys(texts))[:MAX_EMBEDDED_PASSAGES])}
    vectors = pack(embed(embedder, list(embedded)), len(embedded))
    vectors = vectors.take(pa.array(map(embedded.get, texts), pa.int32()))
    return {
        "passages": pa.Table.from_pylist(list(rows), _PASSAGE).append_column("vector", vectors),
        "passage_terms": TermIndex.build(pa.array(texts, pa.string())).table,
    }


def index_tables(name: str, tables: Sequence[ParsedTable]) -> tuple[tuple[TableInfo, ...], dict[str, pa.Table]]:
    infos: dict[str, TableInfo] = {}
    parts: dict[str, pa.Table] = {}
    for number, table in enumerate(tables):
        infos[table.name] = _info(table, infos)
        parts[f"table{number}"] = _stored(table)
    return tuple(infos.values()), parts | build_lexicon(assemble(name, list(infos.values()), parts))


def _info(table: ParsedTable, earlier: dict[str, TableInfo]) -> TableInfo:
    rows = table.rows if table.parent_rows is None else len(table.parent_rows)
    rows = next((len(cells.values) for cells in table.columns.values()), rows)
    fields = describe(table, rows)
    if table.parent is not None:
        fields += tuple(_inherited(earlier[table.parent], table))
    return TableInfo(
        name=table.name,
        rows=rows,
        fields=fields,
        parent=table.parent,
        subset=table.subset,
        caption=table.caption,
        may_have_totals=table.may_have_totals,
    )


def _inherited(parent: TableInfo, table: ParsedTable) -> Iterator[Field]:
    """Not measures: repeated on each nested row, they would be counted several times."""
    for field in parent.fields:
        if parent.rows == 1 and field.use in ("label", "time"):  # a lone record's date is not that of its parts
            continue
        if field.use in ("label", "category", "key", "time", "detail") and (field.inherited or not table.subset):
            clashes = field.name in table.columns
            name = f"{parent.name}.{field.name}" if clashes else field.name
            yield Field(name=name, kind=field.kind, use=field.use, ambiguity=field.ambiguity, inherits=field.name)


def _stored(table: ParsedTable) -> pa.Table:
    columns = {} if table.parent_rows is None else {PARENT_ROWS: table.parent_rows}
    for at, cells in enumerate(table.columns.values()):
        columns[VALUES.format(at)] = cells.values
        if cells.order is not None:
            columns[ORDER.format(at)] = cells.order
        if cells.written is not None:
            columns[WRITTEN.format(at)] = cells.written
    return pa.table(columns)


def _prose_cells(tables: Sequence[Table]) -> Iterator[dict[str, str]]:
    """Running text inside records, such as search results, is ranked like any other passage."""
    for table in tables:
        own = (field for field in table.used_as("label", "key") if not field.inherited)
        naming = next((field for field in own if not is_identity_number(table, field)), None)
        for field in table.used_as("prose"):
            names = table.values[naming.name].to_pylist() if naming else [None] * table.info.rows
            for row, (name, text) in enumerate(zip(names, table.values[field.name].to_pylist(), strict=True)):
                if text:
                    pieces = read_prose(text).passages if len(text) > MAX_CHARS else [Passage(text, 1)]
                    for piece in pieces:
                        heading = " > ".join(filter(None, [str(name or table.short_name(field)), piece.heading]))
                        yield {"text": piece.text, "heading": heading, "place": f"{table.info.name}/{row + 1}"}
