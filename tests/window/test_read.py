"""What `clearhead_read` gives back."""

import json
import re

import pytest

from clearhead.core.text.tokens import o200k
from clearhead.core.window.read_tool import read
from tests.window.talk import items_of, said, user, work


def refs_found(find, messages, tokens=600, **others):
    _, excerpts = read(json.dumps({"find": find, **others}), items_of(messages), o200k().count, tokens)
    return [one.item.ref for one in excerpts]


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ({"find": "deploy TICKET"}, "QX-88213"),
        ({"find": "which ticket was the deploy under?"}, "QX-88213"),
        ({"find": "last_key", "ref": 2}, "wombat"),
        ({"find": "ombat"}, "wombat"),
        ({"find": "job"}, "Search again with offset"),
        ({"find": "zebra"}, "may be there in other words"),
        ({"find": "(["}, "may be there in other words"),
        ({}, "Read on with ref 1 and offset"),
        ({"ref": 9}, "No message from that ref on is folded"),
        ({"ref": "the log"}, "Error: ref"),
    ],
)
def test_a_read_is_bounded_and_reaches_any_place(arguments, found):
    log = "".join(f"job {n} finished\n" for n in range(1500)) + "deploy ticket is QX-88213\n" + "all quiet\n" * 1500
    one_line = json.dumps({f"k{n}": n for n in range(20_000)} | {"last_key": "wombat"})
    result, _ = read(json.dumps(arguments), items_of([user(log), user(one_line)]), o200k().count, 600)
    assert found in result and o200k().count(result) <= 600


@pytest.mark.parametrize(
    ("find", "own", "other"),
    [
        ("allergy", "I am allergic to cats.", "Tip {}: mind any allergies."),
        ("budget", "My budget is 900.", "Option {} suits any budget."),
        ("猫", "私は猫が苦手です。", "猫の話、その{}。"),
    ],
)
def test_the_users_words_come_before_newer_boilerplate(find, own, other):
    assert refs_found(find, [user(own), *(said(other.format(n)) for n in range(200))])[0] == 1


def test_a_rare_word_counts_for_more_than_several_common_ones():
    messages = [said("A hatch opens inwards."), *(said(f"What is the state of row {n}?") for n in range(200))]
    assert refs_found("what is the hatch", messages)[0] == 1


def test_the_whole_text_comes_first_then_its_words_and_the_newest_among_equals():
    texts = ["the red door", "a door that is red", "one door, painted red", "a location"]
    assert refs_found("red door", list(map(said, texts))) == [1, 3, 2]
    assert refs_found("cat", [said("a cat"), said("a location")]) == [1]


def test_weak_matches_and_no_repeats_are_on_the_next_page():
    messages = [*work("f", "order QX-88213 is late"), *[said("order QX-1 is fine")] * 50]
    assert refs_found("QX-88213", messages) == [2] and refs_found("QX-88213", messages, offset=2) == [52]


@pytest.mark.parametrize("offset", [0, 1, 1200])
def test_an_offset_that_a_model_guessed_skips_no_match(offset):
    messages = [said("order QX-88213 is late"), said("order QX-88213 is lost")]
    assert refs_found("QX-88213", messages, offset=offset) == [2, 1]


def test_the_offsets_that_a_search_gives_reach_each_match_once():
    items, offset, refs = items_of([said(f"job {n} finished") for n in range(40)]), 0, []
    while offset is not None:
        result, excerpts = read(json.dumps({"find": "job", "offset": offset}), items, o200k().count, 150)
        assert ("The best match is first" in result) == (not refs)
        refs += [one.item.ref for one in excerpts]
        more = re.search(r"Search again with offset (\d+)", result)
        offset = more and int(more[1])
    assert refs == list(range(40, 0, -1))
