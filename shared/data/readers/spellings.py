"""The distinct texts of a column. Typing works on these, and spreads its result back over the rows."""

from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from shared.text.shapes import PLACEHOLDER

NULL_TEXT = pa.scalar(None, pa.string())

_INVISIBLE = "\0\u200b\u200e\u200f\ufeff "
_FULL_WIDTH = r"[０-９]"
_PROBE_SIZE = 400


def trimmed(texts: pa.Array) -> pa.Array:
    """Without padding, and null where nothing is left."""
    texts = pc.utf8_trim_whitespace(pc.utf8_trim(texts, _INVISIBLE))
    return pc.if_else(pc.equal(texts, ""), NULL_TEXT, texts)


def matches(texts: pa.Array, pattern: str) -> pa.Array:
    """False, not null, for an empty cell."""
    return pc.match_substring_regex(texts, pattern).fill_null(False)


def first_where(texts: pa.Array, mask: pa.Array) -> str | None:
    found = texts.filter(mask)
    return str(found[0].as_py()) if len(found) else None


@dataclass(frozen=True)
class Spellings:
    texts: pa.Array
    rows: pa.Array
    """For each row, the index of its text. Null for an empty cell."""

    @classmethod
    def of(cls, column: pa.Array) -> "Spellings":
        encoded = trimmed(column).dictionary_encode()
        return cls(encoded.dictionary, encoded.indices)

    def narrowed(self) -> "Spellings":
        """With full-width digits, as East Asian keyboards type them, in their ASCII forms."""
        wide = matches(self.texts, _FULL_WIDTH)
        if not wide.true_count:
            return self
        # Normalising would also turn 10³ into 103, so such cells stay as they are.
        safe = pc.and_not(wide, matches(self.texts, r"\p{No}"))
        return Spellings(pc.if_else(safe, pc.utf8_normalize(self.texts, "NFKC"), self.texts), self.rows)

    def spread(self, values: pa.Array) -> pa.Array:
        """From one value a spelling to one a row."""
        return values.take(self.rows)

    def count(self, mask: pa.Array) -> int:
        return int(self.spread(mask).true_count)

    def might_be(self, pattern: str) -> bool:
        """A cheap look at spellings from all over the column, which spares most text columns a full parse."""
        step = max(1, len(self.texts) // _PROBE_SIZE)
        return bool(matches(self.texts.take(pa.array(range(0, len(self.texts), step), pa.int64())), pattern).true_count)

    def mostly(self, mask: pa.Array) -> bool:
        """Whether these spellings fill at least as many rows as words do."""
        if mask.true_count in (0, len(mask)):
            return bool(mask.true_count)
        return self.count(mask) >= self.count(pc.invert(pc.or_(mask, self._placeholders)))

    @cached_property
    def _placeholders(self) -> pa.Array:
        return matches(self.texts, PLACEHOLDER)
