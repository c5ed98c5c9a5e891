"""Eight subagents against one, on a scripted model that takes a fixed time for each call.

python -m benchmarks.fan_out
"""

import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.rig import running
from tests.subagents.test_fan_out import QUESTION, corpus, reader

DELAY_S = 1
REPEATS = 5


def slow_reader(request):
    time.sleep(DELAY_S)
    return reader(request)


def main():
    with TemporaryDirectory() as profiles:
        # Each subagent is charged at its ceiling, so these budgets pay for exactly one and exactly eight.
        for count in (1, 8):
            Path(profiles, f"of{count}.yaml").write_text(f"subagents: {{max_tokens: {1200 * count}}}")
        with running(context_window=4000, embeddings="off", profiles=profiles) as service:
            service.model.reply, times = slow_reader, {1: [], 8: []}
            for repeat in range(REPEATS):
                for count, taken in times.items():
                    session = f"/sessions/s{repeat}-{count}"
                    service.http.put(f"{session}/data/reports", content=corpus(200, 5)[0]).raise_for_status()
                    started = time.perf_counter()
                    asked = {"message": QUESTION, "profile": f"of{count}", "exhaustive": True}
                    turn = service.http.post(f"{session}/turns", json=asked)
                    taken.append(time.perf_counter() - started)
                    assert turn.json()["receipt"]["subagents"]["subagents"] == count
    one, eight = (statistics.median(taken) for taken in times.values())
    # A turn also has the answering call, which would flatter the ratio.
    print(f"A turn with one subagent: {one:.2f} s. With eight: {eight:.2f} s.")
    print(f"Less the answering call's {DELAY_S} s: {(eight - DELAY_S) / (one - DELAY_S):.2f} times as long.")


if __name__ == "__main__":
    main()
