"""Sends a call that has a side effect, at most once."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from shared.sessions import claims
from shared.sessions.journal import Outcome, outcome_of, send_once
from shared.tools.toolbox import ProfileTool, ToolFailed
from shared.turn.turn import Turn
from shared.types.actions import Action

# A caller that never got its reply may ask again much later, and in other words.
_UNREPORTED_FOR = timedelta(days=1)
_BEYOND_TIMEOUT = timedelta(seconds=5)


class Effects:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self.taken: list[Action] = []

    def repeated(self, name: str, arguments: str) -> Action | None:
        """The same call, made earlier in this turn or by a request that got no reply."""
        return next((one for one in self._open() if (one.tool, one.arguments) == (name, arguments)), None)

    def overtaken(self, name: str, arguments: str) -> bool:
        """After open, close and open again, the first call's result would say "open" of something closed."""
        earlier = (one for done in self._turn.rounds for one in done.changes.actions)
        made = [(one.tool, one.arguments) for one in (*earlier, *self.taken)]
        return (name, arguments) in made and made[-1] != (name, arguments)

    def doubt(self, name: str) -> str | None:
        """A retried turn may word the same refund differently. Only a person can tell that from a second one."""
        for one in self._open():
            if one.tool == name and (one.recovered or one.outcome == "unknown"):
                return f"This may repeat an earlier call. {one.said}"
        return None

    def send(self, tool: ProfileTool, arguments: dict[str, Any], canonical: str) -> Outcome:
        turn, name = self._turn, tool.definition.name
        if earlier := self.repeated(name, canonical):
            self.taken.append(earlier.model_copy(update={"unreported": False, "turn": turn.attempt.turn}))
            return outcome_of(turn.blobs, earlier.entry)

        def call(idempotency_key: str) -> Outcome:
            try:
                fetched = tool.call(arguments, idempotency_key)
            except ToolFailed as failed:
                return Outcome(state="unknown" if failed.may_have_run else "not_run", text=failed.message)
            return Outcome(state="done", text=fetched.content.decode(errors="replace"), media_type=fetched.media_type)

        claims.check_still_held(turn.runtime.sessions, turn.attempt)
        patience = timedelta(seconds=tool.timeout_s) + _BEYOND_TIMEOUT
        outcome, action = send_once(turn.blobs, turn.attempt, (name, canonical), turn.view.subject, call, patience)
        self.taken += [action] if action else []
        return outcome

    def _open(self) -> Sequence[Action]:
        attempt = self._turn.attempt
        return [
            one
            for one in (*self._turn.view.actions, *self.taken)
            if one.subject == self._turn.view.subject
            and (one.turn == attempt.turn or (one.unreported and attempt.started_at - one.at < _UNREPORTED_FOR))
        ]
