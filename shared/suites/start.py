"""Makes a run of a request: its cases, its cells and its estimate."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import accumulate

from clearhead.core.costs import WRITE_SHARE, CacheRule
from clearhead.core.types.chat import Usage
from clearhead.core.types.ids import digest
from clearhead.core.types.problem import Problem
from shared.profiles.suites import Prices
from shared.runtime import Runtime
from shared.suites.baseline import AppendingAgent, as_history
from shared.suites.cases import Case, CaseTurn, Expected
from shared.suites.plan import Cell, Plan, RunRequest, lay_out
from shared.suites.probes import probe
from shared.suites.runs import Estimate, Run, Runs, StoredCase, key
from shared.suites.seeded import BUILT_IN, USUAL, seeded_case
from shared.suites.traffic import CopiedStep, cells_of, steps_of

_REPLY_TOKENS = 100
_REPLY_SHARE = 16
_BUILT_IN_CASES, _NEEDLES = 10, 5
_CONCURRENCY = 4
_PADDED_CASE_WINDOW_TOKENS = 2048
"""The padding suite compares with a short prompt, so its cases have few records."""


def baseline_of(runtime: Runtime, profile: str) -> AppendingAgent:
    named = runtime.profile(profile)
    return AppendingAgent(runtime.main_model(named.profile), named.profile, runtime.tool_definitions(named))


def cost_of(usage: Usage, prices: Prices) -> float | None:
    """Only a provider that charges for cache writes reports them, so the model's name is not needed."""
    write_share = WRITE_SHARE if prices.cache_write_share is None else prices.cache_write_share
    rule = CacheRule(read_share=prices.cached_share, write_share=write_share)
    read = min(usage.cached_tokens, usage.prompt_tokens)
    input_tokens = rule.cost(usage.prompt_tokens, read, written=usage.cache_write_tokens)
    cost = (input_tokens * prices.input + usage.completion_tokens * prices.output) / 1e6
    return round(cost, 6) if prices.input or prices.output else None


