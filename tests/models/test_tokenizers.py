import pytest
import tiktoken_ext.openai_public
from hypothesis import given, settings
from hypothesis import strategies as st

from clearhead.core.text import tokens as tokenizers
from clearhead.core.text.tokens import o200k
from clearhead.local.hub import model_file
from clearhead.local.tokenizers import named_tokenizer
from tests.model_server import prompt_tokens
from tests.models.calls import SMALLEST, TOOL_ROUND, WEATHER, asking, problem_of


def test_the_shipped_encoding_is_the_one_tiktoken_defines(monkeypatch):
    monkeypatch.setattr(tiktoken_ext.openai_public, "load_tiktoken_bpe", lambda url, expected_hash: expected_hash)
    official = tiktoken_ext.openai_public.o200k_base()
    assert official["pat_str"] == tokenizers.O200K_PATTERN
    assert official["mergeable_ranks"] == tokenizers.O200K_SHA256
    assert o200k().count("Hello, world!") == 4


@pytest.mark.parametrize("source", [None, SMALLEST])
@pytest.mark.parametrize(
    ("text", "at_least"),
    [("<|endoftext|>", 5), ("a\ud800b", 3), (" " * 2_000_000, 10_000), ("a" * 2_000_000, 100_000)],
    ids=["special token", "lone surrogate", "spaces", "one word"],
)
def test_any_text_is_counted(source, text, at_least):
    assert (named_tokenizer(source) if source else o200k()).count(text) >= at_least


@settings(deadline=None, derandomize=True)
@given(st.lists(st.text(), min_size=1, max_size=8))
def test_the_count_is_never_below_the_servers(texts):
    prompt = asking(*texts)
    assert o200k().count_prompt(prompt) >= prompt_tokens(prompt.wire())


@pytest.mark.parametrize("prompt", [TOOL_ROUND, asking("日本語" * 300), asking("hi", tools=(WEATHER,) * 40)])
def test_the_count_is_close_to_the_servers(prompt):
    assert 0 <= o200k().count_prompt(prompt) - prompt_tokens(prompt.wire()) <= 10


def test_a_message_costs_its_text_and_four_tokens():
    before, after = (o200k().count_prompt(asking(*texts)) for texts in (["One."], ["One.", "And two."]))
    assert after - before == o200k().count("And two.") + 4


def test_a_tokenizer_is_named_by_repository_folder_or_file():
    file = model_file(SMALLEST, "tokenizer.json")
    counts = [named_tokenizer(str(source)).count("123456789") for source in (SMALLEST, file.parent, file)]
    assert counts == [9, 9, 9]  # o200k_base takes digits three at a time


def test_a_tokenizer_that_cannot_be_read_is_explained(tmp_path):
    (tmp_path / "broken.json").write_text("{")
    assert problem_of(named_tokenizer, str(tmp_path / "broken.json")).code == "bad_tokenizer"
    assert problem_of(named_tokenizer, str(tmp_path / "absent.json")).code == "bad_tokenizer"
    assert problem_of(named_tokenizer, str(tmp_path)).code == "model_file_missing"
