"""What fits is shown as it came, and what does not is marked."""

import random

import pytest

from tests.model_server import text_of

NEWS = "\n\n".join(f"In week {n} the council opened {n + 2} new paths by the river Aln." for n in range(25))


def test_a_table_that_fits_is_shown_as_it_was_written(service):
    table = 'Release;Price;Day\n1.1;"1.234,50 €";13.01.2026\n1.10;7,00 €;02.02.2026'
    service.put("releases", table, "text/csv")
    receipt = service.turn("Anything odd?")["receipt"]
    call = service.answering_calls[-1]
    assert table in text_of(call) and "only a part" not in text_of(call)
    assert receipt["coverage"] == "whole" and "query" in [tool["function"]["name"] for tool in call["tools"]]


def test_text_that_comes_with_a_turn_is_whole_beside_large_data(service):
    service.put("orders", [{"id": f"W{n:04}", "total": n} for n in range(900)])
    assert NEWS in service.shown("Summarize the news.", data={"news": NEWS})
    assert service.turn("Summarize the news.")["receipt"]["coverage"] == "partial"


def test_with_no_data_there_is_no_coverage(service):
    assert service.turn("Hello.")["receipt"]["coverage"] is None


@pytest.mark.parametrize("rows", [3, 600])
def test_what_a_reader_set_aside_or_assumed_reaches_the_prompt_and_the_receipt(service, rows):
    body = "".join(f"13/01/2026,shop {n % 7},5\n" for n in range(rows))
    service.put("takings", f"day,shop,amount\n{body}Total,,{5 * rows}\n", "text/csv")
    notes = service.turn("What is the sum of the amounts?")["receipt"]["notes"]
    for told in ("Set aside as totals", "order day, month, year"):
        assert told in " ".join(notes) and told in text_of(service.answering_calls[-1])


@pytest.mark.parametrize("seed", range(12))
def test_coverage_is_true_and_every_part_is_marked_at_any_size_and_ceiling(service, seed):
    chance = random.Random(seed)
    ceiling_tokens = chance.choice([400, 900, 2000])
    service.configure(max_prompt_tokens=ceiling_tokens)
    rows = [
        f"R{n:04},{chance.choice(['oak', 'elm'])},{chance.randint(1, 99)}" for n in range(chance.choice([4, 30, 300]))
    ]
    paragraphs = [
        f"Lot {n} was felled in the {n + 3}th week of the season." for n in range(chance.choice([1, 15, 200]))
    ]
    service.put("trees", "\n".join(["tag,kind,height", *rows]), "text/csv")
    service.put("diary", "\n\n".join(paragraphs), "text/plain")
    turn = service.turn(chance.choice(["How tall is R0002?", "Which oak was felled?", "Hello", "Any birch?"]))
    shown = text_of(service.answering_calls[-1])
    is_all = all(text in shown for text in (*rows, *paragraphs))
    assert turn["receipt"]["coverage"] == ("whole" if is_all else "partial")
    assert ("only a part" in shown) != is_all
    assert turn["receipt"]["prompt_tokens"] <= ceiling_tokens


def test_entries_of_logs_and_records_of_one_item_are_not_sources_that_disagree(service):
    for name, first in (("web.log", 10), ("api.log", 20)):
        lines = (f"2026-03-14T09:00:{n:02}Z INFO search Query served in {first + n} ms\n" for n in range(6))
        service.put(name, "".join(lines), "text/plain")
    service.put("kettles", [{"note": f"This kettle boils a full jug in {n} minutes."} for n in (3, 4)])
    receipt = service.turn("How many errors are in the log?")["receipt"]
    assert (receipt["coverage"], receipt["conflicts"]) == ("whole", [])


def test_beside_a_whole_table_only_the_series_that_is_named_has_a_digest(service):
    rows = (f"2026-01-{n + 1:02},{['Ferritin', 'Sodium', 'Urea'][n % 3]},{n}\n" for n in range(9))
    service.put("labs", "date,test,value\n" + "".join(rows), "text/csv")
    assert service.shown("How is ferritin?").count("Computed on") == 1
