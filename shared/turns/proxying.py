"""Makes a turn of an agent's request. With a session, what is new in its resent history is stored first."""

from datetime import UTC, datetime
from itertools import accumulate

from shared.health.transcripts import unwatched
from shared.memory import transcript
from shared.memory.entries import Entry
from shared.profiles.loader import NamedProfile
from shared.prompt.proxied import Proxied
from shared.proxy.resending import mark, overlap
from shared.runtime import Runtime
from shared.sessions.document import Address
from shared.sessions.snapshot import ChatMark, Snapshot
from shared.sessions.subject_marks import mark_subject
from shared.turns.turn import ProxiedRequest
from shared.types.chat import Message
from shared.types.completions import ChatRequest
from shared.types.ids import new_token

_EARLIER_SUBJECT = "[Left out: this was about an earlier subject.]"


class Proxy:
    def __init__(self, runtime: Runtime, named: NamedProfile, request: ChatRequest, *, observe: bool) -> None:
        self._runtime, self._named, self._request, self._observe = runtime, named, request, observe
        self._messages = [message.plain() for message in request.messages]
        self._places = [at for at, message in enumerate(self._messages) if message.role != "system"]
        self._said = [self._messages[at] for at in self._places]
        self._asked = max((at for at, one in enumerate(self._said) if one.role == "user" and one.content), default=None)

    def alone(self) -> ProxiedRequest:
        shown = dict(enumerate(self._messages))
        return self._turn_request(shown, {}, kept=False, unwatched=unwatched(self._said, first_sight=True))

    def in_session(self, address: Address) -> ProxiedRequest:
        ledger = self._runtime.ledger
        document = ledger.open(address)
        base = ledger.snapshot(document.head)
        marks, numbers, foreign = list(map(mark, self._said)), list[int | None](), 0
        mark_subject(ledger.vault, document, base.subject)

        def advance(before: Snapshot) -> Snapshot:
            nonlocal numbers, foreign
            is_new = all(message.role != "assistant" for message in self._said)
            keeps, known, foreign = overlap([one.mark for one in before.chat_marks], marks, before.chat_others, is_new)
            if keeps < len(before.chat_marks):
                before = self._rewound(before, keeps, document.prefix)
            first_new = max(known, foreign := self._through_answers(foreign))
            entries = [self._entry(at, document.turn_count, before.subject) for at in range(first_new, len(marks))]
            sizes = [0] * (first_new - known) + [sum(1 for _ in entry.parts()) for entry in entries]
            held = (*before.chat_marks, *map(ChatMark, marks[known:], accumulate(sizes, initial=before.entry_count)))
            ends = [*(one.entry for one in held[1:]), before.entry_count + sum(sizes)]
            numbers = [one.entry if one.entry < end else None for one, end in zip(held, ends, strict=False)]
            numbers = numbers[keeps - known :]
            segments, count = before.transcript, self._runtime.main_model(self._named.profile).model.tokenizer
            if entries:
                prepared = transcript.prepare(entries, self._runtime.embedder)
                key = f"{document.prefix}transcript/{new_token()}.zip"
                segments = transcript.append(ledger.vault, segments, prepared, key)
            update = {
                "transcript": segments,
                "chat_marks": held,
                "chat_others": keeps + foreign - known if foreign > known else before.chat_others,
                "appended_tokens": before.appended_tokens + sum(map(count.count_message, self._said[first_new:])),
            }
            return before.model_copy(update=update)

        after = ledger.commit(document, advance)
        own = [after.entry_count, *(number for number in numbers[foreign:] if number is not None)]
        asked = None if self._asked is None else numbers[self._asked]
        return self._turn_request(
            self._of_this_subject(foreign),
            dict(zip(self._places, numbers, strict=True)),
            message=after.last_question if self._asked is None else None,
            start=min(own),
            first_entry=min(own) if asked is None else asked,
            unwatched=unwatched(self._said, first_sight=not base.standing.watch.tally.turns),
        )

    def _turn_request(
        self, shown: dict[int, Message], numbers: dict[int, int | None], message: str | None = None, **fields: object
    ) -> ProxiedRequest:
        request = self._request
        shown = dict(enumerate(self._messages)) if self._observe else shown
        proxied = Proxied(
            messages=tuple(shown.values()),
            entries=tuple(map(numbers.get, shown)),
            pinned=tuple(at for at, place in enumerate(shown) if request.messages[place].pinned),
            tools=tuple(tool.function for tool in request.tools or ()),
            response_schema=request.response_schema,
            parameters=request.parameters,
            max_output_tokens=request.max_completion_tokens or request.max_tokens,
            observes=self._observe,
        )
        text = (message or "") if self._asked is None else self._said[self._asked].content
        return ProxiedRequest(message=text, profile=self._named.name, proxied=proxied.model_copy(update=fields))

    def _through_answers(self, foreign: int) -> int:
        """What answers a message about an earlier subject is about that one too, even if the agent has reworded it."""
        asked = (at for at, one in enumerate(self._said) if one.role == "user" and at >= foreign)
        return next(asked, foreign) if foreign else 0

    def _of_this_subject(self, foreign: int) -> dict[int, Message]:
        """If the subject changed in the middle of a request, the request and its calls stay, without their results."""
        start = min(foreign, len(self._said) if self._asked is None else self._asked)
        gone = set(self._places[:start])
        shown = {at: one for at, one in enumerate(self._messages) if at not in gone}
        for at in self._places[start:foreign]:
            if shown[at].role != "user" and shown[at].content:
                shown[at] = shown[at].saying(_EARLIER_SUBJECT)
        return shown

    def _entry(self, at: int, turn: int, subject: str | None) -> Entry:
        pinned = self._request.messages[self._places[at]].pinned
        said = {"turn": turn, "at": datetime.now(UTC), "subject": subject, "imported": True, "pinned": pinned}
        return Entry.of(self._said[at], **said)

    def _rewound(self, before: Snapshot, keeps: int, prefix: str) -> Snapshot:
        """As it was before the first message that the caller has changed."""
        entries, key = before.chat_marks[keeps].entry, f"{prefix}transcript/{new_token()}.zip"
        update = {
            "transcript": transcript.truncate(self._runtime.ledger.vault, before.transcript, entries, key),
            "chat_marks": before.chat_marks[:keeps],
            "chat_others": min(before.chat_others, keeps),
            "buffer_start": min(before.buffer_start, entries),
            "appended_tokens": before.appended_tokens * keeps // len(before.chat_marks),
            "standing": before.standing.rewound(),
        }
        return before.model_copy(update=update)
