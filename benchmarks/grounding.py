"""How often the check flags right answers, catches wrong ones, and verifies a number by chance.

    python -m benchmarks.grounding DATA_FOLDER [--parts claims fresh chance ragtruth agents cost judge] [--show]

claims    claims/cases.json: a right answer and a falsified twin, with the source as a tool's result and as an upload
fresh     the same for grounding_answers.yaml, over other public files
chance    each verified number of those right answers, replaced by random ones
ragtruth  ragtruth/cases.json, with each source as a turn's data
agents    every message of the assistant in tau/airline_transcripts.json's successful runs, and agents/runs.json's paths
cost      CPU time on a history of 100,000 tokens
judge     the router's verdicts on sentences of RAGTruth, by CLEARHEAD_LOCAL_MODEL

`claims` and `ragtruth` are split in two, so that one half can be kept out of tuning. --show prints the mistakes of the
other half only. Intervals are Wilson's, at 95%.
"""

import argparse
import json
import random
import re
import statistics
import time
import zlib
from collections import defaultdict
from pathlib import Path

import yaml

from benchmarks.rig import running
from clearhead.core.functions import check
from clearhead.core.text.sentences import sentences
from clearhead.core.types.grounding import Grounding
from shared.budget.ceiling import Budget
from shared.budget.metered import MeteredModel
from shared.calibration.scores import Score
from shared.data.catalog import ReadOptions
from shared.data.readers.pdf import read_pdf
from shared.judge import judge_sentences
from shared.models.connect import chat_model
from shared.settings import Settings

TWINS = re.compile(r"\{(.*?)\|(.*?)\}")
DRAWS = 20
JUDGED_ANSWERS, JUDGE_TOKENS = 24, 1500


def report(flags):
    for name, found in sorted(flags.items()):
        score = Score(right=sum(found), total=len(found))
        print(
            f"{name}: {score.right} of {score.total}, {score.share:.1%} ({'{:.1%} to {:.1%}'.format(*score.interval)})"
        )


def load(folder, name):
    return json.loads((folder / name).read_text())


def claim_cases(folder):
    for number, case in enumerate(load(folder, "claims/cases.json")):
        yield case | {"half": "held out" if number % 2 else "tuned on", "upload": case["source"]["text"].encode()}


def fresh_cases(folder):
    for key, pairs in yaml.safe_load(Path(__file__).with_name("grounding_answers.yaml").read_text()).items():
        name, _, opening = key.partition("#")
        upload = (folder / name).read_bytes()
        if opening:
            texts = map(json.loads, re.findall(r'"(?:[^"\\]|\\.)*"', upload.decode()))
            name, upload = "table.csv", next(text for text in texts if text.startswith(opening)).encode()
        text = read_pdf(upload, ReadOptions()).text if name.endswith(".pdf") else upload.decode()
        for question, answer in pairs:
            yield {
                "source": {"name": Path(name).name, "text": text, "type": "application/octet-stream"},
                "upload": upload,
                "half": "tuned on",
                "question": question,
                "right": TWINS.sub(r"\1", answer),
                "wrong": TWINS.sub(r"\2", answer),
                "wrong_value": re.search(r"\w*\d[\w.,]*", TWINS.search(answer)[2])[0],
            }


def by_result(case, answer):
    call = {"id": "c", "type": "function", "function": {"name": "fetch", "arguments": "{}"}}
    history = [{"role": "user", "content": case["question"]}, {"role": "assistant", "tool_calls": [call]}]
    return check(answer, [*history, {"role": "tool", "tool_call_id": "c", "content": case["source"]["text"]}])


def by_turn(service, session, answer, **request):
    service.model.reply = lambda _: answer
    reply = service.http.post(f"/sessions/{session}/turns", json=request).raise_for_status()
    return Grounding.model_validate(reply.json()["grounding"])


def twins(cases, show):
    flags = defaultdict(list)
    with running(max_prompt_tokens=8000, embeddings="off") as service:

        def by_upload(case, answer):
            session, source = f"s{len(service.model.calls)}", case["source"]
            path, headers = f"/sessions/{session}/data/{source['name']}", {"Content-Type": source["type"]}
            service.http.put(path, content=case["upload"], headers=headers).raise_for_status()
            return by_turn(service, session, answer, message=case["question"])

        for case in cases:
            for door in (by_result, by_upload):
                right, wrong = door(case, case["right"]), door(case, case["wrong"])
                false = case["wrong_value"].rstrip(".,")
                is_caught = any(false in one.value for one in set(wrong.unverified) - set(right.unverified))
                is_verified = not is_caught and any(false in one.value for one in wrong.verified)
                name = f"{door.__name__}, {case['half']}"
                flags[f"{name}, right answers flagged"].append(not right.holds)
                flags[f"{name}, false values caught"].append(is_caught)
                flags[f"{name}, false values verified"].append(is_verified)
                if show and case["half"] == "tuned on" and not (right.holds and is_caught):
                    print(door.__name__, repr(case["wrong"]), right.unverified, is_caught, is_verified)
    report(flags)


def claims(folder, show):
    twins(claim_cases(folder), show)


def fresh(folder, show):
    twins(fresh_cases(folder), show)


