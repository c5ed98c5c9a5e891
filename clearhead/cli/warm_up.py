"""Loads what a turn needs ahead of it. A download then shows its progress, and no turn waits for one."""

import importlib
import pkgutil

import shared.turn
from clearhead.cli.terminal import note
from clearhead.core.types.chat import Message, Prompt
from shared.data.ingest import ingest
from shared.profiles.schema import Profile
from shared.runtime import Runtime
from shared.types.read_options import ReadOptions
from shared.uploads import shared_data

TRIAL_NOTICE = (
    "The small local model is for trying things out, and makes mistakes that a larger one would not. "
    "For real work set CLEARHEAD_MODEL_URL and CLEARHEAD_MODEL, or PROJECT_ENDPOINT and MODEL_DEPLOYMENT_NAME."
)
GREETING = Prompt(messages=(Message(role="user", content="Reply with the word OK."),))


def load_models(runtime: Runtime, *profiles: Profile) -> None:
    """A served model is not called: that costs money, and it may rightly come up later than we do."""
    if runtime.settings.runs_locally:
        note(TRIAL_NOTICE, "yellow")
        # A line and no spinner, which would fight with the download's own bar.
        note(f"Loading {runtime.settings.local_model} (the first use downloads it)...")
    for profile in profiles:
        for model in filter(None, (runtime.main_model(profile), runtime.router_model(profile))):
            model.count_prompt(GREETING)
    _ = runtime.embedder


def warm_up(runtime: Runtime) -> None:
    """The app imports heavy packages late, to start quickly on Azure. A server that stays up does better not to."""
    _ = runtime.sessions
    load_models(runtime, *(named.profile for named in runtime.profiles.values()))
    for module in pkgutil.iter_modules(shared.turn.__path__, "shared.turn."):
        importlib.import_module(module.name)
    ingest("sample", b"day,item,count\n2026-01-01,a,1\n2026-01-02,b,2\n", "text/csv", ReadOptions(), runtime.embedder)
    for named in runtime.profiles.values():
        shared_data(runtime, named)
