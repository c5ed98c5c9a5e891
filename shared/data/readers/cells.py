"""Gives a column its type. The whole column is judged, never one cell, and what can be read two ways stays text."""

import json
import math
from collections.abc import Container, Set
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from shared.data.catalog import ReadOptions
from shared.data.readers.contents import Cells
from shared.data.readers.dates import order_shown, read_dates
from shared.data.readers.lookalikes import keep_versions_apart
from shared.data.readers.numbers import marks_shown, read_numbers
from shared.data.readers.spellings import NULL_TEXT, Spellings, matches, trimmed
from shared.text.cell_dates import PAIRS
from shared.text.cell_numbers import EXACT_DIGITS, POINT_AMOUNT, Mark

_WHOLE = rf"^-?(?:0|[1-9]\d{{0,{EXACT_DIGITS - 1}}})$"


class NumberLiteral(float):
    """A JSON number that Python would write in another way, such as 1.10 or 1e3."""

    __slots__ = ("text",)
    text: str

    @classmethod
    def read(cls, text: str) -> float:
        if repr(number := float(text)) == text:
            return number
        spelled = cls(number)
        spelled.text = text
        return spelled


def type_cells(texts: pa.Array, options: ReadOptions) -> Cells:
    """Padding is dropped, and a blank cell is null."""
    column = Spellings.of(texts)
    return _with_spelling(_type(column, options), column)


def type_columns(
    texts: dict[str, pa.Array],
    options: ReadOptions,
    separator: str = "",
    pointed: Container[str] = (),
    marks_around: Set[Mark] = frozenset(),
) -> dict[str, Cells]:
    """Types the columns of one table. What a column leaves open, its neighbours and the separator may settle.

    The columns in `pointed` hold numbers that the file had typed, which are written here with a decimal point.
    `marks_around` are the decimal marks of the document that the table is in.
    """
    columns = {name: Spellings.of(column) for name, column in texts.items()}
    with_point = options.model_copy(update={"decimal": "."})
    typed = {
        name: _type(column, with_point if name in pointed else options, dot_may_group=True)
        for name, column in columns.items()
    }
    for name in typed:
        if name in pointed and typed[name].kind == "number" and matches(columns[name].texts, r"\d,\d{3}").true_count:
            typed[name] = typed[name].noting("Commas in the cells that are text were read as thousands separators.")
    if doubtful := [name for name, cells in typed.items() if cells.ambiguity]:
        shown = {name: columns[name] for name in typed if name not in pointed}
        marks = {mark for name in shown if typed[name].kind == "number" for mark in marks_shown(shown[name])}
        priced = any(matches(column.texts, POINT_AMOUNT).true_count for column in shown.values())
        marks = marks or set(marks_around) or ({"."} if priced else set())
        orders = {order_shown(shown[name], options) for name in shown if typed[name].kind == "date"} - {None}
        ordered = options.model_copy(update={"date_order": orders.pop()}) if len(orders) == 1 else None
        for name in doubtful:
            typed[name] = _settled(columns[name], ordered, marks, separator) or typed[name]
    return {name: _with_spelling(cells, columns[name], name) for name, cells in typed.items()}


def _settled(column: Spellings, ordered: ReadOptions | None, marks: set[Mark], separator: str) -> Cells | None:
    # That other columns hold dates does not make 20-11-15 one.
    dates = read_dates(column, ordered) if ordered and not matches(column.texts, PAIRS).true_count else None
    if dates and dates.order is not None and dates.order.null_count == dates.values.null_count:
        return dates.noting("Other dates in the table show this order.")
    return None if marks_shown(column) else _by_custom(column, marks, separator)


def _with_spelling(cells: Cells, column: Spellings, name: str = "") -> Cells:
    if cells.kind == "text":
        return cells
    written = column.spread(column.texts)
    if cells.kind == "number":
        cells = keep_versions_apart(cells, written, name)
    return _written_as(cells, written)


def _written_as(cells: Cells, written: pa.Array) -> Cells:
    return cells if written == cells.values.cast(pa.string()) else replace(cells, written=written)


def notes_on(columns: dict[str, Cells]) -> list[str]:
    """What was assumed in typing these columns."""
    return [f"{name}: {cells.note}" for name, cells in columns.items() if cells.note]


