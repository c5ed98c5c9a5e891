"""A row leaves a table only if it is surely a total. A figure over what may be a total comes with both readings."""

import json
import re

import pytest

from shared.data import dataset, ingest
from shared.data.readers.dispatch import read
from shared.data.totals import possible_totals
from shared.types.read_options import ReadOptions
from tests.data.datasets import dataset_of
from tests.data.files import xlsx
from tests.scripts import calling, in_order, previewed
from tests.service import ok

FIRMS = "name,amount\nShell,10\nBP,20\nTotal,30\n"
REGIONS = "name,amount\nNorth,12\nSouth,25\nAll regions,37\n"
SUM = {"aggregate": [{"fn": "sum", "field": "amount"}]}


def select(service, sql):
    return ok(service.http.post("/sessions/s/query", json={"sql": sql}))


def typed(service, query):
    return ok(service.http.post("/sessions/s/data/t/query", json=query))


@pytest.mark.parametrize(("text", "label", "half"), [(FIRMS, "Total", 30), (REGIONS, "All regions", 37)])
def test_the_row_stays_and_each_way_to_a_sum_gives_both_readings(service, text, label, half):
    assert service.put("t", text, "text/csv")["tables"][0]["rows"] == 3
    note = (
        f'Equal to the sum of other rows: row 3 ("{label}") of t. '
        f"This result includes what may be a total. Without that, it is [[{half}]]."
    )
    by_sql, by_query = select(service, "SELECT sum(amount) FROM t"), typed(service, SUM)
    assert (by_sql["rows"], by_sql["notes"]) == ([[2 * half]], [note])
    assert (by_query["rows"], by_query["notes"]) == ([{"sum_amount": 2 * half}], [note])
    shown = previewed(service, "What is the highest amount?")
    assert re.findall(r"sum: (\d+)", shown) == [str(half), str(2 * half)] and "include what may be a total" in shown
    service.model.reply = in_order(calling(("query", {"sql": "SELECT sum(amount) FROM t"})), "Done.")
    service.turn("The sum?")
    assert note in service.model.calls[-1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("sql", "without"),
    [
        ("SELECT avg(amount), max(amount), count(*) FROM t", "[[18.5, 25, 2]]"),
        ("SELECT name, _row FROM t ORDER BY amount DESC LIMIT 1", '[["South", 2]]'),
        ("WITH a AS (SELECT sum(amount) AS s FROM t) SELECT s FROM a WHERE s > 50", "[]"),
    ],
)
def test_any_statement_that_the_row_changes_has_its_other_result(service, sql, without):
    service.put("t", REGIONS, "text/csv")
    assert select(service, sql)["notes"][0].endswith(f"Without that, it is {without}.")


@pytest.mark.parametrize(("totals", "expected"), [({}, 37), ({"totals": "none"}, 74)])
def test_a_total_that_several_rows_bear_out_is_set_aside_unless_the_caller_says_otherwise(service, totals, expected):
    service.put("t", "name,amount\na,12\nb,20\nc,5\nTotal,37\n", "text/csv", **totals)
    assert select(service, "SELECT sum(amount) FROM t")["rows"] == [[expected]]


def test_a_result_that_the_row_does_not_change_has_no_note(service):
    service.put("t", REGIONS, "text/csv")
    assert select(service, "SELECT sum(amount) FROM t WHERE _row < 3")["notes"] == []
    assert typed(service, {"aggregate": [{"fn": "min", "field": "amount"}]})["notes"] == []
    assert '[["South", 25]]' in typed(service, {"order_by": "-amount", "limit": 1})["notes"][0]


@pytest.mark.parametrize(("text", "totals", "expected"), [(FIRMS, "none", 60), (REGIONS, "Sum | all regions", 37)])
def test_the_option_settles_it_in_batches_too(service, text, totals, expected):
    for name in ("t", "u"):
        service.put(name, text, "text/csv", totals=totals, table="every")
    found = typed(service, SUM)
    assert found["rows"] == [{"sum_amount": expected}] and "may be" not in str(found["notes"])
    found = select(service, "SELECT sum(amount) FROM every")
    assert found["rows"] == [[2 * expected]] and "may be" not in str(found["notes"])


def test_a_documents_table_loses_only_the_rows_that_the_caller_names():
    text = b"|year|sales|\n|-|-|\n|2024|10|\n|2025|20|\n|**Total**|30|\n"
    kept, stated = (read(text, "text/markdown", "t", ReadOptions(totals=one)).parsed for one in (None, "Total"))
    assert kept.tables[0].columns["sales"].values.to_pylist() == [10, 20, 30]
    assert stated.tables[0].columns["year"].values.to_pylist() == [2024, 2025] and "Total | 30" in stated.notes[0]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("Alle,37/a,12/b,25", [1]),
        ("a,12/Alle,37/b,25", [2]),
        ("a,33.3/b,33.3/c,33.3/all,100", [4]),
        ("a,33/b,33/c,33/d,100", []),
        ("a,-5/b,20/net,15", [3]),
        ("a,10/b,20/East,30/c,5/d,6/West,11/Both,41", [3, 6, 7]),
        ("East,30/a,10/b,20/West,11/c,5/d,6", [1, 4]),
        ("a,10,7/b,20,2/East,30,9/c,5,1", [3]),
        ("a,10,0.5,7/b,20,0.7,9/c,4,0.1,8/all,34,0.4,8", [4]),
        ("a,1/b,2/c,3/d,4/e,5", []),
        ("a,5/b,5", []),
        ("a,10/b,20/Total,35", [3]),
        ("a,10/b,20/,35", [3]),
        ("a,10/b,20/Average,15", [3]),
        ("HDL,50/LDL,100/Total cholesterol,180", []),
    ],
)
def test_which_rows_are_in_doubt(rows, expected):
    cells = [row.split(",") for row in rows.split("/")]
    records = [{"name": name or None, **dict(zip("xyz", map(json.loads, rest), strict=False))} for name, *rest in cells]
    totals = possible_totals(dataset_of(records).tables[0])
    assert (list(totals.rows.nonzero()[0] + 1) if totals else []) == expected


def test_numbers_in_quotes_may_add_up_and_row_numbers_do_not():
    assert possible_totals(dataset_of([{"amount": one} for one in ("1200", "2500", "3700")]).tables[0]).rows[2]
    assert possible_totals(dataset_of([{"id": one} for one in (1, 2, 3)]).tables[0]) is None


def test_a_row_that_an_earlier_release_took_out_comes_back(service, monkeypatch):
    book = xlsx({"S": [["name", "amount", None, "ward"], ["Shell", 10, None, 4], ["BP", 20, None, 7], ["Total", 30]]})
    with monkeypatch.context() as earlier:
        earlier.setattr(ingest, "read", lambda *given: read(*given[:3], ReadOptions(totals="Total", side_by_side=True)))
        earlier.setattr(ingest, "READERS", 1)
        earlier.setattr(dataset, "READERS", 1)
        assert [table["rows"] for table in service.put("t", book, "application/octet-stream")["tables"]] == [2, 2]
    service.configure()
    tables = ok(service.http.get("/sessions/s/data/t/catalog"))["tables"]
    assert [(table["name"], table["rows"]) for table in tables] == [("S", 3), ("S_2", 2)]
