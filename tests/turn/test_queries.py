"""The two ways in which a model reaches stored data: the router's SQL, and the `query` and `read` tools."""

import json

import pytest

from tests.model_server import text_of
from tests.scripts import assert_paired, calling, in_order, purpose

ORDERS = [{"id": f"W{n:04}", "city": ["Oslo", "Lima", "Pune"][n % 3], "total": n + 0.25} for n in range(300)]
IN_LIMA = "SELECT sum(total) FROM orders WHERE city = 'Lima'"


@pytest.fixture
def shop(service):
    service.put("orders", ORDERS)
    return service


def result_of(service, *call, **fields):
    service.model.reply = in_order(calling(call), "Noted.")
    service.turn("Go on.", **fields)
    return service.answering_calls[-1]["messages"][-1]["content"]


def test_a_figure_that_the_model_asks_for_is_computed_and_is_a_source(shop):
    shop.model.reply = in_order(calling(("query", {"sql": IN_LIMA})), "The total is 14975.")
    turn = shop.turn("What did we take in Peru?")
    assert "14975" in shop.answering_calls[-1]["messages"][-1]["content"]
    assert [one["value"] for one in turn["grounding"]["verified"]] == ["14975"]
    assert turn["receipt"]["statements"] == [IN_LIMA]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 88123 AS total",
        "SELECT 88123 AS total FROM orders LIMIT 1",
        "SELECT 88000 + 123 AS total FROM orders LIMIT 1",
        "SELECT max(t) FROM (SELECT 88123 AS t FROM orders)",
        'SELECT count(*) AS "total 88123" FROM orders',
        "SELECT coalesce(sum(total), 88123) AS total FROM orders WHERE city = 'Rome'",
    ],
)
def test_a_statements_own_literal_is_no_source(shop, sql):
    shop.model.reply = in_order(calling(("query", {"sql": sql})), "The total is 88123.")
    assert [one["value"] for one in shop.turn("What did we take?")["grounding"]["unverified"]] == ["88123"]


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (("query", {"sql": "SELECT colour FROM orders"}), "city"),
        (("query", {"sql": "SELECT * FROM invoices"}), "orders"),
        (("query", {"data": "orders"}), "Error: "),
        (("query", {"sql": "DROP TABLE orders"}), "Send one SELECT"),
        (("query", {"sql": "SELECT * FROM orders WHERE city = 'lima'"}), "try ILIKE"),
        (("query", {"sql": "SELECT * FROM orders"}), "more not shown"),
        (("read", {"find": "W0217"}), "217.25"),
        (("read", {"find": "Rome"}), "may put it in other words"),
        (("read", {"offset": -1}), "Error: offset"),
        (("search", {}), "no such tool"),
    ],
)
def test_each_call_is_answered_with_what_helps_next(shop, call, said):
    assert said in result_of(shop, *call)


@pytest.mark.parametrize("call", [("query", {"sql": "SELECT * FROM chart"}), ("read", {"data": "chart"})])
def test_the_tools_do_not_reach_another_subjects_data(shop, call):
    shop.put("chart", [{"test": "potassium", "value": 5.9}], subject="ann")
    assert result_of(shop, *call, subject="bob").startswith("Error")
    assert "5.9" in result_of(shop, *call, subject="ann")


def test_a_model_that_keeps_calling_must_answer_at_the_twelfth_step(shop):
    calls = calling(("read", {}), ("query", {"sql": IN_LIMA}))
    shop.model.reply = lambda request: calls if "tools" in request else "Noted."
    assert shop.turn("Go through it all.")["receipt"]["model_calls"] == 12
    for call in shop.answering_calls:
        assert_paired(call["messages"])


def plan(*queries):
    return json.dumps({"queries": queries, "read_all": []})


def router_says(service, *replies):
    service.profile(models={"router": "router"}, memory={"extract": False})
    routing = in_order(*replies)
    service.model.reply = lambda request: routing(request) if purpose(request) == "queries" else "Noted."