def type_values(values: list[object], options: ReadOptions, name: str = "") -> Cells:
    """Types a column of JSON scalars. Text stays exactly as it is, padding included."""
    types = {float if kind is NumberLiteral else kind for kind in set(map(type, values))} - {type(None)}
    if types == {bool}:
        return Cells("boolean", pa.array(values, pa.bool_()))
    if types and types <= {int, float}:
        return _from_numbers(values, pa.int64() if types == {int} else pa.float64())
    if types <= {str}:
        return type_strings(_to_texts(values), options, name)
    texts = _to_texts([_spell(value) for value in values])
    # JSON's own numbers have a decimal point, whatever the option says about text.
    cells = type_columns({name: texts}, options, pointed=[name] * (float in types))[name]
    return replace(cells, values=_without_blanks(texts)) if cells.kind == "text" else cells


def type_strings(texts: pa.Array, options: ReadOptions, name: str) -> Cells:
    """For a format that could have typed these cells, and did not. Numbers are computed on, and come back as text."""
    column = Spellings.of(texts)
    if len(column.texts) and matches(column.texts, _WHOLE).true_count == len(column.texts):
        # Whoever quotes a whole number usually means an identifier. It still sorts 9 before 10.
        return Cells("text", _without_blanks(texts), column.spread(column.texts.cast(pa.float64())))
    cells = type_columns({name: texts}, options)[name]
    if cells.kind == "number" and cells.order is None:
        numbers = cells.values.cast(pa.float64())
        return replace(cells, values=column.spread(column.texts), order=numbers, written=None)
    return replace(cells, values=_without_blanks(texts)) if cells.kind == "text" else cells


def _type(column: Spellings, options: ReadOptions, *, dot_may_group: bool = False) -> Cells:
    texts = column.texts
    if 0 < len(texts) <= 6 and matches(texts, r"(?i)^(?:true|false)$").true_count == len(texts):
        return Cells("boolean", column.spread(pc.equal(pc.utf8_lower(texts), "true")))
    narrow = column.narrowed()
    return (
        read_dates(narrow, options)
        or read_numbers(narrow, options.decimal, dot_may_group=dot_may_group)
        or Cells("text", column.spread(texts))
    )


def _by_custom(column: Spellings, marks: set[Mark], separator: str) -> Cells | None:
    """Reads a column of 1.234 or 1,234 as the rest of its table writes numbers, where that is clear."""
    has_commas = bool(matches(column.texts, r"\d,\d").true_count)
    if marks == {","} and has_commas:
        return read_numbers(column, ",")
    if "," in marks or not (marks or separator == "," or (separator != ";" and not has_commas)):
        return None
    cells = read_numbers(column, ".")
    if not cells or cells.ambiguity:
        return cells
    if has_commas:
        return cells.noting('Commas were read as thousands separators. If they are not, set decimal to ",".')
    # Beside 950, 12.500 is just how thousands look. A writer of decimals would have put 950.000, or 12.5.
    has_small = not marks and matches(column.texts, r"^\D*\d{1,3}\D*$").true_count
    if has_small and (separator == "\t" or matches(column.texts, r"\.\d\d0").true_count):
        return None
    if has_small or (not marks and separator == "\t"):
        return cells.noting('Points were read as decimal marks. If they separate thousands, set decimal to ",".')
    return cells


def _from_numbers(values: list[object], arrow_type: pa.DataType) -> Cells:
    try:
        numbers = pa.array(values, arrow_type)
    except (OverflowError, pa.ArrowInvalid):
        # Arrow refuses a whole number that the type would change. Text keeps every digit.
        texts = _to_texts([_spell(value) for value in values])
        return Cells("number", texts, _finite(texts.cast(pa.float64())))
    cells = Cells("number", _finite(numbers))
    return cells if arrow_type == pa.int64() else _written_as(cells, _to_texts([_spell(value) for value in values]))


def _finite(numbers: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_finite(numbers), numbers, None)


def _spell(value: object) -> object:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        return (value.text if isinstance(value, NumberLiteral) else repr(value)) if math.isfinite(value) else None
    return json.dumps(value) if isinstance(value, bool) else str(value)


def _to_texts(values: list[object]) -> pa.Array:
    try:
        return pa.array(values, pa.string())
    except UnicodeEncodeError:  # JSON can escape half of a surrogate pair, which UTF-8 cannot hold.
        return pa.array([v.encode(errors="backslashreplace") if isinstance(v, str) else v for v in values], pa.string())


def _without_blanks(texts: pa.Array) -> pa.Array:
    return pc.if_else(trimmed(texts).is_valid(), texts, NULL_TEXT)
