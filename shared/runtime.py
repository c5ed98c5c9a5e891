"""The stores, models and profiles of this process. Each is opened when it is first needed."""

import logging
import threading
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from glob import has_magic
from typing import Any, cast

from clearhead.core.types.chat import Tool
from clearhead.core.types.problem import Problem
from shared.budget.ceiling import ASSUMED_WINDOW_TOKENS, Budget
from shared.budget.metered import MeteredModel
from shared.calibration.record import Calibration
from shared.calibration.store import Calibrations
from shared.models.connect import agent_model, chat_model, embedder
from shared.models.families import default_effort
from shared.models.protocols import Embedder
from shared.models.served import ServedModel
from shared.profiles.loader import DEFAULT, NamedProfile, load_profiles
from shared.profiles.schema import Models, Profile
from shared.sessions.store import SessionStore
from shared.settings import Settings, read_settings
from shared.stores.blobs import Blobs
from shared.stores.connect import open_stores
from shared.tools.toolbox import ProfileTool, load_tools
from shared.types.effort import THINKING, Allowance, Effort

_ROUTER_OUTPUT_TOKENS = 1024
_LOCAL_OUTPUT_TOKENS = 200
"""A small model often repeats itself until it is stopped, and has no timeout."""


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.profiles = load_profiles(settings.profiles)
        if settings.runs_locally:
            self.profiles = {name: _without_tools_unless_set(named) for name, named in self.profiles.items()}
        self._opened: dict[object, Any] = {}
        self._lock = threading.RLock()

    @property
    def sessions(self) -> SessionStore:
        def connect() -> SessionStore:
            blobs, documents = open_stores(self.settings)
            return SessionStore(documents, Blobs(blobs, self.settings.cache_mb * 2**20))

        return self.once("sessions", connect)

    @property
    def embedder(self) -> Embedder | None:
        return self.once("embedder", lambda: embedder(self.settings))

    @property
    def calibrations(self) -> Calibrations:
        return Calibrations(self.sessions.store)

    def calibration(self, profile: Profile) -> Calibration:
        return self.calibrations.of(self.main_model(profile).model.name, profile.task_class)

    def profile(self, name: str, model: str | None = None) -> NamedProfile:
        """`model` takes the place of the profile's own."""
        if name not in self.profiles:
            remedy = f"Name one of: {', '.join(self.profiles)}. CLEARHEAD_PROFILES sets the folder that holds them."
            raise Problem(422, "no_profile", f"There is no profile {name!r}.", remedy)
        named = self.profiles[name]
        if model in (None, named.profile.models.main):
            return named
        models = named.profile.models.model_copy(update={"main": model, "reasoning_effort": None})
        return replace(named, profile=named.profile.model_copy(update={"models": models}))

    @property
    def model_names(self) -> list[str]:
        """What an agent may ask for, less the patterns."""
        models = [named.profile.models for named in self.profiles.values()]
        passing = (name for one in models for name in one.pass_through if not has_magic(name))
        configured = (self._usual_model, *(one.main for one in models), self.settings.router_model)
        return list(dict.fromkeys(filter(None, [*self.profiles, *configured, *passing])))

    def profile_for(self, model: str) -> NamedProfile:
        """The profile that serves a name, with the model that it means. No other model answers in its place."""
        if own := self.profiles.get(model):
            return self.profile(model, model if model in own.profile.models.pass_through else None)
        for name, named in self.profiles.items():
            if any(fnmatchcase(model, pattern) for pattern in named.profile.models.pass_through):
                return self.profile(name, model)
        for named in sorted(self.profiles.values(), key=lambda one: one.name != DEFAULT):
            if model == (named.profile.models.main or self._usual_model):
                return named
        if model in self.model_names:
            return self.profile(DEFAULT, model)
        if self.settings.runs_locally:
            return self.profile(DEFAULT)
        remedy = f"Name one of: {', '.join(self.model_names)}. Or list it in a profile's `models.pass_through`."
        raise Problem(404, "model_not_found", f"No profile has or passes through the model {model[:100]!r}.", remedy)

    @property
    def _usual_model(self) -> str | None:
        return self.settings.model or self.settings.model_deployment_name

    def main_model(self, profile: Profile, drift: dict[str, float] | None = None) -> MeteredModel:
        models, effort = profile.models, self._effort(profile, profile.models.main)
        model = self._model(models.main, effort)
        window = self.settings.context_window or models.context_window or model.context_window
        budget = self._budget(profile, window, (drift or {}).get(model.name, 1.0))
        if self.settings.runs_locally and "max_output_tokens" not in models.model_fields_set:
            models = models.model_copy(update={"max_output_tokens": _LOCAL_OUTPUT_TOKENS})
        return _answering(model, budget, effort, models)

    def subagent_model(self, profile: Profile, drift: dict[str, float]) -> MeteredModel:
        policy = profile.subagents
        name = policy.model or profile.models.main
        effort = self._effort(profile, name)
        model = (
            self._model(name, effort)
            if policy.runner == "model"
            else self.once(("agent", name, effort), lambda: agent_model(self.settings, name, effort))
        )
        window = self.settings.context_window or profile.models.context_window or model.context_window
        budget = self._budget(profile, window, drift.get(model.name, 1.0))
        budget = replace(budget, ceiling_tokens=min(budget.ceiling_tokens, int(policy.max_fill * budget.window_tokens)))
        return _answering(model, budget, effort, profile.models)

    def router_model(self, profile: Profile) -> MeteredModel | None:
        name = profile.models.router or self.settings.router_model
        if name is None:
            return None
        usual = self.settings.router_reasoning_effort if name == self.settings.router_model else None
        effort = profile.models.router_reasoning_effort or usual
        model = self._model(name, effort)
        windows = (model.context_window, self.settings.context_window or profile.models.context_window)
        budget = self._budget(profile, min(filter(None, windows), default=None), 1.0)
        thinking, models = _thinking(model, effort), profile.models
        timeout_s = models.router_timeout_s + (0 if "router_timeout_s" in models.model_fields_set else thinking.time_s)
        return MeteredModel(model, budget, _ROUTER_OUTPUT_TOKENS + thinking.tokens, timeout_s)

    def tools(self, named: NamedProfile) -> dict[str, ProfileTool]:
        def load() -> dict[str, ProfileTool]:
            tools = load_tools(named)
            if unknown := {name for rule in named.profile.rules for name in rule.tools} - tools.keys():
                cause = f"A rule of the profile {named.name} governs {min(unknown)!r}, which is not one of its tools."
                raise Problem(500, "bad_profile", cause, f"Name one of: {', '.join(tools) or '(it has none)'}.")
            for name in named.profile.grounding.arguments.keys() & tools.keys():
                known = (tools[name].definition.parameters or {}).get("properties", {})
                if unknown := {path.partition(".")[0] for path in named.profile.grounding.arguments[name]} - {*known}:
                    cause = f"`grounding.arguments` names {min(unknown)!r}, which is not a parameter of {name}."
                    raise Problem(500, "bad_profile", cause, f"Name one of: {', '.join(known) or '(it has none)'}.")
            return tools

        return self.once(("tools", named.name), load)

    def tool_definitions(self, named: NamedProfile) -> list[Tool]:
        return [tool.definition for tool in self.tools(named).values()]

    def once[T](self, key: object, make: Callable[[], T]) -> T:
        if key not in self._opened:
            with self._lock:
                if key not in self._opened:
                    self._opened[key] = make()
        return cast(T, self._opened[key])

    def _model(self, name: str | None, effort: Effort | None) -> ServedModel:
        return self.once(("model", name, effort), lambda: chat_model(self.settings, name, effort))

    def _effort(self, profile: Profile, name: str | None) -> Effort | None:
        """An effort holds only for the model that it was set beside, since another may refuse it."""
        if profile.models.reasoning_effort and name == profile.models.main:
            return profile.models.reasoning_effort
        is_usual = name in (None, self.settings.model, self.settings.model_deployment_name)
        return self.settings.reasoning_effort if is_usual else None

    def _budget(self, profile: Profile, window_tokens: int | None, drift: float) -> Budget:
        limits = profile.budget
        if self.settings.max_prompt_tokens:
            limits = limits.model_copy(update={"max_prompt_tokens": self.settings.max_prompt_tokens})
        return Budget.of(limits, window_tokens or ASSUMED_WINDOW_TOKENS, drift)


