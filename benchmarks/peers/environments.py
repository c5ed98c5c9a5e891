"""Another library runs in a temporary environment of its own, with its telemetry off."""

import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

_AMBIENT = ("OPENAI_", "ANTHROPIC_", "LANGCHAIN_", "LANGSMITH_", "LOGFIRE_", "HEADROOM_", "OTEL_", "PYTHONPATH")
_NO_TELEMETRY = {
    "LANGSMITH_TRACING": "false",
    "OTEL_SDK_DISABLED": "true",
    "PYDANTIC_AI_NO_BANNER": "1",
    "HEADROOM_BEACON": "off",
    "HEADROOM_OFFLINE": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}


def installed(stack: ExitStack, requirements: list[str]) -> str:
    """The path of its Python."""
    folder = stack.enter_context(TemporaryDirectory())
    python = str(Path(folder, "bin", "python"))
    subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, folder], check=True)
    subprocess.run(["uv", "pip", "install", "--quiet", "--python", python, *requirements], check=True)
    print("Installed", ", ".join(requirements), file=sys.stderr)
    return python


def quiet_environment() -> dict[str, str]:
    own = {key: value for key, value in os.environ.items() if not key.startswith(_AMBIENT)}
    return own | _NO_TELEMETRY | {"no_proxy": "127.0.0.1"}
