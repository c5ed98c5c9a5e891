"""Gives a reply's words and tool calls, with the turn's sources, to grounding."""

from clearhead.core.grounding.arguments import check_call
from clearhead.core.grounding.check import check_answer
from clearhead.core.grounding.reply import calls_of, offered_by
from clearhead.core.grounding.sources import Sources
from clearhead.core.types.chat import Call, Reply
from clearhead.core.types.evidence import Line
from clearhead.core.types.grounding import Grounding, Traced, Untraced
from shared.judge import judged
from shared.turn.citations import cite
from shared.turn.records import Citation, CompiledPrompt
from shared.turn.sources import TurnSources
from shared.turn.turn import Turn
from shared.turn.weave import OWN_TOOLS


class Checks:
    def __init__(self, turn: Turn, compiled: CompiledPrompt) -> None:
        self._turn, self._compiled, self._profile = turn, compiled, turn.named_profile.profile
        self._sources = TurnSources(turn, compiled)

    def words(self, reply: Reply) -> Grounding:
        turn, sources, policy = self._turn, self._sources, self._profile.check_policy
        policy = policy if sources.are_given else policy.model_copy(update={"names": False})

        def checked() -> Grounding:
            asked, subject = turn.needs.message, turn.view.subject
            return check_answer(reply.text, asked, sources.lines, policy, today=turn.today, subject=subject)

        found = checked()
        return checked() if not found.holds and sources.widen() else found

    def calls(self, reply: Reply) -> dict[int, list[Traced | Untraced]]:
        """By the call's place in the reply. Clearhead's own tools only read what the session holds."""
        calls = {at: call for at, call in enumerate(reply.tool_calls) if call.name not in OWN_TOOLS}
        offered, named = offered_by(self._compiled.prompt.tools), self._profile.grounding.arguments

        def checked(made: list[Line]) -> dict[int, list[Traced | Untraced]]:
            sources = Sources([*made, *offered, *self._sources.for_calls])
            return {at: list(check_call(call, sources, named.get(call.name, {}))) for at, call in calls.items()}

        found = checked([])
        if any(isinstance(one, Untraced) for own in found.values() for one in own):
            self._sources.widen()
            found = checked(calls_of(self._sources.earlier))
        return found

    def judged(self, grounding: Grounding) -> tuple[Grounding, list[Call]]:
        turn = self._turn
        if not (self._profile.grounding.judge and self._sources.are_given):
            return grounding, []
        router = turn.runtime.router_model(self._profile)
        lines = [line for line in self._sources.lines if line.ref != "message"]
        return judged(grounding, lines, router and router.under(turn.needs.calibrated.ceiling_tokens))

    def citations(self, grounding: Grounding) -> tuple[Citation, ...]:
        return tuple(cite(grounding.verified, self._sources.notes, self._sources.lines))
