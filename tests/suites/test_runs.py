"""Scripted models with known faults. These test the plumbing and the arithmetic, and say nothing of a real model."""

import json
import threading
from datetime import UTC, datetime, timedelta

import pytest

from clearhead.core.types.problem import Problem
from shared.runtime import runtime
from shared.suites import cell
from shared.suites.runs import Runs
from tests.model_server import prompt_tokens, text_of
from tests.service import ok
from tests.tools.shop import Shop, call, script

NEEDLE = {"needle": "I am billed once a year.", "question": "Which plan?", "expected": "annual", "positions": [0.5]}
NEEDLE |= {"lengths": [500, 1500, 3000], "repeats": 6}
CODE = {
    "turns": [
        {"message": "The door code is 7741."},
        {"message": "Lovely weather."},
        {"message": "What is the door code?", "expect": {"number": 7741, "rivals": [13]}, "needs": [1]},
    ]
}
CALIBRATION = "/profiles/default/calibration"


def failing_past(tokens, right="annual", wrong="monthly"):
    return lambda request: right if prompt_tokens(request) <= tokens else wrong


def ceiling(service):
    return service.turn("Hello")["receipt"]["ceiling_tokens"]


def test_a_knee_tightens_by_itself_and_loosens_only_on_approval(service, suites):
    service.model.reply = failing_past(2000)
    run = suites.run("needle", **NEEDLE)
    assert (run["knee_tokens"], run["ceiling_tokens"], run["calibration"]) == (1500, 1200, "tightened")
    assert all(
        0.93 * n <= prompt_tokens(sent) <= n
        for n, sent in zip(NEEDLE["lengths"], sorted(service.model.calls, key=prompt_tokens)[::6], strict=True)
    )
    assert run["usage"]["prompt_tokens"] == sum(map(prompt_tokens, service.model.calls))
    assert ceiling(service) == 1200
    service.profile("other", task_class="other")
    assert service.turn("Hello", session="o", profile="other")["receipt"]["ceiling_tokens"] == 2000

    service.model.reply = lambda request: "annual"
    run = suites.run("needle", **NEEDLE)
    assert (run["findings"]["by_tokens"]["finding"], run["calibration"]) == ("no knee found", "proposed")
    assert (ceiling(service), run["comparison"]["change"], run["comparison"]["regressed"]) == (1200, 0.3333, False)

    assert service.http.post(f"{CALIBRATION}/approve", json={"version": 1}).status_code == 409
    ok(service.http.post(f"{CALIBRATION}/approve", json={"version": ok(service.http.get(CALIBRATION))["proposed"]}))
    assert ceiling(service) == 2000
    ok(service.http.post(f"{CALIBRATION}/rollback"))
    assert ceiling(service) == 1200

    ok(service.http.put(f"{CALIBRATION}/pin", json={"ceiling_tokens": 1700}))
    service.model.reply = failing_past(600)
    run = suites.run("needle", **NEEDLE)
    assert (run["calibration"], run["comparison"]["regressed"], ceiling(service)) == ("proposed", True, 1700)
    assert len(ok(service.http.get("/calibrations"))["calibrations"]) == 1


def test_a_built_in_needle_stands_among_its_like_and_its_questions_share_a_history(service, suites):
    service.profile(task_class="clinical")
    suites.run("needle", repeats=1, lengths=[3000], positions=[0.5])
    histories = {json.dumps(sent["messages"][:-1]) for sent in service.model.calls}
    assert (len(service.model.calls), len(histories)) == (3, 1) and histories.pop().count("Sodium") > 4


def test_a_run_is_not_compared_with_one_on_other_built_in_cases(service, suites):
    settings = {"repeats": 1, "cases": "support"}
    assert [bool(suites.run("focused", **settings)["comparison"]) for _ in range(2)] == [False, True]
    service.configure(context_window=9000)
    assert suites.run("focused", **settings)["comparison"] is None


def test_padding_finds_a_turn_cap_that_live_sessions_obey(service, suites):
    service.model.reply = lambda request: "7741" if len(request["messages"]) < 20 else "13"
    run = suites.run("padding", cases=[CODE], repeats=6, history_turns=[7, 15], fills=[1])
    assert (run["findings"]["by_turns"]["knee"], run["turn_cap"]) == (7, 2)
    assert run["findings"]["failures"] == {"distraction": 12}
    assert 0.9 * 8000 < max(map(prompt_tokens, service.model.calls)) < 8000
    for message in ("Apples first.", "Then boats.", "Then clouds.", "Then drums."):
        service.turn(message)
    assert [fold["reason"] for fold in service.turn("Go on with drums.")["receipt"]["folds"]] == ["restart"]


def test_a_users_own_history_is_the_padding(service, suites):
    history = [{"role": role, "content": f"{role} words"} for role in ("system", "user", "assistant")]
    suites.run("padding", cases=[CODE], history=history, history_turns=[3], fills=[])
    assert sorted(text_of(sent).count("assistant words") for sent in service.model.calls) == [0, 3]


