"""What a turn costs on a log, and on that log repeated 10 and 100 times.

    python -m benchmarks.growth LOG "A question that matches it" [...] [--turns 15] [--cache-mb 512]

"Hello there" is always asked too. The model is scripted and instant, and the cost is the CPU time of the whole process:
the service, its caller and the model. The sizes alternate, so that all meet the same noise. The first asking of a
question is given apart from the later ones, which find the index and the digests in the cache.
"""

import argparse
import statistics
import time
from pathlib import Path

from benchmarks.rig import running

TIMES = (1, 10, 100)


def repeated(log, times):
    """Each copy's lines end in its own mark. Equal lines would be indexed once, which would flatter the result."""
    return b"".join(b"%s c%d\n" % (line, copy) for copy in range(times) for line in log.splitlines())


def take_turn(http, session, message):
    started = time.process_time()
    turn = http.post(f"/sessions/{session}/turns", json={"message": message}).raise_for_status().json()
    return 1000 * (time.process_time() - started), turn["receipt"]["prompt_tokens"]


def measure(http, log, message, turns):
    taken = {times: [] for times in TIMES}
    for times in TIMES:
        http.put(f"/sessions/s{times}/data/log", content=repeated(log, times)).raise_for_status()
    for _ in range(1 + turns):
        for times in TIMES:
            taken[times].append(take_turn(http, f"s{times}", message))
    later_ms = {times: statistics.median(cpu_ms for cpu_ms, _ in own[1:]) for times, own in taken.items()}
    for times, ((first_ms, tokens), *_) in taken.items():
        later = f"{later_ms[times]:.0f} ms | {later_ms[times] / later_ms[1]:.2f}"
        print(f"| {message} | {times} | {tokens:,} | {first_ms:.0f} ms | {later} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("log", type=Path)
    parser.add_argument("questions", nargs="+")
    parser.add_argument("--turns", type=int, default=15)
    parser.add_argument("--cache-mb", type=int, default=512)
    args = parser.parse_args()
    log, messages = args.log.read_bytes(), ["Hello there", *args.questions]
    print(f"{len(log):,} bytes in {len(log.splitlines()):,} lines.")
    print("| Message | Size | Prompt tokens | First turn | Later turns, median | Against size 1 |")
    print("|---" * 6 + "|")
    for message in messages:
        # Afresh for each, since a turn goes on from the questions before it.
        with running(cache_mb=args.cache_mb) as service:
            service.http.put("/sessions/warm/data/log", content=log).raise_for_status()
            take_turn(service.http, "warm", message)
            measure(service.http, log, message, args.turns)


if __name__ == "__main__":
    main()
