"""Does Clearhead do harm? A local model answers each question through a turn, and again given all the data that fits.

    python -m benchmarks.answers DATA_FOLDER LAY_WORDS.json [--model NAME] [--parts lay sql large small] > answers.jsonl

DATA_FOLDER holds wtq/cases.json (WikiTableQuestions: {"small" and "large": [{"ask", "gold", "csv"}]}), sql/ (Defog's
sql-eval: cases.json, and a folder of CSV files for each database) and the charts that LAY_WORDS.json names, which is
{"lay_words": {FILE: [[question, label], ...]}}. The sample is seeded. Each answer is printed, and then the counts.
"""

import argparse
import json
import random
import re
import sys
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.fuzz import partial_ratio

from benchmarks.rig import running
from benchmarks.scorer import gives
from clearhead.client import SessionClient, local_http
from clearhead.core.text.cuts import longest_start
from clearhead.core.types.problem import Problem
from shared.calibration.scores import Score, chance_of_split
from shared.runtime import runtime
from shared.suites.baseline import said
from shared.suites.cases import CaseTurn
from shared.suites.start import baseline_of
from shared.types.read_options import ReadOptions

PROFILE, WINDOW_TOKENS, SEED = "answers", 8192, 18
SAMPLE = {"lay": 8, "sql": 6, "large": 4, "small": 22}
MOST_CELLS = 4
"""Of a SQL result, so that one sentence can hold it."""


class Question(NamedTuple):
    files: dict[str, str]
    ask: str
    expect: list[str | float]


def sample(part, folder, lay_words):
    """Questions on the same files come together, so that the model reads those once."""
    if part == "lay":  # all on one chart, the one with the most questions
        name, pairs = max(json.loads(lay_words.read_text())["lay_words"].items(), key=lambda chart: len(chart[1]))
        chart = json.dumps(json.loads((folder / name).read_bytes()), separators=(",", ":"))
        every = [Question({"chart.json": chart}, ask, [label]) for ask, label in pairs]
    elif part == "sql":
        every = [
            Question(
                {file.name: file.read_text() for file in sorted((folder / "sql" / case["database"]).glob("*.csv"))},
                case["ask"],
                cells,
            )
            for case in json.loads((folder / "sql/cases.json").read_text())
            if len(cells := [cell for row in case["rows"] for cell in row]) <= MOST_CELLS
        ]
    else:
        cases = json.loads((folder / "wtq/cases.json").read_text())[part]
        every = [Question({"table.csv": case["csv"]}, case["ask"], list(map(number, case["gold"]))) for case in cases]
    return [every[at] for at in sorted(random.Random(SEED).sample(range(len(every)), SAMPLE[part]))]


def number(text):
    return float(text.replace(",", "")) if re.fullmatch(r"-?[\d,]+(\.\d+)?", text) else text.strip('"')


def through_clearhead(http, name, question, profile):
    session = SessionClient(http, name, profile)
    for file, text in question.files.items():
        session.put(file, text.encode(), "application/json" if file.endswith(".json") else "text/csv", ReadOptions())
    try:
        result = session.turn(question.ask)
    except Problem as problem:
        return {"answer": "", "right": False, "flagged": True, "error": problem.code}
    messages = http.get(f"/api/v1/sessions/{name}/turns/{result.turn}").json()["prompts"][-1]["messages"]
    return {
        "answer": result.answer,
        "right": is_right(result.answer, question),
        "flagged": not result.grounding.holds,
        "tokens": result.receipt.prompt_tokens,
        "coverage": result.receipt.coverage,
        "calls": [call["function"] for message in messages for call in message.get("tool_calls", ())],
        "results": [message["content"][:300] for message in messages if message["role"] == "tool"],
    }


def given_all_that_fits(question):
    baseline = baseline_of(runtime(), PROFILE)
    model, files = baseline.model, {}
    # The same room for every question, so that those on one file share a prefix.
    room = model.budget.room_tokens - model.max_output_tokens - 300
    for name, text in question.files.items():
        if room > 0:
            files[name] = longest_start(text, model.count, room)
            room -= model.count(files[name]) + 15
    turn = CaseTurn(message=question.ask, data=files)
    answered = baseline.ask([said(turn)], turn)
    return {
        "answer": answered.text,
        "right": is_right(answered.text, question),
        "tokens": answered.prompt_tokens,
        "coverage": "whole" if files == question.files else "partial",
    }


def is_right(answer, question):
    """A lone value must be in the first sentence, since a model that rambles on names every value in the end."""
    text = re.split(r"(?<=.{20}[a-z]{2})\.\s|\n\n", answer)[0] if len(question.expect) == 1 else answer
    return all(gives(text, value, fewest_decimals=1) or is_misspelled(text, value) for value in question.expect)


def is_misspelled(text, value):
    """One chart says "Simvistatin", and a model may put that right."""
    return (
        isinstance(value, str)
        and value.isalpha()
        and len(value) > 9
        and partial_ratio(value.lower(), text.lower()) > 90
    )


def summary(name, pairs):
    ours, theirs = (Score.of(pair[side]["right"] for pair in pairs) for side in ("clearhead", "alone"))
    outcomes = [(pair["clearhead"]["right"], pair["alone"]["right"]) for pair in pairs]
    wins, losses = outcomes.count((True, False)), outcomes.count((False, True))
    flags = [(pair["clearhead"]["right"], pair["clearhead"]["flagged"]) for pair in pairs]
    return (
        f"{name}: of {len(pairs)}, Clearhead {ours.right} {ours.interval}, alone {theirs.right} {theirs.interval}. "
        f"Only Clearhead {wins}, only alone {losses}, p = {chance_of_split(wins, losses):.3f}. "
        f"Wrong with no flag: {flags.count((False, False))}. Right and flagged: {flags.count((True, True))}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("lay_words", type=Path, metavar="LAY_WORDS.json")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM3-3B:Q8_0")
    parser.add_argument("--profile", choices=(PROFILE, "answers-no-tools"), default=PROFILE)
    parser.add_argument("--parts", nargs="+", choices=SAMPLE, default=SAMPLE)
    args, every = parser.parse_args(), []
    settings = {"local_model": args.model, "context_window": WINDOW_TOKENS}
    with running(scripted=False, profiles=Path(__file__).with_name("profiles"), **settings) as service:
        http = local_http(str(service.http.base_url.join("/")))
        for part in args.parts:
            questions, pairs = sample(part, args.folder, args.lay_words), []
            alone = [given_all_that_fits(question) for question in questions]
            for at, question in enumerate(questions):
                ours = through_clearhead(http, f"{part}{at}", question, args.profile)
                asked = {"part": part, "ask": question.ask, "expect": question.expect}
                pairs.append(asked | {"clearhead": ours, "alone": alone[at]})
                print(json.dumps(pairs[-1]), flush=True)
            print(summary(part, pairs), file=sys.stderr, flush=True)
            every += pairs
    print(summary("all", every), file=sys.stderr)


if __name__ == "__main__":
    main()
