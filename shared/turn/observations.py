"""Describes a live turn to the detectors."""

from collections.abc import Iterator
from dataclasses import replace

from clearhead.core.signals.observation import Observation, ToolUse
from clearhead.core.signals.statements import OWNS_TO_A_CHANGE
from clearhead.core.text.cues import cue
from clearhead.core.text.prose import plain, sentences_of
from clearhead.core.text.terms import terms
from clearhead.core.types.ids import digest
from shared.memory.old_values import OldValues
from shared.turn.records import CompiledPrompt, Step
from shared.turn.turn import Turn

_LOOKS_BACK = cue("was|were|had|previous(?:ly)?|former(?:ly)?|old|original(?:ly)?|used to|not")


def observation(turn: Turn, compiled: CompiledPrompt, steps: list[Step]) -> Observation:
    last, standing, state = steps[-1], turn.base.standing, turn.view.state
    seen = _own(turn)
    changes = (fact.ended_at or fact.at for fact in (*state.facts, *state.past))
    facts_changed = standing.facts_at is not None and any(at > standing.facts_at for at in changes)
    seen = replace(
        seen,
        state_changed=facts_changed or data_mark(turn) != standing.data_mark,
        said=last.reply.text if last.sent else "",
        traced=frozenset(one.value for one in last.grounding.verified),
        outdated=list(_outdated(turn, last.reply.text, compiled)),
        grounded=last.grounding.verdict,
        load=seen.load.model_copy(update={"model_calls": 0, "input_tokens": 0, "output_tokens": 0}),
    )
    for number, step in enumerate(steps):
        if step.sent:
            read = turn.records.prompt(number).load().tokens
            seen.add(call_tokens=(read, step.reply.usage.completion_tokens or turn.model.count(step.reply.text)))
    return seen


def data_mark(turn: Turn) -> str:
    """Tool results are left out, since the detectors read those as they come."""
    keys = sorted(ref.key for ref in (*turn.view.data, *turn.needs.shared_data) if not ref.from_tool)
    return digest(*keys)[:12] if keys else ""


def _own(turn: Turn) -> Observation:
    tools, number = turn.runtime.tools(turn.named_profile), turn.attempt.turn
    seen = Observation(number, turn.view.subject, asked=turn.needs.message)
    for done in turn.rounds:
        results = {message.tool_call_id: message.content for message in done.messages}
        for call in done.messages[0].tool_calls:
            if call.name not in done.restated:  # we asked for that call to be made twice
                writes = call.name in tools and tools[call.name].side_effects
                seen.uses.append(ToolUse(number, call.name, call.arguments, results[call.id], writes))
    seen.largest_bytes = len(turn.needs.message.encode())
    seen.add(events=2 + 2 * len(seen.uses))
    return seen


def _outdated(turn: Turn, answer: str, compiled: CompiledPrompt) -> Iterator[tuple[int, str]]:
    """An old value counts only with its key, and only if nothing in the prompt brought it up."""
    state, subject = turn.view.state, turn.view.subject
    values = OldValues(state.facts_of(subject), state.past_of(subject))
    told = [message.content for message in compiled.prompt.messages if message.role != "assistant"]
    for sentence in sentences_of(answer) if values else ():
        if sentence.endswith("?") or _LOOKS_BACK.search(plain(sentence)) or OWNS_TO_A_CHANGE.search(sentence):
            continue
        for old in values.stated_in(sentence):
            keyed = old.key and set(old.key).issubset(terms(sentence))
            if keyed and not any(old in values.stated_in(text) for text in told):
                yield old.facts[-1].ended_turn or turn.attempt.turn, sentence