def test_focused_is_paired(service, suites):
    service.model.reply = lambda request: "No idea." if "weather" in text_of(request) else "7741"
    pairs = suites.run("focused", cases=[CODE], repeats=6)["findings"]["pairs"]
    assert (pairs["only_focused_right"], pairs["only_full_right"], pairs["p_value"]) == (6, 0, 0.0312)


def test_the_session_suite_plays_real_turns_and_leaves_no_session(service, suites):
    service.profile(task_class="clinical", models={"prices": {"input": 2, "output": 8}})
    run = suites.run("session", repeats=1)
    sides, compiled = run["findings"]["sessions"], [c for c in service.model.calls if "Today is" in text_of(c)]
    assert (len(compiled), len(service.model.calls)) == (8, 16)
    assert sides["clearhead"]["peak_fill"] < 0.25 < sides["appending"]["peak_fill"]
    assert (sides["clearhead"]["cliff_turn"], sides["clearhead"]["retention"]) == (1, None)
    assert run["cost"] == pytest.approx(
        (2 * run["usage"]["prompt_tokens"] + 8 * run["usage"]["completion_tokens"]) / 1e6
    )
    assert run["usage"]["prompt_tokens"] <= run["estimate"]["input_tokens"]
    assert runtime().sessions.store.ids("session") == []
    assert "lisinopril" in json.dumps(ok(service.http.get(f"/runs/{run['id']}/cells/1"))["prompts"])

    assert service.http.delete(f"/runs/{run['id']}").status_code == 204
    assert not any(b"lisinopril" in path.read_bytes().lower() for path in service.folder.rglob("*") if path.is_file())


def test_no_tool_is_run_and_both_sides_get_its_recorded_result(service, suites):
    turn = {"message": "Refund me.", "tool_results": {"refund": {"id": "R-55"}}}
    turn["expect"] = {"tool": "refund", "arguments": {"amount": 20}, "contains": "R-55"}
    with Shop() as shop:
        service.profile(tools=[shop.refund()])
        service.model.reply = script(call("refund", amount=20))
        sides = suites.run("session", cases=[{"turns": [turn]}])["findings"]["sessions"]
    assert (shop.requests, sides["appending"]["score"]["right"], sides["clearhead"]["score"]["right"]) == ([], 1, 1)


def test_a_judge_decides_and_one_that_gives_no_verdict_is_an_error(service, suites):
    cases = [{"turns": [{"message": word, "expect": {"judge": "It is polite."}}]} for word in ("true", "false", "junk")]

    def reply(request):
        last = request["messages"][-1]["content"]
        return f'{{"right": {json.loads(last)["answer"]}}}' if "response_format" in request else last

    service.model.reply = reply
    run = suites.run("padding", cases=cases, history_turns=[], fills=[])
    assert (run["errors"], run["findings"]["score"]["right"], run["findings"]["score"]["total"]) == (1, 1, 2)


def test_rate_limits_are_outlasted_and_failed_cells_are_never_wrong_answers(service, suites):
    def reply(request):
        return 429 if len(service.model.calls) <= 6 else 400 if prompt_tokens(request) > 2000 else "annual"

    service.model.reply = reply
    run = suites.run("needle", **NEEDLE | {"repeats": 2})
    assert (run["status"], run["errors"], run["findings"]["score"]["accuracy"]) == ("completed", 2, 1)
    assert (run["findings"]["by_tokens"]["finding"], run["calibration"]) == ("too few samples", "unchanged")


def test_a_turn_that_is_rate_limited_goes_on(service, suites):
    service.model.reply = lambda request: 429 if len(service.model.calls) == 2 else "7741"
    run = suites.run("session", cases=[{"turns": [CODE["turns"][2] | {"needs": []}]}], concurrency=1)
    assert (run["errors"], run["findings"]["score"]["right"]) == (0, 1)


def test_a_model_that_refuses_everything_ends_the_run_early_and_says_why(service, suites):
    service.model.reply = lambda request: 401
    run = suites.run("needle", **NEEDLE)
    assert (run["status"], len(service.model.calls)) == ("failed", 4) and "access is denied" in run["reason"]


def test_no_more_cells_run_at_once_than_the_concurrency(service, suites):
    together, running, most = threading.Barrier(3), set(), []

    def reply(request):
        running.add(id(request))
        most.append(len(running))
        together.wait(30)
        running.discard(id(request))
        return "annual"

    service.model.reply = reply
    assert suites.run("needle", **NEEDLE | {"repeats": 2}, concurrency=3)["errors"] == 0
    assert max(most) == 3


