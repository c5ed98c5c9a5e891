"""Converts a checkpoint from Hugging Face's layout to GGUF, the only format that llama.cpp loads."""

import hashlib
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind
from gguf import TokenType
from huggingface_hub import cached_assets_path
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track

from clearhead.local.checkpoint import Architecture, chat_template, read_config, unsupported, weight_files
from clearhead.local.hub import missing, model_file

SMALL_BYTES = 2 * 10**9
"""Weights under this keep 8 bits, since 4 change a small model's answers. Larger ones get 4, which are faster."""
_PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe", "granite": "refact"}
"""llama.cpp's names for how each family splits a text into words."""
_CONVERTING_THREADS = 2


class _Stored(NamedTuple):
    name: str
    raw: NDArray[np.uint8]
    kind: Kind
    shape: list[int]


def gguf_file(name: str) -> Path:
    """`name` is a GGUF file, or a checkpoint, which may end in `:Q4_0` or `:Q8_0`. That is converted once."""
    if name.lower().endswith(".gguf"):
        if not Path(name).is_file():
            raise missing(f"There is no file {name}.")
        return Path(name)
    source = name.removesuffix(":Q4_0").removesuffix(":Q8_0")
    architecture, weights = read_config(source, "config.json", Architecture), weight_files(source)
    is_small = sum(file.stat().st_size for file in weights) < SMALL_BYTES
    quantisation = name.removeprefix(source).lstrip(":") or ("Q8_0" if is_small else "Q4_0")
    versions = (f"{file.resolve()} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in weights)
    identity = hashlib.sha256(" ".join(versions).encode()).hexdigest()
    target = cached_assets_path("clearhead", "gguf") / f"{Path(source).name}-{quantisation}-{identity[:8]}.gguf"
    if not target.exists():
        # Renamed into place, so that neither a kill nor a second process leaves half a file.
        with TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, target.name)
            _write(draft, source, architecture, Kind[quantisation])
            draft.replace(target)
    return target


def _write(target: Path, source: str, architecture: Architecture, quantisation: Kind) -> None:
    writer = gguf.GGUFWriter(target, architecture.model_type)
    _add_shape(writer, architecture)
    _add_vocabulary(writer, architecture, model_file(source, "tokenizer.json"))
    writer.add_chat_template(chat_template(source))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, architecture.num_hidden_layers)
    stored = [tensor for file in weight_files(source) for tensor in _tensors(file)]
    console = Console(stderr=True)
    with ThreadPoolExecutor(_CONVERTING_THREADS) as pool:
        converted = pool.map(lambda tensor: _converted(tensor, architecture, quantisation), stored)
        for name, data, kind in track(
            converted, "Converting the model", len(stored), console=console, disable=not console.is_terminal
        ):
            if new_name := names.get_name(name, try_suffixes=(".weight", ".bias")):
                writer.add_tensor(new_name, data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_shape(writer: gguf.GGUFWriter, architecture: Architecture) -> None:
    writer.add_context_length(architecture.max_position_embeddings)
    writer.add_block_count(architecture.num_hidden_layers)
    writer.add_embedding_length(architecture.hidden_size)
    writer.add_feed_forward_length(architecture.intermediate_size)
    writer.add_head_count(architecture.num_attention_heads)
    writer.add_head_count_kv(architecture.num_key_value_heads)
    writer.add_layer_norm_rms_eps(architecture.rms_norm_eps)
    writer.add_rope_freq_base(architecture.rope_theta)
    if architecture.model_type == "granite":
        writer.add_attention_scale(architecture.attention_multiplier)
        writer.add_embedding_scale(architecture.embedding_multiplier)
        writer.add_residual_scale(architecture.residual_multiplier)
        writer.add_logit_scale(architecture.logits_scaling)


def _add_vocabulary(writer: gguf.GGUFWriter, architecture: Architecture, tokenizer_file: Path) -> None:
    tokenizer = json.loads(tokenizer_file.read_bytes())
    if (tokenizer.get("decoder") or {}).get("type") != "ByteLevel":
        raise unsupported("The local model's tokenizer is not a byte-level BPE.")
    model, added = tokenizer["model"], tokenizer["added_tokens"]
    spellings = {id_: text for text, id_ in model["vocab"].items()} | {token["id"]: token["content"] for token in added}
    kinds = {token["id"]: TokenType.CONTROL if token["special"] else TokenType.USER_DEFINED for token in added}
    splits_as_llama_3 = architecture.model_type == "llama" and "{1,3}" in str(tokenizer["pre_tokenizer"])
    ids = range(architecture.vocab_size)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("llama-bpe" if splits_as_llama_3 else _PRE_TOKENIZERS[architecture.model_type])
    writer.add_token_list([spellings.get(id_, f"[unused {id_}]") for id_ in ids])
    writer.add_token_types([kinds.get(id_, TokenType.NORMAL) for id_ in ids])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in model["merges"]])
    writer.add_add_bos_token(False)  # a template writes its own
    writer.add_bos_token_id(architecture.bos_token_id)
    writer.add_eos_token_id(architecture.eos_token_id)


def _tensors(weights_file: Path) -> Iterator[_Stored]:
    """A safetensors file is a length, a JSON header and raw data. Its library cannot map bfloat16 into numpy."""
    stored = np.memmap(weights_file, np.uint8, "r")
    data_start = 8 + int.from_bytes(stored[:8].tobytes(), "little")
    header = json.loads(stored[8:data_start].tobytes())
    header.pop("__metadata__", None)
    for name, entry in header.items():
        raw = np.asarray(stored[data_start:][slice(*entry["data_offsets"])])
        yield _Stored(name, raw, Kind[entry["dtype"]], entry["shape"])


def _converted(stored: _Stored, architecture: Architecture, quantisation: Kind) -> tuple[str, NDArray[Any], Kind]:
    tensor = gguf.dequantize(stored.raw, stored.kind).reshape(stored.shape)
    if stored.name.endswith(("q_proj.weight", "k_proj.weight")):
        tensor = _interleave_rotary_halves(tensor, architecture.hidden_size // architecture.num_attention_heads)
    kind = quantisation if tensor.ndim == 2 else Kind.F32
    return stored.name, gguf.quantize(tensor, kind), kind


def _interleave_rotary_halves(weight: NDArray[np.float32], head_size: int) -> NDArray[np.float32]:
    """Hugging Face rotates each row of a head with the one half a head away. llama.cpp rotates neighbours."""
    order = np.arange(len(weight)).reshape(-1, 2, head_size // 2).transpose(0, 2, 1)
    return weight[order.ravel()]