def chance(folder, show):
    """A drawn number has the digits of the true one, and is from half of it to double."""
    flags, draws = defaultdict(list), random.Random(0)
    small = (case for case in fresh_cases(folder) if len(case["source"]["text"]) < 100_000)
    for case in (*claim_cases(folder), *small):
        for one in by_result(case, case["right"]).verified:
            true = re.fullmatch(r"(\D?)(?!(?:19|20)\d\d$)([\d,]+)(?:\.(\d+))?( ?[a-zM]*)", one.value)
            places = list(re.finditer(rf"(?<![\w.,$]){re.escape(one.value)}(?![.,]?\d)", case["right"]))
            if not true or len(places) != 1:
                continue
            size, decimals = float(f"{true[2].replace(',', '')}.{true[3] or 0}"), len(true[3] or "")
            for _ in range(DRAWS):
                drawn = round(size * 2 ** draws.uniform(-1, 1), decimals)
                written = f"{true[1]}{drawn:{',' * (',' in true[2])}.{decimals}f}{true[4]}"
                if drawn != size and written not in case["right"]:
                    answer = case["right"][: places[0].start()] + written + case["right"][places[0].end() :]
                    found, kind = by_result(case, answer), "worked out" if one.formula else "quoted"
                    passed = [other for other in found.verified if other.value == written]
                    flags[f"{kind}, verified by a formula"].append(any(other.formula for other in passed))
                    flags[f"{kind}, verified by a source"].append(any(not other.formula for other in passed))
                    flags[f"{kind}, flagged"].append(any(other.value == written for other in found.unverified))
                    if show and passed and case["half"] == "tuned on":
                        print(repr(answer), passed)
    report(flags)


def ragtruth(folder, show):
    flags = defaultdict(list)
    with running(max_prompt_tokens=8000, embeddings="off") as service:
        for number, case in enumerate(load(folder, "ragtruth/cases.json")):
            found = by_turn(service, number, case["answer"], message=case["ask"], data={"source": case["source"]})
            half = "held out" if zlib.crc32(json.dumps(case["source"]).encode()) % 2 else "tuned on"
            for part in ("all", half):
                flags[f"{part}, {'unfaithful' if case['unsupported'] else 'faithful'}, flagged"].append(not found.holds)
                if spans := case["unsupported"]:
                    inside = any(one.value in span or span in one.value for one in found.unverified for span in spans)
                    flags[f"{part}, unfaithful, flagged at a labelled span"].append(inside)
            if show and not found.holds and half == "tuned on":
                print(number, case["unsupported"], found.unverified)
    report(flags)


def agents(folder, show):
    flags = defaultdict(list)
    support = [one["traj"] for one in load(folder, "tau/airline_transcripts.json") if one["reward"] == 1]
    for name, runs in (("tau", support), ("coding", load(folder, "agents/runs.json")["coding"])):
        steps = [(run, at) for run in runs for at, one in enumerate(run) if one["role"] == "assistant"]
        for run, at in steps:
            found = check(run[at], run[:at])
            if run[at].get("tool_calls"):
                flags[f"{name}, calls flagged"].append(found.faults_a_call)
            if run[at].get("content"):
                flags[f"{name}, words flagged"].append(any(not one.argument for one in found.unverified))
            if show and not found.holds:
                print(name, [(one.argument, one.value, one.reason) for one in found.unverified])
    report(flags)


def cost(folder, show):
    """Each reply of some runs, after a history of 400,000 characters that grows as an agent's does."""
    history, size, times_ms = [], 0, []
    for message in (one for run in load(folder, "tau/airline_transcripts.json") for one in run["traj"][1:]):
        if message["role"] == "assistant" and size > 400_000 and len(times_ms) <= 100:
            started = time.process_time()
            check(message, history)
            times_ms.append(1000 * (time.process_time() - started))
        history.append(message)
        size += len(message["content"] or "")
    print(f"CPU time of a check: median {statistics.median(times_ms):.0f} ms, slowest {max(times_ms):.0f} ms")


def judge(folder, show):
    """Up to two unsupported sentences and two others from each unfaithful answer, the shortest sources first."""
    name, flags = Settings().local_model, defaultdict(list)
    model = chat_model(Settings(model_url=None, project_endpoint=None))
    router = MeteredModel(model, Budget(window_tokens=4096, ceiling_tokens=JUDGE_TOKENS), 350, 600)
    cases = [one for one in load(folder, "ragtruth/cases.json") if one["unsupported"]]
    texts = [one["source"] if isinstance(one["source"], str) else json.dumps(one["source"]) for one in cases]
    for text, case in sorted(zip(texts, cases, strict=True), key=lambda one: len(one[0]))[:JUDGED_ANSWERS]:
        said = [one.strip() for one in sentences(case["answer"]) if len(one.split()) > 5]
        bad = [one for one in said if any(span in one or one in span for span in case["unsupported"])]
        good = [one for one in said if one not in bad]
        asked = tuple(one for one in said if one in bad[:2] + good[:2])
        found, made = judge_sentences(Grounding(unchecked=asked), [(text, "source")], router)
        flags["calls that failed"].append(found.judge == "failed")
        for one in asked:
            label = "unsupported" if one in bad else "other"
            flags[f"{label} sentences, passed"].append(any(other.value == one for other in found.verified))
            flags[f"{label} sentences, flagged"].append(any(other.value == one for other in found.unverified))
        if show:
            print(found.judge, [call.reply.text for call in made], flush=True)
    print(name)
    report(flags)


def main():
    parts = {part.__name__: part for part in (claims, fresh, chance, ragtruth, agents, cost, judge)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts)[:-1])
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    for part in options.parts:
        print(f"## {part}")
        parts[part](options.folder, options.show)


if __name__ == "__main__":
    main()
