"""No value is changed and no row is lost by a guess, and a doubt is stated where the value is used."""

import json
from datetime import UTC, datetime

import pytest

from shared.data.readers.dispatch import read
from shared.types.read_options import ReadOptions
from tests.data.datasets import dataset_of
from tests.service import ok


def table(text, media_type="text/csv", **options):
    parsed = read(text.encode(), media_type, "t", ReadOptions(**options)).parsed
    return parsed.tables[0].columns, " ".join(parsed.notes)


def column(*cells, name="x", separator=",", **options):
    rows = [f"n{separator}{name}", *(f"{at}{separator}{cell}" for at, cell in enumerate(cells))]
    return table("\n".join(rows), **options)[0][name]


@pytest.mark.parametrize("cells", [["1.1", "1.10"], ["3.9", "3.10"], ["250.0", "250.00", "250.01"]])
def test_what_may_be_versions_or_codes_comes_back_as_written(cells):
    found = column(*cells)
    assert (found.values.to_pylist(), found.order.to_pylist()) == (cells, list(map(float, cells)))
    assert "version or a code" in found.note


@pytest.mark.parametrize(
    ("name", "cells", "numbers"),
    [
        ("x", ["5", "5.0"], [5, 5]),
        ("Unit price", ["1.5", "1.50"], [1.5, 1.5]),
        ("x", ["$1.5", "$1.50"], [1.5, 1.5]),
        ("x", ["1.5", "1.50", "-2"], [1.5, 1.5, -2]),
        ("x", ["1.10", "1.20"], [1.1, 1.2]),
    ],
)
def test_two_spellings_of_a_quantity_are_one_number(name, cells, numbers):
    found = column(*cells, name=name)
    assert (found.values.to_pylist(), found.written.to_pylist()) == (numbers, cells)


def test_a_json_string_comes_back_as_that_string():
    columns, _ = table('[{"v": "3.10"}]', "application/json")
    assert columns["v"].values.to_pylist() == ["3.10"]


@pytest.mark.parametrize(
    ("cells", "doubt"),
    [
        (["20-11-45", "30-96-26"], None),
        (["20-11-45"], "a code or a date"),
        (["15/03/32", "16/04/20"], "first_year"),
        (["15-Mar-65"], "first_year"),
        (["(212)", "(415)"], "brackets"),
        (["(212)", "415"], "brackets"),
        (["(0.5)", "-1.25"], "brackets"),
    ],
)
def test_what_is_not_surely_a_date_or_a_number_stays_text(cells, doubt):
    found = column(*cells)
    assert (found.kind, found.values.to_pylist()) == ("text", cells)
    assert doubt in found.ambiguity if doubt else found.ambiguity is None


def test_a_century_is_given_or_else_recent_and_stated():
    assert column("15/03/32", first_year=1920).values.to_pylist() == ["1932-03-15"]
    year = datetime.now(UTC).year - 1
    recent = column(f"15/03/{year % 100}")
    assert (recent.values.to_pylist(), "century" in recent.note) == ([f"{year}-03-15"], True)


def test_brackets_among_amounts_are_a_minus_with_a_note():
    found = column("(212)", "1500", "30")
    assert (found.values.to_pylist(), "negative" in found.note) == ([-212, 1500, 30], True)


@pytest.mark.parametrize("separator", "\t,;|")
def test_a_point_that_may_separate_thousands_is_not_guessed(separator):
    assert '"12.500"' in column("12.500", "950", separator=separator).ambiguity
    assert column("12.500", "950", separator=separator, decimal=",").values.to_pylist() == [12500, 950]
    assert column("12.500", "9.5", separator=separator).values.to_pylist() == [12.5, 9.5]


@pytest.mark.parametrize("media_type", ["text/csv", "application/octet-stream"])
@pytest.mark.parametrize("text", ["Ann,Oslo\nBob,Rome\nCyd,Bern\n", "apple,red\nlime,green\ncherry,red\n"])
def test_a_table_of_words_with_no_header_keeps_its_first_row(text, media_type):
    columns, notes = table(text, media_type)
    assert (len(columns["column_1"].values), "header" in notes) == (3, True)
    assert list(table(text, media_type, header=True)[0]) == text.partition("\n")[0].split(",")


@pytest.mark.parametrize(
    "text",
    [
        "Name,City\nAnn,Oslo\nBob,Rome\n",
        "Drug,Allergy\nAnn,Latex\nBob,Nuts\n",
        "wer,wo\nAnn,Oslo\nBob,Rome\n",
        "Wer,Wo\n" + "Ann,Oslo\nBob,Rome\n" * 3,
        "Frage,Antwort\nWo ist es?,Es ist hier\nWer war das?,Das war er\n",
    ],
)
def test_a_header_of_words_is_known_by_its_names_or_its_style(text):
    columns, notes = table(text)
    assert list(columns) == text.partition("\n")[0].split(",") and "Line 1 was read as the header" in notes


def test_what_may_be_a_footer_or_a_row_stays():
    columns, notes = table("drug,stock\nalpha,1\nbeta,2\n\nVitamin B12 oral solution,\n")
    assert (len(columns["drug"].values), "may be a footer" in notes) == (3, True)


def test_a_repeated_name_is_noted_wherever_the_column_is_used(service):
    service.put("t", "amount,amount\n1,10\n2,20\n", "text/csv")
    typed = ok(service.http.post("/sessions/s/data/t/query", json={"aggregate": [{"fn": "sum", "field": "amount"}]}))
    both = ok(service.http.post("/sessions/s/query", json={"sql": "SELECT sum(amount), sum(amount_2) FROM t"}))
    assert (typed["rows"], both["rows"]) == ([{"sum_amount": 3}], [[3, 30]])
    assert all("amount, amount_2" in said for said in (typed["notes"][0], both["notes"][0], service.shown("Sum?")))


@pytest.mark.parametrize(
    "record",
    [
        lambda n: {"sku": f"S{n}", f"option{n % 300}": "yes"},
        lambda n: {"sku": f"S{n}", **{f"option{n}x{at}": "yes" for at in range(9)}},
        lambda n: {f"option{n % 300}": "yes"},
        lambda n: {"q1": n, "q2": n, "q3": n, "q4": n},
    ],
)
def test_records_are_counted_whatever_keys_they_have(record, service):
    records = [record(n) for n in range(600)]
    tables = dataset_of(records).tables
    held = sum(
        field.filled for one in tables for field in one.info.fields if field.name != "key" and not field.inherited
    )
    assert (tables[0].info.rows, held) == (600, sum(map(len, records)))
    service.put("t", json.dumps(records))
    assert ok(service.http.post("/sessions/s/query", json={"sql": "SELECT count(*) FROM t"}))["rows"] == [[600]]
