"""Writes an argument in one of OpenAPI's styles for parameters."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote

_SEPARATORS = {"spaceDelimited": "%20", "pipeDelimited": "%7C"}
_LEADS = {"label": ".", "matrix": ";"}


@dataclass(frozen=True)
class Place:
    """Where an argument goes in a request, and how it is written there."""

    where: Literal["path", "query", "header", "cookie", "body", "whole_body"]
    style: str = "form"
    """Or "json", for a parameter that is described by its `content`."""
    explode: bool = True

    def pairs(self, name: str, value: Any) -> Iterator[str]:
        """For a query string or a cookie."""
        if self.style == "json":
            yield f"{_escaped(name)}={_escaped(json.dumps(value, ensure_ascii=False))}"
        elif self.style == "deepObject" and isinstance(value, dict):
            for key, item in value.items():
                yield from self.pairs(f"{name}[{key}]", item)
        elif isinstance(value, dict) and self.explode:
            yield from (f"{_escaped(key)}={_escaped(item)}" for key, item in value.items())
        elif self.explode or self.style == "deepObject":
            yield from (f"{_escaped(name)}={_escaped(item)}" for item in _flat(value))
        else:
            yield f"{_escaped(name)}={_SEPARATORS.get(self.style, ',').join(map(_escaped, _flat(value)))}"

    def text(self, name: str, value: Any) -> str:
        """For a path or a header."""
        written, lead = _escaped if self.where == "path" else as_text, _LEADS.get(self.style, "")
        if self.style == "json":
            return written(json.dumps(value))
        if self.style == "matrix":
            return "".join(f";{pair}" for pair in self.pairs(name, value))
        if isinstance(value, dict) and self.explode:
            parts = [f"{written(key)}={written(item)}" for key, item in value.items()]
        else:
            parts = list(map(written, _flat(value)))
        return lead + ((self.explode and lead) or ",").join(parts)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _escaped(value: Any) -> str:
    return quote(as_text(value), safe="")


def _flat(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [one for pair in value.items() for one in pair]
    return value if isinstance(value, list) else [value]
