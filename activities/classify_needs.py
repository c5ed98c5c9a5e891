"""Stores the request's data, extracts its facts and routes its question."""

import azure.durable_functions as df

from activities.step import Payload, step
from shared.sessions.claims import REQUEST
from shared.turn.turn import Turn
from shared.types.turn import TurnRequest

blueprint = df.Blueprint()


@step(blueprint)
def classify_needs(turn: Turn, job: Payload) -> Payload:
    from shared.turn.classify_needs import classify_needs

    request = TurnRequest.model_validate_json(turn.blobs.read(turn.attempt.key(REQUEST)))
    return {"resumes_at": classify_needs(turn, request).resumes_at}
