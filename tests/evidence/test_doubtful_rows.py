"""Figures over totals that do not add up and times without an offset, and keys that might pass for labels."""

import re

import pytest

from tests.scripts import previewed

BARE, ZONED = "2026-03-03T09:00:00,4.1\n", "2026-03-03T11:00:00+05:00,5.9\n"


@pytest.mark.parametrize(
    ("rows", "covered"),
    [
        ("a,10\nb,20\nTotal,35", "2 of the 3"),
        ("a,10\nb,20\nTotal,350", "2 of the 3"),
        ("Total,35\na,10\nb,20", "2 of the 3"),
        ("a,10\nb,20\n,35", "2 of the 3"),
        ("a,4\nb,4\nTotal,9\nc,1\nd,1\nTotal,2.2\ne,20\nTotal,21", "5 of the 8"),
    ],
)
def test_a_total_that_does_not_add_up_stays_in_the_table_and_out_of_the_figures(service, rows, covered):
    catalog = service.put("bill", f"item,amount\n{rows}\n", "text/csv")
    shown = previewed(service, "What is the highest amount?")
    assert f"amount in {covered} rows of bill, leaving out what looks like a total" in shown
    assert "sum: 30\n" in shown and "highest: 20" in shown and "still in the table: row" in shown
    assert catalog["tables"][0]["rows"] == len(rows.split())


def test_the_inventory_of_records_leaves_a_total_out_of_its_range(service):
    service.put("bill", [*({"item": f"part {n % 9}", "cost": n} for n in range(900)), {"item": "Total", "cost": 99999}])
    assert "looks like a total (1 of 901 rows): lowest: 0; highest: 899" in previewed(service, "Anything dear?")


@pytest.mark.parametrize(
    "table",
    [
        "day,staff\n2026-01-01,41\n2026-01-02,48\n2026-01-03,45\n,69\n",
        "firm,country,staff\nShell,UK,90\nBP,UK,70\nTotal,France,100\n",
        "rating,staff\n" + "".join(f"{['Average', 'Good', 'Poor'][n % 3]},{50 + n}\n" for n in range(12)),
        "day,kind,value\n" + "".join(f"2026-01-0{n},Free,{n}\n2026-01-0{n},Total,{n + 0.1}\n" for n in range(1, 5)),
    ],
)
def test_a_row_that_only_resembles_a_total_is_counted(service, table):
    service.put("t", table, "text/csv")
    shown = previewed(service, "The highest staff or value?")
    assert "sum: " in shown and "leaving out" not in shown


@pytest.mark.parametrize("batches", [[BARE + ZONED], [BARE, ZONED], [f"2026-01-01T08:00-08:00,3\n{ZONED}{BARE}"]])
def test_a_time_with_no_offset_takes_that_of_the_nearest_and_says_so(service, batches):
    for at, rows in enumerate(batches):
        service.put(f"part{at}", f"time,level\n{rows}", "text/csv", table="readings")
    shown = previewed(service, "The latest level?")
    assert "latest: 5.9" in shown and "trend: rising" in shown and "some have none (1, such as" in shown


@pytest.mark.parametrize("key", ["AB {n} C", "QQ 12 {n} C", "X812{n}", "{word}@example.org"])
def test_a_tables_only_key_is_not_in_its_inventory_or_shown_on_a_guess(service, key):
    keys = [key.format(n=n, word="".join(chr(97 + int(digit)) for digit in str(n))) for n in range(3000, 3900)]
    rows = (f"{one},{['Peru', 'Chad'][n % 2]},{n}\n" for n, one in enumerate(keys))
    service.put("visits", "holder,country,spend\n" + "".join(rows), "text/csv")
    shown = previewed(service, "Any from Africa?")
    assert "Chad" in shown and not re.search("|".join(keys), shown)
    assert "@" not in previewed(service, "What is the highest spend?")
    assert f"{keys[7]}; country: Chad; spend: 7" in previewed(service, f"What of {keys[7]}?")
