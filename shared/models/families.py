"""What a model's name says about it, for OpenAI's families."""

import re

from shared.types.effort import Effort

CONTEXT_WINDOWS = {
    "gpt-4o": 128_000,
    "gpt-4.1": 1_047_576,
    "gpt-5": 400_000,
    "gpt-5.1": 400_000,
    "gpt-5.2": 400_000,
    "gpt-5.3-codex": 400_000,
    "gpt-5.4": 1_050_000,
    "gpt-5.4-mini": 400_000,
    "gpt-5.4-nano": 400_000,
    "gpt-5.5": 1_050_000,
    "gpt-5.6": 1_050_000,
    "o1": 200_000,
    "o1-mini": 128_000,
    "o3": 200_000,
    "o4-mini": 200_000,
}


def context_window(model: str) -> int | None:
    """A size or a snapshot date keeps a model in its family. Any other suffix may mean another window."""
    name = re.sub(r"-\d{4}-\d\d-\d\d$", "", model.removeprefix("openai/"))
    return CONTEXT_WINDOWS.get(name) or CONTEXT_WINDOWS.get(re.sub(r"-(mini|nano|sol|terra|luna)$", "", name))


def reasons(model: str) -> bool:
    """Reasoning models refuse `temperature` and `max_tokens`."""
    return bool(re.match(r"(openai/)?(o\d|gpt-[5-9])", model))


def default_effort(model: str) -> Effort:
    """How hard it thinks if it is not told."""
    return "medium" if reasons(model) and not (5, 1) <= _generation(model) <= (5, 4) else "none"


def chat_effort_with_tools(model: str, effort: Effort | None) -> Effort | None:
    """Chat completions refuse tools beside an effort from gpt-5.4, and beside the default one from gpt-5.6."""
    return "none" if _generation(model) >= ((5, 4) if effort else (5, 6)) else effort


def _generation(model: str) -> tuple[int, int]:
    found = re.match(r"(?:openai/)?gpt-([5-9])(?:\.(\d+))?", model)
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)
