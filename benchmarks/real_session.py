"""Twenty turns over a real table, on a real local model: Clearhead beside appending everything.

    python -m benchmarks.real_session TABLE.csv COLUMN [--model NAME] [--seed N]

The table's first column is a date. A week of its rows arrives with each turn, and each turn asks for COLUMN on a random
day of those that have arrived.
"""

import argparse
import csv
import random
from contextlib import nullcontext
from pathlib import Path

from benchmarks.rig import running
from clearhead.cli.warm_up import load_models
from clearhead.client import connect
from clearhead.demo.comparison import compare
from shared.runtime import runtime
from shared.suites.cases import CaseTurn, Expected

TURNS, ROWS_A_TURN = 20, 7


def questions(path, column, seed):
    header, *lines = path.read_text("utf-8-sig").splitlines()
    rows, chance = list(csv.DictReader([header, *lines])), random.Random(seed)
    for turn in range(1, TURNS + 1):
        arrived = rows[: turn * ROWS_A_TURN]
        row, week = chance.choice(arrived), lines[len(arrived) - ROWS_A_TURN : len(arrived)]
        yield CaseTurn(
            message=f"What was {column} on {next(iter(row.values()))}?",
            data={f"week {turn}": "\n".join([header, *week])},
            expect=Expected(number=row[column], rivals=[float(other[column]) for other in arrived]),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("column")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    with running(scripted=False, local_model=args.model, profiles=Path(__file__).with_name("profiles")) as service:
        profile, asked = runtime().profile("small").profile, list(questions(args.table, args.column, args.seed))
        load_models(runtime(), profile)
        with connect(str(service.http.base_url.join("/")), "s", "small") as session:
            found = compare(args.seed, asked, session, runtime().main_model(profile), profile, nullcontext)
    for name, side in (("Appending everything", found.appending), ("Clearhead", found.clearhead)):
        marks = "".join("+" if answer.right else "-" for answer in side.answers)
        print(f"{name}: {side.right}/{TURNS} right ({marks}), {side.input_tokens:,} tokens sent, ", end="")
        print(f"{side.peak_fill:.0%} fill at most, {side.elapsed_s:.0f} s.")


if __name__ == "__main__":
    main()
