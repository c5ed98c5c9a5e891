"""The whole app in Azure's own Python worker, with its HTTP streaming extension on."""

import json
import subprocess
import sys
from contextlib import contextmanager

import httpx2

from tests.host.real_worker import ROOT
from tests.model_server import text_of
from tests.service import ok


@contextmanager
def real_worker(log):
    command = [sys.executable, "-u", "-m", "tests.host.real_worker"]
    with log.open("w") as errors, subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=errors) as process:
        try:
            origin = process.stdout.readline()
            assert origin, log.read_text()
            with httpx2.Client(base_url=f"{json.loads(origin)}/api/v1", timeout=90, trust_env=False) as http:
                yield http
        finally:
            process.kill()
            errors.write(process.stdout.read().decode())


def test_the_worker_answers_a_turn_streams_notices_a_disconnect_and_records_no_url(service, tmp_path):
    log = tmp_path / "worker.log"
    with real_worker(log) as http:
        table, csv = "item,stock\nwhirligig,731\n", {"Content-Type": "text/csv"}
        ok(http.put("/sessions/Margery/data/stock?code=fake-key", content=table, headers=csv))
        turn = ok(http.post("/sessions/Margery/turns", json={"message": "What is the stock of the whirligig?"}))
        assert turn["answer"] == "Noted."
        assert "731" in text_of(service.answering_calls[-1])
        assert http.get("/sessions/other").json()["code"] == "no_session"

        with http.stream("GET", "/sample/stream") as stream:
            lines = stream.iter_lines()
            assert next(lines) == "first"
            assert http.post("/sample/seen").status_code == 204
            assert list(lines) == ["last"]

        with http.stream("GET", "/sample/stream") as stream:
            assert next(stream.iter_lines()) == "first"
        assert http.post("/sample/left").status_code == 204
    recorded = log.read_text()
    assert "gen_ai" in recorded
    assert "Margery" not in recorded
    assert "fake-key" not in recorded
