"""Storing, fetching and querying data: a session's own, and what a profile shares with all its sessions."""

from datetime import UTC, datetime
from email.message import Message
from typing import TYPE_CHECKING

import azure.durable_functions as df
from pydantic import Field

from api.call import Call
from api.route import Response, route
from clearhead.core.types.base import Input, Value
from clearhead.core.types.problem import Problem
from shared.data.catalog import Catalog, DataRef
from shared.profiles.loader import NamedProfile
from shared.sessions.claims import claimed
from shared.sessions.document import Address, library_address
from shared.sessions.snapshot import Snapshot
from shared.types.query import MAX_SQL_ROWS, Page, Query, Sql, SqlResult
from shared.types.read_options import ReadOptions
from shared.types.turn import Name, Subject

if TYPE_CHECKING:
    from shared.data.database import Database

blueprint = df.Blueprint()
_READER_NOTES = 20


class TableQuery(ReadOptions):
    table: Name | None = Field(None, description="Items that name one table are computed on together, as its batches.")


class UploadQuery(TableQuery):
    subject: Name | None = Field(None, description="The session's current subject, if left out.")
    profile: Name | None = Field(None, description="Becomes the session's profile.")


class SubjectQuery(Input):
    subject: Name | None = Field(None, description="The session's current subject, if left out.")


class VersionQuery(SubjectQuery):
    version: int | None = Field(None, ge=1, description="The latest, if left out.")


class SessionSql(Sql):
    subject: Subject | None = Field(None, description="The session's current subject, if left out.")


class DataSummary(Value):
    name: str
    subject: str | None
    version: int
    size_bytes: int
    stored_at: datetime
    table: str | None = Field(None, description="The table that it is a batch of.")

    @classmethod
    def of(cls, ref: DataRef) -> "DataSummary":
        return cls.model_validate(ref, from_attributes=True)


class StoredData(Catalog, DataSummary):
    pass


@route(blueprint, "PUT", "/sessions/{id}/data/{name}", body=bytes, reply=StoredData, parameters=UploadQuery)
def put_data(call: Call) -> StoredData:
    """Stores a file byte for byte, superseding any of the same name and subject. It can be queried on return."""
    address, placing = call.session, call.parameters(UploadQuery)
    document = call.runtime.sessions.find(address)
    snapshot = call.runtime.sessions.snapshot(document.head if document else None)
    snapshot.check_subject(named=placing.subject is not None)
    named = call.runtime.profile(placing.profile or snapshot.profile)
    return _store(call, address, named, placing, placing.subject or snapshot.subject)


@route(blueprint, "DELETE", "/sessions/{id}/data/{name}", parameters=SubjectQuery)
def remove_data(call: Call) -> None:
    """Removes every version of one item, and the stored prompts of the turns that could see it."""
    from shared.privacy.item_erasure import delete_data

    sessions, subject = call.runtime.sessions, call.parameters(SubjectQuery).subject
    sessions.get(call.session)
    with claimed(sessions, call.engine, call.runtime.settings, call.session):
        document = sessions.get(call.session)
        delete_data(sessions, document, lambda held: _named(call, held.data_of(subject or held.subject)))


@route(blueprint, "GET", "/sessions/{id}/data/{name}", reply=bytes, parameters=VersionQuery)
def get_data(call: Call) -> Response:
    """The bytes that were stored."""
    return _download(call, _own_data(call))


@route(blueprint, "GET", "/sessions/{id}/data/{name}/catalog", reply=StoredData, parameters=VersionQuery)
def get_catalog(call: Call) -> StoredData:
    """The tables and fields that were found in the data."""
    return _described(call, _own_data(call), _snapshot(call))


@route(
    blueprint,
    "POST",
    "/sessions/{id}/data/{name}/query",
    body=Query,
    reply=Page,
    parameters=VersionQuery,
    action="read",
)
def query_data(call: Call) -> Page:
    """Filters, groups and aggregates one of the data's tables."""
    from shared.data.dataset import open_dataset
    from shared.data.query.run import run_query

    query = call.body(Query)
    dataset = open_dataset(call.runtime.sessions.blobs, _own_data(call), call.runtime.embedder)
    page = run_query(dataset.tables, query)
    return page.model_copy(update={"notes": [*page.notes, *dataset.catalog.notes[:_READER_NOTES]]})


@route(blueprint, "POST", "/sessions/{id}/query", body=SessionSql, reply=SqlResult, action="read")
def query_session(call: Call) -> SqlResult:
    """Runs one read-only SELECT on the tables that the session and subject may see."""
    from shared.data.sql.select import run_select

    asked, snapshot = call.body(SessionSql), _snapshot(call)
    subject = asked.subject if "subject" in asked.model_fields_set else snapshot.subject
    database = _database(call, _visible(call, snapshot, subject), call.session.document_id)
    result = run_select(database, asked.sql, MAX_SQL_ROWS)
    if result.cut:
        cause = f"The result has more than {MAX_SQL_ROWS} rows."
        raise Problem(422, "result_too_large", cause, "Aggregate it, or page with ORDER BY, LIMIT and OFFSET.")
    catalogs = (view.dataset.catalog for view in result.views)
    read = dict.fromkeys(f"{one.name}: {note}" for one in catalogs for note in one.notes[:_READER_NOTES])
    return SqlResult(columns=result.columns, rows=result.rows, notes=[*result.notes, *read])


