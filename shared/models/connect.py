"""Picks the chat model and the embedder that the settings describe. Heavy packages load on first use."""

import logging
from importlib.util import find_spec

from clearhead.core.text.tokens import Tokenizer, o200k
from clearhead.core.types.problem import Problem
from shared.models.apis import CHAT, MESSAGES, RESPONSES, Api
from shared.models.foundry_agent import FoundryAgent
from shared.models.protocols import Embedder
from shared.models.served import ServedModel
from shared.models.servers import FoundryProject, KeyedServer, LoopbackServer
from shared.settings import Settings
from shared.types.effort import Effort

log = logging.getLogger(__name__)


def chat_model(settings: Settings, name: str | None = None, effort: Effort | None = None) -> ServedModel:
    """`name` picks another model or deployment at the same endpoint."""
    if settings.model_url and settings.model:
        server = KeyedServer(settings.model_url, settings.model_key, "CLEARHEAD_MODEL")
        api, chat_only = MESSAGES if settings.model_api == "messages" else CHAT, settings.model_api == "chat"
        return ServedModel(server, api, name or settings.model, _tokenizer(settings), effort, chat_only=chat_only)
    if settings.project_endpoint and settings.model_deployment_name:
        project, name = _project(settings.project_endpoint), name or settings.model_deployment_name
        return ServedModel(project, _foundry_api(settings, name), name, _tokenizer(settings), effort)
    return _local_model(name or settings.local_model)


def _local_model(name: str) -> ServedModel:
    _require_local("No model is set")
    from clearhead.local.server import local_server

    running = local_server(name)
    # llama.cpp's own Responses route calls an answer that was cut off complete.
    model = ServedModel(LoopbackServer(running), CHAT, name, running.tokenizer, None, chat_only=True)
    model.context_window = running.window_tokens
    return model


def _require_local(cause: str) -> None:
    if not find_spec("clearhead.local"):
        remedy = "Correct the app's settings: see docs/models.md."
        raise Problem(500, "bad_settings", f"{cause}, and a deployment holds no local model or tokenizer.", remedy)


def agent_model(settings: Settings, name: str | None = None, effort: Effort | None = None) -> ServedModel:
    if not (settings.project_endpoint and settings.model_deployment_name):
        cause = "The profile runs subagents in Foundry Agent Service, and no Foundry project is set."
        raise Problem(500, "bad_settings", cause, "Set PROJECT_ENDPOINT, or set `subagents.runner` to `model`.")
    project, name = _project(settings.project_endpoint), name or settings.model_deployment_name
    return FoundryAgent(project, name, _tokenizer(settings), effort)


def embedder(settings: Settings) -> Embedder | None:
    """None leaves search to match by words alone."""
    if settings.embeddings == "off":
        return None
    if settings.embedding_model:
        return _served_embedder(settings, settings.embedding_model)
    if settings.on_azure or not find_spec("clearhead.local"):
        return None

    from clearhead.local.minilm import MiniLM

    try:
        return MiniLM()
    except Problem as problem:
        if problem.code != "local_extra_missing":
            log.warning("Search will match by words alone. %s", problem.detail)
        return None


def _served_embedder(settings: Settings, name: str) -> Embedder:
    from shared.models.served_embedder import ServedEmbedder

    setting = "CLEARHEAD_EMBEDDING_MODEL"
    if url := settings.model_url:
        return ServedEmbedder(KeyedServer(url, settings.model_key, setting), name)
    if url := settings.project_endpoint:
        return ServedEmbedder(_project(url, setting), name)
    remedy = "Set CLEARHEAD_MODEL_URL or PROJECT_ENDPOINT, or unset it to embed locally."
    raise Problem(500, "bad_settings", f"{setting} names a served model, and no endpoint is set.", remedy)


def _project(url: str, name_setting: str = "MODEL_DEPLOYMENT_NAME") -> FoundryProject:
    from shared.credential import azure_credential

    return FoundryProject(url, azure_credential(), name_setting)


def _foundry_api(settings: Settings, deployment: str) -> Api:
    """Foundry serves Claude by Messages alone, and other makers' models never. One project may hold both."""
    is_declared = settings.model_api == "messages" and deployment == settings.model_deployment_name
    return MESSAGES if is_declared or "claude" in deployment.lower() else RESPONSES


def _tokenizer(settings: Settings) -> Tokenizer:
    if not settings.tokenizer:
        return o200k()
    _require_local("CLEARHEAD_TOKENIZER is set")
    from clearhead.local.tokenizers import named_tokenizer

    return named_tokenizer(settings.tokenizer)
