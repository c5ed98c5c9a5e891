"""Long text: whole paragraphs under their headings, in the source's order, with every gap marked."""

import re

import numpy as np
import pytest

from clearhead.local.minilm import DIMENSIONS, MiniLM
from shared.data.catalog import ReadOptions
from shared.data.ingest import ingest
from tests.scripts import previewed

FILLER = "The parties keep the records of item {0} in good order, and meet when either of them asks to. " * 4
CLAUSES = {
    "C.2": "A deposit is refunded within nine days. It bears no interest.",
    "K.3": "Either side may walk away on thirty days' notice.",
    "R.1": "No deposit is refunded once the goods have shipped.",
}
SECTIONS = {
    f"{letter}.{n}": FILLER.format(ord(letter) * n).strip() for letter in "ACKMR" for n in range(1, 9)
} | CLAUSES
CONTRACT = "# Terms\n\n" + "".join(f"## {number} Provision\n\n{text}\n\n" for number, text in SECTIONS.items())


def test_paragraphs_come_whole_and_in_order_with_a_mark_between(service):
    service.put("terms.md", CONTRACT, "text/markdown")
    shown = previewed(service, "Once the goods have shipped, is the deposit refunded?")
    first, second = shown.index(CLAUSES["C.2"]), shown.index(CLAUSES["R.1"])
    assert "not shown" in shown[first:second] and "C.2 Provision" in shown[first - 60 : first]


def test_a_section_is_found_by_its_number(service):
    service.put("terms.md", CONTRACT, "text/markdown")
    assert CLAUSES["K.3"] in previewed(service, "What does section K.3 say?")


def test_the_best_passage_is_shown_even_if_it_has_one_word_of_a_long_question(service):
    service.put("terms.md", CONTRACT, "text/markdown")
    others = " ".join(f"word{n}" for n in range(40))
    assert CLAUSES["K.3"] in previewed(service, f"May we walk? {others}")


def test_code_is_cut_between_lines_and_never_spliced(service):
    code = "".join(
        f"def step_{n}(load):\n    # Weigh it\n    total = load * {n}\n    return total\n\n\n" for n in range(300)
    )
    service.put("steps.py", code, "text/x-python")
    shown = previewed(service, "What does step_217 return?")
    assert "def step_217(load):\n    # Weigh it\n    total = load * 217\n    return total" in shown
    for name, factor in re.findall(r"def step_(\d+)\(load\):\n.*\n.*load \* (\d+)", shown):
        assert name == factor


class Counting(MiniLM):
    def __init__(self):
        self.texts = 0

    def embed(self, texts):
        self.texts += len(texts)
        return np.ones((len(texts), DIMENSIONS), np.float32)


@pytest.mark.parametrize(("paragraphs", "embedded"), [(340, range(340, 341)), (3000, range(340, 700))])
def test_an_upload_embeds_all_of_a_contract_and_no_more_of_a_book(paragraphs, embedded):
    text = "\n\n".join(map(FILLER.format, range(paragraphs)))
    ingest("terms", text.encode(), "text/plain", ReadOptions(), embedder := Counting())
    assert embedder.texts in embedded