def test_the_router_reads_the_map_and_its_statement_is_evidence(shop):
    router_says(shop, plan(IN_LIMA))
    receipt = shop.turn("What did we take in Peru?")["receipt"]
    assert (receipt["router"], receipt["statements"]) == ("used", [IN_LIMA])
    routing, answering = map(text_of, shop.model.calls)
    assert "table orders, 300 rows" in routing and "Lima" in routing and "W0217" not in routing
    assert "14975" in answering


def test_the_router_gets_its_error_back_once(shop):
    router_says(shop, plan("SELECT sum(price) FROM orders"), plan(IN_LIMA))
    assert shop.turn("What did we take in Peru?")["receipt"]["statements"] == [IN_LIMA]
    assert "price" in shop.model.calls[1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "reply",
    [500, "SELECT 1", plan(), plan("SELECT colour FROM orders"), plan("SELECT count(*) FROM orders WHERE id = 'w217'")],
)
def test_whatever_the_router_gets_wrong_the_matches_still_answer(shop, reply):
    router_says(shop, reply)
    assert shop.turn("What is the total of order W0217?")["receipt"]["router"] == "fell_back"
    assert "217.25" in shop.answering_calls[-1]["messages"][-1]["content"]


def test_the_router_is_not_called_without_tables(service):
    router_says(service, 500)
    assert service.turn("Hello.", data={"notes": "She is fasting."})["receipt"]["router"] == "not_needed"
    assert service.model.calls == service.answering_calls


def test_a_nested_field_s_path_needs_no_quotes(service):
    service.put("boxes", [{"id": n, "size": {"outer": {"cm": n * 10}}, "b": {"id": 9}} for n in (1, 2, 3)])
    for sql, rows in (
        ("SELECT sum(size.outer.cm) FROM boxes WHERE b.id = 9", [[60]]),
        ("SELECT b.id, b.size.outer.cm FROM boxes b WHERE size.outer.cm > 20", [[3, 30]]),
        ("SELECT max(size.outer.cm) FROM boxes, unnest([{'outer': {'cm': 1}}]) t(size)", [[1]]),
        ("SELECT max(size.outer.cm) FROM (SELECT {'outer': {'cm': id}} AS size FROM boxes)", [[3]]),
    ):
        assert service.http.post("/sessions/s/query", json={"sql": sql}).json()["rows"] == rows


def test_a_corrected_batch_stays_in_its_table_and_rows_that_two_batches_hold_are_noted(service):
    service.put("a", "day,mg\n2026-01-01,5\n2026-01-02,6\n", "text/csv", table="doses")
    service.put("b", "day,mg\n2026-01-03,7\n", "text/csv", table="doses")
    assert "more than one batch" not in service.shown("What is the total mg?")
    service.put("b", "day,mg\n2026-01-02,6\n2026-01-03,8\n", "text/csv")
    result = result_of(service, "query", {"sql": "SELECT sum(mg) FROM doses"})
    assert "25" in result and "such as a and b: 1." in text_of(service.answering_calls[-1])


def test_a_sum_over_different_units_is_no_source(service):
    service.put("stock", "item,amount,unit\nsalt,1,g\nsalt,500,mg\nsalt,20,mg\n", "text/csv")
    for where, answer, flagged in (("", "It is 521.", ["521"]), ("WHERE unit = 'mg'", "It is 520 mg.", [])):
        service.model.reply = in_order(calling(("query", {"sql": f"SELECT sum(amount) FROM stock {where}"})), answer)
        assert [one["value"] for one in service.turn("Go on.")["grounding"]["unverified"]] == flagged


@pytest.mark.parametrize("name", ["order", "sales-2026", "my notes"])
def test_a_table_s_name_needs_no_quotes(service, name):
    service.put(f"{name}.csv", f"id,said\n1,from {name}\n2,no\n", "text/csv")
    sql = f"SELECT id FROM {name} -- don't mind this\nWHERE said = 'from {name}'"
    assert service.http.post("/sessions/s/query", json={"sql": sql}).json()["rows"] == [[1]]
