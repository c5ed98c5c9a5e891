"""The description of a local model, checked against what can be converted and run."""

from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from clearhead.core.types.base import Value
from clearhead.core.types.problem import Problem
from clearhead.local.hub import model_file, on_disk

_SHARD_INDEX = "model.safetensors.index.json"


class Architecture(Value):
    """The part of a checkpoint's config.json that llama.cpp needs."""

    model_type: Literal["llama", "smollm3", "granite"]
    rope_scaling: None = None
    max_position_embeddings: int
    num_hidden_layers: int
    hidden_size: int
    intermediate_size: int
    num_attention_heads: int
    num_key_value_heads: int
    rms_norm_eps: float
    rope_theta: float
    vocab_size: int
    bos_token_id: int
    eos_token_id: int
    attention_multiplier: float = 1
    """This and the next three are Granite's."""
    embedding_multiplier: float = 1
    residual_multiplier: float = 1
    logits_scaling: float = 1


class ChatFormat(Value):
    """The part of tokenizer_config.json that lays out a conversation."""

    chat_template: str | None = None
    """Newer checkpoints keep it in chat_template.jinja."""


class Shards(Value):
    """The part of model.safetensors.index.json that says which file holds each tensor."""

    weight_map: dict[str, str]


def chat_template(source: str) -> str:
    in_config = read_config(source, "tokenizer_config.json", ChatFormat).chat_template
    return in_config or model_file(source, "chat_template.jinja").read_text(encoding="utf-8")


def weight_files(source: str) -> list[Path]:
    if not on_disk(source, _SHARD_INDEX):
        try:
            return [model_file(source, "model.safetensors")]
        except Problem as no_single_file:
            # A mirror may refuse a file that does not exist, so any failure is a reason to look for shards.
            try:
                model_file(source, _SHARD_INDEX)
            except Problem:
                raise no_single_file from None
    names = set(read_config(source, _SHARD_INDEX, Shards).weight_map.values())
    return [model_file(source, name) for name in sorted(names)]


def read_config[Config: Value](source: str, filename: str, shape: type[Config]) -> Config:
    try:
        return shape.model_validate_json(model_file(source, filename).read_bytes())
    except ValidationError as error:
        fields = ", ".join(str(item["loc"][0]) for item in error.errors() if item["loc"])
        raise unsupported(f"{filename} of {source} has no usable {fields or 'JSON'}.") from None


def unsupported(cause: str) -> Problem:
    remedy = "Name a chat model's GGUF file in CLEARHEAD_LOCAL_MODEL, or serve the model and set CLEARHEAD_MODEL_URL."
    return Problem(500, "local_model_unsupported", cause, remedy)
