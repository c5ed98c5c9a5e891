"""Stores what is new in an agent's resent history, and makes a turn of its latest request."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import accumulate

from shared.data.catalog import DataRef
from shared.data.database import Database
from shared.data.storing import Upload, store
from shared.evidence.select import Search
from shared.health.transcripts import unwatched
from shared.memory import transcript
from shared.memory.entries import Entry
from shared.profiles.loader import NamedProfile
from shared.prompt.compiler import check_fixed_parts
from shared.prompt.material import SUPERSEDED, Round
from shared.prompt.proxied import Proxied
from shared.prompt.slices import evidence
from shared.proxy.conversation import Conversation, Exchange, exchanges
from shared.proxy.resending import Overlap, mark, overlap
from shared.runtime import Runtime
from shared.search.vectors import Meanings
from shared.sessions.document import Address
from shared.sessions.snapshot import Changes, ChatMark, Snapshot
from shared.sessions.subject_marks import imports_stem
from shared.text.question import read_question
from shared.turns.frame import frame
from shared.turns.receipts import MESSAGE_FRAME_TOKENS
from shared.turns.scope import cost_of
from shared.turns.tool_results import canonical, result_name
from shared.turns.turn import ProxiedRequest
from shared.types.chat import Message, ToolCall
from shared.types.completions import ChatRequest
from shared.types.evidence import Line, Slice
from shared.types.ids import new_token

_NEWEST_SHARE = 0.9
_CALL_FRAME_TOKENS = 20
_EARLIER_SUBJECT = "[Left out: this was about an earlier subject.]"


class Proxy:
    def __init__(self, runtime: Runtime, address: Address, named: NamedProfile, request: ChatRequest) -> None:
        self._runtime, self._named, self._request = runtime, named, request
        self._messages = [message.plain() for message in request.messages]
        self._talk = Conversation.of(self._messages)
        self._document = runtime.ledger.open(address)
        self._base = runtime.ledger.snapshot(self._document.head)
        calibrated = runtime.calibration(named.profile).limits
        self._model = runtime.main_model(named.profile, self._base.drift).under(calibrated.ceiling_tokens)
        self._now = datetime.now(UTC)
        self._large: dict[str, DataRef] = {}
        self._marks = [mark(message) for message in self._talk.said]

    def turn_request(self, *, observe: bool, searchable: bool) -> ProxiedRequest:
        """A history that will not be seen again is not worth embedding, so it is not `searchable` by meaning."""
        request = self._request
        proxied = Proxied(
            instructions=self._talk.instructions,
            tools=tuple(tool.function for tool in request.tools or ()),
            response_schema=request.response_schema,
            parameters=request.parameters,
            max_output_tokens=request.max_completion_tokens or request.max_tokens,
            observed=tuple(self._messages) if observe else None,
            unwatched=unwatched(self._talk.said, first_sight=not self._base.standing.watch.tally.turns),
            kept=searchable,
        )
        rounds, results = ([], []) if observe else self._tool_work(proxied)
        first_entry = self._store_history(searchable=searchable)
        update = {"rounds": tuple(rounds), "results": tuple(results), "first_entry": first_entry}
        return ProxiedRequest(
            message=self._talk.request, profile=self._named.name, proxied=proxied.model_copy(update=update)
        )

    def _tool_work(self, proxied: Proxied) -> tuple[list[Round], list[Slice]]:
        """Of two results of the same call, only the later is shown."""
        profile, model, current = self._named.profile, self._model, self._current()
        material = frame(profile, model, self._base, "", self._now.date(), has_data=False, proxied=proxied)
        room = check_fixed_parts(material, model.budget, model.model.tokenizer)
        room -= min(model.count(self._talk.request[: 20 * room]), int(0.7 * room))
        seen: set[str] = set()
        rounds = []
        for exchange in reversed(current):
            spent = model.count(exchange.text) + sum(
                model.count(c.arguments) + _CALL_FRAME_TOKENS for c, _ in exchange.results
            )
            spent = min(spent, room // 2)  # longer arguments are cut before the results are
            share = (_NEWEST_SHARE * room - spent) / max(len(exchange.results), 1)
            rounds.append(self._round(exchange, int(min(share, profile.evidence.whole_tokens)), seen))
        results, left = [], room
        earlier = exchanges(self._talk.said[self._overlap(self._base).foreign : self._talk.request_at])
        for call, text in reversed([pair for exchange in earlier for pair in exchange.results]):
            name = _name(call)
            if name not in seen and text.strip():
                seen.add(name)
                # What will not be shown whole is stored as data, where a question can still reach it.
                if (tokens := model.count(text)) <= min(
                    left, profile.evidence.whole_tokens
                ) or tokens < _CALL_FRAME_TOKENS:
                    results.append(_whole(name, text))
                    left -= tokens + _CALL_FRAME_TOKENS
                else:
                    self._keep(name, text)
        return rounds[::-1], results

    def _round(self, exchange: Exchange, limit_tokens: int, seen: set[str]) -> Round:
        calls, replies, shown = list[ToolCall](), [], []
        for at, (call, text) in enumerate(exchange.results):
            name = _name(call)
            own_id = call.id if all(call.id != other.id for other in calls) else f"{call.id}_{at}"
            if name in seen:
                text = SUPERSEDED
            elif self._model.count(text) <= limit_tokens:
                shown.append(_whole(name, text))
            else:
                pieces = self._map_of(self._keep(name, text), limit_tokens // 2)
                shown += pieces
                blocks = (evidence(piece, self._now.date()) for piece in pieces)
                text = "\n".join(
                    [*blocks, "[Too large to show. The parts that bear on the request are given above it.]"]
                )
            calls.append(call.model_copy(update={"id": own_id}))
            replies.append(Message(role="tool", content=text, tool_call_id=own_id))
        seen.update(_name(call) for call in calls)
        asking = Message(role="assistant", content=exchange.text, tool_calls=tuple(calls))
        return Round(messages=(asking, *replies), slices=tuple(shown))

    def _map_of(self, ref: DataRef, limit_tokens: int) -> list[Slice]:
        profile, today = self._named.profile, self._now.date()
        database = Database.open(self._runtime.ledger.vault, [ref], None)
        search = Search(database, read_question("", today), profile, Meanings(None), cost_of(self._model, today))
        return search.map(min(limit_tokens, profile.evidence.digest_tokens))

    def _keep(self, name: str, text: str) -> DataRef:
        subject = self._base.subject
        ref = store(
            self._runtime.ledger.vault,
            f"{self._document.prefix}data/{new_token()}",
            Upload.inline(name, text, self._named.profile.read, subject),
            self._base.data_of(subject).get(name),
            embedder=None,
            tokenizer=self._model.model.tokenizer,
            refuse_ambiguity=False,
        )
        self._large[name] = ref.model_copy(update={"from_tool": True})
        return self._large[name]

    def _store_history(self, *, searchable: bool) -> int:
        """Returns where the latest request is in the transcript."""
        ledger, said, prefix = self._runtime.ledger, self._talk.said, self._document.prefix

        def advance(before: Snapshot) -> Snapshot:
            keeps, known, foreign = self._overlap(before)
            if keeps < len(before.chat_marks):
                before = self._rewound(before, keeps)
            own = exchanges(said[foreign:])
            small = {_name(call) for one in own for call, _ in one.results} - self._large.keys()
            first_new = max(known, foreign)
            new, segments = said[first_new:], before.transcript
            if new:
                raw = [
                    one.model_dump(exclude_none=True) for one in self._request.messages if one.plain().role != "system"
                ]
                key = f"{imports_stem(self._document, self._base.subject)}{new_token()}.json"
                ledger.vault.blobs.create(key, json.dumps(raw[first_new:]).encode())
            if entries := list(self._entries(new)):
                prepared = transcript.prepare(entries, self._runtime.embedder if searchable else None)
                segments = transcript.append(ledger.vault, segments, prepared, f"{prefix}transcript/{new_token()}.zip")
            after = Changes(data=tuple(self._large.values())).apply(before)
            tokens = sum(self._model.count(one.content) + MESSAGE_FRAME_TOKENS for one in new)
            sizes = (self._entry_count([said[at]]) if at >= first_new else 0 for at in range(known, len(said)))
            marks = map(ChatMark, self._marks[known:], accumulate(sizes, initial=before.entry_count))
            update = {
                "transcript": segments,
                "chat_marks": (*before.chat_marks, *marks),
                "chat_others": keeps + foreign - known if foreign > known else before.chat_others,
                "data": tuple(
                    ref
                    for ref in after.data
                    if not (ref.from_tool and ref.name in small and ref.subject in (None, after.subject))
                ),
                "appended_tokens": before.appended_tokens + tokens,
            }
            return after.model_copy(update=update)

        total = ledger.commit(self._document, advance).entry_count
        return total - self._entry_count(said[self._talk.request_at :])

    def _overlap(self, snapshot: Snapshot) -> Overlap:
        found = overlap([one.mark for one in snapshot.chat_marks], self._marks, snapshot.chat_others)
        # What answers a message about an earlier subject is about that one too, even if the agent has reworded it.
        asked = (at for at, one in enumerate(self._talk.said) if one.role == "user" and at >= found.foreign)
        return found._replace(
            foreign=min(next(asked, self._talk.request_at), self._talk.request_at) if found.foreign else 0
        )

    def _current(self) -> list[Exchange]:
        """The work on the latest request. The subject may have changed in the middle of it."""
        marks, start = [one.mark for one in self._base.chat_marks], self._talk.request_at + 1
        foreign = overlap(marks, self._marks, self._base.chat_others).foreign
        said = [
            one.model_copy(update={"content": _EARLIER_SUBJECT}) if at < foreign and one.role == "tool" else one
            for at, one in enumerate(self._talk.said[start:], start)
        ]
        return list(exchanges(said))

    def _rewound(self, before: Snapshot, keeps: int) -> Snapshot:
        """As it was before the first message that the caller has changed. Tool results are stored again as resent."""
        entries, key = before.chat_marks[keeps].entry, f"{self._document.prefix}transcript/{new_token()}.zip"
        update = {
            "transcript": transcript.truncate(self._runtime.ledger.vault, before.transcript, entries, key),
            "chat_marks": before.chat_marks[:keeps],
            "chat_others": min(before.chat_others, keeps),
            "data": tuple(ref for ref in before.data if not ref.from_tool),
            "buffer_start": min(before.buffer_start, entries),
            "appended_tokens": before.appended_tokens * keeps // len(before.chat_marks),
            "standing": before.standing.rewound(),
        }
        return before.model_copy(update=update)

    def _entry_count(self, messages: Sequence[Message]) -> int:
        return sum(1 for entry in self._entries(messages) for _ in entry.parts())

    def _entries(self, messages: Sequence[Message]) -> Iterator[Entry]:
        turn, subject = self._document.turn_count, self._base.subject
        for message in messages:
            if message.role != "tool" and message.content:
                yield Entry(
                    turn=turn, role=message.role, text=message.content, at=self._now, subject=subject, imported=True
                )


def _name(call: ToolCall) -> str:
    with suppress(ValueError, RecursionError):
        return result_name(call.name, canonical(json.loads(call.arguments or "{}")))
    return result_name(call.name, call.arguments)


def _whole(name: str, text: str) -> Slice:
    return Slice(source=name, ref=name, heading="", lines=(Line(text=text, ref=name),))
