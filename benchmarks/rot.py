"""Rot and its cure on a real model: a suite finds the knee and sets the ceiling, and sessions are played both ways.

    python -m benchmarks.rot URL FOLDER [--parts needle half ...]

URL is an OpenAI-compatible server with Granite 3.3 2B. FOLDER keeps the store, and gets each run's report and the
chart. A part that has completed there is not run again. The cases are the built-in clinical ones, with more questions
of each history, since a CPU takes minutes to read one.
"""

import argparse
import json
import statistics
import time
from itertools import islice
from pathlib import Path

from benchmarks.rig import running
from shared.calibration.scores import Score, chance_of_split
from shared.pages.charts import OURS, THEIRS, accuracy_marks
from shared.pages.plot import Chart, Panel
from shared.runtime import runtime
from shared.suites.runs import Runs
from shared.suites.seeded import FULL_SIZE_WINDOW_TOKENS, filler, seeded_case

MODEL = "ibm-granite/granite-3.3-2b-instruct"
NEEDLES, NEEDLE_QUESTIONS, LENGTHS = 3, 10, [700, 1300, 2000, 4000]
ROLES = ("user", "assistant")
SESSIONS = {"eighth": (8, 30), "quarter": (4, 30), "half": (2, 40)}
"""By part: what the record's size is divided by, and the session's turns. Each turn asks one question."""


def request_of(part):
    if part == "needle":
        cases = [seeded_case("clinical", "needle", n, more_questions=NEEDLE_QUESTIONS - 3) for n in range(NEEDLES)]
        visits = islice(filler("clinical", 1), 60)
        history = [{"role": role, "content": text} for one in visits for role, text in zip(ROLES, one, strict=True)]
        return {"suite": "needle", "cases": _plain(cases), "history": history, "lengths": LENGTHS, "positions": [0.5]}
    divisor, turns = SESSIONS[part]
    case = seeded_case("clinical", "session", part, FULL_SIZE_WINDOW_TOKENS // divisor, more_questions=turns - 8)
    return {"suite": "session", "cases": _plain([case])}


def _plain(cases):
    return [case.model_dump(mode="json", exclude_defaults=True) for case in cases]


def play(http, request, saved):
    started = http.post("/runs", json={"profile": "small", "concurrency": 1} | request).raise_for_status()
    path = started.headers["Location"].removeprefix("/api/v1")
    while (run := http.get(path).json())["status"] == "running":
        time.sleep(10)
    if run["status"] != "completed":
        raise SystemExit(run["reason"])
    saved.write_text(json.dumps(run, indent=1))
    saved.with_suffix(".html").write_text(http.get(f"{path}/report").text)


def pairs_of(saved):
    """Each question's answer when appending, and through Clearhead."""
    runs = Runs(runtime().sessions)
    run = runs.get(json.loads(saved.read_text())["id"])
    results = runs.results(run, range(run.estimate.cells))
    for theirs, ours in zip(results[::2], results[1::2], strict=True):
        yield from zip(theirs.observations, ours.observations, strict=True)


def compare(name, pairs):
    verdicts = [(theirs.right, ours.right) for theirs, ours in pairs]
    wins, losses = verdicts.count((False, True)), verdicts.count((True, False))
    sides = [Score.of(side) for side in zip(*verdicts, strict=True)]
    flags = [(ours.right, ours.flagged) for _, ours in pairs]
    print(
        f"{name}: appending {sides[0].right}, Clearhead {sides[1].right}, of {len(pairs)}.",
        f"Only Clearhead {wins}, only appending {losses}, p = {chance_of_split(wins, losses):.2g}.",
        f"Flagged: {flags.count((False, True))} wrong, {flags.count((True, True))} right.",
    )
    return sides


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url", metavar="URL")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--parts", nargs="*", choices=["needle", *SESSIONS], default=["needle", *SESSIONS])
    args = parser.parse_args()
    model = {"model_url": args.url, "model": MODEL, "tokenizer": MODEL, "context_window": FULL_SIZE_WINDOW_TOKENS}
    places = {"data_dir": args.folder / "store", "profiles": Path(__file__).with_name("profiles")}
    with running(scripted=False, turn_deadline_s=7200, **model, **places) as service:
        for part in args.parts:
            if not (saved := args.folder / f"{part}.json").exists():
                play(service.http, request_of(part), saved)
        played = {part: list(pairs_of(saved)) for part in SESSIONS if (saved := args.folder / f"{part}.json").exists()}
    for part, pairs in played.items():
        compare(part.capitalize(), pairs)
    if played:
        compare("All", [pair for pairs in played.values() for pair in pairs])
    by_doubling = {}
    for pair in (pair for pairs in played.values() for pair in pairs):
        by_doubling.setdefault(pair[0].prompt_tokens.bit_length(), []).append(pair)
    scores = {}
    for _, pairs in sorted(by_doubling.items()):
        length = int(round(statistics.median(theirs.prompt_tokens for theirs, _ in pairs), -2))
        scores[length] = compare(f"History of {length:,}", pairs)
    if scores:
        appending, clearhead = ({length: sides[at] for length, sides in scores.items()} for at in (0, 1))
        marks = accuracy_marks(appending, THEIRS, "Appending everything") + accuracy_marks(clearhead, OURS, "Clearhead")
        title = "Right answers of Granite 3.3 2B, with 95% intervals"
        panel = Panel(title, "Tokens in the session so far", marks, 1.04, list(scores), log_x=True)
        (args.folder / "rot.svg").write_text(Chart(panel).svg)


if __name__ == "__main__":
    main()
