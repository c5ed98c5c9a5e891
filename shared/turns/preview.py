"""Turns that are played in this process by the usual steps, on a draft that is not written."""

from datetime import UTC, datetime

from shared.runtime import Runtime
from shared.sessions.document import Address, Attempt, SessionDocument
from shared.sessions.ledger import blank_document
from shared.stores.vault import DraftVault
from shared.turns.gathering import gather
from shared.turns.judging import unjudged
from shared.turns.needs import classify
from shared.turns.receipts import receipt
from shared.turns.steps import compile_step
from shared.turns.turn import Turn
from shared.types.ids import new_token
from shared.types.problem import Problem
from shared.types.turn import Context, TurnRequest


def preview(runtime: Runtime, address: Address, request: TurnRequest) -> Context:
    """The prompt that a turn would send."""
    if request.resumes:
        raise Problem(422, "bad_request", "Results and approvals resume a turn.", "Send them to the turns route.")
    turn = draft_turn(runtime, runtime.ledger.find(address) or blank_document(address))
    prepare(turn, request)
    compiled = compile_step(turn, 0)
    return Context(**compiled.prompt.wire(), receipt=receipt(turn, compiled, [], unjudged(turn.base.standing)))


def draft_turn(runtime: Runtime, on: SessionDocument | Attempt) -> Turn:
    if isinstance(on, SessionDocument):
        on = Attempt.on(on, new_token(), datetime.now(UTC), request_digest="", key_digest=None)
    return Turn(runtime, on, DraftVault(runtime.ledger.vault))


def prepare(turn: Turn, request: TurnRequest) -> None:
    turn.save("needs", classify(turn, request))
    turn.save("gathered", gather(turn))
