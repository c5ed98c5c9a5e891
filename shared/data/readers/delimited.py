"""Reads CSV, TSV and their kin into one table."""

import re

from clearhead.core.types.problem import Problem
from shared.data.catalog import ReadOptions
from shared.data.readers.contents import Contents
from shared.data.readers.grid import RULE, Grid
from shared.data.readers.layout import find_layout, reach
from shared.data.readers.records import NO_SEPARATOR, find_separator, sample, split_records
from shared.text.shapes import shape

_MARKUP = re.compile(r"[-*+>] |\d+[.)] |```|[{\[<]")


def read_delimited(text: str, name: str, options: ReadOptions) -> Contents:
    separator, text = find_separator(text)
    records = sample(text, separator)
    if not records:
        return Contents(notes=["The file has no rows."])
    body = Grid.under(records, options)
    try:
        body.read(split_records(text, separator))
    except Problem as problem:
        if separator != "\t" or problem.code != "broken_quote":
            raise
        # Plain TSV has no quoting, so a cell may begin with a quote that means nothing.
        body = Grid(body.layout, body.units, notes=[f"{problem.cause} Quotes were read as ordinary characters."])
        body.read(split_records(text, separator, quoted=False))
    return body.to_table(name, options, separator)


def looks_delimited(text: str) -> bool:
    """For text with no telling media type. In doubt it is False, since text read as prose loses nothing."""
    if re.match(r'(?i)"?sep=\W"?[\r\n]', text):
        return True
    separator, text = find_separator(text)
    records = sample(text, separator)
    if separator == NO_SEPARATOR or any(RULE.fullmatch("|".join(record.cells)) for record in records[:50]):
        return False
    layout = find_layout(records)
    rows = [record.cells for record in records if record.line >= layout.first_line]
    even = [cells for cells in rows if reach(cells) <= layout.width <= len(cells) + 1 and len(cells) > 1]
    if len(even) < max(2, 0.8 * len(rows) - 1, len(records) - len(rows)) or _MARKUP.match(rows[0][0]):
        return False
    if any(record.cells[0].startswith(("```", "## ")) for record in records):
        return False
    if separator == "\t" and not any(cells[0] for cells in even):
        return False  # The tabs indent lines, as those of a stack trace.
    shapes = [shape(cell) for cells in even[1:] for cell in cells if cell]
    values = len(shapes) - shapes.count("word")
    top = text[:10_000]
    if layout.header is None and values:
        # As many words as values could be a list in prose, or a log whose times have a decimal comma.
        is_bare = f"{separator} " not in top and not re.search(r"\d:\d\d,\d{3} ", top)
        return 2 * values + is_bare > len(shapes)
    first = layout.header or rows[0]
    if not all(map(_could_be_name, first)) or 2 * reach(first) < layout.width or not rows[0][1]:
        return False
    # Short lines of prose can have a comma each, but they put a space after it.
    fewest = 2 if layout.header else 3
    return values > 0 or (top.count(f"{separator} ") < top.count(separator) / 2 and len(even) == len(rows) >= fewest)


def _could_be_name(cell: str) -> bool:
    return len(cell.split()) <= 6 and not re.search(r"\d:\d\d|=|\w{4}[.!]$|[;{]$", cell)
