from datetime import UTC, datetime

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shared.data.catalog import ReadOptions
from shared.data.readers.cells import type_cells, type_values

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def typed(texts, **options):
    return type_cells(pa.array(texts, pa.string()), ReadOptions(**options))


@pytest.mark.parametrize(
    "texts",
    [
        ["0E8", "NA", "00501"],
        ["00501", "10001", "90210"],
        ["1E5", "2E10", "311"],
        ["4111111111111111", "12"],
        ["+15551234567", "+15557654321"],
        ["555 123 456", "555 987 654"],
        ["192.168.100.200", "172.116.254.101"],
        ["12A", "14A"],
        ["1.2.10", "1.3.11"],
        ["145/92", "120/80"],
        ["5-10", "10-20"],
        ["yes", "no"],
        ["12 Jan", "14 Jan"],
        ["4711-01", "4712-02"],
        ["Mar 1 10:00:05", "1 Mar 10:00:05"],
        ["2023-02-30"],
        ["red", "green", "7"],
    ],
)
def test_codes_and_words_stay_text(texts):
    cells = typed(texts)
    assert (cells.kind, cells.values.to_pylist(), cells.ambiguity) == ("text", texts, None)


@pytest.mark.parametrize(
    ("texts", "numbers", "unit"),
    [
        ([" 7 ", "", None, "-3"], [7, None, None, -3], None),
        (["7,2", "1.234,5", "1.000"], [7.2, 1234.5, 1000.0], None),
        (["1,234.5", "2,000", ".5"], [1234.5, 2000.0, 0.5], None),
        (["1,234,567", "12,34,568"], [1234567, 1234568], None),
        (["1 234,5", "1\u202f000"], [1234.5, 1000.0], None),
        (["1'234.5"], [1234.5], None),
        (["0,125", "1,250"], [0.125, 1.25], None),
        (["1.234"], [1.234], None),
        (["−2.5", "4.5-", "+1.5"], [-2.5, -4.5, 1.5], None),
        (["(3.5)", "1.5"], [-3.5, 1.5], None),
        (["$1,200.50", "-$3", "($4)", "$(5)"], [1200.5, -3.0, -4.0, -5.0], "$"),
        (["7.2 %", "8%", "0"], [7.2, 8.0, 0.0], "%"),
        (["5 mg/dL", "10mg/dL"], [5, 10], "mg/dL"),
        (["1.5e3", "2E-2", "1e2"], [1500.0, 0.02, 100.0], None),
        (["７．２", "3"], [7.2, 3.0], None),
    ],
)
def test_numbers_in_any_spelling(texts, numbers, unit):
    cells = typed(texts)
    assert (cells.kind, repr(cells.values.to_pylist()), cells.unit) == ("number", repr(numbers), unit)


def test_words_among_numbers_are_kept_and_have_no_order():
    texts = ["7,2", "<5", "pending", "NA", "8", "1,5"]
    cells = typed(texts)
    assert (cells.kind, cells.values.to_pylist()) == ("number", texts)
    assert cells.order.to_pylist() == [7.2, None, None, None, 8, 1.5]


@pytest.mark.parametrize("texts", [["5 mg", "5 g"], ["5 mg", "5 Mg"], ["$5", "€5"], ["5", "7 mg"], ["0.5", "50%"]])
def test_different_units_are_never_merged(texts):
    cells = typed(texts)
    assert (cells.kind, cells.values.to_pylist()) == ("text", texts)
    assert "different units" in cells.ambiguity


@pytest.mark.parametrize(
    ("texts", "option", "settled"),
    [
        (["1,234", "12"], {"decimal": ","}, [1.234, 12]),
        (["1,234", "12"], {"decimal": "."}, [1234, 12]),
        (["01/02/2024", "03/03/2024"], {"date_order": "dmy"}, ["2024-02-01", "2024-03-03"]),
        (["01/02/2024"], {"date_order": "mdy"}, ["2024-01-02"]),
        (["24-01-15"], {"date_order": "ymd"}, ["2024-01-15"]),
        (["13/01/2024", "01/13/2024"], {"date_order": "dmy"}, ["2024-01-13", "01/13/2024"]),
    ],
)
def test_two_readings_stay_text_until_an_option_settles_them(texts, option, settled):
    cells = typed(texts)
    assert (cells.kind, cells.values.to_pylist()) == ("text", texts)
    assert any(text in cells.ambiguity for text in texts)
    assert next(iter(option)) in cells.ambiguity
    assert typed(texts, **option).values.to_pylist() == settled


def test_one_cell_settles_the_order_of_the_whole_column():
    assert typed(["01/02/2024", "13/02/2024"]).values[0].as_py() == "2024-02-01"
    assert typed(["01/02/2024", "02/13/2024"]).values[0].as_py() == "2024-01-02"


