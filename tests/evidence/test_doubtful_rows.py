"""Figures over a series that is called total and over times without an offset, and keys that might pass for labels."""

import re

import pytest

from tests.scripts import previewed

BARE, ZONED = "2026-03-03T09:00:00,4.1\n", "2026-03-03T11:00:00+05:00,5.9\n"


def test_a_series_that_is_called_total_has_its_figures(service):
    rows = "".join(f"2026-01-0{n},Free,{n}\n2026-01-0{n},Total,{n + 0.1}\n" for n in range(1, 5))
    service.put("t", f"day,kind,value\n{rows}", "text/csv")
    assert re.findall(r"mean: (.*)", previewed(service, "The highest value?")) == ["2.50", "2.60"]


@pytest.mark.parametrize("batches", [[BARE + ZONED], [BARE, ZONED], [f"2026-01-01T08:00-08:00,3\n{ZONED}{BARE}"]])
def test_a_time_with_no_offset_takes_that_of_the_nearest_and_says_so(service, batches):
    for at, rows in enumerate(batches):
        service.put(f"part{at}", f"time,level\n{rows}", "text/csv", table="readings")
    shown = previewed(service, "The latest level?")
    assert "latest: 5.9" in shown and "some have none (1, such as" in shown


@pytest.mark.parametrize("key", ["AB {n} C", "QQ 12 {n} C", "X812{n}", "{word}@example.org"])
def test_a_tables_only_key_is_not_in_its_inventory_or_shown_on_a_guess(service, key):
    keys = [key.format(n=n, word="".join(chr(97 + int(digit)) for digit in str(n))) for n in range(3000, 3900)]
    rows = (f"{one},{['Peru', 'Chad'][n % 2]},{n}\n" for n, one in enumerate(keys))
    service.put("visits", "holder,country,spend\n" + "".join(rows), "text/csv")
    shown = previewed(service, "Any from Africa?")
    assert "Chad" in shown and not re.search("|".join(keys), shown)
    assert "@" not in previewed(service, "What is the highest spend?")
    assert f"{keys[7]}; country: Chad; spend: 7" in previewed(service, f"What of {keys[7]}?")
