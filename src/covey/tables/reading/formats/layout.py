"""Finding the top of the table: titles, the header, units, and the first row of data."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from covey.errors import CoveyError
from covey.tables.reading.formats.header import (
    annotation_rows,
    declared_by_rows,
    header_above,
    holds_years,
    numbers_are_names,
    words_are_names,
)
from covey.tables.reading.formats.rows import Row, TableLayout, shown
from covey.tables.reading.numbers import kind_of
from covey.tables.reading.options import ReadOptions

HEAD_ROWS = 200
HEAD_CELLS = 20_000
JUDGED_COLUMNS = 200  # enough to tell a row of data from any other


def find_layout(
    name: str, head: Iterable[Row], options: ReadOptions, unit: str, row_names: bool = False
) -> TableLayout:
    """Where the names and the data are, judged by the file's first rows.

    `row_names` says that a first field which the header lacks names its row, even as a number.
    """
    rows = [row for row in head if row.filled and row.line > (options.skip or 0)]
    if not rows:
        raise CoveyError(f"{name} is empty{' below the skipped lines' if options.skip else ''}")
    layout = _numeric_columns(rows)
    if not layout.numeric and len(rows) == 1:
        raise CoveyError(f"{name} has no rows of data, only {shown(rows[0])}")
    solid = _first_solid_row(rows, layout)

    if options.header is False:
        header = None
    elif options.header and options.skip is not None:
        header = 0
    elif not layout.numeric:
        header = solid if options.header or words_are_names(rows[solid:]) else None
    else:
        header = header_above(rows[: solid + 1], layout)
        if header is None and (options.header or numbers_are_names(rows[solid:], layout)):
            header = solid
            if not options.header:
                notice = f"took the numbers on {unit} {rows[solid].line} for column names"
                layout = replace(layout, notices=(f"{notice}; if they are data, use --no-header",))
    first = 0
    if header is not None or options.skip is None:
        first = _first_row_of_data(rows, layout, header, solid)
    if first >= len(rows):
        raise CoveyError(f"{name} has no rows of data, only {shown(rows[-1])}")

    names = _names(None if header is None else rows[header], rows[first:], row_names)
    skipped = [row.line for at, row in enumerate(rows[:first]) if at != header]
    details = ["no header"] if header is None else []
    if skipped:
        lines = ", ".join(map(str, [*skipped[:5], "…"] if len(skipped) > 5 else skipped))
        details.append(f"skipped {unit}{'s' if len(skipped) > 1 else ''} {lines}")
    return replace(
        layout,
        header=names,
        first_line=rows[first].line,
        declared=declared_by_rows(names, [] if header is None else rows[header + 1 : first]),
        details=tuple(details),
    )


def _numeric_columns(rows: Sequence[Row]) -> TableLayout:
    judged = [row.cells[:JUDGED_COLUMNS] for row in rows if not row.is_comment]
    scores = Counter(cell for cells in judged for cell in cells if kind_of(cell) == "score")
    layout = TableLayout(scores=frozenset(cell for cell, count in scores.items() if count > 1))
    kinds = [list(map(layout.kind, cells)) for cells in judged]
    counted = [row for row in kinds if "number" in row]
    if not counted:
        return layout
    width = _commonest(len(row) for row in counted)
    if 4 * len(counted) < sum(1 for row in kinds if len(row) >= width):  # a table of words
        counted = kinds
    votes = Counter(pair for row in counted if len(row) >= width for pair in enumerate(row[:width]))
    numeric = (at for at in range(width) if votes[at, "number"] >= max(1, votes[at, "text"]))
    return replace(layout, numeric=frozenset(numeric))


def _commonest(values: Iterable[int]) -> int:
    """The most frequent value, and the largest of equally frequent ones."""
    return max(Counter(values).items(), key=lambda pair: (pair[1], pair[0]))[0]


def _first_solid_row(rows: Sequence[Row], layout: TableLayout) -> int:
    """The first row that is plainly data: most of its numbers are there, or failing any, words."""
    if not layout.numeric:
        usual = _commonest(len(row.filled) for row in rows)
        full = (at for at, row in enumerate(rows) if 2 * len(row.filled) > usual)
        return next((at for at in full if not rows[at].is_comment), 0)
    aside = [row.is_comment or layout.is_setting(row) for row in rows]
    tallies = [
        Counter[str]() if out else layout.tally(r) for r, out in zip(rows, aside, strict=True)
    ]
    counts = [tally["number"] + tally["typo"] for tally in tallies]
    usual = _commonest([count for count in counts if count] or [0])
    for at, (count, tally) in enumerate(zip(counts, tallies, strict=True)):
        words = tally["text"]
        if not (count and count >= words and 2 * (count + words) > usual):
            continue
        if words and holds_years(rows[at], layout):
            return min(at + 1, len(rows) - 1)  # a header such as: id, 2023, 2024
        # Numbers above a header that is wider than they are only give the table's size.
        heads = at + 2 < len(rows) and tallies[at + 1]["text"] == len(layout.numeric)
        if not (heads and len(rows[at].filled) < len(rows[at + 1].filled)):
            return at
    return min(1, len(rows) - 1)


def _first_row_of_data(
    rows: Sequence[Row], layout: TableLayout, header: int | None, solid: int
) -> int:
    first = 0 if header is None else header + 1
    while first < solid and not _is_sparse_data(rows[first], rows[solid], layout, header):
        first += 1
    if header is not None and first < len(rows) and layout.numeric:
        first += annotation_rows(rows[:header], rows[first:], layout)
    return first


def _is_sparse_data(row: Row, solid: Row, layout: TableLayout, header: int | None) -> bool:
    """Whether a row above the first solid one is data with values missing."""
    tally = layout.tally(row)
    if row.is_comment or (tally["text"] and not tally["number"]):
        return False
    if header is not None:
        # A row of dashes for units, or of Orange's roles, has nothing that a row of data would.
        return not set(row.filled) <= {"-", "class", "meta", "ignore"}
    if len(row.cells) != len(solid.cells) or row.cells[0].rstrip().endswith(":"):
        return False
    known = tally["number"] + tally["missing"]
    adjacent = row.line + 1 == solid.line
    return bool(known) and not layout.is_setting(row) and (adjacent or not tally["text"])


def _names(header: Row | None, data: Sequence[Row], row_names: bool) -> tuple[str, ...]:
    data = [row for row in data if not row.is_comment] or data
    width = _commonest(len(row.cells) for row in data)
    if header is None:
        return ("",) * width
    names = list(header.cells)
    if header.is_comment:  # as NumPy writes a header
        names[0] = names[0].removeprefix("# ")
    firsts = [row.cells[0].strip() for row in data if len(row.cells) == width]
    if width == len(names) + 1 and data[0].cells[-1].strip() and len(set(firsts)) == len(firsts):
        counts = firsts == [str(number + 1) for number in range(len(firsts))]
        whole = row_names and all(map(str.isdecimal, firsts))
        if counts or whole or kind_of(firsts[0]) == "text":
            return ("", *names)  # R gives the column of row names no field in the header
    return tuple(names)
