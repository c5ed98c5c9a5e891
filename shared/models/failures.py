"""Each way that a model call fails, as a Problem.

A provider's error message can quote the prompt or the key, so it is searched for known phrases and repeated only to the
gateway's client.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from clearhead.core.protocols.errors import OVERFLOW, Refusal, reading_reply
from clearhead.core.protocols.overflow import is_overflow
from clearhead.core.types.chat import Reply
from clearhead.core.types.problem import Problem
from shared.models.servers import Server

RETRY_AFTER_S = 1.0
NO_SUCH_ROUTE = (404, 405, 501)
_FILTERED = re.compile(r"content_filter|content_policy_violation|ResponsibleAIPolicyViolation")
_EFFORT = re.compile(r"reasoning[._]effort|output_config.effort|effort (parameter|level)|thinking.type")


@contextmanager
def naming_failures(server: Server, model: str) -> Iterator[None]:
    """Wraps a call of Clearhead's own, and the reading of its reply."""
    try:
        with reading_reply():
            yield
    except Refusal as refusal:
        raise named(refusal, server, model) from None


def named(refusal: Refusal, server: Server, model: str) -> Problem:
    status, code, param = refusal.status, refusal.error.get("code"), refusal.error.get("param")
    said = str(refusal.error)
    answered = f"{server.host} answered HTTP {status} for {model}"
    if code == "insufficient_quota":
        return Problem(503, "model_quota_spent", f"{answered}: the quota is spent.", "Raise the account's quota.")
    if status == 429:
        remedy = "Try again later, or raise the model's rate limit."
        return Problem(503, "model_busy", f"{answered}.", remedy, retry_after_s=wait_s(refusal.headers))
    if status in (401, 403):
        return Problem(502, "model_access_denied", f"{answered}: access is denied.", server.access_remedy)
    if "location" in refusal.headers:
        return Problem(502, "model_not_found", f"{answered}: a redirect, which is not followed.", server.name_remedy)
    if status == 404 or code in ("model_not_found", "DeploymentNotFound"):
        return Problem(502, "model_not_found", f"{answered}: no such model or path.", server.name_remedy)
    if _FILTERED.search(said):
        return filtered("prompt")
    if status == 413 or is_overflow(said):
        remedy = "Set CLEARHEAD_CONTEXT_WINDOW to the model's real window, or lower CLEARHEAD_MAX_PROMPT_TOKENS."
        return Problem(502, "context_overflow", f"The prompt and its reply do not fit the window of {model}.", remedy)
    if status >= 500 or status == 408:
        remedy = "Try again. If it lasts, look at the model server's log or status page."
        after_s = wait_s(refusal.headers)
        return Problem(
            503 if status in (503, 529) else 502, "model_failed", f"{answered}.", remedy, retry_after_s=after_s
        )
    if _EFFORT.search(said):
        remedy = "Set a reasoning effort that it takes, or unset it. With tools, it may need the Responses API."
        return Problem(502, "model_refused", f"{answered}, objecting to the reasoning effort.", remedy)
    about = f", objecting to `{param}`" if re.fullmatch(r"[a-z_.\[\]\d]{1,40}", str(param)) else ""
    remedy = "Check that the model supports what it is sent: see docs/models.md."
    return Problem(502, "model_refused", f"{answered}{about}.", remedy)


def for_the_client(refusal: Refusal, server: Server, path: str, headers: Mapping[str, str]) -> Refusal:
    """Through the gateway the provider's status and code pass, since clients retry and shorten by them."""
    status, error = refusal.status, refusal.error
    if status in (401, 403):  # the message may quote Clearhead's key, and the fault is not the caller's
        error = error | {"message": f"The provider denies Clearhead access. {server.access_remedy}"}
    elif named(refusal, server, "").code == "context_overflow":
        status, error = 400, error | {"code": OVERFLOW}
    elif status in NO_SUCH_ROUTE and path == "responses" and "model" not in str(error):
        error = {"message": "The provider has no Responses API at this URL. Set CLEARHEAD_MODEL_API=chat."}
    return Refusal(status, error, headers)


def timed_out(server: Server) -> Problem:
    cause, remedy = f"The model at {server.host} did not answer in time.", "Try again, or use a faster model."
    return Problem(504, "model_timeout", cause, remedy, retry_after_s=RETRY_AFTER_S)


def unreachable(server: Server) -> Problem:
    cause, remedy = f"{server.host} cannot be reached.", "Check the model's URL, and that its server is running."
    return Problem(502, "model_unreachable", cause, remedy, retry_after_s=RETRY_AFTER_S)


def filtered(what: str) -> Problem:
    cause = f"The provider's content filter blocked the {what}."
    return Problem(422, "content_filtered", cause, "Reword the message, or adjust the deployment's content filter.")


def require_content(reply: Reply, max_output_tokens: int) -> Reply:
    if reply.text.strip() or reply.tool_calls:
        return reply
    if reply.cut:
        cause = f"{reply.model} spent all {max_output_tokens} output tokens before it wrote an answer."
        remedy = "Set a low reasoning effort, or raise the output limit, `models.max_output_tokens`."
        raise Problem(502, "output_limit", cause, remedy)
    cause, remedy = f"{reply.model} returned an empty reply.", "Try again, or reword the message."
    raise Problem(502, "model_reply_empty", cause, remedy, retry_after_s=RETRY_AFTER_S)


def wait_s(headers: Mapping[str, str]) -> float:
    for header, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,9}(\.\d+)?", value := headers.get(header, "")):
            return float(value) / per_second
    return RETRY_AFTER_S
