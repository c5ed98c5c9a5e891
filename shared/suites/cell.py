"""Plays a cell a step at a time. A step is one question put to the baseline, or one request to the real pipeline."""

import json
from contextlib import suppress
from functools import cached_property

from shared.prompt.material import CompiledPrompt
from shared.runtime import Runtime
from shared.sessions.claims import begin_turn
from shared.sessions.document import Attempt
from shared.sessions.engine import Progress
from shared.sessions.erasure import erase
from shared.sessions.outcome import outcome
from shared.sessions.subjects import subject_address
from shared.suites.baseline import AgentAnswer, discount_of, said
from shared.suites.cases import Case
from shared.suites.observations import CellResult, Observation, SentPrompt
from shared.suites.probes import probe
from shared.suites.runs import Runs, error_key, key, session_address
from shared.suites.scorers import failure_mode, is_right, judge
from shared.suites.start import baseline_of
from shared.turn.turn import Turn
from shared.types.actions import ToolResult
from shared.types.base import Stored
from shared.types.chat import Message, ToolCall
from shared.types.ids import digest
from shared.types.problem import Problem
from shared.types.turn import TurnRequest

_TURN_TRIES = 6
_SHOWN_CHARS = 2000


class CellState(Stored):
    """A cell between two steps."""

    result: CellResult
    messages: tuple[Message, ...] = ()
    """The baseline's history."""
    request: TurnRequest | None = None
    attempt: Attempt | None = None
    """The turn that the orchestrator is to run before the next step."""
    calls: tuple[ToolCall, ...] = ()
    discount_tokens: int = 0
    tries: int = 0
    pause_s: float = 0


class _Caller:
    """The engine, as a cell sees it: the cell's own orchestrator starts each turn, and waits for it."""

    def start(self, attempt: Attempt) -> None:
        return

    def progress(self, attempt_id: str) -> Progress:
        return "finished"

    def wait(self, attempt_id: str, timeout_s: float) -> Progress:
        return "finished"

    def forget(self, attempt_id: str) -> None:
        return


