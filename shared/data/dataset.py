"""One ingested piece of data, in memory: its catalog, tables, passages and indexes."""

from collections.abc import Mapping
from functools import cached_property
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clearhead.core.text.abbreviations import runs_by_letter
from clearhead.core.text.terms import words
from clearhead.core.types.evidence import Line
from clearhead.core.types.ids import digester
from clearhead.core.types.problem import Problem
from shared.data.catalog import READERS, Catalog, DataRef
from shared.data.ingest import index_reading
from shared.data.lexicon import NAME, Lexicon
from shared.data.readers.dispatch import read, read_again
from shared.data.table import Table, assemble
from shared.models.protocols import Embedder
from shared.search.archive import read_archive, write_archive
from shared.search.term_index import Mask, TermIndex
from shared.search.vectors import Vectors, unpack
from shared.stores.blobs import Blobs
from shared.text.sections import sections_of
from shared.types.read_options import ReadOptions

_NOT_REVISED = "An earlier release read this, and may have misplaced figures or missed rows or strikes. Store it again."
_FIRST_YEARS = range(1000, 9901)

_MAX_ABBREVIATED_LABELS = 2000
_SHORT_TABLE_ROWS = 50


class Dataset:
    def __init__(self, catalog: Catalog, parts: Mapping[str, pa.Table]) -> None:
        self.catalog = catalog
        self.size_bytes = 3 * sum(part.nbytes for part in parts.values()) + 200_000
        self.tables = assemble(catalog.name, catalog.tables, parts)
        self.lexicon = Lexicon(parts)
        self.passages = parts["passages"]
        self.extracted = parts.get("text")
        self.passage_index = TermIndex(parts["passage_terms"], len(self.passages))

    @cached_property
    def passage_vectors(self) -> Vectors | None:
        return unpack(self.passages["vector"].combine_chunks())

    @cached_property
    def headings(self) -> list[str]:
        """Each different path of headings, in order."""
        return list(filter(None, self.passages["heading"].unique().to_pylist()))

    @cached_property
    def sections(self) -> dict[str, list[int]]:
        """By section number, the passages in that section."""
        found: dict[str, list[int]] = {}
        openings = pc.utf8_slice_codeunits(self.passages["text"], 0, 40).to_pylist()
        for number, passage in enumerate(zip(self.passages["heading"].to_pylist(), openings, strict=True)):
            for section in set(sections_of(*passage)):
                found.setdefault(section, []).append(number)
        return found

    @cached_property
    def running_text(self) -> Mask:
        """Which entries of the lexicon are prose or the text of a log, and so no label."""
        lexicon = self.lexicon
        found = np.zeros(len(lexicon.rows), bool)
        for number, table in enumerate(self.tables):
            prose = [at for at, field in enumerate(table.info.fields) if field.use == "prose"]
            found |= (lexicon.tables == number) & np.isin(lexicon.fields, prose) & (lexicon.rows != NAME)
        return found

    @cached_property
    def word_runs(self) -> dict[str, list[tuple[str, ...]]]:
        """By first letter, what an abbreviation may stand for among the names of columns and the labels of rows."""
        names = [table.short_name(field) for table in self.tables for field in table.info.fields]
        labels = [
            label
            for table in self.tables
            for field in table.used_as("label", "category")
            if not field.inherited and field.distinct <= _MAX_ABBREVIATED_LABELS
            for label in table.as_written(field).drop_null().unique().to_pylist()
        ]
        return runs_by_letter(map(words, {*names, *labels}))

    def passage(self, number: int) -> Line:
        found = self.passages.slice(number, 1).select(["text", "heading", "place"]).to_pylist()[0]
        ref = f"{self.catalog.name}#{found['place']}"
        return Line(text=found["text"], heading=found["heading"], ref=ref, place=number)

    def children(self, table: Table) -> list[Table]:
        return [child for child in self.tables if child.info.parent == table.info.name]

    def is_shown_elsewhere(self, table: Table) -> bool:
        """Its records are also in a table for each of their types, or it is short and a text's passages hold it."""
        is_in_text = self.catalog.read_as == "text" and table.info.rows <= _SHORT_TABLE_ROWS
        return is_in_text or any(child.info.subset for child in self.children(table))


