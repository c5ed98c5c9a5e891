"""Joins the items that the caller has said are one table, so that they can be computed on together."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import accumulate, chain, pairwise
from typing import override

import numpy as np
import pyarrow as pa

from clearhead.core.types.ids import digest
from shared.data.batch_columns import stack_cells
from shared.data.catalog import Catalog, DataRef
from shared.data.dataset import Dataset
from shared.data.ingest import index_passages, index_tables
from shared.data.readers.cells import notes_on
from shared.data.readers.contents import Cells, ParsedTable
from shared.data.table import Table
from shared.stores.blobs import Blobs


def pool_of(blobs: Blobs, batches: Mapping[Dataset, DataRef]) -> tuple[Dataset, DataRef]:
    """The oldest batch first."""
    refs = list(batches.values())
    name, key = str(refs[-1].table), f"{refs[-1].key}/pool-{digest(str(refs[-1].table), *(ref.key for ref in refs))}"
    pool = blobs.derived(key, lambda: _Pool(name, list(batches)), lambda pool: pool.size_bytes)
    joined = tuple(batches[batch] for batch in batches if batch.catalog.name in pool.sources)
    update = {"name": name, "key": key, "batches": joined, "partial": any(ref.partial for ref in joined)}
    return pool, joined[-1].model_copy(update=update)


@dataclass(frozen=True, eq=False)
class _PooledTable(Table):
    parts: Sequence[Table] = ()
    starts: Sequence[int] = ()
    """The pooled row at which each part begins, and then the count of all rows."""

    @override
    def ref(self, row: int | None = None) -> str:
        if row is None:
            return super().ref()
        at = bisect_right(self.starts, row) - 1
        return self.parts[at].ref(row - self.starts[at])

    @override
    def items(self) -> pa.Array:
        sizes = (end - start for start, end in pairwise(self.starts))
        return pa.concat_arrays([pa.repeat(part.source, n) for part, n in zip(self.parts, sizes, strict=True)])


class _Pool(Dataset):
    """Has no passages: those are ranked in the batches themselves."""

    def __init__(self, name: str, batches: Sequence[Dataset]) -> None:
        parts: dict[str, list[Table]] = {}
        nesting: dict[str, object] = {}
        notes, self.sources = [], set[str]()
        for batch in batches:
            own = {_renamed(batch, table.info.name, name): table for table in batch.tables}
            places = {key: table.info.parent and _renamed(batch, table.info.parent, name) for key, table in own.items()}
            if any(nesting.get(key, place) != place for key, place in places.items()):
                notes.append(f"{batch.catalog.name} is left out of {name}, since its records are nested differently.")
                continue
            nesting |= places
            self.sources.add(batch.catalog.name)
            notes += [f"{batch.catalog.name}: {note}" for note in batch.catalog.notes]
            for key, table in own.items():
                parts.setdefault(key, []).append(table)
        joined = [_joined(key, parts, nesting) for key in parts]
        infos, stored = index_tables(name, joined)
        update = {"name": name, "tables": infos, "passages": 0, "embedder": None}
        repeats = (note for table in joined for note in _repeats(table, parts[table.name]))
        times = ({key: cells for key, cells in table.columns.items() if cells.kind == "date"} for table in joined)
        update["notes"] = (*repeats, *chain.from_iterable(map(notes_on, times)), *_passed_over(parts), *notes)
        catalog = Catalog.model_validate(batches[0].catalog.model_dump() | update)
        super().__init__(catalog, stored | index_passages([], None))
        self.tables = [
            _PooledTable(**{f.name: getattr(table, f.name) for f in fields(table)}, parts=held, starts=_starts(held))
            for table, held in zip(self.tables, parts.values(), strict=True)
        ]


def _renamed(batch: Dataset, table: str, name: str) -> str:
    """An item's top table is called after the item, and so is its only one."""
    source = batch.catalog.name
    if len(batch.tables) == 1:
        return name
    return name + table.removeprefix(source) if f"{table}.".startswith(f"{source}.") else table


def _passed_over(parts: Mapping[str, Sequence[Table]]) -> Iterator[str]:
    """A list is a table where it has several entries, and fields of its record where it has one."""
    for inner in parts:
        for outer, tables in parts.items():
            path = f"{inner.removeprefix(f'{outer}.')}."
            flat = [t.source for t in tables if any(f"{field}.".startswith(path) for field in t.fields)]
            if inner.startswith(f"{outer}.") and flat:
                yield f"{inner} lacks the entries of {', '.join(flat[:5])}, which are columns of {outer} ({path}…)."


def _repeats(table: ParsedTable, parts: Sequence[Table]) -> Iterator[str]:
    """Exports often overlap. Two events can also look alike, so such rows are kept, with a note."""
    if table.parent or len(parts) < 2 or not table.columns:
        return
    cells = {str(at): column.values for at, column in enumerate(table.columns.values())}
    batch = np.repeat(np.arange(len(parts)), [part.info.rows for part in parts])
    alike = pa.table(cells | {"batch": batch}).group_by(list(cells), use_threads=False)
    found = alike.aggregate([("batch", "min"), ("batch", "max")])
    first, last = np.asarray(found["batch_min"]), np.asarray(found["batch_max"])
    if len(repeated := np.flatnonzero(first != last)):
        one, other = (parts[ends[repeated[0]]].source for ends in (first, last))
        yield (
            f"Rows of {table.name} that stand in more than one batch, such as {one} and {other}: {len(repeated)}. "
            "Figures count them each time. SELECT DISTINCT counts them once."
        )


def _starts(parts: Sequence[Table]) -> list[int]:
    return list(accumulate((part.info.rows for part in parts), initial=0))


def _own_cells(table: Table) -> dict[str, Cells]:
    return {field.name: table.cells(field) for field in table.info.fields if field.filled and not field.inherited}


def _joined(name: str, all_parts: Mapping[str, Sequence[Table]], nesting: Mapping[str, object]) -> ParsedTable:
    parts = all_parts[name]
    spellings = {field.casefold(): field for part in reversed(parts) for field in _own_cells(part)}
    twins = any(len({field.casefold() for field in part.fields}) < len(part.fields) for part in parts)
    held = [{key if twins else spellings[key.casefold()]: cells for key, cells in _own_cells(p).items()} for p in parts]
    rows = [part.info.rows for part in parts]
    names = dict.fromkeys(key for one in held for key in one)
    columns = {key: stack_cells([one.get(key) for one in held], rows, key) for key in names}
    table = ParsedTable(name, columns, may_have_totals=any(part.info.may_have_totals for part in parts))
    if not isinstance(parent := nesting[name], str):
        return table
    offsets = dict(zip((part.source for part in all_parts[parent]), _starts(all_parts[parent]), strict=False))
    parent_rows = np.concatenate([np.asarray(part.parent_rows) + offsets[part.source] for part in parts])
    return replace(table, parent=parent, parent_rows=pa.array(parent_rows, pa.int32()), subset=parts[0].info.subset)
