"""Streams of chat completions."""

import json
from collections.abc import Generator, Iterable, Iterator
from copy import deepcopy

from shared.gateway.errors import Refusal, reading_reply
from shared.gateway.protocol import Json
from shared.models.failures import broke_off

_NOT_JOINED = ("role", "id", "type", "name", "format", "index")


class ChatRelay:
    def __init__(self) -> None:
        self._head: Json = {}
        self._sent = Slices()
        self._held: list[Json] = []

    def step(self, events: Iterable[Json], hidden: str | None) -> Generator[bytes, None, Json]:
        gathered, places, self._held = Slices(), dict[object, int | None](), []
        is_first = not self._head
        for chunk in events:
            with reading_reply():
                gathered.add(chunk)
                self._head = self._head or ({"id": chunk["id"]} if chunk.get("id") else {})
                passed = self._passed(chunk | self._head, hidden, places, is_first=is_first)
            if passed:
                self._sent.add(passed)
                yield _framed(passed)
        return gathered.whole()

    def received(self, last: Json) -> Json:
        return last | {"choices": [last["choices"][0] | {"message": self._sent.message}]}

    def ending(self, final: Json) -> bytes:
        """The last chunk of the choice has the check of the answer, and any usage is that of all the calls."""
        chunks = [
            chunk
            | ({"usage": final["usage"]} if chunk.get("usage") else {})
            | ({"clearhead": final["clearhead"]} if at == 0 else {})
            for at, chunk in enumerate(self._held)
        ]
        return b"".join([*map(_framed, chunks), b"data: [DONE]\n\n"])

    def failure(self, error: Json) -> bytes:
        return _framed(error)

    def _passed(
        self, chunk: Json, hidden: str | None, places: dict[object, int | None], *, is_first: bool
    ) -> Json | None:
        choices = chunk.get("choices") or []
        own = next((choice for choice in choices if not choice.get("index")), None)
        if own is None:
            if not choices and (self._held or chunk.get("usage")):
                self._held.append(chunk)
                return None
            return chunk if choices or is_first else None
        given = own.get("delta") or {}
        delta = {key: value for key, value in given.items() if key != "role" or is_first}
        if hidden and delta.get("tool_calls"):
            delta["tool_calls"] = list(_visible(delta["tool_calls"], hidden, places)) or None
        others = [choice for choice in choices if choice is not own]
        if own.get("finish_reason"):
            self._held.append(
                chunk | {"choices": [own | {"delta": {}} | ({"logprobs": None} if any(delta.values()) else {})]}
            )
            chunk = {key: value for key, value in chunk.items() if key != "usage"}
        if (own.get("finish_reason") or delta != given) and not (any(delta.values()) or others):
            return None
        return chunk | {"choices": [own | {"delta": delta, "finish_reason": None}, *others]}


def _visible(calls: Iterable[Json], hidden: str, places: dict[object, int | None]) -> Iterator[Json]:
    """A call's first piece names its tool. The others close up, as if the hidden one had not been made."""
    for call in calls:
        if (key := call.get("index", call.get("id"))) not in places:
            is_hidden = (call.get("function") or {}).get("name") == hidden
            places[key] = None if is_hidden else sum(place is not None for place in places.values())
        if places[key] is not None:
            yield call | {"index": places[key]}


class Slices:
    """The first choice of a stream, put together."""

    def __init__(self) -> None:
        self._message: Json = {"role": "assistant", "content": None}
        self._whole: Json = {}
        self._ending: str | None = None

    def add(self, chunk: Json) -> None:
        if chunk.get("error"):
            raise Refusal(502, chunk, {})
        self._whole |= {key: value for key, value in chunk.items() if value}
        for choice in chunk.get("choices") or ():
            if not choice.get("index"):
                _join(self._message, choice.get("delta") or {})
                self._ending = choice.get("finish_reason") or self._ending

    @property
    def message(self) -> Json:
        calls = [{k: v for k, v in call.items() if k != "index"} for call in self._message.get("tool_calls") or ()]
        return self._message | ({"tool_calls": calls} if calls else {})

    def whole(self) -> Json:
        if not self._ending:
            raise broke_off()
        return self._whole | {"choices": [{"index": 0, "message": self.message, "finish_reason": self._ending}]}


def _join(held: Json, delta: Json) -> None:
    for key, value in delta.items():
        if isinstance(value, list):
            listed = held.setdefault(key, [])
            for piece in value:
                at = piece.get("index") if isinstance(piece, dict) else None
                if same := next((one for one in listed if at is not None and one.get("index") == at), None):
                    _join(same, piece)
                else:
                    listed.append(deepcopy(piece))
        elif isinstance(value, dict):
            _join(held.setdefault(key, {}), value)
        elif isinstance(value, str) and isinstance(held.get(key), str):
            held[key] = held[key] or value if key in _NOT_JOINED else held[key] + value
        elif value is not None:
            held[key] = value


def chunks_of(whole: Json, request: Json) -> Iterator[Json]:
    head = {key: value for key, value in whole.items() if key not in ("choices", "usage", "clearhead")}
    head["object"] = "chat.completion.chunk"
    for choice in whole["choices"]:
        delta, rest = dict(choice["message"]), {key: value for key, value in choice.items() if key != "message"}
        if delta.get("tool_calls"):
            delta["tool_calls"] = [{"index": at, **call} for at, call in enumerate(delta["tool_calls"])]
        yield head | {"choices": [rest | {"delta": delta, "finish_reason": None}]}
        ending = {"index": choice.get("index", 0), "delta": {}, "finish_reason": choice.get("finish_reason") or "stop"}
        yield head | {"choices": [ending]}
    if (request.get("stream_options") or {}).get("include_usage") and whole.get("usage"):
        yield head | {"choices": [], "usage": whole["usage"]}


def _framed(chunk: Json) -> bytes:
    return f"data: {json.dumps(chunk)}\n\n".encode()
