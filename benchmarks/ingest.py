"""Time and memory to ingest a file, and the CPU time of a turn as the data grows.

    python -m benchmarks.ingest [FILE ...]

With no file, it makes JSON, CSV, log and text files of 2 MB and 25 MB. Each is ingested in a process of its own.
"""

import json
import mimetypes
import random
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from multiprocessing import get_context
from pathlib import Path

from benchmarks.rig import running

WORDS = ["parcel", "depot", "refund", "window", "seller", "invoice", "courier", "damaged", "label", "return", "delay"]


def order(n, chance):
    items = [
        {"name": chance.choice(WORDS), "price": chance.randrange(99999) / 100} for _ in range(chance.randint(1, 3))
    ]
    return {
        "order": f"W{n:07}",
        "placed": f"2026-{n % 12 + 1:02}-{n % 28 + 1:02}",
        "city": f"City {n % 50}",
        "items": items,
    }


def sentence(chance):
    return " ".join(chance.choices(WORDS, k=12)).capitalize() + f" {chance.randrange(10**6)}."


MAKERS = {
    "json": ("[", lambda n, chance: json.dumps(order(n, chance)) + ",\n", "{}]"),
    "csv": ("order,city,total\n", lambda n, chance: f"W{n:07},City {n % 50},{chance.randrange(99999) / 100}\n", ""),
    "log": ("", lambda n, chance: f"2026-03-01T10:{n % 60:02}:00Z INFO W{n:07} {sentence(chance)}\n", ""),
    "txt": ("", lambda n, chance: " ".join(sentence(chance) for _ in range(4)) + "\n\n", ""),
}


def make(folder, kind, megabytes):
    opening, record, closing = MAKERS[kind]
    path, chance = folder / f"{megabytes}mb.{kind}", random.Random(0)
    with path.open("w") as file:
        size = file.write(opening)
        for n in count():
            if (size := size + file.write(record(n, chance))) > megabytes * 10**6:
                break
        file.write(closing)
    return path


def put(http, session, path):
    headers = {"Content-Type": mimetypes.guess_file_type(path)[0] or "text/plain"}
    http.put(f"/sessions/{session}/data/orders", content=path.read_bytes(), headers=headers).raise_for_status()


def ingest_once(path):
    with running() as service:
        service.http.post("/sessions/warm/turns", json={"message": "What is a?", "data": {"d": [{"a": 1}]}})
        started, cpu_started = time.perf_counter(), time.process_time()
        put(service.http, "s", path)
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        return time.perf_counter() - started, time.process_time() - cpu_started, peak_mb


def turn_times(small, large):
    """Turns on the two sizes alternate, so that both meet the same noise."""
    times = {small: [], large: []}
    with running() as service:
        for path in times:
            put(service.http, path.name, path)
        for n in range(30):
            question = [f"What is the price of the items in order W{n * 97:07}?", f"How many orders go to City {n}?"][
                n % 2
            ]
            for path, taken in times.items():
                started = time.process_time()
                service.http.post(f"/sessions/{path.name}/turns", json={"message": question}).raise_for_status()
                taken.append(time.process_time() - started)
    return [statistics.median(taken) * 1000 for taken in times.values()]


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = list(map(Path, sys.argv[1:])) or [make(folder, kind, size) for kind in MAKERS for size in (2, 25)]
        for path in paths:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                wall_s, cpu_s, peak_mb = process.submit(ingest_once, path).result()
            taken = f"{wall_s:.1f} s ({cpu_s:.1f} s of CPU time)"
            print(f"{path.name}: {taken}, peak memory of the whole service {peak_mb:.0f} MB", flush=True)
        if not sys.argv[1:]:
            small_ms, large_ms = turn_times(make(folder, "json", 2), make(folder, "json", 20))
            print(
                f"CPU time a turn: {small_ms:.0f} ms on 2 MB, {large_ms:.0f} ms on 20 MB ({large_ms / small_ms:.2f}x)"
            )


if __name__ == "__main__":
    main()
