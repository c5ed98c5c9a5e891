"""Appending everything against delegating to subagents, on a real local model.

    python -m benchmarks.delegation [--model NAME] [--seeds N]

A shift report arrives with each of eight turns, and each turn asks about a planted fault. From the sixth turn on, it
is one in an earlier report that no turn has asked about. Clearhead is told to read all of the text, so it fans out.
"""

import argparse
import random
from pathlib import Path

from benchmarks.rig import running
from clearhead.client import SessionClient, local_http
from shared.runtime import runtime
from shared.suites.baseline import said
from shared.suites.cases import CaseTurn, Expected
from shared.suites.scorers import is_right
from shared.suites.seeded import filler
from shared.suites.start import baseline_of

MACHINES = ("boiler", "conveyor", "crane", "compressor", "furnace", "lathe", "mixer", "turbine")
FIRST_DELEGATED = 6


def session(seed):
    chance, talk = random.Random(seed), filler(seed)
    minutes, machines = chance.sample(range(101, 400), 8), chance.sample(MACHINES, 8)
    report_of = [*range(FIRST_DELEGATED - 1), *chance.sample(range(FIRST_DELEGATED - 1), 3)]
    for turn in range(len(report_of)):
        paragraphs = [" ".join(next(talk)) for _ in range(8)]
        for at in (at for at, report in enumerate(report_of) if report == turn):
            fault = f"The {machines[at]} broke down and stood idle for {minutes[at]} minutes."
            paragraphs.insert(chance.randrange(len(paragraphs)), fault)
        yield CaseTurn(
            message=f"For how many minutes was the {machines[turn]} out of action?",
            data={f"report {turn + 1}": "\n\n".join(paragraphs)},
            expect=Expected(number=minutes[turn], rivals=minutes),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--seeds", type=int, default=4)
    args, outcomes = parser.parse_args(), []
    with running(scripted=False, local_model=args.model, profiles=Path(__file__).with_name("profiles")) as service:
        baseline, http = baseline_of(runtime(), "small"), local_http(str(service.http.base_url.join("/")))
        for seed in range(args.seeds):
            history, turns = [], list(session(seed))
            appended = []
            for turn in turns:
                history.append(said(turn))
                appended.append(baseline.ask(history, turn).text)
            for number, (turn, theirs) in enumerate(zip(turns, appended, strict=True), 1):
                exhaustive = number >= FIRST_DELEGATED
                result = SessionClient(http, f"s{seed}", "small").turn(
                    turn.message, data=turn.data, exhaustive=exhaustive
                )
                if exhaustive:
                    outcomes.append((is_right(turn.expect, theirs or ""), is_right(turn.expect, result.answer)))
                    print(
                        seed,
                        number,
                        outcomes[-1],
                        repr(theirs),
                        repr(result.answer),
                        result.receipt.subagents,
                        flush=True,
                    )
    print(f"{args.model}, turns 6 to 8 of {args.seeds} sessions:")
    appending, delegating = map(sum, zip(*outcomes, strict=True))
    print(f"Of {len(outcomes)}, appending got {appending} right, and delegating {delegating}.")
    print(f"Only delegating: {outcomes.count((False, True))}. Only appending: {outcomes.count((True, False))}.")


if __name__ == "__main__":
    main()