@pytest.mark.parametrize(
    ("text", "iso", "instant"),
    [
        ("2026-03-14T10:00:00.123456789+0530", "2026-03-14T10:00:00.123456789+0530", "2026-03-14T04:30:00.123456"),
        ("2026-03-14T23:00:00-05:00", "2026-03-14T23:00:00-05:00", "2026-03-15T04:00"),
        ("2026-03-14 09:05", "2026-03-14T09:05", "2026-03-14T09:05"),
        ("2026-03", "2026-03", "2026-03-01"),
        ("March 2026", "2026-03", "2026-03-01"),
        ("March 14th, 2026 at 12:05 am", "2026-03-14T00:05", "2026-03-14T00:05"),
        ("3/14/2026 12:30:01 PM", "2026-03-14T12:30:01", "2026-03-14T12:30:01"),
        ("14-MAR-26", "2026-03-14", "2026-03-14"),
        ("14.3.2026", "2026-03-14", "2026-03-14"),
        ("2026年3月14日", "2026-03-14", "2026-03-14"),
        ("Sat, 14 Mar 2026 10:00:00 GMT", "2026-03-14T10:00:00Z", "2026-03-14T10:00"),
        ("Sat Mar  7 10:00:00 2026", "2026-03-07T10:00:00", "2026-03-07T10:00"),
        ("20260314T101112Z", "2026-03-14T10:11:12Z", "2026-03-14T10:11:12"),
    ],
)
def test_dates_become_iso_with_no_part_added(text, iso, instant):
    cells = typed([text])
    assert (cells.kind, cells.values.to_pylist()) == ("date", [iso])
    assert cells.order.to_pylist() == [datetime.fromisoformat(instant)]


def test_a_century_that_was_assumed_is_stated():
    cells = typed(["3/14/65"], first_year=1930)
    assert cells.values.to_pylist() == ["1965-03-14"]
    assert "Two-digit years" in cells.note


def test_booleans():
    assert typed(["TRUE", "false", ""]).values.to_pylist() == [True, False, None]


@pytest.mark.parametrize(
    ("values", "kind", "shown", "order"),
    [
        ([1, None, 2], "number", [1, None, 2], None),
        ([1, 2.5, float("nan")], "number", [1.0, 2.5, None], None),
        ([True, None], "boolean", [True, None], None),
        ([2**53 + 1], "number", [2**53 + 1], None),
        ([2**53 + 1, 0.5], "number", [str(2**53 + 1), "0.5"], [2**53, 0.5]),
        ([10**30 + 1, 10**400], "number", [str(10**30 + 1), str(10**400)], [1e30, None]),
        (["9", "10"], "text", ["9", "10"], [9, 10]),
        (["7.2", "8"], "number", ["7.2", "8"], [7.2, 8]),
        ([7.2, "<5", 1], "number", ["7.2", "<5", "1"], [7.2, None, 1]),
        ([True, "maybe", " a ", ""], "text", ["true", "maybe", " a ", None], None),
        ([None, None], "text", [None, None], None),
        (["a\ud800"], "text", ["a\\ud800"], None),
    ],
)
def test_json_scalars(values, kind, shown, order):
    cells = type_values(values, ReadOptions())
    assert (cells.kind, repr(cells.values.to_pylist())) == (kind, repr(shown))
    assert (None if cells.order is None else cells.order.to_pylist()) == order


@quick
@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.sampled_from([",.", ".,", " ,", "'."]))
def test_amounts_survive_any_locale(cents, marks):
    texts = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    assert typed(texts).values.to_pylist() == [amount / 100 for amount in cents]


@quick
@given(
    st.lists(st.datetimes(datetime(1900, 1, 1, tzinfo=UTC).replace(tzinfo=None)), min_size=1),
    st.sampled_from(["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%Y, %H:%M", "%b %d, %Y %H:%M", "%Y/%m/%d %H:%M"]),
)
def test_a_date_is_read_right_or_declared_ambiguous(moments, spelling):
    cells = typed([moment.strftime(spelling) for moment in moments])
    if cells.ambiguity:
        assert all(moment.day <= 12 for moment in moments)
    else:
        assert cells.values.to_pylist() == [moment.isoformat(timespec="minutes") for moment in moments]


@settings(quick, max_examples=300)
@given(st.lists(st.text("0129.,-+()eE$%/:T Z−", max_size=12), max_size=4))
def test_no_filled_cell_is_lost(texts):
    cells = typed(texts)
    assert [value is None for value in cells.values.to_pylist()] == [not text.strip() for text in texts]
