import re
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.comments import Comment
from openpyxl.styles import Font

from clearhead.core.types.problem import Problem
from shared.data.readers.dispatch import read
from shared.types.read_options import ReadOptions
from tests.data.files import docx, paragraph, parquet, pdf, printed, rewritten, word_table, xlsx

quick = settings(derandomize=True, max_examples=40, deadline=None, database=None)
STOCK = {"drug": ["alpha", "beta"], "dose": [2.5, 5.5]}
ROWS = [["drug", "dose"], ["alpha", 2.5], ["beta", 5.5]]


def parsed(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return read(content, "application/octet-stream", "t", ReadOptions(**options)).parsed


def tables(content, **options):
    found = parsed(content, **options).tables
    return {table.name: {name: cells.values.to_pylist() for name, cells in table.columns.items()} for table in found}


def notes(content):
    return " ".join(parsed(content).notes)


def refusal(content):
    with pytest.raises(Problem) as refused:
        parsed(content)
    return refused.value


def test_each_sheet_is_a_table_without_its_titles():
    book = xlsx(
        {"Stock": [["Stock take"], [], *ROWS, ["Total", 8]], "Empty": [], "Wards": [[], [None, "beds"], [None, 4]]}
    )
    assert tables(book)["Stock"]["dose"] == [2.5, 5.5, 8]
    assert tables(book, totals="Total") == {"Stock": STOCK, "Wards": {"beds": [4]}}
    assert 'line 1, "Stock take"' in notes(book)


def test_a_workbook_says_that_its_comments_were_not_read():
    def comment(book):
        book["S"]["B2"].comment = Comment("Now 3.5", "")

    assert "comments, charts or pictures, which were not read" in notes(xlsx({"S": ROWS}, comment))


def test_tables_below_each_other_in_a_sheet_stay_apart():
    book = xlsx({"S": [*ROWS, [], ["ward", "beds"], ["north", 3], ["south", 4]]})
    assert tables(book) == {"S": STOCK, "S_2": {"ward": ["north", "south"], "beds": [3, 4]}}


@pytest.mark.parametrize(
    ("cell", "value", "unit"),
    [
        (date(1932, 3, 15), "1932-03-15", None),
        ((date(2024, 2, 1), "mm/dd/yy"), "2024-02-01", None),
        (datetime(2024, 2, 1, 9, 30, tzinfo=UTC).replace(tzinfo=None), "2024-02-01T09:30:00", None),
        (time(9, 30), "09:30:00", None),
        (timedelta(hours=26, minutes=5), "26:05:00", None),
        ((0.072, "0.0%"), 7.2, "%"),
        ((501, "00000"), "00501", None),
        ((201145, "00\\-00\\-00"), "20-11-45", None),
        ((2.456, "0.0"), 2.456, None),
        ((5, '0 "mg"'), 5, "mg"),
        ((1200.5, "[$€-407]#,##0.00"), 1200.5, "€"),
        ((5000, '0,"k"'), 5000, None),
        (0.1 + 0.2, 0.3, None),
        (1.234, 1.234, None),
        (1e-7, 1e-7, None),
        ("00501", "00501", None),
        ("#DIV/0!", "#DIV/0!", None),
        (True, True, None),
    ],
)
def test_a_cell_has_the_value_that_its_sheet_means(cell, value, unit):
    cells = parsed(xlsx({"S": [["n", "x"], [1, cell]]}), decimal=",").tables[0].columns["x"]
    assert (cells.values.to_pylist(), cells.unit) == ([value], unit)


def test_a_formula_gives_its_stored_result_or_says_that_it_has_none():
    book = xlsx({"S": [["n", "twice"], [4, "=A2*2"]]})
    assert tables(book)["t"]["twice"] == ["#UNCALCULATED"]
    assert "no stored result (1, from B2)" in notes(book)
    saved = rewritten(book, "xl/worksheets/sheet1.xml", lambda xml: re.sub(rb"<v ?/>|<v></v>", b"<v>8</v>", xml))
    assert (tables(saved)["t"]["twice"], notes(saved)) == ([8], "")


def test_a_merged_label_is_in_each_row_and_a_merged_amount_in_one():
    def merge(book):
        book["S"].merge_cells("A2:A3")
        book["S"].merge_cells("C2:C3")
        book["S"].row_dimensions[3].hidden = True

    book = xlsx({"S": [["ward", "bed", "fee"], ["north", 1, 50], [None, 2, None]]}, merge)
    assert tables(book)["t"] == {"ward": ["north", "north"], "bed": [1, 2], "fee": [50, None]}
    assert "merged" in notes(book)
    assert "hidden" in notes(book)


def test_rows_beyond_the_size_that_a_sheet_declares_are_read():
    book = rewritten(xlsx({"S": ROWS}), "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b"A1:B3", b"A1:A1"))
    assert tables(book) == {"t": STOCK}


@pytest.mark.parametrize(
    ("column", "values"),
    [
        (pa.array([1.1, None], pa.float32()), [1.1, None]),
        (pa.array([2**63 + 1], pa.uint64()), [str(2**63 + 1)]),
        (pa.array([Decimal("1.250"), Decimal("950")]), [1.25, 950]),
        (pa.array([date(1932, 3, 15)]), ["1932-03-15"]),
        (pa.array([10**9 + 1], pa.timestamp("ns")), ["1970-01-01T00:00:01.000000001"]),
        (pa.array([0], pa.timestamp("ms", "Asia/Tokyo")), ["1970-01-01T09:00:00+0900"]),
        (pa.array(["3.10", "3.9"]).dictionary_encode(), ["3.10", "3.9"]),
        (pa.array([b"ok"]), ["ok"]),
        (pa.array([b"\xff"]), ["0xff"]),
        (pa.array([], pa.string()), []),
        (pa.nulls(1), [None]),
    ],
)
def test_parquet_keeps_its_values(column, values):
    assert tables(parquet({"x": column})) == {"t": {"x": values}}


def test_an_old_style_timestamp_does_not_wrap_round():
    content = parquet({"x": pa.array([253402214400], pa.timestamp("s"))}, use_deprecated_int96_timestamps=True)
    assert tables(content)["t"]["x"] == ["9999-12-31T00:00:00"]


def test_nested_parquet_is_read_as_json_is():
    content = parquet({"to": [{"city": "Oslo"}, None], "tags": [["x", "y"], None]})
    assert tables(content) == {"t": {"to.city": ["Oslo", None]}, "t.tags": {"tags": ["x", "y"]}}


def test_a_raised_figure_does_not_join_the_number_before_it():
    assert parsed("<p>4 x 10<sup>9</sup>, H<sub>2</sub>O, 1<sup>st</sup></p>").text == "4 x 10^9, H2O, 1st"


def test_a_struck_cell_of_a_sheet_is_marked():
    def strike(book):
        book["S"]["B2"].font = Font(strike=True)

    assert tables(xlsx({"S": ROWS}, strike))["t"]["dose"] == ["~~2.5~~", "5.5"]


def test_a_word_document_keeps_its_headings_tables_and_page_header():
    changed = "<w:p><w:del w:id='1'><w:r><w:delText>30</w:delText></w:r></w:del><w:r><w:t>45 days</w:t></w:r></w:p>"
    content = docx(paragraph("Stock", "Heading1") + changed + word_table(ROWS), paragraph("Ward 4"))
    found = parsed(content)
    assert tables(content) == {"Stock": STOCK}
    assert found.text.startswith("Page header: Ward 4\n\n# Stock\n\n45 days\n")
    assert found.passages[-1].heading == "Stock"
    assert "tracked changes" in found.notes[0]


def test_html_is_shown_without_its_tags():
    page = """<!doctype html><style>p{}</style><script>if (a<b) x()</script><h2>Terms &amp; fees</h2>
        <p>Was <del>30</del>
        45<span hidden>045</span> days<br>net<ol start=3><li><p>First<li>Second</ol><pre> a\n  b</pre>"""
    assert (
        parsed(page).text == "## Terms & fees\n\nWas ~~30~~ 45 days\nnet\n\n3. First\n\n4. Second\n\n```\n a\n  b\n```"
    )


@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("<tr><th>drug<th>dose<tr><td>alpha<td>2.5<tr><td>beta<td>5.5", STOCK),
        ("<tr><td colspan=2>Title<tr><td>drug<td>dose<tr><th>alpha<td>2.5<tr><th>beta<td>5.5", STOCK),
        ("<tr><td><table><tr><th>drug<th>dose<tr><td>alpha<td>2.5<tr><td>beta<td>5.5</table><td>menu", STOCK),
        ("<tr><th>Name<td>Ann<tr><th>Age<td>5<br>400", {"column_1": ["Name", "Age"], "column_2": ["Ann", "5 / 400"]}),
        ("<tr><td>a|b<td>1<tr><td>c<td>2", {"column_1": ["a|b", "c"], "column_2": [1, 2]}),
        (
            "<tr><th rowspan=2>ward<th colspan=2>beds<tr><th>free<th>used"
            "<tr><td rowspan=2>N<td rowspan=2>1<td>2<tr><td>3",
            {"ward": ["N", "N"], "beds free": [1, None], "beds used": [2, 3]},
        ),
    ],
)
def test_html_tables(table, columns):
    assert tables(f"<html><table>{table}</table>") == {"table": columns}