def open_dataset(blobs: Blobs, ref: DataRef, embedder: Embedder | None) -> Dataset:
    """What an earlier release stored is read again from its bytes, once, if its index is missing or may be wrong."""
    dataset = _opened(blobs, ref.index_key)
    if dataset is None:
        _index_again(blobs.lasting, ref, embedder)
        return blobs.open(ref.index_key, _unpacked, _weight)
    if not _may_be_misread(dataset.catalog):
        return dataset
    if (revised := _opened(blobs, ref.revised_index_key)) is not None:
        return revised
    _revise(blobs.lasting, ref, dataset.catalog, embedder)
    return blobs.open(ref.revised_index_key, _unpacked, _weight)


def text_of(blobs: Blobs, ref: DataRef) -> str:
    """The item as it came, or the text that was extracted from it."""
    dataset = open_dataset(blobs, ref, None)
    if (extracted := dataset.extracted) is not None:
        return blobs.derived(f"{ref.key}/text", lambda: str(extracted["text"][0].as_py()), len)
    encoding = dataset.catalog.encoding or ref.encoding or "utf-8"
    return blobs.open(ref.raw_key, lambda content: content.decode(encoding).removeprefix("\ufeff"), len)


def _may_be_misread(catalog: Catalog) -> bool:
    is_document = catalog.read_as == "text" and bool(catalog.extracted_from or catalog.tables)
    lacks_rows = any("Set aside as totals" in note for note in catalog.notes)
    return catalog.readers < READERS and (is_document or lacks_rows)


def _weight(dataset: Dataset) -> int:
    return dataset.size_bytes


def _unpacked(content: bytes) -> Dataset:
    return Dataset(*read_archive(content, Catalog))


def _opened(blobs: Blobs, key: str) -> Dataset | None:
    try:
        return blobs.open(key, _unpacked, _weight)
    except Problem as problem:
        if problem.code != "blob_gone":
            raise
    return None


def _index_again(blobs: Blobs, ref: DataRef, embedder: Embedder | None) -> None:
    """Data of format 1 has an index without cells as they were written."""
    content = blobs.read(ref.raw_key)
    reading = read_again(content, ref.media_type, ref.name, _options_of(ref, content))
    _keep(blobs, ref, ref.index_key, index_reading(ref.name, reading, ref.media_type, len(content), embedder).index)


def _revise(blobs: Blobs, ref: DataRef, old: Catalog, embedder: Embedder | None) -> None:
    """An item that today's readers refuse, or take for another format, stays as it was read, with a note."""
    content, reading = blobs.read(ref.raw_key), None
    options = _options_of(ref, content)
    if any("Its rows were not joined" in note for note in old.notes):  # Tables that were parted keep their names.
        options = options.model_copy(update={"side_by_side": True})
    try:
        reading = read(content, ref.media_type, ref.name, options)
    except Problem as problem:
        if problem.status >= 500:
            raise
    if reading and (reading.read_as, reading.extracted_from) == (old.read_as, old.extracted_from):
        index = index_reading(ref.name, reading, ref.media_type, len(content), embedder).index
    else:
        parts = read_archive(blobs.read(ref.index_key), Catalog)[1]
        index = write_archive(old.model_copy(update={"notes": (_NOT_REVISED, *old.notes)}), parts)
    _keep(blobs, ref, ref.revised_index_key, index)


def _options_of(ref: DataRef, content: bytes) -> ReadOptions:
    """Earlier releases stored the options that they had only as part of an item's digest."""
    orders, marks = (None, "dmy", "mdy", "ymd"), (None, ".", ",")
    choices = (
        ReadOptions.model_validate(
            {"first_year": year, "header": header, "date_order": order, "decimal": mark, "encoding": ref.encoding}
        )
        for year, header, order, mark in product((None, *_FIRST_YEARS), (None, True, False), orders, marks)
    )
    digest_of = digester(content, ref.media_type)
    return next((one for one in choices if digest_of(one.spelled) == ref.digest), ReadOptions(encoding=ref.encoding))


def _keep(blobs: Blobs, ref: DataRef, key: str, index: bytes) -> None:
    blobs.raw.create(key, index)
    if ref.raw_key not in blobs.raw.keys(f"{ref.key}/"):  # it was erased meanwhile, so its index must not stay
        blobs.erase(f"{ref.key}/")