def _without_tools_unless_set(named: NamedProfile) -> NamedProfile:
    """A CPU takes longer to read the tools than the evidence, and look-ups need none."""
    evidence = named.profile.evidence
    if "tools" not in evidence.model_fields_set:
        evidence = evidence.model_copy(update={"tools": False})
    return replace(named, profile=named.profile.model_copy(update={"evidence": evidence}))


def _answering(model: ServedModel, budget: Budget, effort: Effort | None, models: Models) -> MeteredModel:
    """A limit that the profile leaves at its default grows by what the model's thinking may take."""
    thinking, given = _thinking(model, effort), models.model_fields_set
    tokens = models.max_output_tokens + (0 if "max_output_tokens" in given else thinking.tokens)
    return MeteredModel(model, budget, tokens, models.timeout_s + (0 if "timeout_s" in given else thinking.time_s))


def _thinking(model: ServedModel, effort: Effort | None) -> Allowance:
    return THINKING[effort or default_effort(model.name)]


_starting = threading.Lock()


def runtime() -> Runtime:
    with _starting:
        return _runtime()


@cache
def _runtime() -> Runtime:
    settings = read_settings()
    if settings.on_azure:
        # The worker exports the log from INFO up, and at INFO the SDKs name each URL, a tool's arguments included.
        logging.getLogger().setLevel(logging.WARNING)
    return Runtime(settings)


def reset_runtime() -> None:
    """The next call reads the settings again."""
    _runtime.cache_clear()
