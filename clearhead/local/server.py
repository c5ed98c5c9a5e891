"""llama.cpp's own HTTP server, run in this process, for trying Clearhead without an account."""

import json
import os
import secrets
from pathlib import Path
from threading import Lock
from typing import Any

import httpx2
from cachetools import cached

from clearhead.core.protocols.protocol import Json
from clearhead.core.text.tokens import FramedTokenizer
from clearhead.core.text.unicode import well_formed_body
from clearhead.core.types.chat import Message, Prompt
from clearhead.core.types.problem import Problem
from clearhead.local.checkpoint import unsupported
from clearhead.local.hub import local_extra
from clearhead.local.requests import adapted

with local_extra():
    import gguf

    from clearhead.local.gguf_file import gguf_file

MAX_THREADS = 8
MAX_WINDOW_TOKENS = 16_384
"""The whole window's attention state is allocated at the start, and a CPU takes many minutes to fill this much."""
PROMPT_CACHE_MIB = 2048
"""Holds the attention state of recent prompts, so that conversations which take turns each keep their prefix."""


class LocalServer:
    """Serves one model on 127.0.0.1, behind a random key, until the process ends."""

    def __init__(self, source: str) -> None:
        self.key = secrets.token_urlsafe()
        try:
            self.file = gguf_file(source)
            header = gguf.GGUFReader(self.file).fields
            trained_tokens = header[f"{header['general.architecture'].contents()}.context_length"].contents()
            self.window_tokens: int = min(trained_tokens, MAX_WINDOW_TOKENS)
            self._own_template = _own_template(header)
            self._running = self._start(source, _prelude(header) + self._own_template)
        except (LookupError, OSError, RuntimeError, ValueError) as error:
            cause = f"{source} could not be converted and loaded ({type(error).__name__})."
            remedy = "Check that it is a whole chat model, and the free disk space and memory."
            raise Problem(500, "local_model_failed", cause, remedy) from None
        self.url = f"{self._running.listening_address}/v1"
        self.tokenizer = _ServerTokenizer(source, self._running.listening_address, self.key)

    def adapted(self, request: Json) -> Json:
        return adapted(request, calls_by_tag="tool_calls" not in self._own_template)

    def _start(self, name: str, chat_template: str) -> Any:
        # OpenMP reads this as it loads. Its threads spin by default, which is many times slower on a busy machine.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        with local_extra():
            import xllamacpp  # type: ignore[import-untyped]

        options = xllamacpp.CommonParams()
        options.model.path = str(self.file)
        options.model_alias = {name}
        options.chat_template = chat_template
        options.enable_reasoning = 0
        options.prefill_assistant = False
        options.sampling.temp = 0
        options.n_ctx = self.window_tokens
        options.n_parallel = 1
        options.cache_ram_mib = PROMPT_CACHE_MIB
        options.cpuparams.n_threads = options.cpuparams_batch.n_threads = min(os.process_cpu_count() or 1, MAX_THREADS)
        options.warmup = False
        options.verbosity = -1  # its errors can quote the prompt
        options.hostnames = ["127.0.0.1"]
        options.api_keys = [self.key]
        options.ui = False
        return xllamacpp.Server(options)


def _own_template(header: dict[str, gguf.ReaderField]) -> str:
    if "tokenizer.chat_template" not in header:
        raise unsupported("The local model has no chat template.")
    return str(header["tokenizer.chat_template"].contents())


def _prelude(header: dict[str, gguf.ReaderField]) -> str:
    """prelude.jinja, with what it needs to know. llama.cpp works out from a template how to read tool calls."""
    spellings, kinds = header["tokenizer.ggml.tokens"], header["tokenizer.ggml.token_type"].contents()
    facts = {
        "special_tokens": [spellings.contents(at) for at, kind in enumerate(kinds) if kind == gguf.TokenType.CONTROL],
        "zero_width_space": "\u200b",
        "renders_calls": "tool_calls" in _own_template(header),
    }
    settings = "".join(f"{{%- set {name} = {json.dumps(fact, ensure_ascii=False)} -%}}" for name, fact in facts.items())
    return settings + Path(__file__).with_name("prelude.jinja").read_text("utf-8")


class _ServerTokenizer(FramedTokenizer):
    """The server counts, so a prompt's count is what the model reads. A schema costs no tokens there."""

    def __init__(self, name: str, origin: str, key: str) -> None:
        super().__init__(name, lambda text: self._ask("/tokenize", {"content": text, "parse_special": False})["tokens"])
        headers = {"Authorization": f"Bearer {key}"}
        self._http = httpx2.Client(base_url=origin, headers=headers, timeout=None, trust_env=False)

    def count_prompt(self, prompt: Prompt) -> int:
        # Tools are also counted alone, and a template may read the first message.
        messages = prompt.messages or (Message(role="user", content=""),)
        request = adapted(prompt.model_copy(update={"messages": messages}).wire(), calls_by_tag=False)
        counted: int | None = self._ask("/v1/chat/completions/input_tokens", request).get("input_tokens")
        return counted or super().count_prompt(prompt)  # of a prompt that it refuses, the call gives the reason

    def _ask(self, path: str, body: Json) -> Json:
        return dict(self._http.post(path, json=well_formed_body(body)).json())


@cached({}, lock=Lock())
def local_server(source: str) -> LocalServer:
    """One for each name, so that its weights are loaded once."""
    return LocalServer(source)
