"""Fitting tables to a page, which cannot scroll."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from covey.report.blocks import Tabular

TEXT_WIDTH = 465.0  # points: A4 less its margins
_MOST_ROWS, _MOST_LETTERS = 16, 1200  # of a short table
_LETTER, _PADDING = 4.7, 11.0  # points, in a table's type
_BOLD = 1.25  # how much wider its letters are
_LONGEST_WORD, _NARROWEST_PROSE = 20, 24  # letters; a longer word is broken


def panels(table: Tabular) -> Iterator[tuple[Tabular, list[float]]]:
    """The table in as many parts as it needs, each with the first column and its own widths."""
    columns = list(zip(table.header, *table.rows, strict=True))
    bold = {0, *(row + 1 for row in table.marked)}
    least, full = zip(*(_widths(cells, bold) for cells in columns), strict=True)
    groups = [[0]]
    for at in range(1, len(columns)):
        if len(groups[-1]) > 1 and sum(least[kept] for kept in groups[-1]) + least[at] > TEXT_WIDTH:
            groups.append([0])
        groups[-1].append(at)
    if len(groups) > 1 and len(groups[-1]) == 2 and len(groups[-2]) > 3:
        groups[-1].insert(1, groups[-2].pop())  # a column left alone reads badly

    for group in groups:
        spare = TEXT_WIDTH - sum(least[at] for at in group)
        wanted = sum(full[at] - least[at] for at in group)
        share = min(1.0, spare / wanted) if wanted else 0.0
        header, *rows = zip(*(columns[at] for at in group), strict=True)
        caption = (
            table.caption if group is groups[0] else table.caption.split(".")[0] + ", continued."
        )
        numeric = tuple(table.numeric[at] for at in group)
        note = table.note if group is groups[-1] else ""
        shades = tuple(tuple(row[at] for at in group) for row in table.shades)
        part = replace(table, caption=caption, header=header, rows=tuple(rows), numeric=numeric)
        part = replace(part, note=note, shades=shades)
        yield part, [least[at] + share * (full[at] - least[at]) for at in group]


def is_short(table: Tabular) -> bool:
    """Whether it is kept on one page. A longer one would leave too wide a gap before it."""
    return len(table.rows) <= _MOST_ROWS and sum(map(len, chain(*table.rows))) <= _MOST_LETTERS


def fits_page(table: Tabular) -> bool:
    return len(list(panels(table))) == 1


def _widths(cells: tuple[str, ...], bold: set[int]) -> tuple[float, float]:
    """The least that a column can do with, and what it takes unwrapped. Bold cells are wider."""
    word = max(
        _length(word) * (_BOLD if at in bold else 1)
        for at, cell in enumerate(cells)
        for word in cell.split(" ")
    )
    body = max(map(_length, cells[1:]), default=0)
    least = max(min(word, _LONGEST_WORD), min(body, _NARROWEST_PROSE), _length(cells[0]) / 4, 3)
    least = min(least, _NARROWEST_PROSE)
    full = max(least, body, _length(cells[0]) * _BOLD)
    return least * _LETTER + _PADDING, full * _LETTER + _PADDING


def _length(text: str) -> float:
    """In ordinary letters."""
    return sum(map(_letter_width, text))


def _letter_width(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF":
        return 2
    if letter.isupper() or letter in "mw%":
        return 1.35
    return 1.15 if letter.isdigit() else 0.8 if letter in ".," else 1
