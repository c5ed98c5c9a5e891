"""Looks for a value in every byte that the stores hold, compressed indexes included."""

import io
import json
from zipfile import ZipFile, is_zipfile

import pyarrow.parquet as pq

from shared.runtime import runtime


def holders(service, value):
    """The keys, ids and files in which the value occurs."""
    sessions = runtime().sessions
    ids = [id for kind in ("session", "subject", "library", "erasing", "move") for id in sessions.store.ids(kind)]
    keys = [key for top in ("default/", "audit/") for key in sessions.blobs.raw.keys(top)]
    files = [path for path in (service.folder / "data").rglob("*") if path.is_file()]
    held = [
        *((id, json.dumps(found.body).encode()) for id in ids if (found := sessions.store.read(id))),
        *((key, sessions.blobs.raw.read(key)) for key in keys),
        *((str(path), path.read_bytes()) for path in files),
    ]
    return [name for name, content in held if value in f"{name} {text_in(content)}".lower()]


def text_in(content):
    if content.startswith(b"PAR1"):
        return str(pq.ParquetFile(io.BytesIO(content)).read().to_pylist())
    if content.startswith(b"PK") and is_zipfile(io.BytesIO(content)):
        with ZipFile(io.BytesIO(content)) as archive:
            return " ".join(text_in(archive.read(name)) for name in archive.namelist())
    return content.decode(errors="replace")
