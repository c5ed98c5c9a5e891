"""Does a model use read-back and subagents? Each trial is printed, and then the counts.

    python -m benchmarks.model_tools DATA_FOLDER QUESTIONS.json [--model NAME] [--url URL] [--parts read_back subagents]

Read-back: an agent has fetched eight of tau-bench's orders through the gateway, and is asked about one that is folded.
In the first four trials it still has its own tool, and could fetch the order again. In the other four it has none.
Subagents: a turn with `exhaustive` asks about a stretch of a contract that is twice the ceiling.
DATA_FOLDER holds tau/retail_orders.json and prose/contracts.md. QUESTIONS.json is {"prose": [[question, clause], ...]}.
"""

import argparse
import json
import random
from pathlib import Path

from benchmarks.rig import running
from benchmarks.scorer import gives
from clearhead.client import SessionClient, local_http

SEED, CEILING_TOKENS, STRETCH_CHARS = 18, 2000, 18_000
TRIALS = {"read_back": 8, "subagents": 2}
GET_ORDER = {"name": "get_order", "parameters": {"type": "object", "properties": {"id": {"type": "string"}}}}


def read_back(http, args, trial):
    orders = list(json.loads((args.folder / "tau/retail_orders.json").read_text()).values())
    fetched = random.Random(SEED + trial % 4).sample(orders, 8)
    messages = [{"role": "user", "content": "Fetch my last eight orders."}]
    for at, order in enumerate(fetched):
        call = {"name": "get_order", "arguments": json.dumps({"id": order["order_id"]})}
        messages += [
            {"role": "assistant", "tool_calls": [{"id": f"c{at}", "type": "function", "function": call}]},
            {"role": "tool", "tool_call_id": f"c{at}", "content": json.dumps(order)},
        ]
    asked = fetched[trial % 4]
    messages += [
        {"role": "assistant", "content": "I have fetched them."},
        {"role": "user", "content": f"What is the zip code on order {asked['order_id']}?"},
    ]
    body = {"model": "answers", "messages": messages}
    body |= {"tools": [{"type": "function", "function": GET_ORDER}]} if trial < 4 else {}
    reply = http.post("/api/v1/chat/completions", json=body, timeout=None).raise_for_status().json()
    message, read = reply["choices"][0]["message"], reply["clearhead"]["receipt"]["model_calls"] > 1
    right = gives(message["content"] or "", asked["address"]["zip"], fewest_decimals=0)
    flags = [one["value"] for one in reply["clearhead"]["grounding"]["unverified"]]
    return {"used": read and right, "read": read, "expect": asked["address"]["zip"], "reply": message, "flags": flags}


def subagents(http, args, trial):
    ask, clause = json.loads(args.questions.read_text())["prose"][trial]
    text = (args.folder / "prose/contracts.md").read_text()
    start = max(text.index(clause) - STRETCH_CHARS // 2, 0)
    data = {"contract": text[start : start + STRETCH_CHARS]}
    result = SessionClient(http, f"s{trial}", "answers").turn(ask, data=data, exhaustive=True)
    return {
        "used": any(clause in finding.text for finding in result.findings),
        "ask": ask,
        "expect": clause,
        "answer": result.answer,
        "subagents": result.receipt.subagents and result.receipt.subagents.model_dump(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("questions", type=Path, metavar="QUESTIONS.json")
    parser.add_argument("--model", default="ibm-granite/granite-3.3-2b-instruct")
    parser.add_argument("--url", help="of a server that has the model. Without it, the model is run here")
    parser.add_argument("--parts", nargs="+", choices=TRIALS, default=TRIALS)
    args = parser.parse_args()
    served = {"model_url": args.url, "model": args.model, "tokenizer": args.model, "context_window": 16_384}
    settings = served if args.url else {"local_model": args.model}
    settings |= {"max_prompt_tokens": CEILING_TOKENS, "turn_deadline_s": 7200}
    with running(scripted=False, profiles=Path(__file__).with_name("profiles"), **settings) as service:
        http = local_http(str(service.http.base_url.join("/")))
        for part in args.parts:
            used = 0
            for trial in range(TRIALS[part]):
                outcome = {"read_back": read_back, "subagents": subagents}[part](http, args, trial)
                used += outcome["used"]
                print(json.dumps(outcome), flush=True)
            print(f"{part}: {used} of {TRIALS[part]}", flush=True)


if __name__ == "__main__":
    main()
