"""Token counts by a model's own vocabulary."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from clearhead.core.text.tokens import FramedTokenizer, Tokenizer
from clearhead.core.types.problem import Problem
from clearhead.local.hub import local_extra, model_file

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer


@cache
def named_tokenizer(source: str) -> Tokenizer:
    """`source` is a tokenizer.json, or a folder or Hugging Face repository that holds one."""
    vocabulary = read_vocabulary(source)

    def ids(text: str) -> list[int]:
        """Text that spells a special token is encoded as text."""
        return vocabulary.encode(
            text, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
        ).ids

    return FramedTokenizer(source, ids)


def read_vocabulary(source: str) -> "CompiledTokenizer":
    with local_extra():
        import tokenizers

    path = Path(source) if source.endswith(".json") else model_file(source, "tokenizer.json")
    try:
        return tokenizers.Tokenizer.from_file(path).compile()
    except (OSError, ValueError):
        raise Problem(
            500,
            "bad_tokenizer",
            f"{path} is missing or is not a Hugging Face tokenizer.",
            "Name a tokenizer.json file, or a folder or repository that holds one.",
        ) from None
