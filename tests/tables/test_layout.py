"""Finding the table in a text file."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from covey import CoveyError
from covey.tables import read_table

HEADER = "name,height,mass,age\n"
BODY = "Ann,1.5,50.25,31\nBob,1.8,80.5,47\nCy,1.6,-3,25\nMax,1.7,62,58\n"
CLEAN = HEADER + BODY
VALUES = [[1.5, 50.25, 31], [1.8, 80.5, 47], [1.6, -3, 25], [1.7, 62, 58]]
NAN = np.nan

SAME = {
    "clean": CLEAN,
    "title": "Title,,,,\n" + CLEAN,
    "title with a comma": "Survey, 2024\n\n" + CLEAN,
    "export details": "Exported:,2024-01-05\nRows,4\n\n" + CLEAN,
    "comments": '# a 5" note\n# another, with, many, more, commas\n' + CLEAN,
    "comment among the rows": CLEAN.replace("Cy", "# checked, twice\nCy"),
    "bare separators": ",,,\n" + CLEAN.replace("Cy", ",,,\n \n\nCy") + ",,,\n,,,,,\n",
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "sep line with an unusual mark": "sep=§\n" + CLEAN.replace(",", "§"),
    "backslash before a quote": CLEAN.replace("Bob", r'"Bob \"B, J\" Jones"'),
    "tabs that line up": CLEAN.replace(",", "\t").replace("b\t", "b\t\t").replace("n\t", "n\t\t"),
    "DOS end of file": CLEAN.rstrip() + "\x1a",
    "sentences": CLEAN.replace("n,", "n who is a friend of ours,").replace(
        "y,", "y from the next street,"
    ),
    "end marker": CLEAN + "END\n",
    "settings": "Device:,A7\nRate:,50\n" + CLEAN,
    "footer": CLEAN + "Source: the 2024 survey\n",
    "footer with commas": CLEAN + "\nMade by us, for you, on Monday, at noon, in haste\n",
    "totals": CLEAN + "Total,6.6,189.75,161\n",
    "summary": CLEAN.replace("Max", "Di") + "Min,1.5,-3,25\nMax,1.8,80.5,58\n",
    "units": HEADER + ",m,kg,years\n" + BODY,
    "no units": HEADER + ",-,-,-\n" + BODY,
    "group names": ",Body,,Life\n" + CLEAN,
    "repeated header": CLEAN.replace("Cy", HEADER + "Cy"),
    "code fence": "```csv\n" + CLEAN + "```\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in rows only": HEADER + BODY.replace("\n", ",\n"),
    "spaces after commas": CLEAN.replace(",", ", ").replace("Ann", '"Ann, Dr"'),
    "inch mark": CLEAN.replace("Bob", 'Bob 6"'),
    "line break in a cell": CLEAN.replace("Bob", '"Bob\nJones"'),
    "NUL in a cell": CLEAN.replace("Bob", "Bob\0"),
    "Windows": CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": "  " + CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "NumPy's header": "# " + CLEAN.replace(",", " "),
    "R's header": CLEAN.replace("name,", ""),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_surroundings_do_not_change_the_result(read, text):
    table = read(text)
    assert table.columns == ("height", "mass", "age")
    assert_array_equal(table.values, VALUES)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("4.4,3\n5.9,3\n4,3\n", [[4.4, 3], [5.9, 3], [4, 3]]),
        ("1,2,3\n", [[1, 2, 3]]),
        ("7", [[7]]),
        ("1\n2\n3\n", [[1], [2], [3]]),
        ("-1.5\n2.25\n", [[-1.5], [2.25]]),
        ("1,1\n2,5\n3,9\n", [[1, 1], [2, 5], [3, 9]]),
        ("0,1\n5.5,3.5\n2.5,1.5\n", [[0, 1], [5.5, 3.5], [2.5, 1.5]]),
        ("1,5;2,5\n3,5;4\n", [[1.5, 2.5], [3.5, 4]]),
        ("1 2\n3\t4\n5 6\n7 8\n", [[1, 2], [3, 4], [5, 6], [7, 8]]),
        ("NA,2,3\n4,5,6\n7,8,9\n", [[NAN, 2, 3], [4, 5, 6], [7, 8, 9]]),
        (",,3\n4,5,6\n7,8,9\n", [[NAN, NAN, 3], [4, 5, 6], [7, 8, 9]]),
        ("Title\n\n1,2\n3,4\n", [[1, 2], [3, 4]]),
        ("Title,,\n1,2,3\n3,4,5\n", [[1, 2, 3], [3, 4, 5]]),
        ("2,4\n1,2,3,4\n3,4,5,6\n", [[1, 2, 3, 4], [3, 4, 5, 6]]),
        ("1,2,a\n3,4,b\n", [[1, 2], [3, 4]]),
    ],
)
def test_small_files_without_a_header(read, text, values):
    table = read(text)
    assert not table.schema.named
    assert_array_equal(table.values, values)


def test_rows_keep_their_lines(read):
    table = read('Title\n\nname,x,y\n"a\nb",1,2\n\nc,3,4\n')
    assert table.lines.tolist() == [4, 7]
    assert table.where(1) == "line 7"
    assert "skipped line 1" in table.description


def test_lines_hold_across_blocks(read, small_blocks):
    rows = [
        f'"a\nb",{i}.5,{i % 7}\n' if i % 40 == 0 else f"r,{i}.5,{i % 7}\n\n" for i in range(500)
    ]
    table = read("name,x,y\n" + "".join(rows) + "Source: us\n")
    assert_array_equal(table.values[:, 0], np.arange(500) + 0.5)
    assert_array_equal(table.lines, 2 + 2 * np.arange(500))


def test_a_footer_is_reported_and_can_be_kept(read):
    text = CLEAN + "Total,1,2,3\n"
    assert "line 6" in read(text).notices[0]
    assert len(read(text, footer=0)) == 5
    assert len(read(text, footer=2)) == 3


def test_a_last_row_without_values_is_still_a_row(read):
    assert np.isnan(read(CLEAN + "Zoe,,,\n").values[4]).all()


def test_a_last_row_with_words_but_no_numbers_is_still_a_row(read):
    assert len(read("name,a,b,x\nUlm,k,l,1\nRom,k,m,2\nThe Isle of Man,k,l,\n")) == 3


def test_unmarked_totals_are_not_clustered(read):
    text = "".join(f"{i}.5,{i * i}\n" for i in range(1, 11)) + "60,385\n"
    with pytest.raises(CoveyError, match=r"line 11: the last row is the sum.*--footer 1"):
        read(text)
    assert len(read(text, footer=1)) == 10


@pytest.mark.parametrize(
    "header",
    [
        "country,2019,2020,2021",
        "country,0,1,2",
        "country,2019,2020,sum",
        "country,400nm,410nm,430nm",
    ],
)
def test_numbers_as_column_names(read, header):
    rows = "".join(f"c{i},{i}.5,{i * i}.25,3.5\n" for i in range(10))
    table = read(f"{header}\n{rows}")
    assert (table.columns, len(table)) == (tuple(header.split(",")[1:]), 10)


@pytest.mark.parametrize("names", [range(6), np.arange(400, 403, 0.5)])
def test_a_long_series_names_columns_of_whole_numbers(read, names):
    rows = np.random.default_rng(0).integers(9, size=(10, 6))
    table = read("".join(",".join(map(str, row)) + "\n" for row in [names, *rows]))
    assert_array_equal(table.values, rows)
    assert "--no-header" in table.notices[0]


def test_header_and_skip_override(read):
    assert read("1,2\n3,4\n", header=True).columns == ("1", "2")
    assert read("9,9\n9,9\n1,2\n", skip=2).values.tolist() == [[1, 2]]
    table = read("2019,2020\n1,2\n3,4\n", header=False)
    assert table.values[0].tolist() == [2019, 2020]
    assert read("1:2\n3:4\n", delimiter=":").values.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "Di,1,2,3,4\nEd,1,2,3\n", "line 6: 5 fields where the table has 4"),
        (CLEAN + "Di,1,2,3,,4\n", "line 6: 6 fields"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "line 2: 4 fields where the table has 2"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n", "line 3: 2 fields.*write NA"),
        (CLEAN.replace("Bob", '"Bob'), "line 3: a quote is never closed"),
        ("height\n1,5\n2,25\n", "is 1,5 one number or two"),
        (HEADER, "no rows of data"),
        ("\n \n", "is empty"),
        ("", "is empty"),
        ("a,b\nx,y\nz,w\n", "no numeric column"),
    ],
)
def test_bad_layout_is_named(read, text, message):
    with pytest.raises(CoveyError, match=message):
        read(text)


def test_a_row_whose_text_holds_the_delimiter_is_not_taken_for_a_note(read):
    rows = "name,city,age\nAnn,Rome,31\nBob,Oslo,45\n{}\nCy,Bern,28\nDi,Graz,52\n{}\n"
    with pytest.raises(CoveyError, match="line 4: 4 fields where the table has 3"):
        read(rows.format("Smith, John,Lyon,34", ""))
    assert len(read(rows.format("", "Source: census, tables, revised, 2019"))) == 4


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(saved, encoding):
    table = read_table(saved("Größe;Preis (€)\n1,5;2\xa0000,5 €\n2;3,25 €\n", encoding=encoding))
    assert table.columns == ("Größe", "Preis (€)")
    assert table.values.tolist() == [[1.5, 2000.5], [2, 3.25]]
    assert (encoding in table.description) == (not encoding.startswith("utf-8"))


def test_other_encodings_are_named_by_the_user(saved):
    path = saved("рост,вес\n1,2\n", encoding="cp1251")
    assert read_table(path, encoding="cp1251").columns == ("рост", "вес")
    with pytest.raises(CoveyError, match="is not utf-8 text"):
        read_table(path, encoding="utf8")
    with pytest.raises(CoveyError, match="not an encoding"):
        read_table(path, encoding="russian")
    path = saved("a,b\n1,2\n", encoding="utf-16-le")
    with pytest.raises(CoveyError, match="--encoding utf-16-le"):
        read_table(path)
    assert read_table(path, encoding="utf-16-le").values.tolist() == [[1, 2]]


@pytest.mark.parametrize("text", ["great day\n#sunny", '#one\n#two ""quoted""\n# three'])
def test_a_line_inside_a_quoted_cell_is_no_comment(read, text):
    table = read(f'x,post,y\n1,plain,2\n3,"{text}",4\n5,"a, b",6\n7,"{text}",8\n')
    assert table.values.tolist() == [[1, 2], [3, 4], [5, 6], [7, 8]]
    assert table.texts("post")[1] == text.replace('""', '"')


EAST, WEST = "East,a,1.5,20,0.1\nEast,b,2,30,0.3\n", "West,a,4,10,0.2\nWest,b,7,50,0.4\n"


@pytest.mark.parametrize(
    "body",
    [
        f"{EAST}East Total,,3.5,50,0.2\n{WEST}West Total,,11,60,0.3\nGrand Total,,14.5,110,0.25\n",
        f"{EAST},Subtotal,3.5,50,\n{WEST},Subtotal,11,60,\n",
        f"Total,,14.5,110,0.25\n{EAST}{WEST}",
    ],
)
def test_subtotals_are_left_out(read, body):
    header = "region,shop,sales,visits,margin\n"
    table = read(header + body)
    assert table.texts("shop") == ["a", "b", "a", "b"]
    assert table.values.tolist() == read(header + EAST + WEST).values.tolist()
    assert "of totals" in table.notices[-1]
    assert len(read(header + body, footer=0)) == body.count("\n")


@pytest.mark.parametrize("row", ["Colgate Total,a,9,9,0.2\n", "North,a,3.5,50,0.4\n"])
def test_a_name_alone_or_a_sum_alone_makes_no_subtotal(read, row):
    assert len(read(f"region,shop,sales,visits,margin\n{EAST}{row}{WEST}")) == 5


def test_a_row_that_a_subtotal_counts_is_data_whatever_its_name(read):
    body = f"{EAST}East Total,,3.5,50,\nColgate Total,c,9,9,0.2\n{WEST}West Total,,20,69,\n{EAST}"
    table = read(f"region,shop,sales,visits,margin\n{body}")
    assert table.texts("shop") == ["a", "b", "c", "a", "b", "a", "b"]


def test_two_numbers_on_two_lines_of_a_cell_are_no_number(read):
    with pytest.raises(CoveyError, match="line 3, column 'joined'"):
        read('joined,x\n41156,1.5\n"41157\n41158",2.5\n41159,3.5\n41190,2\n')


def test_a_row_that_is_marked_as_a_comment_is_told_of(read):
    table = read(f"region,shop,sales,visits,margin\n{EAST}# checked\n# North,a,1,2,3\n{WEST}")
    (notice,) = table.notices
    assert (len(table), "on line 5 ('# North a 1 2 3')" in notice) == (4, True)


def test_decimal_commas_between_spaces(read):
    assert read("1,5 2,5\n3,5 4\n5,5 6,25\n").values.tolist() == [[1.5, 2.5], [3.5, 4], [5.5, 6.25]]
