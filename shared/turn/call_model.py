"""The model's side of a turn: compile a prompt, call the model and check its answer, run the tools that it asks for."""

from itertools import chain
from typing import Literal

from shared.prompt.account import as_sent
from shared.prompt.compiler import compile_prompt
from shared.prompt.material import SUPERSEDED, CompiledPrompt
from shared.templates import render
from shared.turn.checks import Checks
from shared.turn.history import Conversation
from shared.turn.load_slices import Slices, with_current_facts
from shared.turn.merge_findings import findings_of, subagent_calls, to_read, with_findings
from shared.turn.scope import Scope
from shared.turn.turn import MAX_STEPS, ToolRound, Turn
from shared.types.base import Stored
from shared.types.chat import Call, Message, Prompt, Reply
from shared.types.grounding import Grounding, Untraced
from shared.types.problem import Problem
from shared.window.read_tool import READ

Then = Literal["tools", "retry", "commit"]

_LISTED_VALUES = 8
_EXPIRED = "[This may have changed since. Make the call again before you state any value from it.]"


class Step(Stored):
    reply: Reply
    grounding: Grounding
    then: Then
    sent: bool = True
    """False if the circuit breaker kept the prompt from the model, in which case the reply is the profile's."""
    untraced: dict[int, tuple[Untraced, ...]] = {}
    """By the place of a tool call in the reply, its values that are in no source."""
    calls: tuple[Call, ...] = ()
    """The router's, to judge the reply."""


def compile_step(turn: Turn, step: int) -> CompiledPrompt:
    material = turn.load("gathered", Slices).material
    budget, tokenizer, proxied = turn.model.budget, turn.model.model.tokenizer, turn.needs.proxied
    if proxied and proxied.observes:
        own = {name: getattr(proxied, name) for name in ("tools", "response_schema")}
        return as_sent(Prompt(messages=proxied.messages, **own), budget, tokenizer)
    # Evidence was gathered before the tools ran. What they have since replaced or changed must go.
    current = _current_data(turn)
    slices = tuple(piece for piece in material.slices if current.issuperset(piece.dataset_ids))
    visible = tuple(ref.key for ref in turn.data if ref.key in current)
    material = material.model_copy(update={"slices": slices, "data_keys": visible})
    if any(played.changes.facts for played in turn.rounds):
        material = with_current_facts(material, turn)
    if findings := findings_of(turn):
        material = with_findings(material, findings, to_read(turn))
    if step == MAX_STEPS - 1:  # the last step must answer
        material = material.model_copy(update={"tools": material.tools if proxied else (), "reads_folds": False})
    return compile_prompt(material, budget, tokenizer, current_rounds(turn), Conversation(turn, Scope(turn)).history())


def current_rounds(turn: Turn) -> list[ToolRound]:
    current, held = _current_data(turn), {ref.key for ref in turn.view.data}
    return [_as_of_now(played, current, held) for played in turn.rounds]


def _current_data(turn: Turn) -> set[str]:
    own = (ref for ref in turn.view.data if ref.is_current(turn.now))
    return {ref.key for ref in (*own, *turn.needs.shared_data)}


def _as_of_now(played: ToolRound, current: set[str], held: set[str]) -> ToolRound:
    """A result that was replaced goes. One that only expired stays, as the work may rest on it, but is no source."""

    def dated(message: Message) -> Message:
        gone = set(played.read_from.get(message.tool_call_id or "", "").split()) - current
        if not gone:
            return message
        return message.model_copy(update={"content": f"{message.content}\n{_EXPIRED}" if gone <= held else SUPERSEDED})

    slices = tuple(piece for piece in played.slices if current.issuperset(piece.dataset_ids))
    return played.model_copy(update={"messages": tuple(map(dated, played.messages)), "slices": slices})


def answer_step(turn: Turn, step: int) -> Step:
    compiled, profile = turn.load(f"prompt-{step}", CompiledPrompt), turn.named_profile.profile
    if step == 0 and _trips_breaker(turn, compiled):
        reply = Reply(text=profile.health.escalated_answer, model=turn.model.model.name)
        return Step(reply=reply, grounding=Grounding(), then="commit", sent=False)
    return judge_reply(turn, turn.model.complete(compiled.prompt))