class CellRun:
    def __init__(self, runtime: Runtime, run: str, leg: int, number: int) -> None:
        self._runtime, self._runs = runtime, Runs(runtime.sessions)
        self._run, self._leg, self._number = run, leg, number
        self._plan = self._runs.plan(run)
        self._cell, self._profile = self._plan.cells[number], self._plan.request.profile
        self._steps = key(run, f"steps/{number}/")

    def step(self, step: int) -> CellState | None:
        """None when there is no more to do. A redelivery finds what the first delivery stored."""
        blobs, run = self._runs.blobs, self._runs.get(self._run)
        if self._runs.finished(self._run, self._number) or (run.status, run.legs) != ("running", self._leg):
            return None
        name = f"{self._steps}{self._leg}-{step}.json"
        state = blobs.find(name, CellState) or blobs.save(name, self._advance(self._before(step)))
        if len(state.result.observations) < (len(self._case.turns) if self._cell.turn is None else 1):
            return state
        blobs.save(key(self._run, f"cells/{self._number}.json"), state.result)
        self.clean_up()
        return None

    def fail(self, step: int, cause: str) -> None:
        result = self._before(step).result.model_copy(update={"error": cause})
        self._runs.blobs.save(error_key(self._run, self._leg, self._number), result)
        self.clean_up()

    def clean_up(self) -> None:
        self._runs.blobs.erase(self._steps)
        if self._cell.arm == "clearhead":
            session = session_address(self._run, self._number)
            subjects = {turn.subject for turn in self._case.turns if turn.subject}
            for address in (session, *(subject_address(session.tenant, self._profile, one) for one in subjects)):
                with suppress(Problem):  # it was never made
                    erase(self._runtime.sessions, _Caller(), address)

    @cached_property
    def _case(self) -> Case:
        return self._runs.case(self._run, self._cell.case)

    def _before(self, step: int) -> CellState:
        if step:
            return self._runs.blobs.load(f"{self._steps}{self._leg}-{step - 1}.json", CellState)
        if self._leg > 1:
            self.clean_up()
        return CellState(result=CellResult(number=self._number, cell=self._cell))

    def _advance(self, state: CellState) -> CellState:
        at = len(state.result.observations) if self._cell.turn is None else self._cell.turn
        if self._cell.arm == "clearhead":
            return self._through_clearhead(state, at)
        baseline, turn = baseline_of(self._runtime, self._profile), self._case.turns[at]
        if self._cell.turn is not None:
            messages = probe(self._plan.request, self._cell, self._case, baseline)
            return CellState(result=self._scored(state.result, at, baseline.ask(messages, turn)))
        messages = [*state.messages, said(turn)]
        return CellState(result=self._scored(state.result, at, baseline.ask(messages, turn)), messages=tuple(messages))

    def _through_clearhead(self, state: CellState, at: int) -> CellState:
        attempt, turn = state.attempt, self._case.turns[at]
        if attempt is None or state.request is None:
            return self._begin(state, turn.request(self._profile))
        try:
            record = outcome(self._runtime.sessions, _Caller(), attempt.document_id, attempt.prefix, attempt.id)
        except Problem as problem:
            if problem.retry_after_s is None or state.tries == _TURN_TRIES:
                problem.retry_after_s = None
                raise
            again = {"tries": state.tries + 1, "pause_s": problem.retry_after_s * 2**state.tries}
            return self._begin(state.model_copy(update=again), state.request)
        if record is None:
            raise Problem(500, "internal_error", "A turn outlived its orchestration.", "Please report it.")
        result = record.result
        made = (ToolCall(id=one.id, name=one.name, arguments=json.dumps(one.arguments)) for one in result.tool_calls)
        calls, discount = (*state.calls, *made), state.discount_tokens + discount_of(result.receipt)
        if result.tool_calls:  # in a rehearsal, every tool waits for its result
            recorded = [ToolResult(id=one.id, content=turn.result_of(one.name)) for one in result.tool_calls]
            waiting = CellState(result=state.result, calls=calls, discount_tokens=discount)
            return self._begin(waiting, TurnRequest(tool_results=recorded))
        prompt = Turn(self._runtime, attempt).load(f"prompt-{record.steps - 1}", CompiledPrompt).prompt
        receipt = result.receipt
        answered = AgentAnswer(prompt, receipt.prompt_tokens, result.answer, list(calls), receipt.usage, discount)
        return CellState(result=self._scored(state.result, at, answered, flagged=not result.grounding.holds))

    def _begin(self, state: CellState, request: TurnRequest) -> CellState:
        body = request.model_dump_json(exclude_defaults=True).encode()
        sessions, address = self._runtime.sessions, session_address(self._run, self._number)
        attempt = begin_turn(
            sessions, _Caller(), self._runtime.settings, address, body, None, digest(body), resumes=request.resumes
        )
        return state.model_copy(update={"request": request, "attempt": attempt})

    def _scored(self, result: CellResult, at: int, answered: AgentAnswer, *, flagged: bool = False) -> CellResult:
        turn, text, judge_usage = self._case.turns[at], answered.text, result.judge_usage
        right, mode, stored = None, None, None
        if turn.expect and text is not None:
            right = is_right(turn.expect, text, answered.calls)
            if right and turn.expect.judge:
                profile = self._runtime.profile(self._profile).profile
                model = self._runtime.router_model(profile) or self._runtime.main_model(profile)
                right, usage = judge(model, turn.message[-_SHOWN_CHARS:], turn.expect.judge, text)
                judge_usage += usage
            if not right:
                mode, stored = failure_mode(turn.expect, text), f"{self._leg}-{self._number}-{at + 1}"
                self._runs.blobs.save(key(self._run, f"prompts/{stored}.json"), SentPrompt(prompt=answered.prompt))
        seen = Observation(
            turn=at + 1,
            question=turn.message[-_SHOWN_CHARS:],
            answer=text,
            expected=turn.expect.text if turn.expect else None,
            right=right,
            mode=mode,
            flagged=flagged,
            prompt_tokens=answered.prompt_tokens,
            usage=answered.usage,
            cost_tokens=answered.cost_tokens if self._cell.turn is None else None,
            prompt=stored,
        )
        return result.model_copy(update={"observations": (*result.observations, seen), "judge_usage": judge_usage})
