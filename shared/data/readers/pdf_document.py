"""Follows the tables of a PDF over its page breaks, and writes each page as text."""

import re
from collections import Counter
from collections.abc import Sequence

from shared.data.readers.pdf_columns import cells_of, placed, row_pitch
from shared.data.readers.pdf_rows import Row
from shared.data.readers.pdf_tables import Part, Table, end_of_body, find_bodies, headed_table
from shared.data.readers.table_headings import scale_in

_MARGIN_ROWS = 2
_NEAR_ROWS = 3
_SLACK = 1.1
_PARAGRAPH_STEP = 1.75


class Document:
    """Pages are counted from 0."""

    def __init__(self, pages: Sequence[list[Row]]) -> None:
        self.tables: list[Table] = []
        self.unread: set[int] = set()
        """The pages with rows of figures that are in no table."""
        self._pages = pages
        self._unread_end = -2, 0
        """The page and row at which the last rows that made no table ended."""
        self._margins, numbered = _margins(pages)
        for page, rows in enumerate(pages):
            taken = 0
            for start, end in find_bodies(rows, {at for at in range(len(rows)) if (page, at) in numbered}):
                taken = self._read_body(page, taken, start, end)

    def text(self, page: int) -> str:
        """Tables are written as pipe tables, in which an empty cell keeps its place."""
        rows, blocks, at = self._pages[page], [], 0
        parts = [(table, part) for table in self.tables for part in table.parts if part.page == page]
        for table, part in parts:
            lines = [table.names, ["---"] * len(table.names), *part.cells]
            grid = "\n".join(f"| {' | '.join(cell.replace('|', r'\|') for cell in line)} |" for line in lines)
            above = _paragraphs(rows[at : part.start])
            caption = table.caption and f"{table.caption.rstrip(':')}:"  # As a lead-in, it heads the table's passages.
            blocks += [above, caption, grid]
            at = part.end
        return "\n\n".join(filter(None, [*blocks, _paragraphs(rows[at:])]))

    def _read_body(self, page: int, taken: int, start: int, end: int) -> int:
        """Returns the first row that is still free."""
        rows = self._pages[page]
        found = headed_table(page, rows, taken, start, end)
        between = self._since_table(page, found.parts[0].start if found else start)
        if found and self._goes_on_unread(found.parts[0]):
            self._leave_unread(page, found.parts[0].end)
        elif found and between == []:
            self._add_next(found)
        elif found:
            self.tables.append(found)
        elif all((page, at) in self._margins for at in range(start, end)):
            return taken
        elif between is not None and (rest := self._rest(page, between, start, end)):
            self.tables[-1].parts.append(rest)
            return rest.end
        else:
            if between is not None and self._may_be_rest(between, rows[start]):
                self._drop_last()
            self.unread.update([page] * (end - start > 1))
            self._unread_end = page, end
        return found.parts[0].end if found else end

    def _add_next(self, found: Table) -> None:
        """Straight after a table come headings again: the same on a new page or column, or those of another table."""
        last, part = self.tables[-1], found.parts[0]
        before, top = last.parts[-1], self._pages[part.page][part.start]
        is_break = part.page > before.page or top.first < self._pages[before.page][before.end - 1].first
        above = self._pages[before.page][before.start : before.end]
        is_close = not is_break and top.first - above[-1].last <= _SLACK * row_pitch(above)
        is_alike = len(found.names) == len(last.names)
        if (
            is_break
            and (found.names, found.captions) == (last.names, last.captions)
            and found.scale in ("", last.scale)
        ):
            last.parts.append(part)
        elif is_close or (is_break and is_alike and not found.caption and (placed(top, before.columns) or [""])[0]):
            self._drop_last()  # These headings may be one of its rows.
            self._leave_unread(part.page, part.end)
        else:
            if is_alike and not scale_in([found.caption]):
                found.scale = scale_in([last.caption])  # One heading may stand over several tables.
            self.tables.append(found)

    def _rest(self, page: int, between: list[tuple[int, int]], start: int, end: int) -> Part | None:
        """Rows with no headings go on with the table above, if they and all between keep to its columns."""
        rows, columns = self._pages[page], self.tables[-1].parts[-1].columns
        first = start - len(between)
        if between != [(page, at) for at in range(first, start)]:
            return None
        if any(len(row.cells) > 1 or row.cells[0].right > columns[1].left for row in rows[first:start]):
            return None
        end = end_of_body(rows, first, end, columns)
        cells = cells_of(rows[first:end], columns)
        return Part(page, first, end, cells, columns) if cells else None

    def _may_be_rest(self, between: list[tuple[int, int]], row: Row) -> bool:
        columns = self.tables[-1].parts[-1].columns
        lines = [self._pages[own][at].cells for own, at in between]
        has_prose = any(line[-1].left < columns[1].left and line[-1].right > columns[-1].left for line in lines)
        return not has_prose and (bool(placed(row, columns)) or len(row.cells) > len(columns) / 2)

    def _goes_on_unread(self, part: Part) -> bool:
        page, end = self._unread_end
        if part.page == page:
            return all(
                len(row.cells) > 1 or row.cells[0].left > part.columns[0].right
                for row in self._pages[page][end : part.start]
            )
        if part.page != page + 1:
            return False
        return len(self._between(page, end, part.page, 0)) <= 1 and not self._between(
            part.page, 0, part.page, part.start
        )

    def _leave_unread(self, page: int, end: int) -> None:
        self.unread.add(page)
        self._unread_end = page, end

    def _drop_last(self) -> None:
        """A sum over part of a table would be wrong, so there is none."""
        self.unread.update(part.page for part in self.tables.pop().parts)

    def _since_table(self, page: int, row: int) -> list[tuple[int, int]] | None:
        """The rows between the last table and this one, page headers and footers aside. None if there are many."""
        if not self.tables or page > (part := self.tables[-1].parts[-1]).page + 1:
            return None
        places = self._between(part.page, part.end, page, row)
        return places if len(places) <= _NEAR_ROWS else None

    def _between(self, first_page: int, start: int, page: int, end: int) -> list[tuple[int, int]]:
        places = [(first_page, at) for at in range(start, end if page == first_page else len(self._pages[first_page]))]
        places += [(page, at) for at in range(end) if page > first_page]
        return [place for place in places if place not in self._margins]


