"""Which row names the columns, and what the rows between it and the data say of them."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from covey.tables.grid import Content, Declared
from covey.tables.reading.formats.rows import Row, TableLayout, parted
from covey.tables.reading.numbers import UNIT, kind_of, unit_of

_UNIT = re.compile(rf"[(\[].*[)\]]|{UNIT}|-")
# What people call a column of row names, above which numbers can only be a header.
_CORNER = re.compile(r"|(\w+[ _])?(id|name)|sample|gene|probe|subject|wavelength|time|spectrum")
# Orange's words for a column's type and role.
_TYPES: dict[str, Content | None] = {"d": "nominal", "discrete": "nominal"}
_TYPES |= {"s": "text", "string": "text", "text": "text"}
_TYPES |= dict.fromkeys(("c", "continuous", "t", "time", ""))
_ROLES = {"class": "label", "c": "label", "meta": "meta", "m": "meta"}
_ROLES |= {"ignore": "ignored", "i": "ignored", "weight": "weights", "w": "weights", "": ""}
# Cluster 3.0 keeps a weight and an order for each column in rows, and for each row in columns.
_TOOL_ROWS = frozenset({"EWEIGHT", "EORDER", "AID"})
_TOOL_COLUMNS = frozenset({"GWEIGHT", "GORDER"})


def header_above(rows: Sequence[Row], layout: TableLayout) -> int | None:
    """Which row names the columns of the last one. Group names, units and captions lose to it."""
    *above, data = rows
    best, best_score = None, 0
    for at, row in enumerate(above):
        if layout.numeric and not layout.tally(row)["text"]:
            continue
        if layout.is_setting(row) or row.filled[-1].startswith('{"'):
            continue
        as_numpy = row.cells[0].lstrip().startswith("# ") and len(row.filled) == len(data.cells)
        if row.is_comment and not as_numpy:
            continue
        names = len(row.filled) + (not row.cells[0].strip())
        # Too few names directly above the data are still names: the rows have too many fields.
        adjacent = row.line + 1 == data.line and names > 1 and len(row.cells) < len(data.cells)
        if not (adjacent or 2 * names > len(data.filled)):
            continue
        score = 1 + len({cell for cell in row.filled if not _UNIT.fullmatch(cell)})
        if best is None or score > best_score or parted(above[best : at + 1]):
            best, best_score = at, score
        elif score == best_score and not _describes(row, above[best]):
            best = at
    return best


def _describes(row: Row, names: Row) -> bool:
    """Whether a row spells out the short names above it, as a survey's questions do."""
    words, short = (len(" ".join(each.filled).split()) for each in (row, names))
    return len(names.filled) > 2 and not names.is_comment and words > 1.5 * short


def _number_cells(row: Row, layout: TableLayout) -> list[str]:
    cells = (cell.strip() for at, cell in enumerate(row.cells) if at in layout.numeric)
    return [cell for cell in cells if kind_of(cell) == "number"]


def _monotonic(row: Row, layout: TableLayout) -> list[float]:
    """The row's numbers, if they only go up or only go down."""
    cells = _number_cells(row, layout)
    if not all(re.fullmatch(r"\d+([.,]\d+)?", cell) for cell in cells):
        return []
    numbers = [float(cell.replace(",", ".")) for cell in cells]
    rises = {(after > before) - (after < before) for before, after in pairwise(numbers)}
    return numbers if rises in ({1}, {-1}) else []


def _series(row: Row, layout: TableLayout) -> list[float]:
    """The row's numbers, if they go up or down in equal steps."""
    numbers = _monotonic(row, layout)
    steps = {round(after - before, 6) for before, after in pairwise(numbers)}
    return numbers if len(steps) == 1 else []


def holds_years(row: Row, layout: TableLayout) -> bool:
    numbers = _series(row, layout)
    return bool(numbers) and all(1900 <= year <= 2100 and year % 1 == 0 for year in numbers)


