"""Values that an answer works out."""

import random
from datetime import date

import pytest

from tests.grounding.lines import checked, prose, verdict

SOURCES = prose(
    "(In millions)\n\n| | 2019 | 2018 |\n|---|---|---|\n| Sales | 4,781 | 4,307 |\n| Margin | 4.00% | 3.75% |",
    '[{"name": "Lamp", "price": 70.07}, {"name": "Desk", "price": 80.82}, {"name": "Rug", "price": 31.4}]',
    '{"booked": "2024-05-07", "departs": "2024-06-24", "born": "1962-09-07", "terms": "Refunds for 30 days."}',
)
SALES = "Sales rose from $4,307 million in 2018 to $4,781 million in 2019"
BOTH = "The lamp is $70.07 and the desk $80.82"
CHANGE = "($4,781 million - $4,307 million) / $4,307 million"
WORKED_OUT = [
    (BOTH + ", so ${} together.", "150.89", "151.89", "$70.07 + $80.82"),
    (BOTH + ", which is ${} more.", "10.75", "10.57", "$80.82 - $70.07"),
    (BOTH + ", an average of ${}.", "75.45", "75.54", "($70.07 + $80.82) / 2"),
    ("You owe ${}:\n- Lamp: $70.07\n- Desk: $80.82\n- Rug: $31.40", "182.29", "128.29", "$70.07 + $80.82 + $31.40"),
    ("Lamp to desk is {} (70.07 / 80.82).", "0.87", "0.78", "70.07 / 80.82"),
    (SALES + ", or by ${} billion.", "0.47", "4.70", "$4,781 million - $4,307 million"),
    (SALES + ", up {}%.", "11.0", "9.9", CHANGE),
    (SALES + ", up $474 million or {}%.", "11.0", "9.9", CHANGE),
    ("The margin went from 3.75% in 2018 to 4.00% in 2019: {} basis points.", "25", "35", "4.00% - 3.75%"),
    ("A margin of 4.00% on 2019 sales of $4,781 million is ${} million.", "191", "119", "$4,781 million × 4.00%"),
    ("You booked on May 7, 2024, {} days before you depart on June 24.", "48", "47", "May 7, 2024 to June 24"),
    ("You were born on 1962-09-07, so you are {} years old.", "63", "62", "1962-09-07 to today"),
    ("You booked on May 7, 2024, and refunds for 30 days end on {}.", "June 6", "June 9", "May 7, 2024 + 30 days"),
]


@pytest.mark.parametrize(("said", "right", "wrong", "formula"), WORKED_OUT)
def test_a_right_result_is_verified_with_its_formula_and_a_wrong_one_is_flagged(said, right, wrong, formula):
    found, other = (checked(said.format(one), "Well?", SOURCES, date(2026, 8, 1)) for one in (right, wrong))
    formulas = [one.formula for one in found.verified if right in one.value]
    assert found.holds and formulas[-1] == formula
    assert [wrong in one.value for one in other.unverified] == [True]


def test_a_flag_gives_the_result_that_was_likely_meant():
    assert verdict(f"{BOTH}, so $151.89.", "$151.89", SOURCES).endswith("$70.07 + $80.82 is 150.89.")
    three = "The lamp is $70.07, the desk $80.82 and the rug $31.40, an average of $56.20."
    assert verdict(three, "$56.20", SOURCES).endswith("($70.07 + $80.82 + $31.40) / 3 is 60.763.")


def test_a_result_of_a_false_operand_is_not_verified():
    found = checked("The lamp is $71.07 and the desk $80.82, so $151.89.", "Well?", SOURCES)
    assert [one.value for one in found.unverified] == ["$71.07", "$151.89"]


def test_a_value_is_not_cleared_by_being_right_elsewhere_in_the_answer():
    assert not checked("The lamp is $70.07. The desk is $70.07.", "Well?", SOURCES).holds


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        ("Sales grew 11.0% in 2019.", "11.0"),
        ("The prices come to $182.29.", "$182.29"),
        (f"{BOTH}, so 3 of each cost $452.67.", "$452.67"),
    ],
)
def test_a_result_with_a_step_left_unsaid_is_unchecked(answer, value):
    assert verdict(answer, value, SOURCES) == "unchecked"


def test_a_search_that_would_pass_many_numbers_verifies_none():
    names, sizes = ["oak", "elm", "ash", "fir", "yew"], [13, 17, 22, 29, 41]
    lines = prose("tree,height\n" + "\n".join(f"{name},{size}" for name, size in zip(names, sizes, strict=True)))
    listed = ", ".join(f"{name} {size}" for name, size in zip(names, sizes, strict=True))
    assert verdict(f"Heights: {listed}, and the gap is 58.", "58", lines) == "unchecked"
    assert verdict("Heights: elm 17, yew 41, and together 58.", "58", lines) == "verified"


def test_random_numbers_seldom_pass():
    draws = random.Random(0)
    answers = [f"{SALES}, and the desk is $80.82, so it is {draws.uniform(1, 99):.1f}%." for _ in range(200)]
    passed = [any(one.formula for one in checked(answer, "Well?", SOURCES).verified) for answer in answers]
    assert sum(passed) <= 2
