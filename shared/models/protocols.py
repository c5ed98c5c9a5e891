"""What the rest of the product needs from an embedder."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Embedder(Protocol):
    name: str
    """Stored with every index: vectors of different embedders are never compared."""
    is_local: bool
    """It spends this process's CPU."""

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """One row of unit length for each text. A long text is cut to the model's limit. Raises Problem."""