def test_a_cancelled_run_resumes_without_repeating_a_cell(service, suites):
    def reply(request):
        if len(service.model.calls) == 3:
            ok(service.http.post(f"/runs/{Runs(runtime().sessions).ids()[0]}/cancel"))
        return "annual"

    service.model.reply = reply
    run = suites.wait(path := suites.start("needle", **NEEDLE | {"repeats": 2}, concurrency=1))
    assert (run["status"], run["reason"], run["cells_done"]) == ("failed", "It was cancelled.", 3)
    assert service.http.post(f"{path}/resume").status_code == 202
    run = suites.wait(path)
    assert (run["status"], run["findings"]["score"]["right"], len(service.model.calls)) == ("completed", 6, 6)
    assert service.http.post(f"{path}/resume").status_code == 409


def test_the_budget_is_checked_before_and_during(service, suites):
    request = NEEDLE | {"repeats": 1, "concurrency": 1}
    estimate = ok(service.http.post("/estimates", json={"suite": "needle", **request}))
    refused = service.http.post("/runs", json={"suite": "needle", **request, "max_tokens": 5000})
    assert (estimate["input_tokens"], refused.json()["code"], service.model.calls) == (5000, "over_budget", [])

    service.model.reply = lambda request: "annual " * 3000
    run = suites.wait(path := suites.start("needle", **request, max_tokens=6000))
    assert (run["status"], run["cells_done"]) == ("failed", 2) and "budget" in run["reason"]
    service.http.post(f"{path}/resume", params={"max_tokens": 20_000})
    assert (suites.wait(path)["status"], len(service.model.calls)) == ("completed", 3)


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"suite": "needle", "lengths": [9000]}, "The longest can be 7500"),
        ({"suite": "needle", "needle": "x"}, "together"),
        ({"suite": "session", "lengths": [500]}, "needle or traffic suite only"),
        ({"suite": "session", "cases": "legal"}, "clinical, support"),
        ({"suite": "focused", "cases": [{"turns": [{"message": "x", "expect": {"exact": "y"}}]}]}, "`needs`"),
    ],
)
def test_a_request_that_cannot_be_run_says_why(service, suites, fields, said):
    response = service.http.post("/runs", json=fields)
    assert response.status_code == 422 and said in response.json()["detail"]


class Engine:
    def __init__(self):
        self.started = []

    def start_run(self, id, leg):
        self.started.append((id, leg))

    def progress(self, instance_id):
        return "unknown"


def test_the_timer_starts_each_occurrence_once_and_takes_up_an_interrupted_run(service, suites, monkeypatch):
    from shared.suites.schedule import tick

    (service.folder / "profiles" / "own.jsonl").write_text(json.dumps(CODE))
    broken = {"suite": "session", "schedule": "0 3 * * *", "cases": "gone.jsonl"}
    service.profile(suites=[{"suite": "focused", "schedule": "0 3 * * *", "cases": "own.jsonl"}, broken])
    engine, night, overdue = Engine(), datetime(2020, 5, 1, 3, tzinfo=UTC), []
    monkeypatch.setattr("shared.telemetry.schedule_checked", overdue.append)
    for minutes in (-60, 0, 0, 5, 600, 24 * 60 + 2):
        tick(runtime(), engine, night + timedelta(minutes=minutes))
    assert [id[:19] for id, _ in engine.started] == ["run-20200501-030000", "run-20200502-030000"]
    assert overdue[:2] == [[], [("default", "session")]]

    service.profile(**runtime().profile("default").profile.model_dump(mode="json"))
    tick(runtime(), engine, datetime.now(UTC) + timedelta(minutes=11))
    assert (engine.started[0][0], 2) in engine.started
    listed = ok(service.http.get("/runs", params={"limit": 2}))
    assert (len(listed["runs"]), listed["next_cursor"]) == (2, engine.started[0][0])


def test_shadow_samples_hold_numbers_and_only_propose(service):
    service.model.reply = lambda request: "It is 7741."
    service.turn("What is the code?", facts={"code": 7741})
    assert ok(service.http.get(CALIBRATION))["shadow"] == {}
    service.profile(calibration={"shadow_share": 1})
    service.turn("What is the code?")
    assert ok(service.http.get(CALIBRATION))["shadow"]["500"]["right"] == 1

    profile = runtime().profile("default").profile
    for tokens, right in [(400, True), (1500, True), (3000, False)] * 30:
        runtime().calibrations.sample(runtime().calibration(profile), tokens, profile.calibration, right=right)
    held = ok(service.http.get(CALIBRATION))
    assert (held["active"], [one["limits"]["ceiling_tokens"] for one in held["versions"]]) == (None, [1600])


def test_a_step_whose_worker_dies_after_the_commit_repeats_no_turn(service, suites, monkeypatch):
    run_turn, turns = cell.run_turn, []

    def dying(turn, request):
        taken = run_turn(turn, request)
        turns.append(turn.attempt.turn)
        if len(turns) == 1:
            raise Problem(503, "store_unavailable", "The store did not answer.", "Try again.", retry_after_s=0)
        return taken

    monkeypatch.setattr(cell, "run_turn", dying)
    run = suites.run("session", cases=[CODE])
    assert (run["errors"], turns, len(service.model.calls)) == (0, [1, 1, 2, 3], 6)
