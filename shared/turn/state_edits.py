"""Changes a session's facts, rules, progress or subject without a turn."""

from datetime import UTC, datetime

from shared.runtime import Runtime
from shared.sessions.changes import requested_changes
from shared.sessions.document import Address, SessionDocument
from shared.sessions.snapshot import Changes, Snapshot
from shared.sessions.subject_marks import mark_subject
from shared.sessions.subjects import publish
from shared.turn.frame import check_rules_fit
from shared.types.turn import StateRequest


def edit_state(runtime: Runtime, address: Address, request: StateRequest) -> SessionDocument:
    if request.profile:
        runtime.profile(request.profile)  # refused before the session is created
    document, now = runtime.sessions.open(address), datetime.now(UTC)
    mark_subject(runtime.sessions.blobs, document, request.subject)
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

    after = runtime.sessions.commit(document, advance)
    publish(runtime.sessions, address.tenant, runtime.profile(after.profile), after.subject, changes.facts)
    return runtime.sessions.current(document.id, document.prefix)
