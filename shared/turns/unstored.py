"""Turns that are played in this process by the usual steps, with nothing written."""

from datetime import UTC, datetime
from itertools import count

from shared import telemetry
from shared.runtime import Runtime
from shared.sessions.document import Address, Attempt, SessionDocument
from shared.sessions.ledger import blank_document
from shared.sessions.turn_log import TurnRecord
from shared.stores.vault import DraftVault
from shared.turns.committing import judged
from shared.turns.gathering import gather
from shared.turns.judging import unjudged
from shared.turns.needs import classify
from shared.turns.receipts import receipt
from shared.turns.steps import answer_step, compile_step, correction_round
from shared.turns.tool_calls import ToolStep
from shared.turns.turn import Turn
from shared.types.chat import Reply
from shared.types.ids import new_token
from shared.types.problem import Problem
from shared.types.turn import Context, TurnRequest


def preview(runtime: Runtime, address: Address, request: TurnRequest) -> Context:
    """The prompt that a turn would send."""
    if request.resumes:
        raise Problem(422, "bad_request", "Results and approvals resume a turn.", "Send them to the turns route.")
    turn = _gathered(runtime, runtime.ledger.find(address) or blank_document(address), request)
    compiled = compile_step(turn, 0)
    return Context(**compiled.prompt.wire(), receipt=receipt(turn, compiled, [], unjudged(turn.base.standing)))


def answer_alone(runtime: Runtime, tenant: str, request: TurnRequest) -> tuple[TurnRecord, Reply]:
    """For a request that names no session. A failed call is not tried again here, since the client does that."""
    first = _gathered(runtime, blank_document(Address(tenant, new_token())), request)
    for number in count():
        turn = Turn(runtime, first.attempt, first.vault, step=number)
        turn.save(f"prompt-{number}", compile_step(turn, number))
        step = turn.save(f"step-{number}", answer_step(turn, number))
        if step.then == "commit":
            break
        turn.save(f"round-{number}", ToolStep(turn).run() if step.then == "tools" else correction_round(step))
    record, _ = judged(turn)
    telemetry.turn_committed(record.result)
    return record, step.reply


def _gathered(runtime: Runtime, document: SessionDocument, request: TurnRequest) -> Turn:
    attempt = Attempt.on(document, new_token(), datetime.now(UTC), request_digest="", key_digest=None)
    turn = Turn(runtime, attempt, DraftVault(runtime.ledger.vault))
    turn.save("needs", classify(turn, request))
    turn.save("gathered", gather(turn))
    return turn
