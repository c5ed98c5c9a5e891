"""How well and how fast a local model reads Clearhead's evidence and calls its tools, through the whole service.

    python -m benchmarks.local_models DATA_FOLDER [--model NAME] [--parts values lay sql] [--only N ...] [--no-tools]

DATA_FOLDER holds fhir/ (Synthea), tables/seattle-weather.csv, tau/ (tau-bench) and sql/ (Defog's sql-eval: cases.json,
and a folder of CSV files for each database). Each question has a session of its own. Every model is given the same
window, and so as much evidence. A lone value must stand in the answer's first sentence, and every cell of a SQL result
somewhere in the answer.
"""

import argparse
import json
import os
import re
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.rig import running
from benchmarks.scorer import gives
from clearhead.cli.warm_up import load_models
from shared.profiles.loader import DEFAULT
from shared.runtime import runtime
from shared.settings import Settings

WINDOW_TOKENS, OUTPUT_TOKENS = 8192, 160
MEDIA_TYPES = {".json": "application/json", ".csv": "text/csv", ".md": "text/markdown"}

VALUES = [
    ("fhir/jerrell.json", "What was his last hemoglobin A1c?", 6.144078591784147),
    ("tables/seattle-weather.csv", "How much precipitation was there on 2014-03-05?", 46.7),
    ("tau/retail_orders.json", "What was the price of the perfume in order W8496475?", 326.74),
    ("tau/retail_policy.md", "After I cancel an order, how long until I get my refund?", "5 to 7"),
]
LAY = [
    ("fhir/lea.json", "Which blood thinner is she on?", "Warfarin"),
    ("fhir/margery.json", "Which water pill does she take?", "Hydrochlorothiazide"),
    ("fhir/jerrell.json", "Which chemo drug has he had?", "Docetaxel"),
    ("fhir/margery.json", "What does she take for her bones?", "Alendron"),
]
SQL_CASES = (5, 9, 23, 7)
"""Places in sql/cases.json, with short results and no undefined abbreviations. The second and the last need a join."""


class Question(NamedTuple):
    files: list[Path]
    ask: str
    expect: list[str | float]


def questions(part, folder):
    if part != "sql":
        return [Question([folder / file], ask, [value]) for file, ask, value in {"values": VALUES, "lay": LAY}[part]]
    cases = json.loads((folder / "sql/cases.json").read_text())
    return [
        Question(
            sorted((folder / "sql" / case["database"]).glob("*.csv")),
            case["ask"],
            [cell for row in case["rows"] for cell in row],
        )
        for case in (cases[at] for at in SQL_CASES)
    ]


def play(http, session, question):
    for file in question.files:
        headers = {"Content-Type": MEDIA_TYPES[file.suffix]}
        http.put(f"{session}/data/{file.name}", content=file.read_bytes(), headers=headers).raise_for_status()
    started, cpu_started = time.monotonic(), time.process_time()
    response = http.post(f"{session}/turns", json={"message": question.ask})
    while response.status_code == 202:
        time.sleep(float(response.headers["Retry-After"]))
        response = http.get(http.base_url.join(response.headers["Location"]))
    times = {"elapsed_s": round(time.monotonic() - started), "cpu_s": round(time.process_time() - cpu_started)}
    if response.status_code != 200:
        return {"error": response.text, "shown": False, "right": False, "calls": [], **times}
    turn = response.json()
    prompts = http.get(f"{session}/turns/{turn['turn']}").json()["prompts"]
    messages = prompts[-1]["messages"]
    return {
        "answer": turn["answer"],
        "shown": holds("\n".join(message["content"] or "" for message in messages), question.expect),
        "right": holds(
            first_sentence(turn["answer"]) if len(question.expect) == 1 else turn["answer"], question.expect
        ),
        "calls": [call["function"] for one in messages for call in one.get("tool_calls", ())],
        "results": [message["content"][:200] for message in messages if message["role"] == "tool"],
        "tokens": turn["receipt"]["prompt_tokens"],
        **times,
    }


def first_sentence(answer):
    """A small model that rambles on names every value in the end."""
    return re.split(r"\.\s", answer)[0]


def holds(text, values):
    return all(gives(text, value, fewest_decimals=1) for value in values)


def summary(part, results):
    total = {key: sum(result[key] for result in results) for key in ("right", "shown", "elapsed_s", "cpu_s")}
    return (
        f"== {part}: {total['right']} of {len(results)} right, {total['shown']} in the last prompt, "
        f"{sum(bool(result['calls']) for result in results)} with a tool call. "
        f"{total['elapsed_s']} s, {total['cpu_s']} s of CPU, load average {os.getloadavg()[0]:.1f}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--model", default=Settings.model_fields["local_model"].default)
    parser.add_argument("--parts", nargs="+", choices=("values", "lay", "sql"), default=("values", "lay", "sql"))
    parser.add_argument("--only", nargs="+", type=int, metavar="N", help="the questions of each part to ask, from 1")
    parser.add_argument("--no-tools", action="store_true", help="offer neither query nor read")
    args = parser.parse_args()
    profile = {"models": {"max_output_tokens": OUTPUT_TOKENS}, "evidence": {"tools": not args.no_tools}}
    with TemporaryDirectory() as profiles:
        Path(profiles, f"{DEFAULT}.yaml").write_text(json.dumps(profile))
        settings = {"local_model": args.model, "context_window": WINDOW_TOKENS, "profiles": profiles}
        with running(scripted=False, **settings) as service:
            load_models(runtime(), runtime().profile(DEFAULT).profile)
            for part in args.parts:
                results = []
                for number, question in enumerate(questions(part, args.folder), start=1):
                    if args.only and number not in args.only:
                        continue
                    results.append(play(service.http, f"/sessions/{part}{number}", question))
                    print(json.dumps({"ask": question.ask, **results[-1]}), flush=True)
                print(summary(part, results), flush=True)


if __name__ == "__main__":
    main()