def numbers_are_names(rows: Sequence[Row], layout: TableLayout) -> bool:
    """Years, wavelengths, times, or pandas' 0, 1, 2, above rows that look nothing like them."""
    first, *below = rows
    if len(below) < 2:
        return False
    top, next_down = _number_cells(first, layout), _number_cells(below[0], layout)
    if len(top) > 1 and all(unit_of(cell) or cell == "0" for cell in top) and set(top) != {"0"}:
        return not any(map(unit_of, next_down))  # 400nm, 410nm
    if holds_years(first, layout):
        return not any(re.search(r"\b(19|20)\d\d\b(?![.,])", " ".join(row.cells)) for row in below)
    corner = first.cells[0].strip().casefold()
    others = {row.cells[0].strip().casefold() for row in below}
    if 0 not in layout.numeric and _CORNER.fullmatch(corner) and not others & {corner, ""}:
        return len(top) > 1 and bool(corner or _monotonic(first, layout))
    if len(_monotonic(first, layout)) >= 12:  # which chance does once in 240 million rows
        return not any(_monotonic(row, layout) for row in below)
    series = _series(first, layout)
    if not series:
        return False
    counts = top[:2] == ["0", "1"]
    if counts and 0 in layout.numeric and not corner:
        return True
    if len(below) < 8 or (len(series) > 2 and any(_series(row, layout) for row in below[:8])):
        return False
    whole_below = any(all(map(str.isdecimal, _number_cells(row, layout))) for row in below)
    exact = len(series) > 3 and not whole_below and series[0] >= 100
    return len(series) > 5 or exact or (counts and (len(series) > 4 or not whole_below))


def words_are_names(rows: Sequence[Row]) -> bool:
    """In a table without numbers: whether the first row's cells do not recur in their columns."""
    first, *below = rows
    recurring = sum(
        any(row.cells[at : at + 1] == [cell] for row in below if row.cells != first.cells)
        for at, cell in enumerate(first.cells)
    )
    return 2 * recurring <= len(first.cells)


def annotation_rows(above: Sequence[Row], rows: Sequence[Row], layout: TableLayout) -> int:
    """How many of the `rows` below a header describe the columns, though they hold numbers.

    Such rows lack a text that all the true rows have, such as a gene's symbol. That alone is no
    proof, so one of them must be words throughout, or a line `above` must give their number.
    """
    if tools := list(takewhile(lambda row: row.cells[0] in _TOOL_ROWS, rows)):
        return len(tools)
    for column in set(range(1, min(10, len(rows[-1].cells)))) - layout.numeric:
        has = [kind_of("".join(row.cells[column : column + 1])) == "text" for row in rows]
        count = has.index(True) if any(has) else 0
        stated = any(len(row.filled) == 4 and row.filled[3] == str(count) for row in above)
        worded = any(layout.tally(row)["text"] == len(layout.numeric) for row in rows[:count])
        if count and (stated or (worded and all(has[count:]))):
            return count
    return 0


def declared_by_rows(header: Sequence[str], rows: Sequence[Row]) -> Declared:
    """The types and roles that the rows between the header and the data give to columns."""
    contents: dict[int, Content] = {}
    left_out = {at: "bookkeeping" for at, name in enumerate(header) if name in _TOOL_COLUMNS}
    label, typed = None, False
    for row in rows:
        cells = dict(enumerate(cell.strip() for cell in row.cells[: len(header)]))
        words = set(cells.values())
        if typed and words <= _ROLES.keys():
            roles = {at: _ROLES[word] for at, word in cells.items() if word}
            label = next((at for at, role in roles.items() if role == "label"), None)
            left_out |= {at: role for at, role in roles.items() if role != "label"}
        elif words <= _TYPES.keys() and words & {"c", "continuous", "d", "discrete"}:
            contents = {at: content for at, word in cells.items() if (content := _TYPES[word])}
            typed = True
        elif any(word.startswith('{"ImportId":"QID') for word in words):  # Qualtrics' questions
            left_out |= {at: "bookkeeping" for at, word in cells.items() if '"QID' not in word}
            left_out |= {at: "id" for at in left_out if header[at] == "ResponseId"}
    return Declared(contents, label, left_out)
