"""SQL over a session's tables, by its route."""

import pytest

from tests.scripts import calling, in_order
from tests.service import ok

CUSTOMERS = "id,name,city\n1,Ada,Oslo\n2,Bo,Lima\n3,Cy,Oslo\n"
SALES = "sale,customer_id,day,amount\nS1,1,13/01/2026,0.1\nS2,1,02/02/2026,0.2\nS3,2,03/02/2026,5\n"
LABS = (
    "date,test,value,unit\n2026-01-10,Glucose,180,mg/dL\n2026-03-12,Glucose,5.5,mmol/L\n"
    "2026-01-10,Troponin,0.02,ng/mL\n2026-06-01,Troponin,>50,ng/mL\n2026-06-02,Troponin,0.04,ng/mL\n"
)


def select(service, sql, session="s", **fields):
    return ok(service.http.post(f"/sessions/{session}/query", json={"sql": sql, **fields}))


def test_items_join_under_their_names_in_any_letter_case(service):
    service.put("Customers.csv", CUSTOMERS, "text/csv")
    service.put("sales", SALES, "text/csv")
    sql = """
        WITH spent AS (SELECT customer_id, sum(amount) AS total, max(day) AS last FROM SALES GROUP BY 1)
        SELECT name, total, last FROM customers LEFT JOIN spent ON id = customer_id ORDER BY name;
    """
    found = select(service, sql)
    assert found["columns"] == ["name", "total", "last"]
    assert found["rows"] == [["Ada", 0.3, "2026-02-02"], ["Bo", 5, "2026-02-03"], ["Cy", None, None]]


def test_nested_records_join_their_parents(service):
    orders = [{"city": "Oslo", "items": [{"price": 2}, {"price": 3}]}, {"city": "Lima", "items": [{"price": 7}]}]
    catalog = service.put("orders", orders)
    assert [table["sql_name"] for table in catalog["tables"]] == ["orders", "orders_items"]
    sql = "SELECT o.city, sum(price) FROM orders o JOIN orders_items i ON i._parent_row = o._row GROUP BY 1 ORDER BY 1"
    assert select(service, sql)["rows"] == [["Lima", 7], ["Oslo", 5]]


@pytest.mark.parametrize("name", ["orders", "Orders.json"])
def test_a_list_in_an_envelope_keeps_the_name_that_it_shares_with_its_item(service, name):
    service.put(name, {"page": 1, "next": "x", "orders": [{"id": f"W{n}", "total": n} for n in range(5)]})
    assert select(service, "SELECT count(*) FROM orders")["rows"] == [[5]]


def test_a_profiles_shared_data_joins_a_sessions_own(service):
    ok(service.http.put("/profiles/default/data/customers", content=CUSTOMERS, headers={"Content-Type": "text/csv"}))
    service.put("sales", SALES, "text/csv")
    sql = "SELECT city, count(*) FROM sales JOIN customers ON id = customer_id GROUP BY 1 ORDER BY 1"
    assert select(service, sql)["rows"] == [["Lima", 1], ["Oslo", 2]]


def test_batches_are_one_table_only_when_the_caller_says_so(service):
    for month, amount in (("jan", 1), ("feb", 2)):
        service.put(f"sales-{month}", f"day,amount\n2026-01-0{amount},{amount}\n", "text/csv", session="apart")
        service.put(f"sales-{month}", f"day,amount\n2026-01-0{amount},{amount}\n", "text/csv", table="sales")
    sql = "SELECT _item, amount FROM sales ORDER BY 2"
    assert select(service, sql)["rows"] == [["sales-jan", 1], ["sales-feb", 2]]
    assert service.http.post("/sessions/apart/query", json={"sql": sql}).json()["code"] == "unknown_table"

    service.turn("More.", data={"sales-mar": [{"day": "2026-03-01", "amount": 4}]}, tables={"sales-mar": "sales"})
    assert select(service, "SELECT sum(amount) FROM sales")["rows"] == [[7]]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT version FROM releases ORDER BY n",
        "SELECT r.version AS v FROM releases r ORDER BY n",
        "SELECT version FROM releases GROUP BY ALL ORDER BY ALL",
        "SELECT version_written FROM releases ORDER BY n",
        "SELECT version FROM releases GROUP BY version, n ORDER BY n",
    ],
)
def test_spellings_that_typing_would_merge_stay_apart(service, sql):
    service.put("releases", "n,version\n1,1.1\n2,1.10\n3,1.2\n", "text/csv")
    assert select(service, sql)["rows"] == [["1.1"], ["1.10"], ["1.2"]]


@pytest.mark.parametrize(
    ("sql", "noted"),
    [
        ("SELECT avg(value) FROM labs WHERE test = 'Glucose'", "mixes values in different units (mg/dL, mmol/L)"),
        ("SELECT unit, avg(value) FROM labs WHERE test = 'Glucose' GROUP BY unit", "are in different units"),
        ("WITH a AS (SELECT value AS v FROM labs) SELECT sum(v) FROM a", "different units"),
        ("SELECT max(value) FROM labs WHERE test = 'Troponin'", '1 cell with no number, such as ">50"'),
    ],
)
def test_what_qualifies_a_figure_comes_with_it(service, sql, noted):
    service.put("labs", LABS, "text/csv")
    assert noted in " ".join(select(service, sql)["notes"])


