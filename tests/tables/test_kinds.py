"""Categories, yes/no columns and dates as features."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from covey import CoveyError
from covey.tables import read_table

NAN = np.nan
MIXED = """id,name,plan,member,joined,spent,region,fee,note,class
1,Ann,gold,Yes,2024-01-05,10.5,2,3,called twice,a
2,Bob,basic,No,2024-02-05,20.5,10,3,moved away,b
3,Cy,Gold,,2024-03-05,30.5,2,3,,a
4,Di,,No,,,10,3,wants a new card,b
5,Ed,basic,yes,1969-12-31,50.5,2,3,left,a
6,Flo,none,No,2024-01-05,60.5,10,3,complained,b
7,Gus,none.,No,2024-01-05,70.5,2,3,,b
"""


def days(*moment):
    return (datetime.datetime(*moment) - datetime.datetime(1970, 1, 1)).total_seconds() / 86400


def dated(cells):
    return "when,x\n" + "".join(f'"{cell}",{at}.5\n' for at, cell in enumerate(cells))


def test_all_columns(read):
    table = read(MIXED, all_columns=True)
    assert table.columns == ("plan", "member", "joined", "spent", "region")
    assert table.schema.kinds == ("category", "boolean", "date", "number", "category")
    assert table.schema.levels == (("Gold", "basic", "none"), ("No", "Yes"), (), (), ("2", "10"))
    assert table.carried == {"id": "id", "name": "name", "fee": "constant", "note": "name"}
    assert table.label.name == "class"
    expected = [[0, NAN, days(2024, 3, 5), 30.5, 0], [NAN, 0, NAN, NAN, 1], [1, 1, -1, 50.5, 0]]
    assert_array_equal(table.values[2:5], expected)


def test_a_read_that_does_not_ask_gets_the_numbers_as_they_are(read):
    table = read(MIXED)
    assert (table.columns, table.schema.numeric) == (("spent", "region", "fee"), True)
    assert table.values[1].tolist() == [20.5, 10, 3]


@pytest.mark.parametrize("late", ["9,Z,gold,No,2024-01-05,NA,2,3,,a\n", "# checked\n\n,,,\n"])
def test_blocks_do_not_change_the_table(read, request, late):
    header, *rows = MIXED.splitlines(keepends=True)
    text = "".join([header, *rows * 40, late, *rows * 20, "Total,,,,,99.5,9,9,,\n"])
    whole = read(text, all_columns=True)
    request.getfixturevalue("small_blocks")
    pieces = read(text, all_columns=True)
    assert (pieces.schema, pieces.carried) == (whole.schema, whole.carried)
    assert_array_equal(pieces.values, whole.values)
    assert_array_equal(pieces.lines, whole.lines)


def test_codes_written_as_numbers():
    random = np.random.default_rng(0)
    few, many = random.integers(1, 5, 400), random.geometric(0.04, 400)
    names = ["region_id", "sic code", "customer code", "visits per site", "children"]
    frame = pl.DataFrame({**dict.fromkeys(names, few), "site_id": many, "year": 2020 + few})
    table = read_table(
        frame.with_columns(cars=pl.Series(["0", "1", "2", "3+"] * 100)),
        all_columns=True,
        label=False,
    )
    assert table.schema.kinds == ("category", "category", "number", "number", "category")
    assert table.carried == {"customer code": "id", "site_id": "id", "year": "bookkeeping"}


def test_columns_by_name(read):
    table = read(MIXED, columns=["joined", "region", "plan", "member"], categories="fee")
    assert table.schema.kinds == ("date", "number", "category", "boolean", "category")
    assert read(MIXED, categories="region").schema.kinds == ("number", "category", "number")


def test_another_file_has_the_same_codes_and_its_new_levels_after_them(read, saved):
    schema = read(MIXED, all_columns=True).schema
    later = saved("region,spent,joined,member,plan\n10,1,,TRUE,BASIC\n7,2,,no,Aqua\n", "later.csv")
    for source in (later, read_table(later, columns=schema.columns, categories="region")):
        table = read_table(source, like=schema)
        assert_array_equal(table.values, [[1, 1, NAN, 1, 1], [3, 0, NAN, 2, 2]])
        assert table.schema.levels[0] == (*schema.levels[0], "Aqua")
    with pytest.raises(CoveyError, match="line 2, column 'member': 'maybe' is neither yes nor no"):
        read("region,spent,joined,member,plan\n10,1,,maybe,basic\n", like=schema)


def test_a_table_is_read_again_for_the_columns_that_it_left_out(read):
    full = read(MIXED, all_columns=True)
    assert_array_equal(read_table(read(MIXED), like=full.schema).values, full.values)


def test_a_level_goes_by_its_commonest_spelling(read):
    table = read(dated(["east", "SOUTH", "south", "south", "east"]), columns="when")
    assert table.schema.levels == (("east", "south"),)
    assert table.values[:, 0].tolist() == [0, 1, 1, 1, 0]


def test_a_personal_name_with_two_values_is_a_flag():
    frame = pl.DataFrame({"street": ["paved", "gravel"] * 30, "customer": ["a", "b", "c"] * 20})
    assert read_table(frame, all_columns=True, label=False).carried == {"customer": "text"}


@pytest.mark.parametrize("name", ["order date", "joined", "Date of birth", "created_at"])
def test_a_spreadsheets_day_numbers_are_dates(read, name):
    text = f"{name},x,opened,income\n41156,1.5,3,41156\n45000.5,2.5,0,45000\n"
    assert read(text).carried == {name: "date"}
    table = read(text, all_columns=True)
    assert table.schema.kinds == ("date", "number", "number", "number")
    assert table.values[:, 0].tolist() == [days(2012, 9, 4), days(2023, 3, 15, 12)]


def test_a_year_of_two_digits_is_not_far_in_the_future(read):
    table = read(dated(["13/03/65", "13/03/25"]), columns="when")
    assert table.values[:, 0].tolist() == [days(1965, 3, 13), days(2025, 3, 13)]


def test_genotypes_are_not_taken_for_numbers(read):
    table = read("x,call,y\n" + "1.5,0|1,2\n2.5,1|1,3\n" * 3, all_columns=True)
    assert table.schema.levels[1] == ("0|1", "1|1")


def test_na_is_a_level_only_among_such_codes(read):
    def levels(*cells):
        return read(dated(cells * 2), columns="when").schema.levels[0]

    assert (levels("EU", "NA", "SA"), levels("red", "NA", "?")) == (("EU", "NA", "SA"), ("red",))


@pytest.mark.parametrize(
    "header", ["", "cap,stem,ring,edible\n", "Mushrooms\n\ncap,stem,ring,edible\n"]
)
def test_a_table_of_words_alone(read, header):
    rows = "flat,long,y,p\nbell,short,n,e\nflat,short,y,e\nbell,very long: thin,?,p\n" * 3
    table = read(header + rows, all_columns=True)
    assert (table.values.shape, table.schema.named) == ((12, 4), bool(header))
    assert_array_equal(read(rows, like=table.schema).values, table.values)
    with pytest.raises(CoveyError, match="use --all-columns"):
        read(header + rows)


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["04/09/2012", "25/12/2013"], (2012, 9, 4)),
        (["04/09/2012", "12/25/2013"], (2012, 4, 9)),
        (["4.9.12", "5.10.13"], (2012, 9, 4)),
        (["01/03/2023", "01/04/2024"], (2023, 3, 1)),
        (["2012/9/4", "NA"], (2012, 9, 4)),
        (["2012-09", "2012-10"], (2012, 9, 1)),
        (["4 Sep 2012", "25-DEC-13"], (2012, 9, 4)),
        (["September 4, 2012", "Dec 25, 2013"], (2012, 9, 4)),
        (["2012-09-04T18:30:15.5Z", "2012-09-05"], (2012, 9, 4, 18, 30, 15, 500000)),
        (["2012-09-04T18:30:00Z", "2012-09-05T00:00:00Z"], (2012, 9, 4, 18, 30)),
        (["2012-09-04 18:30:00.25-01:00"] * 2, (2012, 9, 4, 19, 30, 0, 250000)),
        (["2012-09-04 18:30+05:30", "2012-09-05"], (2012, 9, 4, 13)),
        (["9/4/2012 12:30 AM", "12/25/2013 1:00 PM"], (2012, 9, 4, 0, 30)),
    ],
)
def test_dates(read, cells, first):
    assert_allclose(read(dated(cells), columns="when").values[0, 0], days(*first), rtol=1e-15)


@pytest.mark.parametrize("cells", [(20120904, 20131225), (1346716800, 1), (1346716800000, 1)])
def test_numbers_named_as_dates(read, cells):
    text = dated([cells[0], cells[0] + cells[1] % 2]).replace("when", "order date")
    assert read(text, all_columns=True).values[0, 0] == days(2012, 9, 4)


def test_dates_with_two_readings_are_not_guessed(read):
    text = dated(["04/09/2012", "05/10/2012"])
    assert "--day-first" in read(text, all_columns=True).notices[0]
    with pytest.raises(CoveyError, match=r"line 2, column 'when'.*--day-first or --month-first"):
        read(text, columns="when")
    assert read(text, columns="when", day_first=False).values[0, 0] == days(2012, 4, 9)
    schema = read(dated(["25/12/2013", "26/12/2013"]), columns="when").schema
    assert read(text, like=schema).values[0, 0] == days(2012, 9, 4)
    with pytest.raises(CoveyError, match="line 3, column 'when': '2023-02-30' is not a date"):
        read(dated(["2023-02-01", "2023-02-30"]), columns="when")


@pytest.mark.parametrize("all_columns", [False, True])
@pytest.mark.parametrize("load", [pd.read_csv, pl.read_csv, pl.scan_csv])
def test_a_frame_is_read_like_its_file(saved, load, all_columns):
    path = saved(MIXED.replace("20.5", " "))
    file, frame = (read_table(each, all_columns=all_columns) for each in (path, load(path)))
    assert (frame.schema, frame.carried) == (file.schema, file.carried)
    assert_array_equal(frame.values, file.values)
    assert_array_equal(frame.label.codes, file.label.codes)


def test_the_types_of_pandas():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 3, 1], "Int64"),
            "flag": pd.array([True, None, False, True], "boolean"),
            "band": pd.cut([1, 9, 9, 1], [0, 5, 10]),
            "month": pd.period_range("1970-01", periods=4, freq="M"),
            "at": pd.date_range("1970-01-01 05:30", periods=4, tz="+05:30"),
            "mixed": [1, "a", 1, "a"],
            "code": ["12", "31", "45", "57"],
        },
        index=pd.Index([7.5, 8.5, 9.5, 2.5], name="plot"),
    )
    table = read_table(frame, all_columns=True)
    assert_array_equal(table.values[:2], [[1, 1, 0, 0, 0, 0], [NAN, NAN, 1, 31, 1, 1]])
    assert table.carried == {"plot": "id", "code": "name"}


def test_arrays_are_numbers_throughout():
    rows = np.column_stack([np.arange(20), np.ones(20)])
    assert np.shares_memory(read_table(rows, all_columns=True).values, rows)
    assert np.isnan(read_table(np.ma.masked_equal(rows, 0)).values[0, 0])
    assert (
        read_table([[1.5, "a"], [None, "a"], [2, "b"]], columns="1..2").schema.kinds[1]
        == "category"
    )
    with pytest.raises(CoveyError, match="same number of values"):
        read_table([[1, 2], [3]])


def test_transpose(read):
    text = "gene,symbol,s1,s2,s3\ng1,A,1.5,2,3\ng2,B,4,5,6.5\n"
    table = read(text, transpose=True, ignore="s2")
    assert (table.columns, table.texts(table.id_column)) == (("g1", "g2"), ["s1", "s3"])
    assert table.values.tolist() == [[1.5, 4], [3, 6.5]]
    later = read("gene,s4\ng2,8\ng0,0\ng1,7\n", transpose=True, like=table.schema)
    assert later.values.tolist() == [[7, 8]]
    with pytest.raises(CoveyError, match="lacks the column g2"):
        read("gene,s4\ng1,8\ng0,1\n", transpose=True, like=table.schema)


def test_advice_on_a_frame_names_keywords():
    frame = pl.DataFrame({"x": ["1.5", "2.5", "2.5O"], "on": ["04/09/2012", "05/09/2012", None]})
    with pytest.raises(CoveyError, match=r"out with read_table\(\.\.\., ignore=1\)$"):
        read_table(frame)
    (notice,) = read_table(frame.with_columns(x=pl.Series([1.5, 2, 7])), all_columns=True).notices
    assert notice.endswith("(..., day_first=True) or read_table(..., day_first=False)")


def test_a_long_run_of_digits_is_judged_in_one_pass(read):
    with pytest.raises(CoveyError, match="line 3, column 'a'"):
        read(f"a,b\n1,2\n{'9' * 100_000}!,3\n4,5\n")


def test_a_time_that_no_clock_shows_is_no_date(read):
    with pytest.raises(CoveyError, match=r"line 3.*is not a date"):
        read(dated(["2020-01-05 10:00", "2020-01-05 25:61"]), columns="when")
