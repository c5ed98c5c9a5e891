"""Chooses the reader for a piece of data. The readers that need a library are imported when a file calls for them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple

import pyarrow as pa

from clearhead.core.types.problem import Problem
from shared.data.catalog import ExtractedFrom, ReadAs, ReadOptions
from shared.data.readers.contents import Contents
from shared.data.readers.delimited import looks_delimited, read_delimited
from shared.data.readers.encodings import check_is_text, decode
from shared.data.readers.html_text import read_html
from shared.data.readers.json_text import read_json
from shared.data.readers.limits import check_text, check_words
from shared.data.readers.log import read_log
from shared.data.readers.prose import read_prose
from shared.data.readers.records import unfenced
from shared.data.readers.signatures import Binary, binary_kind
from shared.data.readers.xml_records import read_xml

_Format = Literal["JSON", "CSV", "HTML", "XML", "Markdown", "text"]

_MEDIA_TYPES: dict[_Format, tuple[str, ...]] = {
    "JSON": ("json", "jsonl", "jsonlines", "json-lines"),
    "CSV": ("csv", "tab-separated-values", "tsv", "comma-separated-values", "ms-excel"),
    "HTML": ("html", "xhtml+xml"),
    "XML": ("/xml", "+xml"),
    "Markdown": ("markdown",),
}
_EXTENSIONS: dict[_Format, tuple[str, ...]] = {
    "JSON": (".json", ".jsonl", ".ndjson"),
    "CSV": (".csv", ".tsv"),
    "HTML": (".html", ".htm", ".xhtml"),
    "XML": (".xml",),
    "Markdown": (".md", ".markdown"),
}
_CODE = re.compile(r".\.(?!(?:md|mdx|markdown|txt|text|rst)$)[a-z]{1,5}$", re.IGNORECASE)
"""In a file with such a name, `#` opens a comment."""
_PROLOGUE = r"\s*+(?:<\?xml[^>]*+>\s*+|<!--.*?-->\s*+)*+"
_PAGE = re.compile(rf"{_PROLOGUE}<(?:!doctype html|html)[\s>]", re.IGNORECASE | re.DOTALL)
_FRAGMENT = re.compile(
    rf"{_PROLOGUE}<(?:head|body|meta|div|p|h[1-6]|ul|ol|table[^>]*>\s*<(?:t[rh]\w*|tbody|caption))[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_JSON_START = re.compile(r'\s*+(?:(?:```|//|#)[^\n]*+\s*+)?(?:\[\s*+)?\{\s*+"')
_NAMES_ALONE = re.compile(r"\w++(?: \w++){0,3}+(?:[,;\t]\w++(?: \w++){0,3}+)++\s*")
_SURELY_SMALL_BYTES = 8 * 2**20
_AS_CP1252 = "The text is not UTF-8, and was read as Windows-1252. If letters or signs look wrong, set encoding."


class Reading(NamedTuple):
    read_as: ReadAs
    parsed: Contents
    encoding: str | None = None
    extracted_from: ExtractedFrom | None = None


def read(content: bytes, media_type: str, name: str, options: ReadOptions) -> Reading:
    """A declared format must parse. Other data is read as what it looks like, or else as text with a note."""
    reading = _if_binary(content, name, options) or _read_decoded(content, media_type, name, options)
    texts = [
        cells.values for table in reading.parsed.tables for cells in table.columns.values() if cells.kind == "text"
    ]
    texts.append(pa.array((passage.text for passage in reading.parsed.passages), pa.string()))
    if sum(column.nbytes for column in texts) > _SURELY_SMALL_BYTES:
        check_words(column.unique() for column in texts)
    if options.totals == "none":
        reading.parsed.tables[:] = [replace(table, may_have_totals=False) for table in reading.parsed.tables]
    return reading


def _read_decoded(content: bytes, media_type: str, name: str, options: ReadOptions) -> Reading:
    text, encoding = decode(content, options.encoding)
    if not options.encoding:
        check_is_text(text)
    reading = _read_text(text, media_type, name, options, is_new=True)._replace(encoding=encoding)
    if encoding == "cp1252" and not options.encoding:
        reading.parsed.notes.append(_AS_CP1252)
    return reading


def read_again(content: bytes, media_type: str, name: str, options: ReadOptions) -> Reading:
    """For data that was accepted once, perhaps under other rules. Text is never refused, and no limit applies."""
    with suppress(Problem):
        if reading := _if_binary(content, name, options):
            return reading
    text, encoding = decode(content, options.encoding)
    try:
        return _read_text(text, media_type, name, options, is_new=False)._replace(encoding=encoding)
    except Problem as problem:
        return Reading("text", _noting(read_prose(text, options), f"It was read as text. {problem.cause}"), encoding)


def _if_binary(content: bytes, name: str, options: ReadOptions) -> Reading | None:
    """What is said to be UTF-8, and is, may only open as such a file does, as when a tool prints one."""
    try:
        kind = binary_kind(content)
        return _read_binary(kind, content, name, options) if kind else None
    except Problem:
        with suppress(Problem):
            if options.encoding == "utf-8" and decode(content, options.encoding):
                return None
        raise


def _read_binary(kind: Binary, content: bytes, name: str, options: ReadOptions) -> Reading:
    if kind == "xlsx":
        from shared.data.readers.workbook import read_workbook

        return Reading("delimited", read_workbook(content, name, options), None, kind)
    if kind == "parquet":
        from shared.data.readers.parquet import read_parquet

        return Reading(*read_parquet(content, name, options), None, kind)
    if kind == "docx":
        from shared.data.readers.word import read_word

        return Reading("text", read_word(content, options), None, kind)
    from shared.data.readers.pdf import read_pdf

    return Reading("text", read_pdf(content, options), None, kind)


def _read_text(text: str, media_type: str, name: str, options: ReadOptions, *, is_new: bool) -> Reading:
    def read_as(form: _Format) -> Reading:
        if is_new:
            check_text(text, form)
        if form == "JSON":
            return Reading(*read_json(unfenced(text), name, options))
        if form == "CSV":
            return Reading("delimited", read_delimited(text, name, options))
        if form == "HTML":
            return Reading("text", read_html(text, options), None, "html")
        if form == "XML":
            return Reading("xml", read_xml(text, name, options))
        return Reading("text", read_prose(text, options, headings=form == "Markdown" or not _CODE.search(name)))

    subtype = media_type.partition(";")[0].strip().lower()
    is_plain = subtype == "text/plain"
    # Stored data was read with no regard to its name, and must keep the tables that were found in it.
    declared, named = _ending(subtype, _MEDIA_TYPES), _ending(name.lower(), _EXTENSIONS) if is_new else None
    if subtype.endswith("ms-excel") and _PAGE.match(text):  # Many an "Excel export" is a web page.
        declared = "HTML"
    if form := declared or (None if is_plain else named):
        return read_as(form)
    note = None
    for form in [named] if named else _likely_formats(text, is_plain):
        try:
            return read_as(form)
        except Problem as problem:
            if problem.status != 422:
                raise
            # A log or a note may also open with a bracket.
            if named or form == "CSV" or _JSON_START.match(text) or text.startswith("<?xml"):
                note = f"This looks like {form}, but was read as text, so it has no table to query. {problem.cause}"
    if is_new:
        check_text(text, "text")
    if log := read_log(text, name, options):
        return Reading("log", log)
    reading = read_as("text")
    return reading._replace(parsed=_noting(reading.parsed, note)) if note else reading


def _ending(text: str, endings: dict[_Format, tuple[str, ...]]) -> _Format | None:
    return next((form for form, own in endings.items() if text.endswith(own)), None)


def _likely_formats(text: str, is_plain: bool) -> Iterator[_Format]:
    """Markup that is sent as plain text is source, and keeps its tags."""
    first, last = text[:1000].lstrip()[:1], text[-1000:].rstrip()[-1:]
    if _JSON_START.match(text):
        yield "JSON"
        return
    if first in ("{", "["):
        yield "JSON"
    elif first == "<" and not is_plain:
        if _PAGE.match(text) or (last == ">" and _FRAGMENT.match(text)):
            yield "HTML"
        elif last == ">" or text.startswith("<?xml"):
            yield "XML"
    if looks_delimited(text) or (not is_plain and _NAMES_ALONE.fullmatch(text)):
        yield "CSV"


def _noting(parsed: Contents, note: str) -> Contents:
    return replace(parsed, notes=[note, *parsed.notes])
