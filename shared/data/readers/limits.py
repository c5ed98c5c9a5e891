"""What a file may hold, so that reading it fits in an instance's memory. Each is checked before the memory is taken."""

from shared.types.limits import MAX_BODY_BYTES
from shared.types.problem import Problem

MAX_UNPACKED_BYTES = MAX_BODY_BYTES
MAX_CELLS = 8_000_000
MAX_LINES = 1_500_000
MAX_NESTED_VALUES = 4_000_000
"""Of JSON, XML and nested Parquet, whose values are each a Python object for a time."""
MAX_TAGS = 2_000_000
MAX_WORD_TAGS = 500_000


def check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        cause = f"The data has over {limit:,} {what}, which is more than can be read at once."
        raise Problem(413, "too_much_data", cause, "Split it. Parts stored with the same `table` are one table.")


def check_unpacked(size_bytes: int, limit_bytes: int = MAX_UNPACKED_BYTES, what: str = "The file") -> None:
    if size_bytes > limit_bytes:
        cause = f"{what} would unpack to more than the limit of {limit_bytes // 2**20} MB."
        raise Problem(413, "unpacks_too_large", cause, "Split it, and store each part by itself.")


def check_text(text: str, form: str) -> None:
    """Counts marks, which is quick and a little too high, since some of them stand inside values."""
    if form == "JSON":
        # An object or a list costs about as much as two values more.
        marks = text.count(",") + 2 * (text.count("{") + text.count("["))
        check_count(marks, MAX_NESTED_VALUES, "values, counting each object or list as two")
    elif form in ("HTML", "XML"):
        check_count(text.count("<") - text.count("</") + text.count('="'), MAX_TAGS, "elements and attributes")
    else:
        lines = max(text.count("\n"), text.count("\r"))
        check_count(lines, MAX_LINES, "lines")
        check_count(lines + max(map(text.count, ",;\t|" if form == "CSV" else "|")), MAX_CELLS, "cells")
