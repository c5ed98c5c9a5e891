import json
from itertools import islice

import pytest

from clearhead.core.text.tokens import o200k
from clearhead.core.types.problem import Problem
from shared.suites.baseline import said as as_message
from shared.suites.cases import cases_named
from shared.suites.scorers import is_right
from shared.suites.seeded import BUILT_IN, filler, seeded_case

CASE = {"turns": [{"message": "How many? \u2028", "expect": {"number": 3}}]}


def rows_in(message):
    return json.loads(message[message.index("[") :])


@pytest.mark.parametrize("seed", range(6))
def test_the_expected_values_are_in_the_data_that_has_arrived(seed):
    case, data = seeded_case("clinical", "session", seed, more_questions=20), {}
    for turn in case.turns:
        data |= turn.data
        results = [row for name, rows in data.items() if name != "medications" for row in rows]
        if "lisinopril" in turn.message:
            [value] = [row["dose"] for row in data["medications"] if row["drug"] == "Lisinopril"]
        else:
            own = {row["date"]: row["value"] for row in results if f" {row['test']} result" in turn.message}
            day = max(own) if "most recent" in turn.message else turn.message[-11:-1]
            value = own[day]
            assert str(turn.expect.date) == day and len(set(own.values())) == len(own)
        assert turn.expect.number == value
    assert len(case.turns) == 28
    assert seeded_case("clinical", "session", seed) == seeded_case("clinical", "session", seed)


@pytest.mark.parametrize("name", BUILT_IN)
def test_three_turns_bring_the_records_and_a_small_window_gets_fewer(name):
    def batches(*window):
        sizes = (o200k().count(as_message(turn).content) for turn in seeded_case(name, "session", 1, *window).turns)
        return [size for size in sizes if size > 500]

    assert batches() == pytest.approx([5000, 8000, 4000], rel=0.1)
    assert batches(8192) == pytest.approx([1250, 2000, 1000], rel=0.2)


@pytest.mark.parametrize(("name", "key"), [("clinical", "date"), ("support", "order")])
def test_no_record_of_the_history_answers_a_needles_question(name, key):
    history = {row[key] for message, _ in islice(filler(name, 1), 100) for row in rows_in(message)}
    for seed in range(10):
        needle, *questions = seeded_case(name, "needle", seed).turns
        assert len(questions) == 3 and history.isdisjoint(row[key] for row in rows_in(needle.message))
        for turn in questions:
            [row] = [one for one in rows_in(needle.message) if f" {one.get('test', one[key])}" in turn.message]
            assert turn.expect.number == row.get("value", row.get("total"))


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_reply_passes_its_own_scorer(name):
    for turn in (turn for seed in range(8) for turn in seeded_case(name, "session", seed, 8192).turns):
        assert is_right(turn.expect, turn.reply) and not is_right(turn.expect, "I do not know.")


@pytest.mark.parametrize("layout", ["{0}\n{0}", "\ufeff{0}\r\n\r\n{0}\r\n", "[\n{0},\n{0}\n]"])
def test_a_file_of_cases_in_any_ordinary_layout(tmp_path, layout):
    (tmp_path / "own.jsonl").write_text(layout.format(json.dumps(CASE, ensure_ascii=False)), "utf-8")
    assert [case.model_dump(exclude_defaults=True) for case in cases_named("own.jsonl", tmp_path)] == [CASE] * 2


@pytest.mark.parametrize(
    ("second", "said"),
    [
        ("{", "line 2, is not JSON"),
        ('{"turns": [{"message": "x"}]}', "line 2: Value error, no turn has an `expect`"),
        ('{"turns": [{"message": "x", "expect": {"numbr": 1}}]}', "line 2: turns.0.expect.numbr"),
    ],
)
def test_a_wrong_case_is_named_by_its_line(tmp_path, second, said):
    (tmp_path / "own.jsonl").write_text(f"{json.dumps(CASE)}\n{second}")
    with pytest.raises(Problem) as wrong:
        cases_named("own.jsonl", tmp_path)
    assert said in wrong.value.cause
