"""Questions about real files, end to end: is the answer in the prompt, does the model give it, does grounding agree?

    python -m benchmarks.accuracy CASES.json DATA_FOLDER [--model HuggingFaceTB/SmolLM2-1.7B-Instruct] [--ceiling 4000]

CASES.json is {"evidence": [{"file", "name", "type", "questions": [{"ask", "expect": [value, ...]}]}]}. Each file is one
session, and its questions are asked in order. With no model, only the prompts are judged.
"""

import argparse
import json
import statistics
from pathlib import Path

from benchmarks.rig import running
from benchmarks.scorer import gives


def ask_all(http, cases, folder):
    for number, case in enumerate(cases):
        session, content = f"/sessions/s{number}", (folder / case["file"]).read_bytes()
        http.put(
            f"{session}/data/{case['name']}", content=content, headers={"Content-Type": case["type"]}
        ).raise_for_status()
        for question in case["questions"]:
            turn = (
                http.post(f"{session}/turns", json={"message": question["ask"]}, timeout=600).raise_for_status().json()
            )
            messages = http.get(f"{session}/turns/{turn['turn']}").json()["prompts"][-1]["messages"]
            shown = messages[-1]["content"].removesuffix(question["ask"])
            yield {
                "file": case["file"],
                **question,
                "answer": turn["answer"],
                "tokens": turn["receipt"]["prompt_tokens"],
                "shown": all(gives(shown, value, fewest_decimals=2) for value in question["expect"]),
                "right": all(gives(turn["answer"], value, fewest_decimals=1) for value in question["expect"]),
                "flagged": turn["grounding"]["unverified"] + turn["grounding"]["omitted"],
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", help="a Hugging Face model to run in process")
    parser.add_argument("--ceiling", type=int, help="in tokens, in place of the default profile's")
    args = parser.parse_args()
    settings = {"scripted": False, "local_model": args.model} if args.model else {}
    settings |= {"max_prompt_tokens": args.ceiling} if args.ceiling else {}
    results = []
    with running(**settings) as service:
        for result in ask_all(service.http, json.loads(args.cases.read_text())["evidence"], args.folder):
            results.append(result)
            if not result["shown"] or (args.model and (result["flagged"] or not result["right"])):
                print(json.dumps(result), flush=True)

    median = statistics.median(result["tokens"] for result in results)
    print(f"In the prompt: {sum(r['shown'] for r in results)}/{len(results)}. Median prompt: {median:.0f} tokens.")
    if args.model:
        right, wrong = [r for r in results if r["right"]], [r for r in results if not r["right"]]
        print(f"Right, by {args.model}: {len(right)}/{len(results)}.")
        print(f"Wrong answers flagged: {sum(bool(r['flagged']) for r in wrong)}/{len(wrong)}.")
        print(f"Right answers flagged: {sum(bool(r['flagged']) for r in right)}/{len(right)}.")


if __name__ == "__main__":
    main()