def test_xml_is_nested_records():
    content = """<?xml version="1.0" encoding="utf-8"?><all xmlns="urn:x">
        <order id="007"><dose unit="mg">2.5</dose><tag>a</tag><tag>b</tag></order>
        <order id="008"><dose unit="g">5</dose><note>Take <b>2</b> a day</note></order></all>"""
    found = tables(content)
    assert found["t"] == {
        "id": ["007", "008"],
        "dose.unit": ["mg", "g"],
        "dose.value": [2.5, 5],
        "note.text": [None, "Take 2 a day"],
        "note.b": [None, 2],
    }
    assert found["t.tag"] == {"tag": ["a", "b"]}


@settings(quick, max_examples=15)
@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=8))
def test_one_table_is_the_same_in_every_format(cents):
    columns = {"item": [f"é{at} x" for at in range(len(cents))], "change": [one / 100 for one in cents]}
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    page = "<html><table>" + "".join(f"<tr><td>{item}<td>{change}" for item, change in rows)
    records = "<r>" + "".join(f"<o item='{item}'><change>{change}</change></o>" for item, change in rows[1:]) + "</r>"
    for content in (xlsx({"S": rows}), parquet(columns), docx(word_table(rows)), page, *[records] * (len(cents) > 1)):
        assert list(tables(content).values()) == [columns]


@settings(quick, max_examples=20)
@given(st.data())
@pytest.mark.parametrize(
    "content",
    [xlsx({"S": ROWS}), parquet(STOCK), docx(word_table(ROWS)), pdf(printed("Hi"))],
    ids=["xlsx", "parquet", "docx", "pdf"],
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(content, data):
    at = data.draw(st.integers(8, 600))
    try:
        parsed(content[:at] + data.draw(st.sampled_from([b"", b"\xff" + content[at + 1 :], content[at + 9 :]])))
    except Problem as problem:
        assert problem.status in (413, 422)


@settings(quick, max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [
                "<table>",
                "</table>",
                "<tr>",
                "<td>",
                "<td rowspan=3>",
                "<th colspan=2>",
                "</td>",
                "<li>",
                "</ol>",
                "<h1>",
                "<caption>",
                "<thead>",
                "@",
                "@",
            ]
        ),
        max_size=16,
    )
)
def test_no_text_of_any_html_is_lost(pieces):
    marked = [f" w{at}w " if piece == "@" else piece for at, piece in enumerate(pieces)]
    text = parsed("<html>" + "".join(marked)).text
    assert all(piece.strip() in text for piece in marked if piece.startswith(" "))
