"""Changes a session's facts, rules, progress or subject without a turn."""

from datetime import UTC, datetime

from shared.runtime import Runtime
from shared.sessions.document import Address
from shared.sessions.requested import requested_changes
from shared.sessions.snapshot import Changes, Snapshot
from shared.sessions.subject_marks import mark_subject
from shared.sessions.subjects import publish
from shared.turns.frame import check_rules_fit
from shared.types.turn import StateRequest


def edit_state(runtime: Runtime, address: Address, request: StateRequest) -> None:
    if request.profile:
        runtime.profile(request.profile)  # refused before the session is created
    document, now = runtime.ledger.open(address), datetime.now(UTC)
    mark_subject(runtime.ledger.vault, document, request.subject)
    changes = Changes()

    def advance(before: Snapshot) -> Snapshot:
        nonlocal changes
        changes = requested_changes(request, before, document.turn_count, now)
        after = changes.as_edit(before)
        profile = runtime.profile(after.profile).profile
        if changes.rules or changes.subject_rules:
            model = runtime.main_model(profile).under(runtime.calibration(profile).limits.ceiling_tokens)
            check_rules_fit(profile, model, after)
        return after

    after = runtime.ledger.commit(document, advance)
    if after.subject is not None and runtime.profile(after.profile).profile.memory.subject_facts_across_sessions:
        publish(runtime.ledger, address.tenant, after.profile, after.subject, changes.facts)
