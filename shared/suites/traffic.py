"""Drafts the traffic suite: its transcripts, its steps, and the lengths at which each is asked."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clearhead.core.text.tokens import Tokenizer
from clearhead.core.types.problem import Problem
from shared.calibration.record import CEILING_SHARE
from shared.models.served import ServedModel
from shared.privacy.export import exported_messages
from shared.replay.logs import by_subject
from shared.replay.records import bodies_in
from shared.replay.transcript import SHAPES, Transcript, read_transcript
from shared.sessions.document import SessionDocument
from shared.sessions.exchanges import Exchanges
from shared.sessions.store import SessionStore
from shared.suites.plan import Cell, RunRequest
from shared.suites.steps import Step, choose_steps

_LENGTHS = tuple(1000 << doublings for doublings in range(11))


class CopiedStep(NamedTuple):
    step: Step
    session: SessionDocument | None
    """The stored session that it came from, under whose prefix it is kept."""

    def store(self, sessions: SessionStore, key: str) -> None:
        key = self.session.prefix + key if self.session else key
        sessions.blobs.raw.create(key, self.step.model_dump_json().encode())
        if self.session and not sessions.read_live(self.session.id, self.session.prefix):  # an erasure overtook it
            sessions.blobs.remove(key)


def steps_of(
    sessions: SessionStore, request: RunRequest, tenant: str, model: ServedModel, longest_tokens: int
) -> list[CopiedStep]:
    if not (request.transcripts or request.sessions):
        raise Problem(422, "no_cases", "The traffic suite has nothing to ask.", "Give `transcripts` or `sessions`.")
    if not model.calls_tools:
        raise Problem(422, "no_tool_calls", "The model cannot call tools.", "Use your agent's own model.")
    stored, tokenizer = _stored(sessions, tenant, request), model.tokenizer
    transcripts = [*_given(request), *stored]
    steps = [
        CopiedStep(step.within(longest_tokens, tokenizer), stored.get(transcript))
        for transcript, step in choose_steps(transcripts, request.steps, tokenizer)
        if tokenizer.count_prompt(step.form(0, tokenizer)) <= longest_tokens
    ]
    if not steps:
        cause = f"Of {len(transcripts)} transcripts, none has a call that copied an identifier and fits the window."
        raise Problem(422, "nothing_to_run", cause, "Give transcripts of an agent that uses tools, or write cases.")
    return steps


def cells_of(request: RunRequest, steps: Sequence[Step], tokenizer: Tokenizer) -> dict[Cell, int]:
    """Each with its tokens before any fold. The folded ones come last."""
    cells, count = dict[Cell, int](), tokenizer.count_prompt
    for at, step in enumerate(steps):
        cells[Cell(case=at, arm="focused", turn=0)] = short = count(step.form(0, tokenizer))
        cells[Cell(case=at, arm="full", turn=0)] = whole = count(step.prompt)
        for length in (one for one in sorted(request.lengths or _LENGTHS) if short < one <= whole):
            # The short form decides which steps count, so on the curve it would be right by definition.
            if (tokens := count(step.form(length, tokenizer))) > max(short, CEILING_SHARE * length):
                cells[Cell(case=at, arm="padded", turn=0, length_tokens=length)] = tokens
    return cells | {cell.model_copy(update={"arm": "folded"}): n for cell, n in cells.items() if cell.arm != "focused"}


def _given(request: RunRequest) -> Iterator[Transcript]:
    for number, given in enumerate(request.transcripts, 1):
        if not (bodies := bodies_in(given)):
            raise Problem(422, "bad_request", f"Transcript {number} has no list of messages.", SHAPES)
        yield from (read_transcript(f"Transcript {number}", body) for body in bodies)


def _stored(sessions: SessionStore, tenant: str, request: RunRequest) -> dict[Transcript, SessionDocument]:
    """From the tenant's latest sessions of the run's profile."""
    bodies = sessions.store.bodies("session", f"{tenant}-") if request.sessions else []
    found, left = dict[Transcript, SessionDocument](), request.sessions
    for document in sorted(map(SessionDocument.model_validate, bodies), key=lambda one: one.updated_at, reverse=True):
        try:
            if left and sessions.snapshot(document.head).profile == request.profile:
                found |= dict.fromkeys(_conversations(sessions, sessions.upgraded(document)), document)
                left -= 1
        except Problem as problem:
            if problem.code not in ("blob_gone", "session_deleted"):
                raise
    return found


def _conversations(sessions: SessionStore, document: SessionDocument) -> list[Transcript]:
    """As agents sent them. A session that has no exchange on record gives its messages in order of arrival."""
    name = f"Session {sessions.name_of(document.prefix)}"
    if sent := list(Exchanges(sessions, document).conversations()):
        return [Transcript(name, one.messages, one.tools) for one in sent]
    arrived = exported_messages(sessions.blobs, document, sessions.snapshot(document.head))
    return [read_transcript(name, {"messages": messages}) for messages in by_subject(arrived)]
