"""What each column holds, judged by the first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from covey.tables.grid import LINE, Block, Cell, Content, Grid, as_text
from covey.tables.levels import TRUTHS
from covey.tables.names import words_of
from covey.tables.reading.columns.dates import DATE
from covey.tables.reading.columns.vectors import is_written_vector
from covey.tables.reading.decimals import settle_decimals
from covey.tables.reading.numbers import NumberFormat, kind_of, unit_of
from covey.tables.reading.options import ReadOptions

_SAMPLE_ROWS = 300
_SAMPLE_CELLS = 10_000
_MOST_BANDS = 12
# AB 322, C536379 or 85123A, but not 25K or "about 300".
_CODE = re.compile(r"(?!\d+ ?[KM]$)(?=.*[A-Z])(?=.*\d)(?:[A-Z\d ./#-]+|[A-Za-z\d_-]+)")

# A column's sample, with each cell on a line.
_PLAIN = re.compile(r"(?:[-+]?(?:\d++\.?\d*+|\.\d+)(?:[eE][-+]?\d+)?\n)*+", re.ASCII)


@dataclass(eq=False)
class FileColumn:
    """One of the file's columns. The counts grow as `convert` reads on."""

    index: int
    name: str
    content: Content  # "number" also where it is too early to tell
    sample: list[str]  # the first cells that have a value
    numerals: bool  # whether those read as numbers, whatever the file declares
    plain: bool = False  # whether they are all numbers as a program writes them
    form: NumberFormat = field(default_factory=NumberFormat)
    doubt: Cell | None = None  # a cell such as 25.938 that nothing settles
    numbers: int = 0
    faults: int = 0
    fault: Cell | None = None  # the first cell that is not a finite number

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.name)

    @property
    def remedy(self) -> str:
        """The advice for a faulty cell."""
        return f"Correct it, blank it, or leave the column out with --ignore {self.index + 1}"

    @cached_property
    def fractional(self) -> bool:
        return self.numerals and any(re.search(r"[.,]0*[1-9]", cell) for cell in self.sample)

    @property
    def repeats(self) -> bool:
        """Whether its values may be a few that recur. If not, they are not worth keeping."""
        return len(self.sample) < 100 or len(set(self.sample)) < 0.9 * len(self.sample)


def survey(
    grid: Grid, first: Block, names: Sequence[str], options: ReadOptions
) -> list[FileColumn]:
    """Each column's content and number format."""
    decimal = options.decimal
    top = first.head(min(_SAMPLE_ROWS, max(10, _SAMPLE_CELLS // len(names))))
    columns = []
    for index, (name, cells) in enumerate(zip(names, top.get_columns(), strict=False)):
        declared = grid.declared.contents.get(index)
        if declared in ("vector", "other"):
            columns.append(FileColumn(index, name, declared, [], numerals=False))
            continue
        if cells.null_count() == len(cells):  # its first values may lie further down
            cells = first[str(index)].drop_nulls().head(top.height)
        column = _judged(index, name, cells, declared)
        if options.all_columns and declared is None and _are_bands(column):
            column.content, column.numerals = "text", False
        column.form = NumberFormat(decimal or grid.declared.decimals.get(index, "."), _unit(column))
        column.doubt = None if decimal else grid.declared.doubts.get(index)
        columns.append(column)
    if decimal is None and grid.format == "text":
        _settle_marks(grid, [column for column in columns if column.content == "number"])
    return columns


def _judged(index: int, name: str, cells: pl.Series, declared: Content | None) -> FileColumn:
    texts = [cell.strip() for cell in as_text(cells).to_list() if cell]
    if _are_plain(texts):  # as most are, which matters when there are thousands of columns
        return FileColumn(index, name, declared or "number", texts, numerals=True, plain=True)
    sample = [cell for cell in texts if kind_of(cell) not in ("blank", "missing")]
    kinds = Counter(map(kind_of, sample))
    numerals = 2 * (kinds["number"] + kinds["score"] + kinds["typo"]) >= len(sample)
    content: Content = "number"
    if 2 * sum(1 for cell in sample if DATE.match(cell)) > len(sample):
        content, numerals = "date", False
    elif sample and {cell.casefold() for cell in sample} <= set(TRUTHS[0]):
        content = "boolean"
    elif sample and all(map(is_written_vector, sample)):
        content, numerals = "vector", False
    elif not numerals or (sample and kinds["score"] == len(sample)):
        content = "text"
    elif kinds["text"] and _are_codes(sample):
        content, numerals = "text", False
    if declared == "text" and content in ("date", "boolean", "vector"):
        return FileColumn(index, name, content, sample, numerals)
    return FileColumn(index, name, declared or content, sample, numerals, _are_plain(sample))


def _are_plain(cells: Sequence[str]) -> bool:
    lines = "\n".join([*cells, ""])
    return bool(_PLAIN.fullmatch(lines)) and lines.count("\n") == len(cells)


def _are_codes(sample: Sequence[str]) -> bool:
    """Whole numbers among codes with letters, as tickets and invoices have, are codes too."""
    lettered = {cell for cell in sample if kind_of(cell) == "text"}
    codes = sum(1 for cell in lettered if _CODE.fullmatch(cell))
    whole = all(cell.isdecimal() for cell in sample if cell not in lettered)
    return whole and codes > 1 and 2 * codes > len(lettered)


def _are_bands(column: FileColumn) -> bool:
    """A few whole numbers among words that recur, such as 0, 1, 2 and 3+, are categories."""
    if column.plain:
        return False
    counts = Counter(column.sample)
    words = [count for cell, count in counts.items() if kind_of(cell) in ("text", "typo")]
    few = column.content == "number" and len(counts) <= _MOST_BANDS
    return few and max(words, default=0) > 1 and not column.fractional


def _unit(column: FileColumn) -> str:
    if column.plain or not column.numerals:
        return ""
    units = Counter(map(unit_of, column.sample[:20]))
    return max(units, key=lambda unit: (unit is not None, units[unit]), default="") or ""


def _settle_marks(grid: Grid, columns: Sequence[FileColumn]) -> None:
    samples = [column.sample for column in columns]
    # Between commas or spaces, points are decimal until something says otherwise.
    if grid.dialect.delimiter in ", " and not any("," in "".join(cells) for cells in samples):
        return
    keys = [*(str(column.index) for column in columns), LINE]
    marks, doubts = settle_decimals(samples, (block.select(keys) for block in grid.blocks()))
    for at, column in enumerate(columns):
        column.form = NumberFormat(marks[at], column.form.unit)
        column.doubt = doubts.get(at)
