"""A sheet's empty column parts two tables, or is a spacer inside one."""

import pytest

from shared.data.readers.workbook import read_workbook
from shared.types.read_options import ReadOptions
from tests.data.files import xlsx


def sheet(drawn, **options):
    rows = [[int(c) if c.isdigit() else c or None for c in row.split(",")] for row in drawn.split("/")]
    found = read_workbook(xlsx({"S": rows}), "t", ReadOptions(**options))
    return [" ".join(table.columns) for table in found.tables], " ".join(found.notes), found.text


@pytest.mark.parametrize(
    ("drawn", "tables"),
    [
        ("drug,dose,,test,value/a,5,,x,2/b,6,,y,7/c,8", ["drug dose", "test value"]),
        ("drug,dose,,id,value/a,5,,1,2/,,,2,7/,,,3,7/,,,4,7", ["drug dose", "id value"]),
        ("drug,dose/a,5,,test,value/b,6,,x,2/c,8,,y,7", ["drug dose", "test value"]),
        ("Drugs,,,Tests/drug,dose,,test,value/a,5,,x,2/b,6,,y,7", ["drug dose", "test value"]),
        ("drug,dose,,drug,stock/a,5,,x,2/b,6,,y,7", ["drug dose", "drug stock"]),
        (
            "drug,dose,,test,value/a,5,,x,2/,,,y,7/ward,beds,,z,1/n,3,,w,4/s,4,,v,4",
            ["drug dose", "ward beds", "test value"],
        ),
    ],
)
def test_tables_side_by_side_are_parted_when_the_caller_says_so(drawn, tables):
    found, notes, text = sheet(drawn, side_by_side=True)
    assert found == tables and "Column D starts another table" in notes
    assert "\na,5,\n" in text


def test_an_empty_column_parts_nothing_on_a_guess():
    drawn = "drug,dose,,test,value/a,5,,x,2/b,6,,y,7/c,8"
    found, notes, _ = sheet(drawn)
    assert found == ["drug dose test value"] and "empty column (C)" in notes and "side_by_side" in notes
    assert sheet(drawn, side_by_side=False)[:2] == (found, "")


def test_a_table_below_does_not_make_a_spacer_part_the_one_above():
    found, _, _ = sheet("drug,dose,,test,value/a,5,,x,2/b,6,,y,7//ward,beds,,lead,age/n,3,,p,40/s,4,,q,50")
    assert found == ["drug dose test value", "ward beds lead age"]
