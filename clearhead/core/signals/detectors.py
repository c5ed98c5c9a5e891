"""Takes in one turn, and runs every detector on it. The cost does not depend on how long the conversation is."""

from collections.abc import Sequence
from itertools import islice

from clearhead.core.signals.calls import churn, mark_calls, written_action
from clearhead.core.signals.habits import habits
from clearhead.core.signals.load import overloads
from clearhead.core.signals.observation import Count, Observation
from clearhead.core.signals.speech import read_speech
from clearhead.core.signals.statements import CLOSED, latest, read_statements, slips, still_standing
from clearhead.core.signals.thresholds import Thresholds
from clearhead.core.signals.verdict import LOAD_SIGNALS, PRIMARY_SIGNALS
from clearhead.core.signals.watch import Load, Tally, Watch
from clearhead.core.types.health import Signal


def observe(watch: Watch, seen: Observation, policy: Thresholds, count: Count) -> tuple[Watch, list[Signal]]:
    """The watch after this turn, and the signals that this turn fired."""
    horizon = seen.turn - policy.window_turns
    kept_calls, own_calls = mark_calls(seen, watch, policy)
    novel = [use for use, mark in zip(seen.uses, own_calls, strict=False) if mark.repeats == 1]
    speech = read_speech(seen, watch.speeches, count) if seen.said.strip() else None
    speeches = [*watch.speeches, *([speech] if speech else [])][-policy.window_turns :]
    # "The total" soon means another total, but what is closed stays closed.
    remembered = [one for one in watch.statements if one.turn > horizon or one.value == CLOSED]
    standing, stated = still_standing(remembered, seen, novel), read_statements(seen)
    load = watch.load + seen.load + Load(advances=sum(mark.news for mark in own_calls))
    detected = (
        *habits(speeches if speech else [], policy),
        *islice(slips(standing, stated, seen), 1),  # one slip is one signal
        *churn(kept_calls, len(own_calls), policy.churn_calls),
        *overloads(load, seen, policy),
    )
    fired = [signal for signal in detected if signal.name not in policy.ignore]

    lasting = [one for one in watch.signals if one.name not in LOAD_SIGNALS and one.turns[-1] > horizon]
    signals = tuple({signal.name: signal for signal in (*lasting, *fired)}.values())
    tally = Tally(
        turns=1,
        events=seen.load.events,
        judged=seen.grounded is not None,
        right=bool(seen.grounded),
        replans=len(speech.replans) if speech else 0,
        calls=len(seen.uses),
        useful_calls=len(novel),
    )
    after = Watch(
        speeches=tuple(speeches),
        calls=tuple(kept_calls),
        action=written_action(seen),
        statements=latest([*standing, *stated]),
        signals=signals,
        last_clean_turn=last_clean_turn(signals, watch.last_clean_turn, seen.turn),
        load=load,
        tally=watch.tally + tally,
    )
    return after, fired


def last_clean_turn(signals: Sequence[Signal], before: int, turn: int) -> int:
    """A run is at fault from its first turn. Of two answers that disagree, it is the later."""
    onsets = [
        one.turns[-1] if one.name in ("contradiction", "stale_reference") else one.turns[0]
        for one in signals
        if one.name in PRIMARY_SIGNALS
    ]
    return min(before, min(onsets) - 1) if onsets else turn
