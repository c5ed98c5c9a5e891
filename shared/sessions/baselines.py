"""What a task class's sessions are like while they are fresh. It holds counts, and nothing that anyone said."""

from contextlib import suppress

from clearhead.core.signals.watch import Tally
from clearhead.core.types.base import Stored
from clearhead.core.types.ids import digest
from clearhead.core.types.problem import Problem
from shared.stores.documents import Documents
from shared.stores.protocols import StateStore

_KIND = "baseline"
_REMEMBERED = 50


class _Pool(Stored):
    tally: Tally = Tally()
    added: tuple[str, ...] = ()
    """Marks of the latest contributions, so that one that is delivered twice counts once."""


def learned_baseline(store: StateStore, tenant: str, task_class: str) -> Tally:
    return (_pools(store).find(digest(tenant, _KIND, task_class)) or _Pool()).tally


def add_to_baseline(store: StateStore, tenant: str, task_class: str, attempt_id: str, tally: Tally) -> None:
    mark = digest(attempt_id)[:12]

    def add(held: _Pool | None) -> _Pool:
        pool = held or _Pool()
        if mark in pool.added:
            return pool
        return _Pool(tally=pool.tally + tally, added=(*pool.added[1 - _REMEMBERED :], mark))

    with suppress(Problem):  # the session is then left out, which costs a baseline nothing
        _pools(store).change(digest(tenant, _KIND, task_class), add)


def _pools(store: StateStore) -> Documents[_Pool]:
    return Documents(store, _Pool, lambda _: _KIND)
