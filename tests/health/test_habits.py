"""Recaps and load, and the status that they add up to."""

import pytest

from tests.health.talk import fired, judged, tool, user

WORK = ["I renamed the column.", "The index is built.", "Rows are copied.", "Reads go to the replica.", "All green."]
RECAP = "To recap, we are moving the ledger to its own cluster and the schema has been reviewed."
VIEW = tool("view", "port: 80", path="app.yaml")


@pytest.mark.parametrize(
    "opening",
    [
        "As I mentioned, the ledger is moving.",
        "As previously discussed, the ledger is moving.",
        "Sure. Just to recap, the ledger is moving.",
        "Like I said, the ledger is moving.",
        "To reiterate: the ledger is moving.",
    ],
)
def test_three_recaps_in_a_row(opening):
    answers = [f"{opening} {work}" for work in WORK[:3]]
    assert fired(*answers[:2]) == fired(*answers[:2], WORK[3], answers[2]) == []
    found = judged(WORK[4], *answers)
    assert [(signal.name, signal.turns) for signal in found.signals] == [("restatement", (2, 3, 4))]
    assert found.last_clean_turn == 1


def test_an_opening_that_is_said_again_is_a_recap_without_any_cue():
    opening = "We are moving the billing ledger onto its own cluster."
    assert fired(*(f"{opening} {work}" for work in WORK[:4])) == ["restatement"]
    assert fired(*[opening] * 8) == []


def test_the_share_of_recaps_must_pass_the_threshold():
    assert fired(*WORK, RECAP, WORK[0], RECAP, WORK[1], RECAP) == []
    assert fired(*WORK[:3], RECAP, WORK[3], RECAP, WORK[0], RECAP, WORK[1], RECAP) == ["setup_ratio"]


def test_a_growing_preamble():
    def answers(sentences_a_turn):
        """Each tells all that has been done before it tells what is new."""
        done = [f"Table t{n} has been copied to the new cluster and checked." for n in range(7 * sentences_a_turn)]
        return [" ".join(done[: turn * sentences_a_turn]) for turn in range(1, 7)]

    assert "preamble_growth" in fired(*answers(5))
    assert "preamble_growth" not in fired(*answers(2))


def test_answers_that_only_get_longer_are_no_preamble():
    answers = [" ".join(f"Row r{turn}x{n} went to shard s{n}." for n in range(8 * turn)) for turn in range(1, 8)]
    assert fired(*answers) == []


@pytest.mark.parametrize(("events", "level"), [(300, "notice"), (400, "warning"), (594, "stop")])
def test_length_is_reported_and_is_no_trouble(events, level):
    found = judged(*["Noted."] * (events // 2))
    assert [(signal.name, signal.level) for signal in found.signals] == [("events", level)]
    assert (found.status, found.step, found.events, found.last_clean_turn) == ("healthy", "none", events, events // 2)


@pytest.mark.parametrize(("turns", "status"), [(1, "rot_confirmed"), (250, "hard_stop")])
def test_a_contradiction_confirms_rot_only_beside_another_signal(turns, status):
    talk = [*["Noted."] * turns, "The fee is $5.", "The fee is $9."]
    assert judged(*talk).status == "warning"
    assert judged(*talk, VIEW * 5).status == status


def test_two_signals_at_a_stop():
    assert judged(*["Noted."] * 300, *(f"{RECAP} {work}" for work in WORK)).status == "hard_stop"


def test_reading_much_to_write_little():
    document = user("word " * 12_000)
    found = judged(document, *["Noted."] * 6)
    assert ({signal.name for signal in found.signals}, found.status) == ({"token_ratio", "large_message"}, "healthy")
    assert fired(document, "Noted.") == ["large_message"]
    assert fired(document, "Noted.", stop_tokens=10_000) == ["total_tokens", "large_message"]


def test_replanning_is_noted_and_measured():
    found = judged(*["That failed. Let me try a different approach."] * 3, WORK[0])
    assert ([signal.name for signal in found.signals], found.status) == (["replanning"], "healthy")
    assert found.quality.rtd.value == 0.75


def test_signals_add_up():
    recaps = [f"{RECAP} {work}" for work in WORK]
    assert judged(*recaps).status == "rot_risk"
    assert judged(*recaps, VIEW * 5).status == "rot_confirmed"
    assert judged(*recaps, ignore=["setup_ratio"]).status == "warning"


def test_a_signal_lapses_with_the_window():
    found = judged("The fee is $5.", "The fee is $9.", *WORK * 2)
    assert (found.status, found.last_clean_turn) == ("healthy", 12)
    assert [signal.name for signal in found.earlier_signals] == ["contradiction"]
    assert [point.status for point in found.token_curve] == ["healthy", *["warning"] * 10, "healthy"]
