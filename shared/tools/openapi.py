"""Reads the operations of an OpenAPI 3 document as tools."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from referencing import Registry
from referencing.jsonschema import DRAFT202012

from shared.tools.styles import Place

_METHODS = ("get", "head", "post", "put", "patch", "delete")
_USUAL_STYLES = {"path": "simple", "header": "simple", "query": "form", "cookie": "form"}
_NEVER_THE_MODELS = {"accept", "content-type", "authorization", "host", "idempotency-key"}
_NOT_FOR_A_MODEL = ("example", "examples", "xml", "externalDocs", "discriminator")


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str
    description: str | None
    parameters: dict[str, Any]
    places: dict[str, Place]


class OpenApi:
    """Raises ValueError, with what is wrong in the document."""

    def __init__(self, path: Path) -> None:
        document = yaml.safe_load(path.read_bytes())
        if not isinstance(document, dict) or not str(document.get("openapi", "")).startswith("3"):
            raise ValueError("it is not an OpenAPI 3 document")
        self._resolver = Registry[Any]().resolver_with_root(DRAFT202012.create_resource(document))
        self._operations = {
            item[method].get("operationId", f"{method.upper()} {route}"): (method, route, item)
            for route, item in document.get("paths", {}).items()
            for method in _METHODS
            if method in item
        }

    def endpoint(self, name: str, own_headers: set[str]) -> Endpoint:
        """A model is asked for a header or a cookie only if that is required, and is not among `own_headers`."""
        if name not in self._operations:
            raise ValueError(f"it has no operation {name}, only {', '.join(list(self._operations)[:30])}")
        method, route, item = self._operations[name]
        operation, properties, required, places = item[method], {}, [], dict[str, Place]()
        declared = self._inlined([*item.get("parameters", ()), *operation.get("parameters", ())])
        for (where, key), parameter in {(one["in"], one["name"]): one for one in declared}.items():
            given = where == "header" and key.lower() in own_headers | _NEVER_THE_MODELS
            if where in ("path", "query") or (parameter.get("required") and not given):
                if key in properties:
                    raise ValueError(f"{name} has two parameters named {key}")
                described = next(iter(parameter.get("content", {}).values()), parameter)
                properties[key] = described.get("schema", {}) | {
                    k: parameter[k] for k in ("description",) if k in parameter
                }
                required += [key] * bool(parameter.get("required"))
                style = "json" if "content" in parameter else parameter.get("style", _USUAL_STYLES[where])
                places[key] = Place(where, style, parameter.get("explode", style == "form"))
        if content := self._inlined(operation.get("requestBody", {})).get("content"):
            schemas = [_writable(one.get("schema", {})) for kind, one in content.items() if kind.endswith("json")]
            if not schemas:
                raise ValueError(f"{name} takes no JSON body")
            fields = schemas[0].get("properties", {})
            if fields and fields.keys().isdisjoint(properties):
                properties |= fields
                required += schemas[0].get("required", ())
                places |= dict.fromkeys(fields, Place("body"))
            else:
                properties["body"], places["body"] = schemas[0], Place("whole_body")
                required.append("body")
        schema = {"type": "object", "properties": properties, "required": list(dict.fromkeys(required))}
        return Endpoint(method.upper(), route, operation.get("summary") or operation.get("description"), schema, places)

    def _inlined(self, node: Any, within: tuple[str, ...] = (), *, names: bool = False) -> Any:
        """With references resolved, and 3.0's own keywords in JSON Schema's terms. A cycle ends in any value."""
        if isinstance(node, list):
            return [self._inlined(item, within) for item in node]
        if not isinstance(node, dict):
            return node if isinstance(node, str | int | float | None) else str(node)  # YAML reads dates
        if names:
            return {key: self._inlined(value, within) for key, value in node.items()}
        if isinstance(ref := node.get("$ref"), str):
            return {} if ref in within else self._inlined(self._resolver.lookup(ref).contents, (*within, ref))
        found = {
            key: self._inlined(value, within, names=key == "properties")
            for key, value in node.items()
            if key not in _NOT_FOR_A_MODEL
        }
        if found.pop("nullable", False) and isinstance(found.get("type"), str):
            found["type"] = [found["type"], "null"]
        for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
            if isinstance(found.get(flag), bool) and found.pop(flag) and bound in found:
                found[flag] = found.pop(bound)
        return found


def _writable(schema: Any) -> Any:
    """Less the properties that only the server sets, at any depth. A part of `allOf` may require another's."""
    if not isinstance(schema, dict):
        return list(map(_writable, schema)) if isinstance(schema, list) else schema

    def read_only(part: Any) -> set[str]:
        own = part.get("properties", {}).items() if isinstance(part, dict) else ()
        return {name for name, one in own if isinstance(one, dict) and one.get("readOnly")}

    fixed = read_only(schema).union(*map(read_only, schema.get("allOf", ())))

    def without(part: dict[str, Any]) -> dict[str, Any]:
        part = dict(part)
        if "properties" in part:
            part["properties"] = {name: _writable(one) for name, one in part["properties"].items() if name not in fixed}
        if isinstance(part.get("required"), list):
            part["required"] = [name for name in part["required"] if name not in fixed]
        return part

    found = without(schema) | ({"allOf": list(map(without, schema["allOf"]))} if "allOf" in schema else {})
    return found | {key: _writable(found[key]) for key in ("items", "allOf", "anyOf", "oneOf") if key in found}
