import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clearhead.core.types.problem import Problem
from shared.data.catalog import ReadOptions
from shared.data.readers.delimited import looks_delimited, read_delimited

CLEAN = "drug,dose,stock\nalpha,2.5,10\nbeta,5.5,20\ngamma,1.5,30\n"
COLUMNS = {"drug": ["alpha", "beta", "gamma"], "dose": [2.5, 5.5, 1.5], "stock": [10, 20, 30]}
quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def read(text, **options):
    parsed = read_delimited(text, "t", ReadOptions(**options))
    return {name: cells.values.to_pylist() for name, cells in parsed.tables[0].columns.items()}, " ".join(parsed.notes)


def column(text, name):
    return read_delimited(text, "t", ReadOptions()).tables[0].columns[name]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=:\n" + CLEAN.replace(",", ":"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("0\n", "0,\n"),
        CLEAN.replace("stock", "stock,"),
        CLEAN.replace("beta,", ',,\n  "beta" , '),
        "# " + CLEAN,
        f"```csv\n{CLEAN}```\n",
    ],
)
def test_spellings_of_one_table(text):
    assert read(text) == (COLUMNS, "")


@pytest.mark.parametrize(
    ("text", "noted"),
    [
        ("Monthly export\n\n" + CLEAN, 'line 1, "Monthly export"'),
        ("Monthly export,,\nExported:,2024-05-01,\n,,\n" + CLEAN, "line 2"),
        ("Ward 4, north, by night\n\n" + CLEAN, "Ward 4"),
        ("# made by hand, in May, for us\n" + CLEAN, "made by hand"),
        (CLEAN.replace("beta", "# checked\nbeta"), "line 3"),
        (CLEAN.replace("beta", "drug,dose,stock\nbeta"), "repeats of the header: line 3"),
        (CLEAN + "Total,9.5,60\n", 'totals: line 5, "Total, 9.5, 60"'),
        (CLEAN + "Total,,60\nAverage,3.17,20\n", "line 6"),
        (CLEAN + ",9.5,60\n", "totals: line 5"),
        (CLEAN.replace("gamma", "Subtotal,8,30\ngamma") + "Grand total,9.5,60\n", "line 4"),
        (CLEAN + "(3 rows)\n", "footer: line 5"),
        (CLEAN + ",,\nSource: pharmacy,,\n", "footer: line 6"),
    ],
)
def test_what_is_not_a_row_is_set_aside_and_named(text, noted):
    columns, notes = read(text)
    assert columns == COLUMNS
    assert noted in notes


@pytest.mark.parametrize(
    "text",
    [
        "test,value\nHDL,50\nLDL,100\nTotal cholesterol,150\n",
        "test,value\nDirect,1\nIndirect,2\nBilirubin total,3\n",
        "firm,country,staff\nShell,UK,90\nBP,UK,70\nTotal,France,100\n",
        "kind,value\nFree,1\nTotal,7\nFree,2\n",
        "name,score\nAnn,1\nBob,2\nCy,\n",
        "drug,stock\nalpha,1\nbeta,2\nVitamin B12 oral solution,\n",
        "a,b\n1,2\n3,4\npending,\n",
        "order,total\n#17,5\n#18,6\n#19,7\n",
        "name,score\nAnn,1\nBob,2\n,7\n",
        "name,score\n,pending\nBob,2\nCy,7\n",
    ],
)
def test_rows_that_only_resemble_totals_or_footers_stay(text):
    assert [len(values) for values in read(text)[0].values()] == [3] * len(text.partition("\n")[0].split(","))


@pytest.mark.parametrize(
    ("text", "code", "line"),
    [
        (CLEAN.replace("5.5", "5,5"), "ragged_row", 3),
        (CLEAN.replace("5.5,", ""), "ragged_row", 3),
        (CLEAN + "delta,4", "ragged_row", 5),
        (CLEAN + "delta", "ragged_row", 5),
        (CLEAN.replace(".", ","), "ragged_row", 2),
        ("a,b\nx,y,z\nu,v,w\n", "ragged_row", 2),
        ('a,b\n"x\ny",1\n2\n3,4\n', "ragged_row", 4),
        (CLEAN + "\nward,beds,staff\nnorth,3,4\n", "several_tables", 6),
        ("a,b\n1,2\n\nc,d\n3,4\n", "several_tables", 4),
        (CLEAN.replace("beta", '"beta'), "broken_quote", 3),
        (CLEAN.replace("beta", '"be"ta'), "broken_quote", 3),
    ],
)
def test_a_damaged_file_is_refused_with_its_line(text, code, line):
    with pytest.raises(Problem) as refusal:
        read(text)
    assert (refusal.value.status, refusal.value.code) == (422, code)
    assert f"line {line} " in refusal.value.cause.lower()


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (",a,a,a_2\nx,1,2,3\n", {"column_1": ["x"], "a": [1], "a_3": [2], "a_2": [3]}),
        ("x,1\ny,2\n", {"column_1": ["x", "y"], "column_2": [1, 2]}),
        ("A-1,x\nA-2,y\n", {"column_1": ["A-1", "A-2"], "column_2": ["x", "y"]}),
        ("1,5;2,5\n3,5;4,5\n", {"column_1": [1.5, 3.5], "column_2": [2.5, 4.5]}),
        ("land,2019,2020\nx,1,2\n", {"land": ["x"], "2019": [1], "2020": [2]}),
        ("dose\n1,5\n2,5\n", {"dose": [1.5, 2.5]}),
        ("name\nAnn\nBo, Jr\nCy\nDee\n", {"name": ["Ann", "Bo, Jr", "Cy", "Dee"]}),
        ("a,b\n", {"a": [], "b": []}),
        ("#,name\n1,Ann\n", {"#": [1], "name": ["Ann"]}),
        ("name,tags\nAnn,a;b;c\nBo,d;e;f\n", {"name": ["Ann", "Bo"], "tags": ["a;b;c", "d;e;f"]}),
    ],
)
def test_headers(text, columns):
    assert read(text)[0] == columns