@route(blueprint, "PUT", "/profiles/{profile}/data/{name}", body=bytes, reply=StoredData, parameters=TableQuery)
def put_shared_data(call: Call) -> StoredData:
    """Stores a file for all of a profile's sessions."""
    named = _profile(call)
    return _store(call, library_address(named.name), named, call.parameters(TableQuery), None)


@route(blueprint, "GET", "/profiles/{profile}/data/{name}", reply=bytes)
def get_shared_data(call: Call) -> Response:
    """The bytes of a profile's shared file."""
    from shared.uploads import shared_data

    return _download(call, _named(call, {ref.name: ref for ref in shared_data(call.runtime, _profile(call))}))


@route(blueprint, "DELETE", "/profiles/{profile}/data/{name}")
def delete_shared_data(call: Call) -> None:
    """Withdraws an uploaded file from a profile's sessions."""

    def without(snapshot: Snapshot) -> Snapshot:
        gone = _named(call, snapshot.data_of(None))
        return snapshot.model_copy(update={"data": tuple(ref for ref in snapshot.data if ref is not gone)})

    sessions = call.runtime.sessions
    sessions.commit(sessions.open(library_address(_profile(call).name)), without)


def _profile(call: Call) -> NamedProfile:
    return call.runtime.profile(call.name("profile"))


def _store(call: Call, address: Address, named: NamedProfile, given: TableQuery, subject: str | None) -> StoredData:
    from shared.data.upload import Upload
    from shared.uploads import upload

    header = Message()
    header["Content-Type"] = media_type = call.header("Content-Type") or "application/octet-stream"
    charset = header.get_content_charset()
    declared = {"encoding": charset} if charset else {}
    chosen = declared | given.model_dump(include=set(ReadOptions.model_fields), exclude_none=True)
    sent = Upload(
        call.name("name"), call.content, media_type, named.profile.read.model_copy(update=chosen), subject, given.table
    )
    chosen_profile = isinstance(given, UploadQuery) and given.profile is not None
    after = upload(call.runtime, address, named, sent, sets_profile=chosen_profile)
    ref = after.data_of(subject)[sent.name]
    return _described(call, ref, after if isinstance(given, UploadQuery) else Snapshot(profile=named.name))


def _described(call: Call, ref: DataRef, snapshot: Snapshot) -> StoredData:
    """Only items that could compete for a table's name are opened."""
    from shared.data.database import may_clash

    others = [one for one in _visible(call, snapshot, ref.subject or snapshot.subject) if one.name != ref.name]
    database = _database(
        call, [*(one for one in others if may_clash(one, ref)), ref.model_copy(update={"table": None})]
    )
    dataset = list(database.items)[-1]
    tables = [
        view.table.info.model_copy(update={"sql_name": view.name}) for view in database.views if view.dataset is dataset
    ]
    return StoredData(**dict(dataset.catalog) | dict(DataSummary.of(ref)) | {"tables": tables})


def _snapshot(call: Call) -> Snapshot:
    return call.runtime.sessions.snapshot(call.runtime.sessions.get(call.session).head)


def _visible(call: Call, snapshot: Snapshot, subject: str | None) -> list[DataRef]:
    from shared.uploads import shared_data

    refs = snapshot.visible(shared_data(call.runtime, call.runtime.profile(snapshot.profile)), subject)
    return [ref for ref in refs if ref.is_current(datetime.now(UTC))]


def _database(call: Call, refs: list[DataRef], session: str = "") -> "Database":
    """`session` matters only to one that runs SQL."""
    from shared.data.database import Database

    return Database.open(call.runtime.sessions.blobs, refs, call.runtime.embedder, session)


def _own_data(call: Call) -> DataRef:
    sessions, choosing = call.runtime.sessions, call.parameters(VersionQuery)
    snapshot = _snapshot(call)
    ref = _named(call, snapshot.data_of(choosing.subject or snapshot.subject))
    wanted = choosing.version or ref.version
    if wanted > ref.version:
        raise Problem(404, "no_version", f"The latest version is {ref.version}.", "Ask for that or an earlier one.")
    return next(one for one in sessions.versions(ref) if one.version <= wanted)


def _named(call: Call, held: dict[str, DataRef]) -> DataRef:
    if ref := held.get(call.name("name")):
        return ref
    remedy = f"Use one of: {', '.join(list(held)[:40])}." if held else "Store it with PUT, or name its subject."
    raise Problem(404, "no_data", "There is no data of that name.", remedy)


def _download(call: Call, ref: DataRef) -> Response:
    # An uploaded page must never run as one of ours.
    headers = {
        "Content-Type": ref.media_type,
        "Content-Disposition": "attachment",
        "Content-Security-Policy": "sandbox",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
    return Response(call.runtime.sessions.blobs.read(ref.raw_key), headers=headers)
