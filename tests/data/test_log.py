import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.data.catalog import ReadOptions
from shared.data.readers.log import read_log


def read(text, **options):
    [table] = read_log(text, "log", ReadOptions(**options)).tables
    return {name: cells.values.to_pylist() for name, cells in table.columns.items()}


@pytest.mark.parametrize(
    ("line", "time", "level"),
    [
        ("2024-03-14T10:00:01.5Z ERROR disk full", "2024-03-14T10:00:01.5Z", "ERROR"),
        ("2024-03-14 10:00:01,123 - app - WARNING - slow", "2024-03-14T10:00:01.123", "WARNING"),
        ("2024-03-14T10:00:01+0100\tinfo\tstarted", "2024-03-14T10:00:01+0100", "info"),
        ("2024/03/14 10:00:01 [error] 7#7: an ERROR page", "2024-03-14T10:00:01", "error"),
        ("[Thu Mar 14 10:00:01 2024] [core:notice] up", "2024-03-14T10:00:01", "notice"),
        ("INFO [main] 2024-03-14 10:00:01 up", "2024-03-14T10:00:01", "INFO"),
        ("240314 100001 35 INFO store: up", "2024-03-14T10:00:01", "INFO"),
        ("1710410401.250 DEBUG up", "2024-03-14T10:00:01.250Z", "DEBUG"),
        ("1710410401250 DEBUG up", "2024-03-14T10:00:01.250Z", "DEBUG"),
        ("14-Mar-2024 10:00:01.250 SEVERE down", "2024-03-14T10:00:01.250", "SEVERE"),
        ("web-1  | 2024-03-14 10:00:01 UTC an error passed", "2024-03-14T10:00:01Z", None),
        ("\x1b[32m2024-03-14 10:00:01\x1b[0m \x1b[1mINFO\x1b[0m up", "2024-03-14T10:00:01", "INFO"),
        ("Mar 14 10:00:01 host sshd[7]: closed", None, None),
        ("WARNING:root:slow", None, "WARNING"),
    ],
)
def test_time_and_level(line, time, level):
    columns = read(f"{line}\r\n{line}\r\n")
    assert columns["line"] == [line, line]
    assert (columns.get("time", [None])[0], columns.get("level", [None])[0]) == (time, level)


def test_a_stack_trace_stays_with_its_entry():
    failure = "2024-03-14 10:00:01 ERROR failed\r\nTraceback (most recent call last):\r\n  File x\r\nKeyError: 1"
    columns = read(f"starting\r\n{failure}\r\n\r\n2024-03-14 10:00:02 INFO again")
    assert columns["line"] == ["starting", failure, "2024-03-14 10:00:02 INFO again"]
    assert columns["level"] == [None, "ERROR", "INFO"]


def test_access_log():
    columns = read(
        '10.0.0.1 - ann [14/Mar/2024:10:00:01 -0700] "GET /a?b=1 HTTP/1.1" 200 512 "-" "curl x=1"\n'
        '10.0.0.2 - - [14/Mar/2024:10:00:02 -0700] "POST /b HTTP/2.0" 503 -\n'
    )
    del columns["line"]
    assert columns == {
        "time": ["2024-03-14T10:00:01-07:00", "2024-03-14T10:00:02-07:00"],
        "client": ["10.0.0.1", "10.0.0.2"],
        "method": ["GET", "POST"],
        "path": ["/a?b=1", "/b"],
        "status": [200, 503],
        "bytes": [512, None],
    }


def test_key_value_pairs():
    columns = read(
        'ts=2024-03-14T10:00:01Z level=info msg="set took=9 \\"ok\\"" took=1.5ms line=4\n'
        "ts=2024-03-14T10:00:02Z level=warn msg=slow took=20ms zip=00501\n"
    )
    del columns["line"]
    assert columns == {
        "time": ["2024-03-14T10:00:01Z", "2024-03-14T10:00:02Z"],
        "level": ["info", "warn"],
        "msg": ['set took=9 "ok"', "slow"],
        "took": [1.5, 20],
        "line_2": [4, None],
        "zip": [None, "00501"],
    }


def test_a_stamp_with_two_readings_gives_no_time_until_it_is_settled():
    text = "01/02/2024 10:00:01 INFO a\n01/02/2024 10:00:02 INFO b\n"
    columns = read_log(text, "log", ReadOptions()).tables[0].columns
    assert "time" not in columns
    assert "date_order" in columns["stamp"].ambiguity
    assert read(text, date_order="dmy")["time"][0] == "2024-02-01T10:00:01"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "We met on 2024-03-14 10:00 in Oslo.\nWe left on 2024-03-15 11:00.\n",
        "when,value\n2024-03-14 10:00:01,5\n2024-03-14 10:00:02,6\n2024-03-14 10:00:03,7\n",
        "1234567890 Ann\n1234567891 Bo\n1987654321 Cy\n",
        "# Guide\n\nIt prints:\n\n2024-03-14 10:00:01 INFO a\n2024-03-14 10:00:02 INFO b\n\nThen stop.\nThat is all.\n",
    ],
)
def test_other_text_is_not_a_log(text):
    assert read_log(text, "log", ReadOptions()) is None


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.lists(st.text('ab =",1[é', max_size=12), min_size=1, max_size=3), min_size=2, max_size=6))
def test_every_entry_comes_back_verbatim(messages):
    entries = ["2024-03-14 10:00:01 INFO " + "\n\t".join(lines) for lines in messages]
    assert read("\n".join(entries))["line"] == entries
