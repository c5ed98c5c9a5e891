"""Traces the identifiers and paths in a tool call's arguments, and the other arguments that a profile names."""

import json
import re
from collections.abc import Iterator, Mapping

from clearhead.core.grounding.sources import OWN_CALL, Amount, Sources
from clearhead.core.text.mentions import find_mentions
from clearhead.core.text.terms import words
from clearhead.core.types.chat import ToolCall
from clearhead.core.types.grounding import Traced, Untraced

MAX_VALUES = 200
ECHO_CHARS = 300
"""A longer result is most likely the record that was asked for."""
_SERIAL = re.compile(r"\d{5,}")
_TOKEN = re.compile(r"\S{3,200}")
_MARK = re.compile(r"\[Folded(?:[^\]\n]{0,80}\])?")
_PATH = re.compile(r"(?!.*://)[^*?{}\n]{1,400}")
_PATH_KEYS = {"path", "paths", "file", "files", "filename", "filepath"}
_OPENS = {"read", "view", "open", "cat", "edit", "replace", "insert", "patch"}
_MAKES = {"create", "write", "new", "save"}

type _Leaf = tuple[tuple[str, ...], str | float]


def check_call(call: ToolCall, sources: Sources, named: Mapping[str, str]) -> Iterator[Traced | Untraced]:
    """`named` gives "trace" or "skip" for the path of an argument, which also holds for all that is under it."""
    leaves, due = list(dict.fromkeys(_leaves(call.arguments))), []
    opens = _opens_a_file(call.name, leaves)
    for path, value in leaves:
        argument = ".".join([call.name, *path])
        ruling = next(filter(None, (named.get(".".join(path[:end])) for end in range(len(path), 0, -1))), None)
        if ruling == "skip":
            continue
        if mark := _MARK.search(f"{' '.join(path)} {value}"):
            reason = "This marks where a text was folded. It is not that text."
            yield Untraced(value=mark[0], reason=reason, argument=argument)
        elif ruling is None and opens and _is_path(path, value):
            yield from _check_path(str(value), argument, sources)
        elif ruling == "trace" or _is_identifier(path, value):
            due.append((argument, str(value)))
    for argument, value in due[:MAX_VALUES]:
        if (ref := _source_of(value, sources)) and ref != OWN_CALL:
            yield Traced(value=value, ref=ref, argument=argument)
        else:
            yield Untraced(value=value, reason="No source has this value.", argument=argument)
    for argument, value in due[MAX_VALUES : MAX_VALUES + 1]:
        yield Untraced(value=value, reason="The call is too long to check from here on.", argument=argument)


def written_by(call: ToolCall) -> str:
    """What an earlier call wrote or asked for, such as the name of a new file. To open a file does not make it."""
    leaves = list(_leaves(call.arguments))
    opens = _opens_a_file(call.name, leaves)
    return "\n".join(str(value) for path, value in leaves if not (opens and _is_path(path, value)))


def less_echoes(result: str, call: ToolCall) -> str:
    """A short result vouches for no identifier that its own call gave it, since an error repeats an invented one."""
    if len(result) <= ECHO_CHARS:
        for path, value in _leaves(call.arguments):
            if _is_identifier(path, value):
                result = re.sub(rf"(?<!\w){re.escape(str(value))}(?!\w)", " ", result)
    return result


def _leaves(arguments: str) -> Iterator[_Leaf]:
    """Arguments that are not JSON are one text, with no path."""
    try:
        left = [(tuple[str, ...](), json.loads(arguments))]
    except (ValueError, RecursionError):
        left = [((), arguments)]
    while left:
        path, value = left.pop()
        if isinstance(value, dict):
            left += [((*path, key), item) for key, item in reversed(value.items())]
        elif isinstance(value, list):
            left += [(path, item) for item in reversed(value)]
        elif value not in (None, "") and not isinstance(value, bool):
            yield path, value.encode(errors="replace").decode() if isinstance(value, str) else value


def _is_identifier(path: tuple[str, ...], value: str | float) -> bool:
    """By its key or its shape. Only a whole value is one: prose and code are the model's to write."""
    if not path:
        return False
    key = words(re.sub(r"(?<=[a-z])(?=I[dD]s?$)", " ", path[-1]))
    if key[-1:] in (["id"], ["ids"]) and (key[1:] or _TOKEN.fullmatch(str(value))):
        return True
    if not isinstance(value, str) or not _TOKEN.fullmatch(value):
        return False
    return bool(_SERIAL.fullmatch(value)) or [(m.kind, m.text) for m in find_mentions(value)] == [("identifier", value)]


def _opens_a_file(tool: str, leaves: list[_Leaf]) -> bool:
    """By the tool's name, unless its `command` says otherwise. The name of a new file is the model's to choose."""
    commands = [str(value) for path, value in leaves if path == ("command",)]
    verbs = set(words(commands[0][:20] if commands else tool))
    return bool(verbs & _OPENS) and not verbs & _MAKES


def _is_path(path: tuple[str, ...], value: str | float) -> bool:
    return bool(path) and not _PATH_KEYS.isdisjoint(words(path[-1])[-1:]) and bool(_PATH.fullmatch(str(value)))


def _check_path(value: str, argument: str, sources: Sources) -> Iterator[Traced | Untraced]:
    """A path may be put together from a listing or an import, so it is flagged only for a part that nothing shows."""
    if ref := sources.spelling(value.removeprefix("./")):
        yield from [Traced(value=value, ref=ref, argument=argument)] if ref != OWN_CALL else ()
        return
    parts = (re.sub(r"(?<=\w)\.\w+$", "", part) for part in re.split(r"[/\\]", value) if part.strip(".~"))
    if unknown := next((part for part in parts if not sources.spelling(part)), None):
        yield Untraced(value=value, reason=f"No source has a path with {unknown} in it.", argument=argument)


def _source_of(value: str, sources: Sources) -> str | None:
    """A number or a date may be spelled in another way, but is not rounded."""
    found = find_mentions(value[:100], numbering=False)
    if len(found) != 1 or found[0].kind == "identifier" or found[0].text != value:
        return sources.spelling(value.removeprefix("#") or value)
    said = found[0]
    if value.isdigit() and len(value) > 3 and (ref := sources.spelling(value)):
        return ref
    if said.kind == "number":
        amount = Amount(float(said.number), 0, said.unit)
        matches = [one for one in sources.sized(amount) if one.size == amount.size]
    else:
        matches = list(sources.dated(said)) if said.kind == "date" else sources.keyed(said.key)
    refs = (sources.line_of(one.value).ref for one in matches if one.fit == "same")
    return next((ref for ref in refs if ref != OWN_CALL), None)
