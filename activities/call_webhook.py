"""Tells the profile's webhook of an escalation. A redelivery tells it no second time."""

import azure.durable_functions as df

from activities.step import Payload, step
from shared.turn.turn import Turn

blueprint = df.Blueprint()


@step(blueprint)
def call_webhook(turn: Turn, job: Payload) -> Payload:
    from shared.turn.call_webhook import call_webhook

    call_webhook(turn)
    return {}
