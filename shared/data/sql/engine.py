"""DuckDB, with nothing outside its memory in reach. Every figure that Clearhead computes comes from here."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import duckdb
import pyarrow as pa


def connect(memory_mb: int | None = None) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        config={
            "autoload_known_extensions": False,
            "autoinstall_known_extensions": False,
            "allow_community_extensions": False,
            "allow_persistent_secrets": False,
            "python_enable_replacements": False,
            "temp_directory": "",
            # One thread keeps the order of floating-point additions, and so the result, the same from run to run.
            "threads": 1,
            **({"memory_limit": f"{memory_mb}MB"} if memory_mb else {}),
        }
    )
    connection.execute(
        "SET GLOBAL TimeZone = 'UTC'; SET enable_external_access = false; SET lock_configuration = true"
    ).fetchall()
    return connection


@cache
def _own() -> duckdb.DuckDBPyConnection:
    return connect()


def fetch(
    sql: str, columns: Mapping[str, pa.Array] | None = None, parameters: Mapping[str, object] | None = None
) -> list[tuple[Any, ...]]:
    """Runs a statement that Clearhead wrote, in this process. The columns are the table `data`."""
    # A cursor is a connection of its own, so what it registers is not seen by other threads.
    with _own().cursor() as cursor:
        if columns:
            cursor.register("data", pa.table(columns))
        return cursor.execute(sql, dict(parameters or {})).fetchall()


def exact_sum(number: str) -> str:
    """Decimals add exactly (0.1 + 0.2 is 0.3). Numbers with more places than that take a compensated sum."""
    decimal = f"TRY_CAST({number} AS DECIMAL(18, 6))"
    exact = f"bool_and(CAST({decimal} AS DOUBLE) IS NOT DISTINCT FROM {number})"
    return f"(CASE WHEN {exact} THEN CAST(sum({decimal}) AS DOUBLE) ELSE fsum({number}) END)"


def quoted(name: str) -> str:
    """A name as a statement must spell it."""
    plain = name.isascii() and name.isidentifier() and name.lower() not in _keywords()
    return name if plain else '"' + name.replace('"', '""') + '"'


@cache
def _keywords() -> frozenset[str]:
    rows = fetch("SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'")
    return frozenset(name for (name,) in rows)