def test_plain_tsv_may_hold_a_stray_quote():
    columns, notes = read('a\tb\n"Big" one\t2\nx\t3\n')
    assert columns == {"a": ['"Big" one', "x"], "b": [2, 3]}
    assert "line 2" in notes


def test_a_row_of_units_gives_the_units():
    text = CLEAN.replace("alpha", ",(mg),packs\nalpha")
    assert read(text)[0] == COLUMNS
    assert column(text, "dose").unit == "mg"


def test_a_mark_before_three_digits_is_judged_by_the_file():
    assert column("a,b\nx,1.234\n", "b").values.to_pylist() == [1.234]
    assert '"1.234"' in column("a;b\nx;1.234\n", "b").ambiguity
    assert '"1.234"' in column("a\tb\n2,5\t1.234\n", "b").ambiguity
    assert read("a;b\nx;1.234\n", decimal=",")[0]["b"] == [1234]
    assert read("a;b\n2,5;1,234\n")[0]["b"] == [1.234]
    columns, notes = read('a,b\nx,"1,234"\n')
    assert columns["b"] == [1234]
    assert "thousands" in notes


def test_one_column_of_dates_settles_another():
    columns, notes = read("start,end\n01/02/2024,25/02/2024\n")
    assert columns["start"] == ["2024-02-01"]
    assert "order day, month, year. Other dates" in notes


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CLEAN, True),
        ("Export\n\n" + CLEAN.replace(",", ";"), True),
        ("name,city\nAnn,Oslo\nBo,Rome\n", True),
        ("2024-01-02,5\n2024-01-03,6\n", True),
        ("", False),
        ("10:00:01 INFO up\n10:00:02 INFO sizes\n\t1\n\t1", False),
        ("Hello, Ann\nThanks, Bo\nWell, yes\n", False),
        ("First, we open the box.\nThen, we count.\nLast, we close it.\n", False),
        ("| a | b |\n|---|---|\n| 1 | 2 |\n", False),
        ("- apples, 3\n- pears, 4\n- figs, 5\n", False),
        (f"# Stock\n\n```\n{CLEAN}```\n", False),
        ("2024-01-02 10:00:00,123 INFO up\n2024-01-02 10:00:01,456 WARN slow\n", False),
        ("2024-01-02 10:00:00 | INFO | up\n2024-01-02 10:00:01 | WARN | slow\n", False),
    ],
)
def test_looks_delimited(text, expected):
    assert looks_delimited(text) is expected


@quick
@given(
    st.lists(st.text('ab ,;|\t"\n\ré#', max_size=8), min_size=1, max_size=8), st.sampled_from(",;\t|"), st.booleans()
)
def test_what_a_csv_writer_wrote_comes_back(texts, separator, quote_all):
    texts = [f"x{text}x" for text in texts]
    written = io.StringIO()
    writer = csv.writer(written, delimiter=separator, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL)
    writer.writerows([("id", "text"), *enumerate(texts)])
    assert read(written.getvalue())[0] == {"id": list(range(len(texts))), "text": texts}


@settings(quick, max_examples=300)
@given(st.lists(st.sampled_from([",", ",", ";", "\n", "\n", '"', " ", "#", "1", "a", "Total", "(g)"]), max_size=25))
def test_any_text_gives_even_columns_or_a_problem(pieces):
    text = "".join(pieces)
    looks_delimited(text)
    try:
        parsed = read_delimited(text, "t", ReadOptions())
    except Problem as problem:
        assert problem.status == 422
    else:
        assert len({len(cells.values) for table in parsed.tables for cells in table.columns.values()}) <= 1
