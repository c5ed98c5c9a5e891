"""Time and memory to ingest a file, and the CPU time of a turn as the data grows.

    python -m benchmarks.ingest [FILE ...]
    python -m benchmarks.ingest --formats [KIND ...] [--mb 6 60]

With no file, it makes JSON, CSV, log and text files of 2 MB and 25 MB. Each is ingested in a process of its own.
`--formats` uploads each format to `clearhead serve`, with no embeddings, and gives the outcome and the peak memory.
"""

import argparse
import json
import mimetypes
import random
import re
import resource
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.rig import running, serving
from tests.data import files
from tests.model_server import ModelServer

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


def cells(n, chance):
    return f"W{n:07}", f"City {n % 50}", chance.randrange(99999) / 100


MORE_TEXT = {
    "numbers": ("[", lambda n, chance: "0,", "0]"),
    "jsonl": ("", lambda n, chance: json.dumps(order(n, chance)) + "\n", ""),
    "digits": ("a,b,c,d,e,f,g,h\n", lambda n, chance: ",".join(map(str, chance.choices(range(999), k=8))) + "\n", ""),
    "xml": (
        "<all>",
        lambda *at: '<order id="{}"><city>{}</city><total>{}</total></order>\n'.format(*cells(*at)),
        "</all>",
    ),
    "html": (
        "<html><table>",
        lambda *at: "<tr><td>{}</td><td>{}</td><td>{}</td></tr>\n".format(*cells(*at)),
        "</table>",
    ),
}


def sheet(size, chance):
    row = "<row>" + "<c><v>{}</v></c>" * 3 + "</row>"
    rows = "".join(row.format(n, chance.randrange(99999) / 100, chance.random()) for n in range(size)).encode()
    empty = files.xlsx({"orders": [["order", "total", "share"]]})
    return files.rewritten(empty, "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b"</row>", b"</row>" + rows))


def columns(size, chance):
    totals = np.random.default_rng(0).integers(99999, size=size) / 100
    return files.parquet(
        {"order": [f"W{n:07}" for n in range(size)], "total": totals, "tax": totals / 5}, use_dictionary=False
    )


def document(size, chance):
    return files.docx("".join(files.paragraph(" ".join(sentence(chance) for _ in range(4))) for _ in range(size)))


def pages(size, chance):
    return files.pdf(*(files.printed(*(sentence(chance) for _ in range(50))) for _ in range(size // 50)))


PACKED = {"xlsx": sheet, "parquet": columns, "docx": document, "pdf": pages}
"""Their sizes are those of the compressed file, which holds nothing but data."""


def make(folder, kind, megabytes):
    if kind in PACKED:
        size = 50_000 * megabytes * 10**6 // len(PACKED[kind](50_000, random.Random(0)))
        (path := folder / f"{megabytes}mb.{kind}").write_bytes(PACKED[kind](size, random.Random(0)))
        return path
    opening, record, closing = (MAKERS | MORE_TEXT)[kind]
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


def upload_once(path):
    with ModelServer() as model, serving(sys.executable, model, embeddings="off") as (http, pid):
        started = time.perf_counter()
        reply = http.put("/sessions/s/data/orders", content=path.read_bytes())
        wall_s = time.perf_counter() - started
        peak_mb = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) // 1024
    outcome = f"stored as {reply.json()['read_as']}" if reply.is_success else reply.json()["code"]
    print(f"{path.name} ({path.stat().st_size / 1e6:.0f} MB): {outcome}, {wall_s:.1f} s, {peak_mb} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--formats", nargs="*", choices=[*MAKERS, *MORE_TEXT, *PACKED])
    parser.add_argument("--mb", nargs="+", type=int, default=[6, 60])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if given.formats is not None:
            for kind in given.formats or [*MAKERS, *MORE_TEXT, *PACKED]:
                for megabytes in given.mb:
                    upload_once(make(folder, kind, megabytes))
            return
        paths = given.files or [make(folder, kind, size) for kind in MAKERS for size in (2, 25)]
        for path in paths:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                wall_s, cpu_s, peak_mb = process.submit(ingest_once, path).result()
            taken = f"{wall_s:.1f} s ({cpu_s:.1f} s of CPU time)"
            print(f"{path.name}: {taken}, peak memory of the whole service {peak_mb:.0f} MB", flush=True)
        if not given.files:
            small_ms, large_ms = turn_times(make(folder, "json", 2), make(folder, "json", 20))
            print(
                f"CPU time a turn: {small_ms:.0f} ms on 2 MB, {large_ms:.0f} ms on 20 MB ({large_ms / small_ms:.2f}x)"
            )


if __name__ == "__main__":
    main()
