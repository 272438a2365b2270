import numpy as np
import pytest
from numpy.testing import assert_array_equal

from covey import CoveyError


def test_other_numbers_settle_thousands(read):
    table = read("income;rate\n25.938;1,5\n31.002;2,25\n")
    assert table.values.tolist() == [[25938, 1.5], [31002, 2.25]]
    assert read("income;rate\n25.938;1.5\n31.002;2.25\n").values[0, 0] == 25.938


def test_a_number_far_down_settles_them(read, small_blocks):
    table = read("income;rate\n" + "25.938;1\n" * 700 + "31.002;2,5\n")
    assert table.values[[0, -1]].tolist() == [[25938, 1], [31002, 2.5]]


@pytest.mark.parametrize(
    "text",
    [
        "age;income\n31;25.938\n47;31.002\n",
        "age\tincome\n31\t25.938\n47\t31.002\n",
        'age,income\n31,"25,938"\n47,"31,002"\n',
    ],
)
def test_unsettled_thousands_are_asked_about(read, text):
    with pytest.raises(CoveyError, match=r"line 2, column 'income'.*--decimal"):
        read(text)
    assert {read(text, decimal=mark).values[0, 1] for mark in ".,"} == {25.938, 25938}


@pytest.mark.parametrize("delimiter", ",\t ")
def test_three_decimals_are_ordinary(read, delimiter):
    table = read("1.234,5.678\n2.345,6.789\n".replace(",", delimiter))
    assert table.values.tolist() == [[1.234, 5.678], [2.345, 6.789]]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\xa0234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("1.234.567", 1234567),
        ("12,34,567", 1234567),
        ("\u22123.5", -3.5),
        ("(3.5)", -3.5),
        ("3.5-", -3.5),
        ("+3,5E-2", 0.035),
        (" .5 ", 0.5),
        ("\uff11\uff12", 12),
        ("-$1,200.50", -1200.5),
        ("($3.50)", -3.5),
        ("3,50 €", 3.5),
        ("12.5%", 12.5),
        ("70.5 kg", 70.5),
        ("0.1234567890123456789", 0.1234567890123456789),
    ],
)
def test_spellings(read, cell, value):
    assert read(f"a\tb\n{cell}\t7\n{cell}\t9\n").values[:, 0].tolist() == [value, value]


@pytest.mark.parametrize("mark", ["NA", "?", "n/a", "-", "", " ", "NaN", "null", "#DIV/0!", "#N/A"])
def test_missing_marks(read, mark):
    table = read(f"a,b\n{mark},1\n2,{mark}\n3,4\n5,6\n")
    assert_array_equal(table.values, [[np.nan, 1], [2, np.nan], [3, 4], [5, 6]])


@pytest.mark.parametrize("typo", ["1O.5", "1.2.3", "inf", "1e999", "about 3", "3 kg", '"1,5"'])
@pytest.mark.parametrize("line", [2, 450, 601])
def test_one_typo_is_named_however_far_down(read, small_blocks, typo, line):
    rows = ["a,b", *(f"{i % 9}.5,{i % 7}.25" for i in range(600))]
    rows[line - 1] = f"4.5,{typo}"
    with pytest.raises(CoveyError, match=f"line {line}, column 'b'"):
        read("\n".join(rows))


def test_a_typo_in_a_first_row_does_not_make_it_a_header(read):
    with pytest.raises(CoveyError, match=r"line 1, column 'column1': '1O\.5'"):
        read("1O.5,2\n3,4\n5,6\n")


def test_mixed_units_are_not_added_up(read):
    with pytest.raises(CoveyError, match="line 4, column 'mass': '500 g'"):
        read("mass,age\n5 kg,1\n6 kg,5\n500 g,3\n")
