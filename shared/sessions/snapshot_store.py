"""Stores a snapshot with only the data that differs from an earlier one, so that many files cost little."""

from math import isqrt

from shared.sessions.snapshot import Snapshot
from shared.stores.blobs import Blobs

_LISTED_WHOLE = 8


def load_snapshot(blobs: Blobs, key: str) -> Snapshot:
    stored = blobs.load(key, Snapshot)
    if stored.data_base is None:
        return stored
    base, own = blobs.load(stored.data_base, Snapshot).data, iter(stored.data)
    data = tuple(base[place] if place >= 0 else next(own) for place in stored.data_places)
    return stored.model_copy(update={"data": data, "data_base": None, "data_places": ()})


def save_snapshot(blobs: Blobs, snapshot: Snapshot, head: str | None) -> None:
    """`head` is the one that it follows. A base lists all its data, so no load takes more than two reads."""
    if head and len(snapshot.data) > _LISTED_WHOLE:
        base_key = blobs.load(head, Snapshot).data_base or head
        base = {ref.key: (place, ref) for place, ref in enumerate(blobs.load(base_key, Snapshot).data)}
        places = tuple(base[ref.key][0] if ref.key in base and base[ref.key][1] == ref else -1 for ref in snapshot.data)
        own = tuple(ref for ref, place in zip(snapshot.data, places, strict=True) if place < 0)
        if len(own) <= isqrt(2 * len(places)):
            snapshot = snapshot.model_copy(update={"data": own, "data_base": base_key, "data_places": places})
    blobs.save(str(snapshot.key), snapshot)
