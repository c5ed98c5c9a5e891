"""Converts a Llama or SmolLM3 checkpoint from Hugging Face's layout to GGUF, the only format that llama.cpp loads."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import gguf
import numpy as np
from huggingface_hub import cached_assets_path
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track

from shared.models.checkpoint import Architecture, unsupported

QUANTISATION = gguf.GGMLQuantizationType.Q8_0
"""Half the size of the original, and no slower. Four bits are faster still, but change a small model's answers."""


def converted(architecture: Architecture, tokenizer_file: Path, weight_files: Sequence[Path]) -> Path:
    """Converts once, and keeps the result beside Hugging Face's cache."""
    versions = (f"{file.resolve()} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in weight_files)
    identity = hashlib.sha256(" ".join(versions).encode()).hexdigest()
    target = cached_assets_path("clearhead", "gguf") / f"{identity[:16]}-{QUANTISATION.name}.gguf"
    if not target.exists():
        # Renamed into place, so that neither a kill nor a second process leaves half a file.
        with TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder, target.name)
            _write(draft, architecture, tokenizer_file, weight_files)
            draft.replace(target)
    return target


def _write(target: Path, architecture: Architecture, tokenizer_file: Path, weight_files: Sequence[Path]) -> None:
    writer = gguf.GGUFWriter(target, architecture.model_type)
    _add_shape(writer, architecture)
    _add_vocabulary(writer, architecture, tokenizer_file)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, architecture.num_hidden_layers)
    for name, tensor in chain.from_iterable(map(_tensors, weight_files)):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            tensor = _interleave_rotary_halves(tensor, architecture.hidden_size // architecture.num_attention_heads)
        kind = QUANTISATION if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
        if new_name := names.get_name(name, try_suffixes=(".weight", ".bias")):
            writer.add_tensor(new_name, gguf.quantize(tensor, kind), raw_dtype=kind)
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


def _add_vocabulary(writer: gguf.GGUFWriter, architecture: Architecture, tokenizer_file: Path) -> None:
    """llama.cpp is given token ids, and needs this only to spell its output and to follow a schema."""
    tokenizer = json.loads(tokenizer_file.read_bytes())
    if (tokenizer.get("decoder") or {}).get("type") != "ByteLevel":
        raise unsupported("The local model's tokenizer is not a byte-level BPE.")
    model, added = tokenizer["model"], tokenizer["added_tokens"]
    spellings = {id_: text for text, id_ in model["vocab"].items()} | {token["id"]: token["content"] for token in added}
    special = {token["id"] for token in added if token["special"]}
    ids = range(architecture.vocab_size)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("default")
    writer.add_token_list([spellings.get(id_, f"[unused {id_}]") for id_ in ids])
    writer.add_token_types([gguf.TokenType.CONTROL if id_ in special else gguf.TokenType.NORMAL for id_ in ids])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in model["merges"]])
    writer.add_bos_token_id(architecture.bos_token_id)
    writer.add_eos_token_id(architecture.eos_token_id)


def _tensors(weights_file: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """A safetensors file is a length, a JSON header and raw data. Its library cannot map bfloat16 into numpy."""
    stored = np.memmap(weights_file, np.uint8, "r")
    data_start = 8 + int.from_bytes(stored[:8].tobytes(), "little")
    header = json.loads(stored[8:data_start].tobytes())
    header.pop("__metadata__", None)
    console = Console(stderr=True)
    for name, entry in track(header.items(), "Converting the model", console=console, disable=not console.is_terminal):
        raw = np.asarray(stored[data_start:][slice(*entry["data_offsets"])])
        yield name, gguf.dequantize(raw, gguf.GGMLQuantizationType[entry["dtype"]]).reshape(entry["shape"])


def _interleave_rotary_halves(weight: NDArray[np.float32], head_size: int) -> NDArray[np.float32]:
    """Hugging Face rotates each row of a head with the one half a head away. llama.cpp rotates neighbours."""
    order = np.arange(len(weight)).reshape(-1, 2, head_size // 2).transpose(0, 2, 1)
    return weight[order.ravel()]