def _paragraphs(rows: list[Row]) -> str:
    pieces = []
    for above, row in zip([None, *rows], rows, strict=False):
        is_apart = above and row.first - above.last > _PARAGRAPH_STEP * row.size and len(row.cells) == 1
        pieces.append("\n" * bool(is_apart) + row.text)
    return "\n".join(pieces)


def _margins(pages: Sequence[list[Row]]) -> tuple[set[tuple[int, int]], set[tuple[int, int]]]:
    """The page headers and footers, as page and row, and those of them that hold the page's number."""
    forms: dict[tuple[int, int], list[tuple[int, str]]] = {}
    for page, rows in enumerate(pages):
        order = sorted(range(len(rows)), key=lambda at: rows[at].first)
        for at in {*order[:_MARGIN_ROWS], *order[-_MARGIN_ROWS:]}:
            text, place = rows[at].text, round(rows[at].first)
            numbers = re.finditer(r"\d{1,4}", text) if at in (order[0], order[-1]) and len(rows[at].cells) < 4 else ()
            counted = (f"{text[: one.start()]}\0{int(one[0]) - page}{text[one.end() :]}" for one in numbers)
            forms[page, at] = [(place, form) for form in (text, *counted)]
    counts = Counter(form for own in forms.values() for form in own)
    repeated = {place for place, own in forms.items() if any(counts[form] > 1 for form in own)}
    return repeated, {place for place in repeated if counts[forms[place][0]] == 1}
