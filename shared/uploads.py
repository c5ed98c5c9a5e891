"""Data that arrives outside a turn: a session's uploads, and what a profile shares with all its sessions."""

import mimetypes

from clearhead.core.types.ids import new_token
from shared.data.catalog import DataRef
from shared.data.upload import Upload, store
from shared.profiles.loader import NamedProfile
from shared.runtime import Runtime
from shared.sessions.document import Address, library_address
from shared.sessions.snapshot import Changes, Snapshot
from shared.sessions.subject_marks import mark_subject


def upload(
    runtime: Runtime, address: Address, named: NamedProfile, sent: Upload, *, sets_profile: bool = False
) -> Snapshot:
    """Returns the session as this upload left it."""
    sessions = runtime.sessions
    document = sessions.open(address)
    mark_subject(sessions.blobs, document, sent.subject)
    ref = store(
        sessions.blobs,
        f"{document.prefix}data/{new_token()}",
        sent,
        sessions.snapshot(document.head).data_of(sent.subject).get(sent.name),
        embedder=runtime.embedder,
        tokenizer=runtime.main_model(named.profile).model.tokenizer,
        refuse_ambiguity=True,
    )
    changes = Changes(profile=named.name if sets_profile else None, data=(ref,))
    return sessions.commit(document, changes.as_edit)


def shared_data(runtime: Runtime, named: NamedProfile) -> tuple[DataRef, ...]:
    """The files that the profile lists, and what has been uploaded to it. An upload hides a file of the same name."""
    files = runtime.once(("shared files", named.name), lambda: _store_files(runtime, named))
    document = runtime.sessions.find(library_address(named.name))
    uploaded = runtime.sessions.snapshot(document.head).data if document else ()
    return tuple(ref.model_copy(update={"shared": True}) for ref in {r.name: r for r in (*files, *uploaded)}.values())


def _store_files(runtime: Runtime, named: NamedProfile) -> list[DataRef]:
    """Once a process. A file that has not changed since another instance stored it is not read into tables again."""
    refs = []
    for name, path in named.profile.shared_data.items():
        media_type = mimetypes.guess_file_type(path)[0] or "text/plain"
        sent = Upload(name, (named.folder / path).read_bytes(), media_type, named.profile.read)
        refs.append(upload(runtime, library_address(named.name, files=True), named, sent).data_of(None)[name])
    return refs