def test_a_figure_in_one_unit_has_no_note_on_units(service):
    service.put("labs", LABS, "text/csv")
    found = select(service, "SELECT avg(value) FROM labs WHERE unit = 'mg/dL'")
    assert found["rows"] == [[180]] and "units" not in " ".join(found["notes"])


def test_a_column_that_contradicts_itself_is_stored_as_text_and_says_so(service):
    service.put("checks", "site,day\na,30/6/2010\nb,17/7/2009\nc,7/19/2011\n", "text/csv")
    service.put("weights", "site;kg\na;1.5\nb;2,25\n", "text/csv")
    found = select(service, "SELECT max(day), max(kg) FROM checks JOIN weights USING (site)")
    assert all(doubt in " ".join(found["notes"]) for doubt in ("another order", "decimal comma"))


def test_an_error_names_the_columns_that_there_are(service):
    service.put("customers", CUSTOMERS, "text/csv")
    refused = service.http.post("/sessions/s/query", json={"sql": "SELECT town FROM customers"}).json()
    assert refused["code"] == "bad_sql" and "id, name, city" in refused["remedy"]


def test_a_span_of_time_keeps_its_years_and_months(service):
    service.put("sales", SALES, "text/csv")
    found = select(service, "SELECT sale, age(day, DATE '2016-01-01') AS sale FROM sales ORDER BY day DESC LIMIT 2;")
    assert found["rows"] == [["S3", "10 years 1 month 2 days"], ["S2", "10 years 1 month 1 day"]]


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT n, (SELECT sum(bugs) FROM r AS o WHERE version = '1.10') FROM r WHERE n < 3", [[1, 4], [2, 4]]),
        ("WITH a AS (SELECT n FROM r WHERE version = '1.10') SELECT n FROM a", [[2]]),
        ("SELECT n FROM r WHERE version = '1.10' UNION ALL SELECT n FROM r WHERE version = '1.2'", [[2], [3]]),
        ("SELECT version AS version FROM r WHERE version = '1.10'", [["1.10"]]),
        ("SELECT version, sum(bugs) FROM r GROUP BY 1 HAVING version = '1.10'", [["1.10", 4]]),
        ("SELECT sum(bugs) FROM r GROUP BY version ORDER BY 1", [[3], [4], [5]]),
        ("SELECT due IS NULL, count(*) FROM r GROUP BY due IS NULL", [[False, 3]]),
        ("SELECT n FROM r WHERE due = 'unknown'", [[3]]),
    ],
)
def test_a_cell_is_matched_as_written_in_every_clause_and_in_its_own_scope(service, sql, rows):
    service.put("r", "n,version,bugs,due\n1,1.1,3,2026-01-01\n2,1.10,4,2026-02-01\n3,1.2,5,unknown\n", "text/csv")
    assert select(service, sql)["rows"] == rows


def test_a_hidden_column_cannot_be_sorted_by_and_a_join_by_name_gets_its_notes(service):
    service.put("labs", LABS, "text/csv")
    assert service.http.post("/sessions/s/query", json={"sql": "SELECT value FROM labs ORDER BY 2"}).status_code == 422
    assert ">50" in " ".join(select(service, "SELECT count(*) FROM labs a JOIN labs b USING (value)")["notes"])


def test_a_converted_value_is_not_shown_in_the_unit_that_it_was_converted_from(service):
    service.put("labs", LABS, "text/csv")
    sql = "SELECT round(avg(value), 1) AS mean, avg(value) * 18 AS converted FROM labs WHERE unit = 'mmol/L'"
    service.model.reply = in_order(calling(("query", {"sql": sql})), "Done.")
    service.turn("Glucose in mg/dL?")
    assert "mean: 5.5 mmol/L; converted: 99\n" in service.model.calls[-1]["messages"][-1]["content"]


def test_a_column_that_naming_brings_in_is_not_repeated_by_a_star(service):
    service.put("customers", CUSTOMERS, "text/csv")
    found = select(service, "SELECT _item, * FROM customers")
    assert (found["columns"], found["rows"][0]) == (["_item", "id", "name", "city"], ["customers", 1, "Ada", "Oslo"])
    assert select(service, "SELECT c.*, c._row FROM customers c")["columns"] == ["id", "name", "city", "_row"]


def test_a_pivot_is_told_to_list_its_values(service):
    service.put("customers", CUSTOMERS, "text/csv")
    refused = service.http.post("/sessions/s/query", json={"sql": "PIVOT customers ON city USING count(*)"})
    assert refused.status_code == 422 and "values listed" in refused.text
    assert len(select(service, "PIVOT customers ON city IN ('Oslo') USING count(*)")["rows"]) == 3


def test_a_name_that_needs_quotes_is_read_without_them(service):
    service.put("sales-2026.csv", SALES, "text/csv")
    assert service.http.post("/sessions/s/query", json={"sql": "SELECT count(*) FROM sales-2026"}).json()["rows"]
