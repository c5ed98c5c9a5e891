"""Values kept and cost with caching, for several ways to fit recorded agent runs under a ceiling. No model is called.

    python -m benchmarks.window RUNS.json [--chats CASES.json] [--ceilings 5000 8000] [--libraries langchain]

RUNS.json maps any names to lists of runs, each a list of messages in OpenAI's format that opens with its instructions.
benchmarks/window_chats.py describes CASES.json. It needs uv, and installs LangChain and Headroom in temporary
environments. Values and cost are measured as by `clearhead replay`, at the calls whose history is over the ceiling.
benchmarks/window_methods.py has the baselines. LangChain's ClearToolUsesEdit has its defaults, and exact counts.
"""

import argparse
import json
import statistics
import time
from collections import Counter
from contextlib import ExitStack
from functools import cache, partial
from itertools import accumulate
from pathlib import Path

from benchmarks.window_chats import compare_chats, users_messages
from benchmarks.window_methods import Library, Run, appending, clearing, folding, newest, prompts_of, size
from clearhead.core.costs import cache_rule
from clearhead.core.text.tokens import REPLY_TOKENS, o200k
from clearhead.core.window.fold import fold
from shared.replay.measure import Recording

_TIMED_TOKENS = 100_000
_HOLD_NO_CEILING = ("Appending", "Headroom", "Headroom, with a frozen prefix")
_SWEPT_CEILINGS = range(30_000, 4000, -1000)


def as_one_session(runs: list[Run]) -> Run:
    """Under the first one's instructions. A last call that was never answered is left out."""
    sent = runs[0].sent[:1]
    for run in runs:
        sent += run.sent[1 : len(run.sent) - bool(run.messages[-1].tool_calls)]
    return Run(sent)


@cache
def recording_of(run: Run) -> Recording:
    return Recording(run, cache_rule("gpt-5.6"))


def score(run: Run, method, ceiling: int) -> Counter:
    """By the measure of `clearhead replay`."""
    recording, limit = recording_of(run), ceiling + REPLY_TOKENS
    found = recording.measure(prompts_of(method, run, ceiling), limit)
    calls, over = (sum(tokens > limit for tokens in one.sizes) for one in (recording.appending, found))
    return Counter(cost=found.cost_tokens, calls=calls, over=over, values=found.fates.total(), **found.fates)


def compare(title: str, runs: list[Run], ceiling: int, methods: dict) -> None:
    def total(method):
        return sum((score(run, method, ceiling) for run in runs), Counter())

    base = total(appending)
    print(f"\n{title}, ceiling {ceiling:,}: {base['calls']} calls over it, which use {base['values']} values\n")
    if not base["values"]:
        return
    print("| Method | Values kept | In context | Only as a name | Cost | Still over the ceiling |\n" + "|---" * 6 + "|")
    for name, method in methods.items():
        own = total(method)
        shares = [one / own["values"] for one in (own["kept"] + own["named"], own["kept"], own["named"])]
        cells = [name, *(f"{one:.1%}" for one in shares), f"{own['cost'] / base['cost']:.2f}"]
        print("|", " | ".join(cells), f"| {own['over'] / own['calls']:.0%} |", flush=True)


def compare_at_a_third(session: Run, methods: dict) -> None:
    """Each method at the highest ceiling that it holds for a third of the cost of appending."""
    print("\nOne session, at a third of the cost of appending\n")
    print("| Method | Ceiling | In context | Values kept | Cost |\n" + "|---" * 5 + "|")
    base = recording_of(session).appending.cost_tokens
    for name, method in methods.items():
        cells = ["none", "", "", ""]
        for ceiling in _SWEPT_CEILINGS:
            own = score(session, method, ceiling)
            if own["cost"] <= base / 3 and own["values"] and own["over"] <= 0.01 * own["calls"]:
                shares = (f"{one / own['values']:.1%}" for one in (own["kept"], own["kept"] + own["named"]))
                cells = [f"{ceiling:,}", *shares, f"{own['cost'] / base:.3f}"]
                break
        print("|", " | ".join([name, *cells]), "|", flush=True)


