"""Clearhead, Pydantic AI Harness and deepagents on the same files and questions, with an ideal scripted reader.

    python -m benchmarks.peers CASES.json DATA_FOLDER [--repeats 3] [--turns TURNS.jsonl] [--alone]

CASES.json is as for benchmarks.accuracy. It needs uv, and installs each system in a temporary environment.
Each has a window of 128,000 tokens. Harness has ToolOutputLimits and compaction, and deepagents its file system.
The reader `search` searches for the question's words and then reads. `code` also writes a program for a mean.
`direct` reads the right line without looking for it, which no model could.
"""

import argparse
import json
import statistics
from collections import defaultdict
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path

from benchmarks.peers.leads import Averaged, find_leads
from benchmarks.peers.reader import unseen
from benchmarks.peers.script import ScriptedModel, given
from benchmarks.peers.systems import Clearhead, start_peers
from benchmarks.scorer import gives
from tests.model_server import prompt_tokens

_STYLES = ("search", "code", "direct")


def play(model, arms, case, content, session, loads_s):
    """One session for each arm. Each question goes to all of them before the next, in an order that rotates."""
    text, questions = content.decode(), case["questions"]
    lines, last_call = text.split("\n"), {}
    for system, style in arms:
        model.expect_loading()
        loads_s[system.name, style].append(system.load(f"{session}-{style}", case, content, style) - model.busy_s)
        last_call[system, style] = model.calls[-1] if model.calls else None
    for number, question in enumerate(questions):
        asked, expected = question["ask"], question["expect"]
        leads = find_leads(text, f"{questions[number - 1]['ask'] if number else ''} {asked}", expected)
        for system, style in arms[number % len(arms) :] + arms[: number % len(arms)]:
            model.expect_question(
                system.dialect, style, case["name"], lines, leads, f"{', '.join(map(str, expected))}."
            )
            taken_s, calls = system.ask(f"{session}-{style}", asked), model.calls
            yield {
                "system": system.name,
                "reader": style,
                "number": number + 1,
                "ask": asked,
                "reached": reached(given(calls[-1]).replace(asked, ""), expected, leads, lines),
                "round_trips": len(calls),
                "tokens": sum(map(prompt_tokens, calls)),
                "new_tokens": sum(map(new_tokens, [last_call[system, style], *calls], calls)),
                "largest_tokens": max(map(prompt_tokens, calls)),
                "overhead_ms": (taken_s - model.busy_s) * 1000,
                "last_message": calls[-1]["messages"][-1]["content"],
            }
            last_call[system, style] = calls[-1]


def reached(prompt, expected, leads, lines):
    """`inputs` means that the model has every number of a mean, and must do the arithmetic itself."""
    if all(gives(prompt, value, fewest_decimals=2) for value in expected):
        return "answer"
    complete = leads and all(isinstance(lead, Averaged) and not unseen(lead, lines, prompt) for lead in leads)
    return "inputs" if complete else "nothing"


def new_tokens(before, call):
    """Those after the messages shared with the call before: the least that any prompt cache misses."""
    if not before or before.get("tools") != call.get("tools"):
        return prompt_tokens(call)
    pairs = zip(before["messages"], call["messages"], strict=False)
    shared = [message for message, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
    return prompt_tokens(call) - prompt_tokens(call | {"messages": shared})


def report(turns, loads_s, repeats):
    def row(*cells):
        print("|", " | ".join(cells), "|")

    heads = ("System", "Reader", "Answer reached", "Inputs only", "Round trips, mean", "Tokens, median", "Tokens, mean")
    heads += ("First question, median", "New tokens, median", "Largest prompt", "Overhead, median", "Loading, median")
    row(*heads)
    row(*["---"] * len(heads))
    for (system, style), taken_s in loads_s.items():
        own = [turn for turn in turns if (turn["system"], turn["reader"]) == (system, style)]
        column = {key: [turn[key] for turn in own] for key in own[0]}
        row(
            system,
            style,
            f"{column['reached'].count('answer') / repeats:g}/{len(own) // repeats}",
            f"{column['reached'].count('inputs') / repeats:g}",
            f"{statistics.mean(column['round_trips']):.2f}",
            f"{statistics.median(column['tokens']):,.0f}",
            f"{statistics.mean(column['tokens']):,.0f}",
            f"{statistics.median(turn['tokens'] for turn in own if turn['number'] == 1):,.0f}",
            f"{statistics.median(column['new_tokens']):,.0f}",
            f"{max(column['largest_tokens']):,}",
            f"{statistics.median(column['overhead_ms']):,.0f} ms",
            f"{statistics.median(taken_s) * 1000:,.0f} ms",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--turns", type=Path, help="a file for each turn's figures and last message, as JSON Lines")
    parser.add_argument("--alone", action="store_true", help="only Clearhead, from this environment: installs nothing")
    args = parser.parse_args()
    cases, turns, loads_s = json.loads(args.cases.read_text())["evidence"], [], defaultdict(list)
    with ExitStack() as stack:
        model = stack.enter_context(ScriptedModel())
        arms = [(Clearhead(stack, model, install=not args.alone), "none")]
        arms += [] if args.alone else [(peer, style) for peer in start_peers(stack, model) for style in _STYLES]
        for number, case in enumerate(cases * args.repeats):
            turns += play(model, arms, case, (args.folder / case["file"]).read_bytes(), f"s{number}", loads_s)
    if args.turns:
        args.turns.write_text("".join(f"{json.dumps(turn)}\n" for turn in turns))
    report(turns, loads_s, args.repeats)


if __name__ == "__main__":
    main()
