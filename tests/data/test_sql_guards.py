"""What a statement cannot do. After each refusal, the next statement runs as if nothing had happened."""

import pytest

from tests.data.test_sql import select
from tests.scripts import refusal

NUMBERS = "n\n" + "".join(f"{n}\n" for n in range(3000))
REFUSED = [
    "SELECT * FROM read_csv('{file}')",
    "SELECT * FROM read_text('{file}')",
    "SELECT * FROM '{file}'",
    "SELECT (SELECT content FROM read_blob('{file}')) FROM numbers",
    "SELECT * FROM numbers, LATERAL glob('{folder}/*')",
    "SELECT * FROM query('SELECT * FROM read_text(''{file}'')')",
    "SELECT * FROM query_table('{file}')",
    'WITH "{file}" AS (SELECT 1) SELECT * FROM main."{file}"',
    'SELECT * FROM (WITH "{file}" AS (SELECT 1 AS a) SELECT a FROM "{file}"), "{file}"',
    "COPY numbers TO '{folder}/out.csv'",
    "COPY (SELECT 1) TO '{folder}/out.csv'",
    "EXPORT DATABASE '{folder}/out'",
    "ATTACH '{folder}/out.db'",
    "INSTALL '{folder}/x.duckdb_extension'",
    "LOAD '{folder}/x.duckdb_extension'",
    "SET enable_external_access = true",
    "PRAGMA database_list",
    "CALL pragma_version()",
    "SELECT 1; DROP TABLE numbers",
    "DELETE FROM numbers",
    "CREATE TABLE copy AS SELECT 1",
    "EXPLAIN ANALYZE SELECT 1",
    "SHOW TABLES",
    "SELECT getenv('HOME')",
    "SELECT current_setting('temp_directory')",
    "SELECT * FROM duckdb_settings()",
    "SELECT * FROM duckdb_tables",
    "SELECT * FROM information_schema.tables",
    "SELECT " + "(" * 900 + "1 + " * 900 + "1" + ")" * 900,
    "-- nothing",
]


def refused(service, sql, session="s", **fields):
    return refusal(service.http.post(f"/sessions/{session}/query", json={"sql": sql, **fields}))


def test_only_a_select_on_the_stored_tables_runs(service, tmp_path):
    service.put("numbers", NUMBERS, "text/csv")
    (folder := tmp_path / "outside").mkdir()
    (file := folder / "private.csv").write_text("code\nwombat\n")
    for sql in REFUSED:
        reply = service.http.post("/sessions/s/query", json={"sql": sql.format(file=file, folder=folder)})
        assert refusal(reply)[0] == 422 and "wombat" not in reply.text, sql
    assert list(folder.iterdir()) == [file]
    assert select(service, "SELECT count(*) FROM numbers")["rows"] == [[3000]]


@pytest.mark.parametrize(
    ("sql", "codes"),
    [
        ("SELECT sum(a.n * b.n + c.n * d.n) FROM numbers a, numbers b, numbers c, numbers d", {"sql_timeout"}),
        (
            "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT max(n) FROM r",
            {"sql_timeout", "sql_memory"},
        ),
        ("SELECT length(repeat('x', 2000000000))", {"sql_memory"}),
        ("SELECT repeat('x', 9000000)", {"result_too_large"}),
        ("SELECT * FROM numbers a, numbers b", {"result_too_large"}),
    ],
)
def test_a_statement_does_not_outlive_its_caps(service, sql, codes):
    service.put("numbers", NUMBERS, "text/csv")
    assert refused(service, sql)[1] in codes
    assert select(service, "SELECT count(*) FROM numbers")["rows"] == [[3000]]


def test_another_subjects_or_sessions_table_is_unknown(service):
    service.put("chart", [{"potassium": 5.9}], subject="ann")
    service.put("notes", [{"bed": 4}], session="other")
    sql = "SELECT potassium FROM chart"
    assert select(service, sql, subject="ann")["rows"] == [[5.9]]
    assert refused(service, sql, subject="bob") == refused(service, sql, subject=None) == (422, "unknown_table")
    assert refused(service, sql, session="other", subject="ann") == (422, "unknown_table")
    # The worker has just held that table, and a name that the statement defines elsewhere passes the guard.
    hidden = "SELECT potassium FROM (WITH chart AS (SELECT 1) SELECT * FROM chart), chart"
    assert refused(service, hidden, subject="bob") == (422, "bad_sql")
