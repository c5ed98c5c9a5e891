import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clearhead.core.text.sentences import sentences
from shared.data.readers.prose import MAX_CHARS, read_prose

PARAGRAPH = " ".join(f"Dr. Lee gave {number}.5 mg to the patient in bed B{number}." for number in range(140))
PIECES = [
    "\n",
    "\n\n",
    "\r\n",
    "\r",
    " ",
    "# ",
    "- ",
    "1. ",
    "```",
    "|a|b|\n|-|-|\n",
    "|",
    "---",
    ":",
    ". ",
    "Word",
    "7.2",
]
texts = st.lists(st.sampled_from([*PIECES, "x" * 250, "some words " * 30, " " * 700]), max_size=25).map("".join)
quick = settings(derandomize=True, max_examples=300, deadline=None, database=None)


@pytest.mark.parametrize(
    "pieces",
    [
        ["It was 7.2 today. ", "Was it? ", "Yes!"],
        ["Dr. Lee and J. Roe gave it, e.g. On Monday, vs. Tuesday. ", "See Fig. 2 or No. 5."],
        ["He said no. ", "Give 5 mg. ", "10 mg is too much."],
        ['She said "stop." ', "We did."],
        ["A wrapped\r\nline goes on.\r\n", "Then\n\n", "a paragraph"],
        ["Steps:\n", "1. Open it.\n", "2. Shut it\n", "- done"],
        ["# Title\n", "Body"],
        ["晴れです。", "明日は雨。"],
    ],
)
def test_sentences(pieces):
    assert sentences("".join(pieces)) == pieces


def test_headings_give_a_path_and_a_line():
    text = "# Shop\n\nHello.\n\n## Refunds\nSoon.\n\n```\n# no heading\n```\n\nPost\n----\nBy van.\n\n# End\nBye."
    assert [(passage.heading, passage.line) for passage in read_prose(text).passages] == [
        ("Shop", 1),
        ("Shop > Refunds", 5),
        ("Shop > Post", 12),
        ("End", 16),
    ]


def test_a_list_never_loses_its_intro():
    items = "".join(f"- {days} days when paid by method number {days}\n" for days in range(40))
    first, *rest = read_prose(f"# Shop\nRefunds take:\n\n{items}\nAsk us.").passages
    assert "Refunds take:\n\n- 0 days" in first.text
    assert {passage.heading for passage in rest[:-1]} == {"Shop > Refunds take:"}
    assert (rest[-1].text, rest[-1].heading) == ("Ask us.", "Shop")


def test_wrapping_and_line_endings_do_not_move_the_cuts():
    def cuts(text):
        return [" ".join(passage.text.split()) for passage in read_prose(text).passages]

    assert len(cuts(PARAGRAPH)) > 2
    assert all(text.startswith("Dr. Lee") for text in cuts(PARAGRAPH))
    for width in (31, 45, 72):
        assert cuts(textwrap.fill(PARAGRAPH, width).replace("\n", "\r\n")) == cuts(PARAGRAPH)


def test_text_with_no_sentences_is_not_cut_inside_a_number():
    passages = read_prose("dose=1234.56;" * 300).passages
    assert len(passages) > 1
    assert sum(passage.text.count("1234.56") for passage in passages) == 300


def test_a_pipe_table_is_also_a_table():
    parsed = read_prose("## Fees\n\n| Plan | Fee |\n|:--|--:|\n| a\\|b | $5 |\n| **c** | $7 |\n")
    [table] = parsed.tables
    assert table.name == "Fees"
    assert {name: cells.values.to_pylist() for name, cells in table.columns.items()} == {
        "Plan": ["a|b", "c"],
        "Fee": [5, 7],
    }
    assert "| **c** | $7 |" in parsed.passages[0].text


@quick
@given(texts)
def test_passages_are_exact_and_lose_only_whitespace(text):
    position = 0
    for passage in read_prose(text).passages:
        start = text.index(passage.text, position)
        assert not text[position:start].strip()
        assert passage.line == len((text[:start] + "x").splitlines())
        assert 0 < len(passage.text.replace("\r\n", "\n")) <= MAX_CHARS
        position = start + len(passage.text)
    assert not text[position:].strip()


@quick
@given(texts)
def test_sentences_concatenate_back(text):
    assert "".join(sentences(text)) == text
