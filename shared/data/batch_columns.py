"""Puts one field's cells from several batches into one column, typed as it would be in a single file."""

from collections.abc import Sequence

import pyarrow as pa

from shared.data.readers.contents import Cells
from shared.data.readers.dates import with_offsets
from shared.data.readers.lookalikes import keep_versions_apart

_TEXT = pa.string()


def stack_cells(column: Sequence[Cells | None], rows: Sequence[int], name: str) -> Cells:
    """None stands for a batch without the field. Words such as "<5" may stand among numbers or dates."""

    def stack(arrays: Sequence[pa.Array | None], kind: pa.DataType) -> pa.Array:
        sized = zip(arrays, rows, strict=True)
        return pa.concat_arrays([pa.nulls(n, kind) if one is None else one.cast(kind, safe=False) for one, n in sized])

    present = [cells for cells in column if cells]
    written = stack([cells and (cells.values if cells.written is None else cells.written) for cells in column], _TEXT)
    doubted = next((cells for cells in present if cells.ambiguity), None)
    typed = {(cells.kind, cells.unit) for cells in present if cells.kind != "text"}
    worded = any(cells.kind == "text" for cells in present)
    if doubted:
        return Cells("text", written, ambiguity=doubted.ambiguity, mixed=doubted.mixed)
    if len(typed) != 1 or (worded and ("boolean", None) in typed):
        mixed = len(typed) > 1
        doubt = "The batches differ in its type or unit." if mixed else None
        quoted = not typed and all(cells.order is not None for cells in present)
        order = stack([cells and cells.order for cells in column], pa.float64()) if quoted else None
        return Cells("text", written, order, ambiguity=doubt, mixed=mixed)
    ((kind, unit),) = typed
    types = {cells.values.type for cells in present}
    if kind == "date":
        order = stack([cells.order if cells and cells.kind == kind else None for cells in column], pa.timestamp("us"))
        values = stack([cells and cells.values for cells in column], _TEXT)
        return with_offsets(Cells(kind, values, order, written=written))
    if _TEXT in types:
        return Cells(kind, written, stack([cells and _numbers(cells) for cells in column], pa.float64()), unit)
    shared = types.pop() if len(types) == 1 else pa.float64()
    values = stack([cells and cells.values for cells in column], shared)
    stacked = Cells(kind, values, unit=unit, written=written)
    return keep_versions_apart(stacked, written, name) if kind == "number" else stacked


def _numbers(cells: Cells) -> pa.Array | None:
    return cells.comparable if cells.kind == "number" else cells.order
