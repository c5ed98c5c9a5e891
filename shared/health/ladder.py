"""Takes the mildest step that the signals call for, checks it over the next turns, and climbs if it did not work."""

from collections.abc import Sequence
from datetime import datetime
from typing import get_args

from clearhead.core.signals.verdict import PRIMARY_SIGNALS, verdict
from clearhead.core.signals.watch import Load, Watch
from clearhead.core.types.base import Value
from clearhead.core.types.health import Health, Remedy, Signal, StepTaken
from shared.profiles.health import HealthPolicy

RUNGS: tuple[Remedy, ...] = get_args(Remedy)
FORKS = ("soft_fork", "hard_fork")
_KEPT_STEPS = 20


class HealthState(Value):
    """All that a session keeps about its health."""

    watch: Watch = Watch()
    health: Health = Health()
    """As the last turn reported it."""
    steps: tuple[StepTaken, ...] = ()
    step_events: int = 0
    """The session's count of events when the last step was taken."""
    due_turn: int = 0
    """When that step is judged."""
    recurred: bool = False
    discarded: tuple[tuple[int, int], ...] = ()
    """The first and last turn of each stretch whose answers no prompt may show again."""
    open_question: str = ""
    """What the last answer before a fork asked of the user."""
    facts_at: datetime | None = None
    data_mark: str = ""
    """These two tell which facts and data are new to the next turn."""

    @property
    def on_trial(self) -> StepTaken | None:
        return self.steps[-1] if self.steps and self.steps[-1].outcome == "pending" else None

    def discards(self, turn: int) -> bool:
        return any(first <= turn <= last for first, last in self.discarded)

    def watching(self, **changes: object) -> "HealthState":
        return self.model_copy(update={"watch": self.watch.model_copy(update=changes)})

    def unloaded(self) -> "HealthState":
        return self.watching(load=Load())

    def wordless(self) -> "HealthState":
        """The counts and the steps, with nothing that anyone said."""
        signals = tuple(signal.model_copy(update={"quotes": ()}) for signal in self.health.signals)
        watch = Watch(tally=self.watch.tally, last_clean_turn=self.watch.last_clean_turn, load=self.watch.load)
        bare = self.model_copy(update={"watch": watch, "open_question": ""})
        return _reporting(bare, signals=signals)


def advise(standing: HealthState, policy: HealthPolicy) -> HealthState:
    status, step = verdict(standing.watch.signals, standing.watch.load.events, policy)
    causes = _causes(standing.watch.signals, policy)
    if causes and policy.mode == "cautious":
        step = _cautious_step(causes)
    elif any(one.name not in PRIMARY_SIGNALS for one in causes):  # a fold is the cure for load
        step = max(step, "compact", key=RUNGS.index)
    return standing.model_copy(update={"health": Health(status=status, step=step, signals=standing.watch.signals)})


def climb(standing: HealthState, fired: Sequence[Signal], turn: int, policy: HealthPolicy) -> HealthState:
    """Only what this turn fired can start a step. A signal that merely lingers in the window has had its step."""
    standing = advise(standing, policy)
    last, trial = next(reversed(standing.steps), None), standing.on_trial
    urgent = bool(_causes(fired, policy))
    # Load is put right by any reset, and builds up again in any session. So it is never a recurrence.
    again = bool(last and any(one.name in last.signals and one.name in PRIMARY_SIGNALS for one in fired))

    if trial is None:
        soon = standing.watch.tally.events - standing.step_events <= policy.recurrence_events
        if again and soon:
            return _take(_judge(standing, turn, worked=False), turn, policy, above=last)
        return _take(standing, turn, policy) if urgent else standing

    if urgent and RUNGS.index(standing.health.step) > RUNGS.index(trial.step):
        return _take(_judge(standing, turn, worked=False), turn, policy)
    if trial.step == "escalate" and again:  # there is nothing higher, and someone has been told
        return _hold(standing.model_copy(update={"due_turn": turn + policy.check_turns}), trial)
    if turn < standing.due_turn:
        return _hold(standing.model_copy(update={"recurred": standing.recurred or again}), trial)
    if standing.recurred or again:
        return _take(_judge(standing, turn, worked=False), turn, policy, above=trial)
    cleared = standing.watching(
        signals=tuple(fired), speeches=standing.watch.speeches[-1:], last_clean_turn=turn - urgent
    )
    cleared = _judge(advise(cleared, policy), turn, worked=True)
    return _take(cleared, turn, policy) if urgent else cleared


def _causes(signals: Sequence[Signal], policy: HealthPolicy) -> list[Signal]:
    """Those that call for a step. By default load is not one: a fold would cost a sound session its cache."""
    if policy.mode == "cautious":
        return [one for one in signals if one.name in PRIMARY_SIGNALS]
    return [one for one in signals if one.level != "notice"]


def _cautious_step(signals: Sequence[Signal], failed: StepTaken | None = None) -> Remedy:
    """A signal that reads English is a guess, and removes nothing. Only a loop that goes on brings a fold."""
    loops = (one for one in signals if one.name == "tool_churn")
    still_loops = failed and "tool_churn" in failed.signals and any(one.turns[-1] > failed.turn for one in loops)
    return "compact" if still_loops else "delta_prompt"


def _hold(standing: HealthState, trial: StepTaken) -> HealthState:
    return _reporting(standing, step="none" if standing.health.status == "healthy" else trial.step)


def _judge(standing: HealthState, turn: int, *, worked: bool) -> HealthState:
    judged = standing.steps[-1].model_copy(update={"outcome": "worked" if worked else "failed", "checked_turn": turn})
    return _reporting(standing.model_copy(update={"steps": (*standing.steps[:-1], judged)}), checked=judged)


def _take(standing: HealthState, turn: int, policy: HealthPolicy, above: StepTaken | None = None) -> HealthState:
    least = min(RUNGS.index(above.step) + 1, len(RUNGS) - 1) if above else 0
    step, watch = RUNGS[max(least, RUNGS.index(standing.health.step))], standing.watch
    if policy.mode == "cautious":
        step = _cautious_step(watch.signals, above)
    causes = tuple(signal.name for signal in _causes(watch.signals, policy))
    update = {
        "steps": (*standing.steps[1 - _KEPT_STEPS :], StepTaken(step=step, turn=turn, signals=causes)),
        "step_events": watch.tally.events,
        "due_turn": turn + policy.check_turns,
        "recurred": False,
    }
    return _reporting(standing.model_copy(update=update), step=step, applied=True)


def _reporting(standing: HealthState, **changes: object) -> HealthState:
    return standing.model_copy(update={"health": standing.health.model_copy(update=changes)})