def judge_reply(turn: Turn, reply: Reply) -> Step:
    """Checks the reply of the turn's current step, and says what comes next."""
    step, profile = turn.step, turn.named_profile.profile
    compiled = turn.load(f"prompt-{step}", CompiledPrompt)
    ours, checks = READ.name if READ in compiled.prompt.tools else None, Checks(turn, compiled)
    is_relayed = turn.needs.proxied and any(call.name != ours for call in reply.tool_calls)  # the agent runs them
    if is_relayed or (reply.tool_calls and compiled.prompt.tools):
        verdicts = checks.calls(reply)
        words = checks.words(reply).model_copy(update={"omitted": ()}) if is_relayed else Grounding()  # no answer yet
        grounding = words.plus(*chain(*verdicts.values()))
        untraced = {at: found for at, own in verdicts.items() if (found := Grounding().plus(*own).unverified)}
        ends = is_relayed or (untraced and profile.grounding.policy == "withhold")
        then: Then = "retry" if untraced and _may_retry(turn) else "commit" if ends else "tools"
        return Step(reply=reply, grounding=grounding, then=then, untraced=untraced)
    if reply.tool_calls and not reply.text.strip():
        cause = "The model asked for a tool when it had none left to call, and gave no answer."
        raise Problem(502, "no_answer", cause, "Ask a narrower question, or set `evidence.tools: false`.")
    grounding, calls = checks.judged(checks.words(reply))
    then = "retry" if not grounding.holds and _may_retry(turn) else "commit"
    return Step(reply=reply, grounding=grounding, then=then, calls=tuple(calls))


def _may_retry(turn: Turn) -> bool:
    """Once a turn."""
    wanted = turn.named_profile.profile.grounding.policy == "retry" and turn.step < MAX_STEPS - 1 and not turn.observes
    return wanted and all(turn.load(f"step-{earlier}", Step).then != "retry" for earlier in range(turn.step))


def _trips_breaker(turn: Turn, compiled: CompiledPrompt) -> bool:
    """A question that subagents have read for is served. So is an outside agent, which must always get a reply."""
    if compiled.status != "critical" or turn.needs.proxied or not turn.mitigates or findings_of(turn):
        return False
    lead = turn.load("gathered", Slices).material.slices[0]
    shown = any(piece.lines for piece in compiled.slices if piece.ref == lead.ref)
    return not shown or turn.named_profile.profile.health.breaker == "any_cut"


def correction_round(step: Step) -> ToolRound:
    if step.untraced:
        calls = {
            at: call.model_copy(update={"id": f"call_retry_{at}"}) for at, call in enumerate(step.reply.tool_calls)
        }
        notes = (render("retry_call", untraced=step.untraced.get(at, ())[:_LISTED_VALUES]) for at in calls)
        results = (Message(role="tool", content=note, tool_call_id=calls[at].id) for at, note in enumerate(notes))
        return ToolRound(messages=(step.reply.message.calling(calls), *results))
    correction = render(
        "retry", unverified=step.grounding.unverified[:_LISTED_VALUES], omitted=step.grounding.omitted[:_LISTED_VALUES]
    )
    return ToolRound(
        messages=(Message(role="assistant", content=step.reply.text), Message(role="user", content=correction))
    )


def calls_of(turn: Turn, steps: int) -> list[Call]:
    answering = (
        Call(
            purpose="answer",
            prompt=turn.load(f"prompt-{n}", CompiledPrompt).prompt,
            reply=turn.load(f"step-{n}", Step).reply,
        )
        for n in range(steps)
        if turn.load(f"step-{n}", Step).sent
    )
    between = (call for n in range(steps - 1) for call in turn.load(f"round-{n}", ToolRound).calls)
    judging = (call for n in range(steps) for call in turn.load(f"step-{n}", Step).calls)
    return [*turn.needs.calls, *subagent_calls(turn), *between, *answering, *judging]
