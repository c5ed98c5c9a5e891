"""Which local model should a new user get? Each answers twelve look-ups on examples/data, each in a new session.

An answer is right if it holds the expected value and none of the rival values. It is short if it ends within 50 words.
The seconds are CPU seconds of this process. The first answer reads its whole prompt, and later ones reuse some of it.
"""

import argparse
import re
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.rig import running
from clearhead.local.server import local_server

DATA = Path(__file__).parents[1] / "examples" / "data"
SHORT_WORDS = 50
LOOK_UPS = {
    "clinical/patient-1041.csv": [
        ("What is the latest hemoglobin A1c?", r"7\.3", r"8\.4|7\.9"),
        ("What was the LDL cholesterol on 2025-11-12?", "133", "151|118"),
        ("What is the most recent eGFR?", "66", "74|69"),
        ("What was the first hemoglobin A1c?", r"8\.4", r"7\.9|7\.3"),
        ("On what date was the eGFR 69?", "2025-11-12|November 12", "2025-07|2026|July|March"),
        ("What was the highest LDL cholesterol?", "151", "133|118"),
    ],
    "clinical/patient-2210.csv": [
        ("What is the latest LDL cholesterol?", "109", "104"),
        ("What was the eGFR in August 2025?", "97", "95"),
        ("What was the A1c on 2026-02-24?", r"5\.6", r"5\.2"),
    ],
    "support/shop_policy.md": [
        ("How long do I have to return an item?", "30 days", "48"),
        ("My parcel came damaged. How soon must I send a photo?", "48 hours", "30 days"),
        ("What is refunded if I cancel my membership?", "unused whole months", "30 days|48"),
    ],
}


def trial(model, tools):
    right, short, seconds = 0, 0, []
    with TemporaryDirectory() as profiles:
        Path(profiles, "default.yaml").write_text(f"evidence: {{tools: {tools}}}")
        with running(scripted=False, local_model=model, profiles=profiles, turn_deadline_s=7200) as service:
            for file, look_ups in LOOK_UPS.items():
                for question, expected, rivals in look_ups:
                    session = f"/sessions/s{len(seconds)}"
                    name, kind = ("labs", "text/csv") if file.endswith(".csv") else ("policy", "text/markdown")
                    content, headers = (DATA / file).read_bytes(), {"Content-Type": kind}
                    service.http.put(f"{session}/data/{name}", content=content, headers=headers).raise_for_status()
                    began = time.process_time()
                    reply = service.http.post(f"{session}/turns", json={"message": question})
                    while reply.status_code == 202:
                        time.sleep(2)
                        reply = service.http.get(reply.request.url.join(reply.headers["Location"]))
                    seconds.append(time.process_time() - began)
                    answer = reply.json().get("answer") or ""
                    right += bool(re.search(expected, answer, re.IGNORECASE) and not re.search(rivals, answer))
                    short += 0 < len(answer.split()) <= SHORT_WORDS
                    print(f"  {seconds[-1]:.0f} s  {question}  {answer or reply.text!r}", flush=True)
    print(f"{model}, tools {tools}: {right} right, {short} short, first answer {seconds[0]:.0f} s", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument("--tools", nargs="+", choices=("off", "on"), default=("off", "on"))
    args = parser.parse_args()
    for model in args.models:
        began = time.process_time()
        file = local_server(model).file
        print(f"{file}: {file.stat().st_size / 1e9:.1f} GB, ready in {time.process_time() - began:.0f} s", flush=True)
        for tools in args.tools:
            trial(model, tools)


if __name__ == "__main__":
    main()
