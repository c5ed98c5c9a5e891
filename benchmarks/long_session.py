"""What a turn costs late in a long session, against what it cost early, with caches on and off.

    python -m benchmarks.long_session [--turns 1000]

The model is scripted and instant. Every fourth turn asks about an old message, and every tenth changes a fact. The 20
turns around turn 20 are taken in a second session, alternating with the last 20, so that both meet the same noise.
"""

import argparse
import json
import random
import statistics
import time
from collections import Counter

from benchmarks.rig import running
from shared.runtime import runtime
from shared.sessions.document import Address

WINDOW = 20
GOODS = ["lamp", "kettle", "bicycle", "blanket", "printer", "guitar", "tent", "mirror", "drill", "teapot"]
EVENTS = ["left the depot", "was held at customs", "arrived dented", "went to a neighbour", "was sent back"]


class Metered:
    """Stands in for a store, and counts its calls and the bytes of its blobs."""

    def __init__(self, store, counts):
        self._store, self._counts = store, counts

    def __getattr__(self, name):
        def call(*arguments):
            result = getattr(self._store, name)(*arguments)
            self._counts["storage operations"] += 1
            self._counts["blob KB read"] += len(result) / 1000 if isinstance(result, bytes) else 0
            self._counts["blob KB written"] += len(arguments[1]) / 1000 if name == "create" else 0
            return result

        return call


def request(turn):
    chance = random.Random(turn)
    if turn % 4 == 0:
        return {"message": f"What happened to parcel {10_000 + 4 * chance.randrange(turn // 4) + 1}?"}
    told = f"Parcel {10_000 + turn}, with the {chance.choice(GOODS)}, {chance.choice(EVENTS)}."
    facts = {f"slot {turn // 10 % 5}": f"BAY-{turn:04}"} if turn % 10 == 1 else {}
    return {"message": told, "facts": facts}


def measure(turns, cache_mb):
    with running(max_prompt_tokens=2000, cache_mb=cache_mb) as service:
        sessions, counts = runtime().sessions, Counter()
        sessions.store, sessions.blobs.raw = Metered(sessions.store, counts), Metered(sessions.blobs.raw, counts)

        def take(session, turn):
            counts.clear()
            wall, cpu = time.perf_counter(), time.process_time()
            reply = service.http.post(f"/sessions/{session}/turns", json=request(turn)).raise_for_status().json()
            times = {"wall ms": 1000 * (time.perf_counter() - wall), "CPU ms": 1000 * (time.process_time() - cpu)}
            used = dict(counts)
            stored = sessions.store.read(Address("default", session).document_id).body
            service.model.calls.clear()
            sizes = {"prompt tokens": reply["receipt"]["prompt_tokens"], "document bytes": len(json.dumps(stored))}
            return Counter(sizes | used | times)

        before = [take("long", turn) for turn in range(1, turns - WINDOW + 1)]
        for turn in range(1, WINDOW // 2 + 1):
            take("short", turn)
        steps = range(1, WINDOW + 1)
        pairs = [(take("short", WINDOW // 2 + step), take("long", turns - WINDOW + step)) for step in steps]

    print(f"CLEARHEAD_CACHE_MB={cache_mb}: means of {WINDOW} turns around turn 20, and up to turn {turns}")
    for name in pairs[0][1]:
        early, late = (statistics.mean(pair[side][name] for pair in pairs) for side in (0, 1))
        print(f"  {name}: {early:.1f} and {late:.1f}" + (f" ({late / early:.2f}x)" if early else ""))
    print(f"  largest prompt: {max(one['prompt tokens'] for one in before)} tokens", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--turns", type=int, default=1000)
    turns = parser.parse_args().turns
    for cache_mb in (512, 0):
        measure(turns, cache_mb)


if __name__ == "__main__":
    main()