def time_folding(session: Run, ceilings: list[int]) -> None:
    """At each call in turn. A call that makes a new fold is the slowest."""
    sizes = accumulate(map(o200k().count_message, session.messages))
    end = next((at for at, tokens in enumerate(sizes, 1) if tokens >= _TIMED_TOKENS), len(session.messages))
    print(f"\nFolding up to {end} messages of {size(session.messages[:end]):,} tokens, in the last fifth of the calls:")
    for ceiling in ceilings:
        taken_ms = []
        for at in (one for one in session.calls if one <= end):
            started = time.process_time()
            fold(session.items[:at], ceiling, o200k())
            taken_ms.append(1000 * (time.process_time() - started))
        last = taken_ms[4 * len(taken_ms) // 5 :]
        print(f"  ceiling {ceiling:,}: median {statistics.median(last):.1f} ms of CPU time, {max(last):.1f} at most")


def langchain(stack: ExitStack) -> tuple[dict, dict]:
    prompts = Library(stack, "langchain==1.7.1", "tiktoken==0.14.0").prompts
    edited = partial(prompts, "langchain")
    return {
        "LangChain": edited,
        "LangChain, then the newest": lambda run, ceiling: newest(edited(run, ceiling), ceiling, 1),
    }, {"LangChain's trim_messages": partial(prompts, "langchain_trim")}


def headroom(stack: ExitStack) -> tuple[dict, dict]:
    compressed = Library(stack, "headroom-ai[code]==0.42.0", "onnxruntime>=1.24").prompts
    return {
        "Headroom": partial(compressed, "headroom"),
        "Headroom, with a frozen prefix": partial(compressed, "headroom_frozen"),
    }, {}


LIBRARIES = {"langchain": langchain, "headroom": headroom}
"""Each gives its methods for agents, and those for chats."""


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--chats", type=Path)
    parser.add_argument("--ceilings", type=int, nargs="+", default=[5000, 8000, 16_000, 24_000, 48_000])
    parser.add_argument("--libraries", nargs="*", choices=LIBRARIES, default=LIBRARIES, help="Headroom takes minutes")
    args = parser.parse_args()
    runs = [Run(sent) for group in json.loads(args.runs.read_bytes()).values() for sent in group]
    session = as_one_session(runs)
    sizes = [size(run.messages) for run in runs]
    print(f"{len(runs)} runs of {min(sizes):,} to {max(sizes):,} tokens.", end=" ")
    print(f"As one session: {size(session.messages):,} tokens and {len(session.calls)} calls.")
    time_folding(session, args.ceilings)
    methods = {
        "Appending": appending,
        "The newest, sliding": lambda run, ceiling: newest(appending(run, ceiling), ceiling, 1),
        "The newest, by halves": lambda run, ceiling: newest(appending(run, ceiling), ceiling, 0.5),
        "Clearing, as needed": partial(clearing, depth=1),
        "Clearing, by halves": partial(clearing, depth=0.5),
        "Clearhead": folding,
    }
    for_chats = {name: methods[name] for name in ("Clearhead", "The newest, sliding")}
    for_chats["The user's newest messages alone"] = users_messages
    with ExitStack() as stack:
        for name in args.libraries:
            own, own_for_chats = LIBRARIES[name](stack)
            methods, for_chats = methods | own, for_chats | own_for_chats
        if args.chats:
            compare_chats(json.loads(args.chats.read_bytes()), for_chats)
        for title, own in (("Single runs", runs), ("One session", [session])):
            for ceiling in args.ceilings:
                compare(title, own, ceiling, methods)
        compare_at_a_third(session, {name: one for name, one in methods.items() if name not in _HOLD_NO_CEILING})


if __name__ == "__main__":
    main()