class Draft:
    """A run that is not stored yet."""

    def __init__(self, runtime: Runtime, request: RunRequest, tenant: str) -> None:
        """`tenant` is whose stored sessions the request may draw on."""
        self._named, self._baseline = runtime.profile(request.profile), baseline_of(runtime, request.profile)
        self._runtime, self._request = runtime, _naming_its_cases(request, self._named.profile.task_class)
        self._window_tokens = window = self._baseline.model.budget.window_tokens
        self._ceiling_tokens = runtime.main_model(self._named.profile).budget.ceiling_tokens
        longest_tokens = window - min(self._baseline.model.max_output_tokens, window // _REPLY_SHARE)
        self._cases: Sequence[Case] = ()
        self._steps: Sequence[CopiedStep] = ()
        if request.suite == "traffic":
            self._steps = steps_of(runtime.sessions, request, tenant, self._baseline.model.model, longest_tokens)
            sizes = cells_of(request, [one.step for one in self._steps], self._baseline.model.model.tokenizer)
            self._cells = tuple(sizes)
            prompts = [min(n, self._ceiling_tokens) if cell.arm == "folded" else n for cell, n in sizes.items()]
        else:
            self._cases = self._make_cases()
            self._cells = lay_out(request, self._cases, longest_tokens)
            prompts = [tokens for cell in self._cells for tokens in self._prompt_tokens(cell)]
        usage = Usage(prompt_tokens=sum(prompts), completion_tokens=_REPLY_TOKENS * len(prompts))
        self.estimate = Estimate(
            cells=len(self._cells),
            model_calls=len(prompts),
            input_tokens=usage.prompt_tokens,
            output_tokens=usage.completion_tokens,
            cost=cost_of(usage, self._named.profile.models.prices),
        )

    def store(self, id: str) -> Run | None:
        """None if a run has this id already, which is how a schedule starts each occurrence once."""
        request, runs, now = self._request, Runs(self._runtime.sessions), datetime.now(UTC)
        if (tokens := self.estimate.input_tokens + self.estimate.output_tokens) > request.max_tokens:
            cause = f"The run would take about {tokens:,} tokens, and its budget is {request.max_tokens:,}."
            fewer = "steps" if self._steps else "repeats"
            raise Problem(422, "over_budget", cause, f"Raise `max_tokens`, or lower `{fewer}`.")
        homes = {number: one.session.prefix for number, one in enumerate(self._steps) if one.session}
        built_in = request.cases if isinstance(request.cases, str) else None
        bare = request.model_copy(update={"cases": built_in, "transcripts": []})
        # Built-in cases change with the release and the window, and a run on other cases is no baseline.
        made = [case.model_dump_json() for case in self._cases] if built_in else []
        runs.blobs.save(key(id, "plan.json"), Plan(request=bare, cells=self._cells, homes=homes))
        for number, one in enumerate(self._steps):
            one.store(self._runtime.sessions, key(id, f"cases/{number}.json"))
        for number, case in enumerate(self._cases):
            runs.blobs.save(key(id, f"cases/{number}.json"), StoredCase(case=case))
        settings = self._runtime.settings
        run = Run(
            id=id,
            suite=request.suite,
            profile=self._named.name,
            profile_version=self._named.version,
            model=self._baseline.model.model.name,
            window_tokens=self._window_tokens,
            series=digest(request.model_dump_json(exclude={"concurrency", "max_tokens", "calibrate"}), *made),
            created_at=now,
            updated_at=now,
            concurrency=request.concurrency or (_CONCURRENCY if settings.model_url or settings.project_endpoint else 1),
            max_tokens=request.max_tokens,
            estimate=self.estimate,
        )
        return run if runs.documents.change(id, lambda held: held or run) is run else None

    def _make_cases(self) -> Sequence[Case]:
        request = self._request
        if request.needle and request.question:
            asking = CaseTurn(message=request.question, expect=Expected(contains=request.expected))
            case = Case(turns=[CaseTurn(message=request.needle), asking], distractors=request.distractors)
            return [case] * (request.repeats or _NEEDLES)
        if isinstance(request.cases, list) and request.cases:
            return request.cases * (request.repeats or 1)
        if not isinstance(name := request.cases, str) or name not in BUILT_IN:
            remedy = f"Give a list of cases, or name one of: {', '.join(BUILT_IN)}."
            raise Problem(422, "no_cases", "There are no such cases.", remedy)
        kind, count = ("needle", _NEEDLES) if request.suite == "needle" else ("session", _BUILT_IN_CASES)
        window = _PADDED_CASE_WINDOW_TOKENS if request.suite == "padding" else self._window_tokens
        return [seeded_case(name, kind, f"{request.seed}-{n}", window) for n in range(request.repeats or count)]

    def _prompt_tokens(self, cell: Cell) -> Iterator[int]:
        """Clearhead's side is taken at its most. Tool rounds, helper calls and a judge are not foreseen."""
        baseline, case = self._baseline, self._cases[cell.case]
        if cell.turn is not None:
            count = baseline.model.count_prompt
            yield cell.length_tokens or count(baseline.prompt(probe(self._request, cell, case, baseline)))
            return
        empty = baseline.model.count_prompt(baseline.prompt([]))
        added = (baseline.model.count_prompt(baseline.prompt(as_history([turn]))) - empty for turn in case.turns)
        most = self._ceiling_tokens if cell.arm == "clearhead" else self._window_tokens
        yield from (min(empty + tokens, most) for tokens in accumulate(added))


def _naming_its_cases(request: RunRequest, task_class: str) -> RunRequest:
    """`cases` is then a name only where built-in cases are played."""
    if request.needle or request.suite == "traffic":
        return request.model_copy(update={"cases": None})
    usual = task_class if task_class in BUILT_IN else USUAL
    return request.model_copy(update={"cases": usual}) if request.cases is None else request
