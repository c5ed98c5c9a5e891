"""The doctor's checks. Each uses the real thing, and one that fails stops only those that depend on it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from pydantic import ValidationError

from clearhead.cli.warm_up import GREETING, TRIAL_NOTICE
from clearhead.core.types.base import Input
from clearhead.core.types.chat import Message, Prompt, Reply, ResponseSchema
from clearhead.core.types.ids import new_token
from clearhead.core.types.problem import Problem
from shared.budget.metered import MeteredModel
from shared.models.servers import LoopbackServer
from shared.profiles.loader import NamedProfile
from shared.prompt import sections
from shared.prompt.compiler import check_fixed_parts
from shared.runtime import Runtime
from shared.sessions.snapshot import Snapshot
from shared.settings import read_settings
from shared.stores.connect import open_stores
from shared.stores.protocols import BlobStore, StateStore
from shared.turn.frame import frame

_PROBE_OUTPUT_TOKENS = 24


class Finding(NamedTuple):
    verdict: Literal["ok", "warn", "FAIL"]
    part: str
    detail: str
    remedy: str = ""


class _Probe(Input):
    ok: bool


def run_checks() -> Iterator[Finding]:
    try:
        settings = read_settings()
        yield Finding("ok", "settings", "They are valid.")
        runtime = Runtime(settings)
    except Problem as problem:
        yield _failure("settings" if problem.code == "bad_settings" else "profiles", problem)
        return
    yield from _guarded("stores", _stores, runtime)
    yield from _guarded("embedder", _embedder, runtime)
    called: set[tuple[str, str]] = set()
    for named in runtime.profiles.values():
        yield from _guarded(f"profile {named.name}", _profile, runtime, named, called)


def _guarded[**P](
    part: str, check: Callable[P, Iterable[Finding]], *args: P.args, **kwargs: P.kwargs
) -> Iterator[Finding]:
    try:
        yield from check(*args, **kwargs)
    except Problem as problem:
        yield _failure(part, problem)


def _failure(part: str, problem: Problem) -> Finding:
    return Finding("FAIL", part, problem.cause, problem.remedy)


def _stores(runtime: Runtime) -> Iterator[Finding]:
    settings = runtime.settings
    blobs, documents = open_stores(settings)
    folder = str(settings.data_dir.absolute())
    yield from _guarded("blob store", _blob_store, blobs, settings.blob_url or folder)
    yield from _guarded("state store", _state_store, documents, settings.cosmos_url or folder)


def _blob_store(blobs: BlobStore, place: str) -> Iterator[Finding]:
    prefix = f"doctor-{new_token()}/"
    key = f"{prefix}probe"
    blobs.create(key, b"probe")
    read = blobs.read(key)
    blobs.delete(prefix)
    yield _round_trip("blob store", place, intact=read == b"probe" and blobs.read(key) is None)


def _state_store(documents: StateStore, place: str) -> Iterator[Finding]:
    name, body = f"doctor-{new_token()}", {"probe": True}
    etag = documents.write(name, "doctor", body, None)
    read = documents.read(name)
    documents.delete(name, etag)
    yield _round_trip("state store", place, intact=bool(read and read.body == body and not documents.read(name)))


def _round_trip(part: str, place: str, *, intact: bool) -> Finding:
    if intact:
        return Finding("ok", part, f"Wrote, read and deleted in {place}.")
    remedy = "A read must see the latest write. On Cosmos DB, set the account's consistency to Strong."
    return Finding("FAIL", part, f"A read from {place} did not match what was written.", remedy)


def _embedder(runtime: Runtime) -> Iterator[Finding]:
    if embedder := runtime.embedder:
        yield Finding("ok", "embedder", f"{embedder.name} gives {embedder.embed(['probe']).shape[1]} dimensions.")
    elif runtime.settings.embeddings == "off":
        yield Finding("ok", "embedder", "It is off, so search matches by words alone.")
    else:
        remedy = 'Set CLEARHEAD_EMBEDDING_MODEL, or install "clearhead[local]" and let it reach Hugging Face once.'
        yield Finding("warn", "embedder", "There is none, so search matches by words alone.", remedy)


def _profile(runtime: Runtime, named: NamedProfile, called: set[tuple[str, str]]) -> Iterator[Finding]:
    """A model that several profiles share is called once."""
    profile, part = named.profile, f"profile {named.name}"
    main = runtime.main_model(profile)
    for role, model, check in (("model", main, _main), ("router", runtime.router_model(profile), _router)):
        if model and (role, model.model.name) not in called:
            called.add((role, model.model.name))
            yield from _guarded(role, check, runtime, model)

    budget = main.budget
    if not (runtime.settings.context_window or profile.models.context_window or main.model.context_window):
        detail = f"The context window of {main.model.name} is not known, so {budget.window_tokens:,} is assumed."
        yield Finding("warn", part, detail, "Set CLEARHEAD_CONTEXT_WINDOW, or `models.context_window` in the profile.")
    fixed = frame(profile, main, Snapshot(), "", datetime.now(UTC).date(), has_data=True)
    room_tokens = check_fixed_parts(fixed, budget, main.model.tokenizer)
    detail = f"Instructions, rules and tools leave {room_tokens:,} of the ceiling's {budget.ceiling_tokens:,} tokens."
    yield Finding("ok", part, detail)
    if main.count(sections.rules(fixed.rules)) > profile.budget.rules_share * budget.ceiling_tokens:
        detail = "Its rules take more than their share of the ceiling, so a caller can add none."
        yield Finding("warn", part, detail, "Shorten them, or raise `budget.rules_share`.")


def _main(runtime: Runtime, model: MeteredModel) -> Iterator[Finding]:
    tokens = model.count_prompt(GREETING)
    yield Finding("ok", "tokenizer", f"{model.model.tokenizer.name} counts {tokens} tokens in the test prompt.")
    reply = _call(model, GREETING)
    reported = f", and counted {reply.usage.prompt_tokens}" if reply and reply.usage.prompt_tokens else ""
    yield Finding("ok", "model", f"{model.model.name} answered{reported}.")
    if isinstance(server := model.model.server, LoopbackServer):
        yield Finding("ok", "model", f"Its GGUF file is {server.running.file}.")
        yield Finding("warn", "model", "No served model is set.", TRIAL_NOTICE)


def _router(_: Runtime, model: MeteredModel) -> Iterator[Finding]:
    request = Message(role="user", content='Reply with {"ok": true}.')
    reply = _call(model, Prompt(messages=(request,), response_schema=ResponseSchema.of("probe", _Probe)))
    try:
        if reply:
            _Probe.model_validate_json(reply.text)
    except ValidationError:
        detail = f"{model.model.name} did not follow a response schema, so no fact would be extracted."
        yield Finding("FAIL", "router", detail, "Name a model with structured output in CLEARHEAD_ROUTER_MODEL.")
    else:
        yield Finding("ok", "router", f"{model.model.name} answered.")


def _call(model: MeteredModel, prompt: Prompt) -> Reply | None:
    """None from a reasoning model that thought until the small limit. It was reached, which is what is checked."""
    try:
        return replace(model, max_output_tokens=_PROBE_OUTPUT_TOKENS).complete(prompt)
    except Problem as problem:
        if problem.code != "output_limit":
            raise
        return None
