"""The one way in which a buffer starts again: on schedule, to compact, or to fork.

A reset is a fold: it changes which messages a prompt shows, and nothing else. It has no way to touch facts, rules,
data or the journal, and every message stays stored.
"""

from typing import Literal

from shared.sessions.snapshot import Snapshot

Reset = Literal["compact", "soft_fork", "hard_fork"]
_KEPT_STRETCHES = 20


def reset(snapshot: Snapshot, how: Reset, turn: int, first_entry: int) -> Snapshot:
    """`snapshot` holds the turn, whose message is at `first_entry`."""
    standing = snapshot.standing.unloaded()
    if how == "compact":  # it keeps this one exchange, so the caller's next "yes" still means something
        return snapshot.model_copy(update={"buffer_start": first_entry, "buffer_turns": 0, "standing": standing})

    # An answer cannot be faulted for differing from one that the model is no longer shown.
    clean = standing.watch.last_clean_turn
    standing = standing.watching(statements=tuple(one for one in standing.watch.statements if one.turn <= clean))
    update = {"buffer_start": snapshot.entry_count, "buffer_turns": 0, "standing": standing}
    if how == "hard_fork":
        stretches = [*standing.discarded, (min(clean + 1, turn), turn)]
        if len(stretches) > _KEPT_STRETCHES:
            stretches[:2] = [(min(stretches[:2])[0], stretches[1][1])]
        update |= {"standing": standing.model_copy(update={"discarded": tuple(stretches)})}
    return snapshot.model_copy(update=update)
