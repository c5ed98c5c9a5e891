"""Reads a Word document by way of HTML, with its footnotes, comments, and page headers and footers."""

import html
import io
import re
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import mammoth

from shared.data.catalog import ReadOptions
from shared.data.readers.contents import Contents
from shared.data.readers.html_text import read_html
from shared.data.readers.limits import MAX_WORD_TAGS, check_count
from shared.data.readers.signatures import damage_in, unsupported

_STYLES = "comment-reference => sup\np[style-name='Title'] => h1:fresh"
_MARGIN = re.compile(r"word/(header|footer)\d*\.xml")
_BACK_LINK = re.compile(r' ?<a href="#\w+-ref-\d+">↑</a>')
_NOTES = {
    rb"<w:(?:ins|del) ": "The document has tracked changes, and was read as if all of them were accepted.",
    rb"<w:numPr>": "Numbered lists are counted from 1 here, and headings have no automatic number. Word may differ.",
    rb"<m:oMath[ >]": "Equations were not read.",
    rb"<c:chart ": "Charts were not read.",
    rb'w:ascii="Symbol"': "Some text is in the Symbol font, where letters stand for other signs, as m does for µ.",
    rb"<w:vanish/>": "Text that Word hides was read like any other.",
    rb"<w:altChunk ": "Content that is embedded from another file was not read.",
}


def read_word(content: bytes, options: ReadOptions) -> Contents:
    with damage_in("Word document"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist() if name.endswith((".xml", ".rels"))}
        tags = sum(part.count(b"<") - part.count(b"</") + part.count(b'="') // 2 for part in parts.values())
        check_count(tags, MAX_WORD_TAGS, "elements of Word's markup")
        if any(b"<!ENTITY" in part for part in parts.values()):
            raise unsupported("a Word document that declares XML entities", "Save it again in Word.")
        page = mammoth.convert_to_html(
            io.BytesIO(content),
            style_map=_STYLES,
            include_embedded_style_map=False,
            convert_image=mammoth.images.img_element(lambda _: {}),
        ).value
        margins = [(found[1], _text_of(part)) for name, part in parts.items() if (found := _MARGIN.fullmatch(name))]
    said = "".join(f"<p>Page {kind}: {html.escape(text)}</p>" for kind, text in dict.fromkeys(margins) if text)
    parsed = read_html(said + _BACK_LINK.sub("", page), options)
    body = b"".join(part for name, part in parts.items() if name.startswith("word/document"))
    notes = [note for mark, note in _NOTES.items() if re.search(mark, body)]
    return replace(parsed, notes=notes + parsed.notes)


def _text_of(part: bytes) -> str:
    pieces = ((one.tag.rpartition("}")[2], one.text) for one in ElementTree.fromstring(part).iter())
    return " ".join(
        "".join((text or "") if tag == "t" else " " * (tag in ("p", "tab", "br")) for tag, text in pieces).split()
    )
