"""Reads Parquet. A column keeps the type that the file gives it, and nested ones become tables as in JSON."""

import io
import json
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from shared.data.catalog import ReadAs, ReadOptions
from shared.data.readers.cells import NumberLiteral, notes_on, type_cells, type_strings, type_values
from shared.data.readers.contents import Cells, Contents, ParsedTable
from shared.data.readers.grid import MAX_COLUMNS
from shared.data.readers.layout import column_names, repeated_names
from shared.data.readers.limits import MAX_CELLS, MAX_LINES, MAX_NESTED_VALUES, check_count, check_unpacked
from shared.data.readers.nested import read_nested
from shared.data.readers.signatures import damage_in

_DURATIONS = {"s": "s", "ms": "ms", "us": "µs", "ns": "ns"}


def read_parquet(content: bytes, name: str, options: ReadOptions) -> tuple[ReadAs, Contents]:
    with damage_in("Parquet file"):
        table = _load(content)
        names = column_names(table.column_names)
        arrays = dict(zip(names, (column.combine_chunks() for column in table.columns), strict=True))
        is_nested = any(pa.types.is_nested(column.type) for column in table.columns)
        values = [_values(array) for array in arrays.values()] if is_nested else []
        texts = {} if is_nested else {own: _texts(array) for own, array in arrays.items()}
    notes = repeated_names(table.column_names)
    if is_nested:
        records = [dict(zip(names, row, strict=True)) for row in zip(*values, strict=True)]
        parsed = read_nested(records, name, options)
        text = "\n".join(json.dumps(record, ensure_ascii=False, separators=(",", ":")) for record in records)
        empty = [] if parsed.tables else [f"The file has {len(records)} rows, and no value in any."]
        return "json_lines", replace(parsed, text=text, notes=notes + empty + parsed.notes)
    columns = {own: _cells(array, texts[own], options, own) for own, array in arrays.items()}
    written = io.BytesIO()
    pyarrow.csv.write_csv(pa.table(texts), written)
    return "delimited", Contents(
        [ParsedTable(name, columns)], [], notes + notes_on(columns), written.getvalue().decode()
    )


def _load(content: bytes) -> pa.Table:
    """Text is read as a dictionary, so that a long value repeated a million times is measured before it is copied."""
    about = pq.read_metadata(pa.BufferReader(content))
    check_count(about.num_columns, MAX_COLUMNS, "columns")
    check_count(about.num_rows, MAX_LINES, "rows")
    chunks = [
        about.row_group(group).column(at) for group in range(about.num_row_groups) for at in range(about.num_columns)
    ]
    leaves = [about.schema.column(at) for at in range(about.num_columns)]
    is_nested = any(leaf.path != leaf.name or leaf.max_repetition_level for leaf in leaves)
    check_count(sum(chunk.num_values for chunk in chunks), MAX_NESTED_VALUES // 2 if is_nested else MAX_CELLS, "values")
    check_unpacked(sum(chunk.total_uncompressed_size for chunk in chunks))
    check_unpacked(about.num_rows * sum(max(leaf.length, 0) for leaf in leaves))
    # In nanoseconds, the default, an old-style timestamp past the year 2262 would wrap round with no error.
    file = pq.ParquetFile(
        pa.BufferReader(content),
        read_dictionary=[leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"],
        coerce_int96_timestamp_unit="us",
    )
    groups, size = [], 0
    for number in range(about.num_row_groups):
        group = file.read_row_group(number, use_threads=False)
        check_unpacked(size := size + sum(_text_bytes(chunk) for column in group.columns for chunk in column.chunks))
        group.validate(full=True)
        groups.append(group.cast(pa.schema([one.with_type(_plain_type(one.type)) for one in group.schema])))
    return pa.concat_tables(groups) if groups else file.schema_arrow.empty_table()


def _text_bytes(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type):
        lengths = (
            pc.binary_length(array.dictionary.cast(pa.large_binary())) if _is_text(array.type.value_type) else None
        )
        return 0 if lengths is None else pc.sum(lengths.take(array.indices)).as_py() or 0
    if pa.types.is_struct(array.type):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if pa.types.is_nested(array.type) else 0


def _is_text(kind: pa.DataType) -> bool:
    return "string" in str(kind) or "binary" in str(kind)


def _plain_type(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _texts(array: pa.Array) -> pa.Array:
    if isinstance(array, pa.ExtensionArray):  # A UUID, or JSON.
        return pa.array([None if value is None else str(value) for value in array.to_pylist()], pa.string())
    if pa.types.is_dictionary(array.type):
        return _texts(array.dictionary_decode())
    if "binary" in str(array.type):
        try:
            return array.cast(pa.string())
        except pa.ArrowInvalid:
            return pa.array([None if value is None else f"0x{value.hex()}" for value in array.to_pylist()], pa.string())
    texts = array.cast(pa.string())
    if pa.types.is_duration(array.type):
        return pc.binary_join_element_wise(texts, _DURATIONS[array.type.unit], " ")
    if pa.types.is_timestamp(array.type) or pa.types.is_time(array.type):
        return pc.replace_substring_regex(
            pc.replace_substring_regex(texts, r"(\d) (\d)", r"\1T\2"), r"\.0+($|[-+Z])", r"\1"
        )
    return texts


def _cells(array: pa.Array, texts: pa.Array, options: ReadOptions, name: str) -> Cells:
    if pa.types.is_decimal(array.type) or pa.types.is_duration(array.type):
        return type_cells(texts, ReadOptions(decimal="."))
    if pa.types.is_integer(array.type) or pa.types.is_floating(array.type) or pa.types.is_boolean(array.type):
        return type_values(_values(array), options, name)
    return type_strings(texts, options, name)


def _values(array: pa.Array) -> list[Any]:
    """As JSON would have them."""
    kind = array.type
    if pa.types.is_struct(kind):
        fields = zip(*map(_values, array.flatten()), strict=True)
        found: list[Any] = [dict(zip((one.name for one in kind), row, strict=True)) for row in fields]
    elif pa.types.is_fixed_size_list(kind):
        return _values(array.cast(pa.list_(kind.value_type)))
    elif pa.types.is_nested(kind):
        items, ends = _values(array.values), array.offsets.to_pylist()
        found = [items[start:end] for start, end in pairwise(ends)]
    elif pa.types.is_decimal(kind):
        return [None if value is None else _decimal(value) for value in array.to_pylist()]
    elif pa.types.is_floating(kind):  # By way of text, or the 32-bit 1.1 would be 1.100000023841858.
        return list((array if kind == pa.float64() else array.cast(pa.string()).cast(pa.float64())).to_pylist())
    else:
        return list((array if pa.types.is_integer(kind) or pa.types.is_boolean(kind) else _texts(array)).to_pylist())
    return [value if valid else None for value, valid in zip(found, array.is_valid().to_pylist(), strict=True)]


def _decimal(value: Decimal) -> object:
    text = f"{value:f}"
    return NumberLiteral.read(text) if "." in text else int(text)
