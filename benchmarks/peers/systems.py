"""The three systems, each installed in a temporary environment and run in a process of its own."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.peers.dialects import DeepAgents, Harness
from benchmarks.peers.environments import installed, quiet_environment
from benchmarks.rig import serving
from tests.model_server import ModelServer

_HERE = Path(__file__).parent
_PEERS = {
    "Harness": (
        "harness_agent.py",
        Harness,
        ["pydantic-ai-harness[codemode]==0.81.0", "pydantic-ai-slim[openai]==2.81.0"],
    ),
    "deepagents": (
        "deep_agent.py",
        DeepAgents,
        ["deepagents==0.7.32", "langchain-openai==1.8.11", "langchain-quickjs==0.3.10", "langgraph==1.3.6"],
    ),
}


class Clearhead:
    name, dialect = "Clearhead", None

    def __init__(self, stack: ExitStack, model: ModelServer, *, install: bool) -> None:
        checkout = _HERE.parents[1].resolve().as_uri()
        python = installed(stack, [f"clearhead[local] @ {checkout}"]) if install else sys.executable
        self._http, _ = stack.enter_context(serving(python, model))

    def load(self, session: str, case: dict, content: bytes, style: str) -> float:
        return self._timed(
            "PUT", f"{session}/data/{case['name']}", content=content, headers={"Content-Type": case["type"]}
        )

    def ask(self, session: str, question: str) -> float:
        return self._timed("POST", f"{session}/turns", json={"message": question})

    def _timed(self, method, path, **request):
        started = time.perf_counter()
        self._http.request(method, f"/sessions/{path}", **request).raise_for_status()
        return time.perf_counter() - started


class Peer:
    def __init__(self, stack: ExitStack, model: ModelServer, name: str) -> None:
        script, self.dialect, requirements = _PEERS[name]
        self.name, self._url = name, model.url
        self._folder = Path(stack.enter_context(TemporaryDirectory()))
        self._process = stack.enter_context(
            subprocess.Popen(
                [installed(stack, requirements), _HERE / "agents" / script],
                env=quiet_environment(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        )

    def load(self, session: str, case: dict, content: bytes, style: str) -> float:
        (folder := self._folder / session).mkdir()
        (folder / case["name"]).write_bytes(content)
        return self._timed(session=session, url=self._url, folder=str(folder), name=case["name"], code=style == "code")

    def ask(self, session: str, question: str) -> float:
        return self._timed(session=session, ask=question)

    def _timed(self, **request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        if not (taken_s := self._process.stdout.readline()):
            raise RuntimeError(f"{self.name} stopped. Its own message is above.")
        return float(taken_s)


def start_peers(stack: ExitStack, model: ModelServer) -> list[Peer]:
    return [Peer(stack, model, name) for name in _PEERS]
