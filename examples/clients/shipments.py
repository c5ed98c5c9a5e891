"""The task that every client here is given. None of them knows of Clearhead: only its base URL points there."""

import json

MODEL = "default"
INSTRUCTIONS = "You answer questions about shipments."
QUESTION = "What is the weight of shipment SH-1742?"


def list_shipments() -> str:
    """Every shipment of this year."""
    shipments = [{"shipment": f"SH-{1000 + n}", "weight_kg": 3 + n * 37 % 991 / 10, "dock": n % 7} for n in range(900)]
    return json.dumps(shipments)
