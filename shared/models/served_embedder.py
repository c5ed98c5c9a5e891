"""Embeddings from a Foundry deployment or an OpenAI-compatible URL."""

from collections.abc import Sequence
from itertools import batched

import numpy as np
from numpy.typing import NDArray

from clearhead.core.text.unicode import well_formed
from shared.models.failures import naming_failures
from shared.models.servers import Server
from shared.models.transport import post

MAX_TEXT_BYTES = 8000
"""A token is at least a byte, so this fits the 8,191 tokens of OpenAI's embedders whatever the script."""
BATCH_TEXTS = 32
"""Keeps the largest batch under OpenAI's 300,000 tokens a request."""
TIMEOUT_S = 30


class ServedEmbedder:
    is_local = False

    def __init__(self, server: Server, name: str) -> None:
        self.name = name
        self._server = server

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if not texts:
            return np.empty((0, 0), np.float32)
        rows: list[list[float]] = []
        with naming_failures(self._server, self.name):
            for batch in batched(map(_acceptable, texts), BATCH_TEXTS, strict=False):
                reply = post(self._server, "embeddings", {"model": self.name, "input": list(batch)}, TIMEOUT_S)
                by_index = {item["index"]: item["embedding"] for item in reply["data"]}
                rows += [by_index[index] for index in range(len(batch))]
            vectors = np.array(rows, np.float32)
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
        return vectors


def _acceptable(text: str) -> str:
    """The service refuses an empty text as it does a long one."""
    return well_formed(text[:MAX_TEXT_BYTES]).encode()[:MAX_TEXT_BYTES].decode(errors="ignore") or " "
