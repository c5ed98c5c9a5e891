"""Records that arrive in batches under names of their own, and so make tables that are alike."""

from datetime import date, timedelta

import pytest

from shared.suites.seeded import seeded_case
from tests.model_server import text_of
from tests.scripts import previewed

GAUGES = ["inlet pressure", "outlet pressure", "coolant level", "shaft speed"]


def upload(service, batches):
    """Each of 60 days has a reading of each gauge, and no two readings are equal."""
    for batch in range(batches):
        days = [(n, date(2024, 1, 1) + timedelta(n)) for n in range(60 * batch, 60 * batch + 60)]
        rows = [f"{day},{name},{1000 * at + n}.5,kPa" for n, day in days for at, name in enumerate(GAUGES, 1)]
        service.put(f"batch_{batch}", "\n".join(["day,gauge,value,unit", *rows]), "text/csv")


@pytest.mark.parametrize("ceiling", [600, 1500, 3000])
def test_the_row_of_a_named_day_is_found_in_the_oldest_batch_and_no_other_day_stands_beside_it(service, ceiling):
    service.profile(budget={"max_prompt_tokens": ceiling})
    upload(service, 7)
    shown = previewed(service, "What was the coolant level on 2024-01-11?")
    assert "day: 2024-01-11; gauge: coolant level; value: 3010.5 kPa" in shown
    assert "day | " not in shown and shown.count("gauge: coolant level") == 1


def test_a_line_of_the_map_that_does_not_fit_leaves_no_empty_frame(service):
    upload(service, 3)
    for ceiling in range(500, 900, 20):
        service.profile(budget={"max_prompt_tokens": ceiling})
        assert '">\n[1 more not shown]' not in previewed(service, "What is the latest shaft speed?")


def test_an_older_batch_does_not_stand_alone_beside_a_question_about_the_latest(service):
    service.configure(max_prompt_tokens=2000)
    for turn in seeded_case("clinical", "session", 5, window_tokens=8192).turns:
        service.model.reply = lambda request, reply=turn.reply: reply
        service.turn(turn.message, data=turn.data)
    call = service.answering_calls[-1]
    assert "most recent" in turn.message and turn.expect.text in text_of(call)
    assert "rows of results_1 where" not in call["messages"][-1]["content"]
