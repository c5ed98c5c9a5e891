import io
import json
import re
from zipfile import ZipFile

from tests.scripts import answered, edited, imported, refusal


def exported(service):
    reply = service.http.get("/sessions/s/export")
    assert reply.headers["Content-Type"] == "application/zip"
    with ZipFile(io.BytesIO(reply.content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_an_export_has_all_that_the_session_holds(service):
    long = "A sentence of some length. " * 100
    versions = [b"day,kg\r\n1,70\r\n", b"day,kg\r\n2,71\r\n"]
    imported(service, [long])
    for content in versions:
        service.put("weights.csv", content, "text/csv", subject="p1")
    answered(service, "Grüße!", "Hello.", facts={"plan": "gold"}, rules=["Be brief."])
    edited(service, facts={"plan": "free"})
    service.model.reply = lambda request: 401
    assert service.post_turn("This one fails.").status_code == 502

    files = exported(service)
    session = json.loads(files["session.json"])
    assert [(one["name"], one["subject"], one["version"], files[one["path"]]) for one in session["data"]] == [
        ("weights.csv", "p1", 2, versions[1]),
        ("weights.csv", "p1", 1, versions[0]),
    ]
    assert [session["state"][part][0]["value"] for part in ("facts", "past")] == ["free", "gold"]
    assert [json.loads(line)["text"] for line in files["transcript.jsonl"].splitlines()] == [long, "Grüße!", "Hello."]
    assert json.loads(files["turns/1.json"])["result"]["answer"] == "Hello."
    assert any(b"Be brief." in content for name, content in files.items() if name.endswith("prompt-0.json"))
    assert any(b"model_access_denied" in content for name, content in files.items() if name.endswith("failure.json"))


def test_no_name_becomes_a_path(service):
    names = ["../../up", "/root", "C:\\boot.ini", "..", "con", "a", "A", "日本語", "中国語", "line\nbreak", "x" * 128]
    service.turn("Keep these.", subject="../p", data={name: f"Text {at}." for at, name in enumerate(names)})
    files = exported(service)
    paths = {one["name"]: one["path"] for one in json.loads(files["session.json"])["data"]}
    assert [files[paths[name]].decode() for name in names] == [f"Text {at}." for at in range(len(names))]
    assert all(re.fullmatch(r"data/\d+-[\w.-]*[\w-]", path, re.ASCII) for path in paths.values())
    assert not [path for path in files if ".." in path]


def test_an_empty_session_exports_and_an_oversized_one_is_refused(service, monkeypatch):
    edited(service)
    assert exported(service)["transcript.jsonl"] == b""
    monkeypatch.setattr("shared.privacy.export.MAX_EXPORT_BYTES", 100)
    assert refusal(service.http.get("/sessions/s/export")) == (413, "export_too_large")
