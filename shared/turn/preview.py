"""Turns that are played in this process by the usual steps, on a draft that is not written."""

from datetime import UTC, datetime

from shared.runtime import Runtime
from shared.sessions.document import Address, Attempt, SessionDocument
from shared.sessions.store import blank_document
from shared.stores.blobs import DraftBlobs
from shared.turn.call_model import compile_step
from shared.turn.classify_needs import classify
from shared.turn.health import unjudged
from shared.turn.load_slices import gather
from shared.turn.receipts import receipt
from shared.turn.turn import Turn
from shared.types.ids import new_token
from shared.types.problem import Problem
from shared.types.turn import Context, TurnRequest


def preview(runtime: Runtime, address: Address, request: TurnRequest) -> Context:
    """The prompt that a turn would send."""
    if request.resumes:
        raise Problem(422, "bad_request", "Results and approvals resume a turn.", "Send them to the turns route.")
    turn = draft_turn(runtime, runtime.sessions.find(address) or blank_document(address))
    prepare(turn, request)
    compiled = compile_step(turn, 0)
    return Context(**compiled.prompt.wire(), receipt=receipt(turn, compiled, [], unjudged(turn.base.standing)))


def draft_turn(runtime: Runtime, on: SessionDocument | Attempt) -> Turn:
    if isinstance(on, SessionDocument):
        on = Attempt.on(on, new_token(), datetime.now(UTC), request_digest="", key_digest=None)
    return Turn(runtime, on, DraftBlobs(runtime.sessions.blobs))


def prepare(turn: Turn, request: TurnRequest) -> None:
    turn.save("needs", classify(turn, request))
    turn.save("gathered", gather(turn))
