"""all-MiniLM-L6-v2, run in process on ONNX Runtime."""

import os
from collections.abc import Sequence
from threading import Lock

import numpy as np
from cachetools import TTLCache, cachedmethod
from numpy.typing import NDArray

from clearhead.core.text.unicode import well_formed
from clearhead.local.hub import local_extra, model_file
from clearhead.local.tokenizers import read_vocabulary

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
MAX_TOKENS = 256
MAX_CHARS = 16 * MAX_TOKENS
"""Spares the tokenizer text that would be cut anyway."""


class MiniLM:
    name = "all-MiniLM-L6-v2-int8"
    is_local = True

    def __init__(self) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # the call below comes too late for start-up events
        with local_extra():
            import onnxruntime
            from tokenizers import Truncation

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Idle threads spin by default, and would take the cores from the chat model.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # A turn's message is embedded for recall, and again when it is stored.
        self._recent: TTLCache[int, NDArray[np.float32]] = TTLCache(256, 600)
        self._lock = Lock()
        self._vocabulary = read_vocabulary(REPOSITORY)
        self._truncation = Truncation(MAX_TOKENS)
        weights = model_file(REPOSITORY, "onnx/model_quantized.onnx")
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        # One text a run: the model quantises each batch by its own range, so a vector would depend on its company.
        return np.array([self._vector(text) for text in texts], np.float32).reshape(-1, DIMENSIONS)

    @cachedmethod(lambda self: self._recent, key=lambda _, text: hash(text), lock=lambda self: self._lock)
    def _vector(self, text: str) -> NDArray[np.float32]:
        encoding = self._vocabulary.encode(well_formed(text[:MAX_CHARS]), padding=None, truncation=self._truncation)
        ids = np.array([encoding.ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector: NDArray[np.float32] = self._session.run(None, inputs)[0][0].mean(axis=0)
        vector /= np.linalg.norm(vector)
        return vector
