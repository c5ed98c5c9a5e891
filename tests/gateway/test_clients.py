import os
import subprocess
import sys
from pathlib import Path

from tests.model_server import text_of
from tests.tools.shop import call, script

EXAMPLE = Path(__file__).parents[2] / "examples" / "agents_sdk.py"


def test_an_unmodified_agent_gets_the_one_row_that_it_needs(service):
    service.model.reply = script(call("list_shipments"), "It weighs 72.7 kg.")
    environment = os.environ | {"OPENAI_BASE_URL": f"{service.origin}/api/v1", "OPENAI_API_KEY": "unused"}

    done = subprocess.run([sys.executable, EXAMPLE], env=environment, capture_output=True, text=True)

    assert done.stdout == "It weighs 72.7 kg.\n", done.stderr
    shown = text_of(service.model.calls[-1])
    assert "SH-1742" in shown and "72.7" in shown and "SH-1500" not in shown
