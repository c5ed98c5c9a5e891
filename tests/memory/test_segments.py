from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.memory.entries import Entry
from shared.memory.transcript import Transcript, append, prepare
from shared.search.term_index import bm25
from shared.search.vectors import Meanings
from shared.stores.blobs import Blobs
from shared.stores.memory import MemoryBlobStore


def entry(text):
    return Entry(turn=1, role="user", text=text, at=datetime(2026, 3, 1, tzinfo=UTC))


@pytest.fixture
def blobs():
    return Blobs(MemoryBlobStore(), 0)


def test_segments_stay_few_and_score_as_one(blobs):
    entries = [entry(f"crate {number} in bay {number % 7}") for number in range(700)]
    versions = [()]
    for at in range(0, len(entries), 2):
        versions.append(append(blobs, versions[-1], prepare(entries[at : at + 2], None), f"t/{at}"))
    grown, whole = Transcript(blobs, versions[-1]), Transcript(blobs, append(blobs, (), prepare(entries, None), "w"))

    assert 1 < len(versions[-1]) <= max(map(len, versions)) <= 4
    assert sum(refs[-1].size for refs in versions[1:]) < 20 * len(entries), "what is written again stays bounded"
    assert [grown[number] for number in range(len(grown))] == entries
    weights = {"bay": 1, "3": 1, "311": 1}
    assert np.allclose(bm25(grown.indexes, weights), bm25(whole.indexes, weights))
    assert Transcript(blobs, versions[5])[9] == entries[9], "an old snapshot still opens"


class Constant:
    def __init__(self, name, width):
        self.name, self._width = name, width

    def embed(self, texts):
        return np.full((len(texts), self._width), self._width**-0.5, np.float32)


def test_vectors_of_another_embedder_are_never_compared(blobs):
    refs = ()
    for number, embedder in enumerate([Constant("old", 4), None, Constant("new", 6)]):
        refs = append(blobs, refs, prepare([entry("crate")], embedder), f"t/{number}")
    assert np.allclose(Transcript(blobs, refs).cosines("crate", Meanings(Constant("new", 6))), [0, 0, 1])


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.text(max_size=12) | st.sampled_from([". ", "\n", "A b. "]), st.integers(1, 400))))
def test_the_parts_of_a_long_message_join_back_exactly(runs):
    text = "".join(piece * times for piece, times in runs)
    parts = [part.text for part in entry(text).parts()]
    assert "".join(parts) == text and max(map(len, parts)) <= 1400
