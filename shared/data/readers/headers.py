"""Tells a header from a first row in a table that has only words, where the types of the cells say nothing."""

import re
from collections.abc import Sequence

from clearhead.core.text.terms import words

_COLUMN_WORDS = """
    account action address amount answer area assignee attribute author brand category city class client code color
    colour column comment company condition contact content count country county currency customer date day definition
    department description detail email employee event example feature field firstname format gender group id input
    item key kind label language lastname level link location meaning message method model month name note number
    member option order organisation organization output owner parameter path patient person phone place position
    price priority product project property question rating reason reference region remark result role section setting
    severity sex size source state status student subject summary surname tag target task team term test text time
    title topic type unit url user username value version word year
"""
_NAMES = {form for word in _COLUMN_WORDS.split() for form in (word, f"{word}s")}
"""What columns are called in any field."""
_STYLES = [re.compile(r"[^\W_]+(?:_[^\W_]+)+"), re.compile(r"\S+@\S+|\w+://\S+"), re.compile(r".*\d.*")]
_ABSTRACT = re.compile(r"(?i).{3,}(?:[st]ion|ment|ity|[ae]nc[ey]|gy|sis|ness|ory|ure)s?")
_ROWS_TO_SHOW_A_SET = 6


def looks_like_names(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether something sets the row apart from those below it. A cell that recurs in its column tells against that."""
    rows = [row for row in below if row != cells]
    columns = [(cell, [row[at] for row in rows if row[at:] and row[at]]) for at, cell in enumerate(cells[:100]) if cell]
    if 2 * sum(_is_name(cell, column) for cell, column in columns) >= len(columns):
        return True
    signs = sum(_is_name(cell, column) or _stands_out(cell, column) for cell, column in columns if cell not in column)
    return not rows or signs > sum(cell in column for cell, column in columns)


def _is_name(cell: str, column: list[str]) -> bool:
    *first, last = words(cell) or [""]
    return len(first) < 3 and last in _NAMES and not any(other.lower().endswith(last) for other in column)


def _stands_out(cell: str, column: list[str]) -> bool:
    if _ABSTRACT.fullmatch(cell) and not any(map(_ABSTRACT.fullmatch, column)):
        return True
    if len(column) < 2:
        return not column or (cell.islower() and not column[0].islower())
    if len(column) >= _ROWS_TO_SHOW_A_SET and 3 * len(set(column)) <= len(column):
        return True  # The column has a few values that repeat, and this is none of them.
    if " " not in cell and all(other.count(" ") > 1 for other in column):
        return True
    own, *others = map(_style, [cell, *column])
    return any(all(other[at] != trait for other in others) for at, trait in enumerate(own))


def _style(cell: str) -> tuple[bool, ...]:
    return cell[0].islower(), cell.isupper() and len(cell) > 1, *(bool(style.fullmatch(cell)) for style in _STYLES)
