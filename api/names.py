"""Names in URLs. Azure decodes a path before it routes it, so some names can be given only in the query string."""

import re
from urllib.parse import urlencode

from starlette.requests import Request

IN_QUERY = "-"
"""Stands in the path for a name that the query string gives, under the parameter's own name."""
_PLAIN = re.compile(r"\w([\w.-]*\w)?", re.ASCII)


def names_in_query(request: Request) -> dict[str, str]:
    query = request.query_params
    return {key: query[key] for key, value in request.path_params.items() if value == IN_QUERY and key in query}


def place(parameter: str, name: str) -> tuple[str, dict[str, str]]:
    """The path segment and the query parameters that reach this name on any host."""
    return (name, {}) if _PLAIN.fullmatch(name) else (IN_QUERY, {parameter: name})


def with_query(path: str, query: dict[str, str]) -> str:
    return f"{path}?{urlencode(query, errors='replace')}" if query else path
