"""Failures of a request, and their shape in each vendor's API."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from clearhead.core.protocols.protocol import Json
from clearhead.core.types.problem import Problem

OVERFLOW = "context_length_exceeded"
_TYPES = {401: "authentication_error", 403: "permission_error", 404: "not_found_error", 429: "rate_limit_error"}


class Refusal(Problem):
    """The provider's own error. Its words go to the caller alone, and `code`, which is logged, is ours."""

    def __init__(self, status: int, body: object, headers: Mapping[str, str] | None = None) -> None:
        given = body[0] if isinstance(body, list) and body else body  # as Gemini sends it
        given = given.get("error", given) if isinstance(given, dict) else given
        self.error: Json = given if isinstance(given, dict) else {"message": str(given)[:500]}
        super().__init__(status, "provider_error", f"The provider answered HTTP {status}.", "")
        self.headers = dict(headers or {})


def openai_error(problem: Problem) -> Json:
    kind = _TYPES.get(problem.status, "invalid_request_error" if problem.status < 500 else "server_error")
    error = {"message": problem.detail.strip(), "type": kind, "param": None, "code": problem.code}
    return {"error": error | (problem.error if isinstance(problem, Refusal) else {})}


def anthropic_error(problem: Problem) -> Json:
    kind = _TYPES.get(problem.status, "invalid_request_error" if problem.status < 500 else "api_error")
    opening = "prompt is too long: " * (problem.code == OVERFLOW)  # this API has no codes, so clients go by these words
    error = {"type": kind, "message": opening + problem.detail.strip()}
    return {"type": "error", "error": error | (problem.error if isinstance(problem, Refusal) else {})}


def unsupported(cause: str, remedy: str) -> Problem:
    return Problem(400, "unsupported_parameter", cause, remedy)


def broke_off() -> Problem:
    return Problem(502, "model_failed", "The model's reply broke off before its end.", "Try again.", retry_after_s=1)


@contextmanager
def reading_request() -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError):
        cause = "A message, an item or a tool of the request is missing, or is not in this API's format."
        raise Problem(400, "bad_request", cause, "Check each one's role, content and type.") from None


@contextmanager
def reading_reply() -> Iterator[None]:
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError):
        remedy = "Check that the model's URL is the base of the API, and not a web page or a sign-in proxy."
        cause = "The provider's reply is not in this API's format."
        raise Problem(502, "model_reply_malformed", cause, remedy, retry_after_s=1) from None
