"""A model together with its budget."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from clearhead.core.costs import Bill, CacheRule, Marks, bill
from clearhead.core.text.thinking import split_thinking
from clearhead.core.types.chat import Prompt, Reply
from clearhead.core.types.problem import Problem
from shared import telemetry
from shared.budget.ceiling import Budget
from shared.models.apis import MESSAGES, with_breakpoints
from shared.models.failures import require_content
from shared.models.served import ServedModel
from shared.profiles.suites import Prices


@dataclass(frozen=True)
class MeteredModel:
    """Product code calls models through this alone, so no call can pass its ceiling, whoever built the prompt."""

    model: ServedModel
    budget: Budget
    max_output_tokens: int
    timeout_s: float

    @property
    def provider(self) -> str:
        return self.model.server.provider

    def under(self, ceiling_tokens: int | None) -> "MeteredModel":
        """With a calibrated ceiling, which can only lower the configured one."""
        lowest = min(self.budget.ceiling_tokens, ceiling_tokens or self.budget.ceiling_tokens)
        return replace(self, budget=replace(self.budget, ceiling_tokens=lowest))

    def count(self, text: str) -> int:
        return self.model.tokenizer.count(text)

    def count_prompt(self, prompt: Prompt) -> int:
        return self.model.tokenizer.count_prompt(prompt)

    def spare_tokens(self, prompt: Prompt) -> int:
        return self.budget.room_tokens - self.count_prompt(prompt)

    def cache_rule(self, prices: Prices, answered_as: str) -> CacheRule:
        """`answered_as` is the name in a reply. Claude caches nothing in another API, where we set no breakpoints."""
        rule = prices.cache_rule("claude" if self._marks_breakpoints else answered_as)
        return CacheRule(read_share=1) if rule.matches == "cache_control" and not self._marks_breakpoints else rule

    def bill(self, prompts: Iterable[Prompt], rule: CacheRule, marks: Marks = ()) -> Bill:
        sent = map(with_breakpoints, prompts) if self._marks_breakpoints else prompts
        return bill(sent, rule, self.count_prompt, marks)

    @property
    def _marks_breakpoints(self) -> bool:
        return self.model.path == MESSAGES.path

    def complete(self, prompt: Prompt) -> Reply:
        tokens = self.count_prompt(prompt)
        if tokens > self.budget.room_tokens:
            cause = f"A prompt of {tokens} tokens was not sent, since the ceiling allows {self.budget.room_tokens}."
            raise Problem(422, "over_ceiling", cause, "Raise `budget.max_prompt_tokens` or `budget.max_fill`.")
        output_tokens = max(min(self.max_output_tokens, self.budget.window_tokens - tokens), 1)
        reply = telemetry.model_call(
            lambda: self.model.complete(prompt, max_output_tokens=output_tokens, timeout_s=self.timeout_s),
            self.provider,
            self.model.name,
            self.budget.fill(tokens),
            self.budget.ceiling_tokens,
            self.budget.status(tokens, needs_cut=tokens > self.budget.room_tokens),
        )
        return _without_thinking(reply, output_tokens)


def _without_thinking(reply: Reply, output_tokens: int) -> Reply:
    """Thinking that a provider gives in a field of its own stays there, since some need it back with a tool call."""
    thinking, answer = split_thinking(reply.text, cut=reply.cut)
    if (original := reply.original) and (said := split_thinking(original.content, cut=reply.cut))[0]:
        reply = reply.model_copy(update={"original": original.saying(said[1])})
    return require_content(reply.model_copy(update={"text": answer}), output_tokens) if thinking else reply
