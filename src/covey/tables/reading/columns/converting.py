"""One pass over all the rows, which reads the columns that may be wanted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.progress import Progress
from covey.tables.grid import LINE, Block, Grid, as_text
from covey.tables.levels import coded
from covey.tables.reading import limits
from covey.tables.reading.columns.dates import Dates
from covey.tables.reading.columns.survey import FileColumn
from covey.tables.reading.columns.vectors import Vectors, read_vectors
from covey.tables.reading.numbers import NumberFormat, parse

Coded = tuple[tuple[str, ...], NDArray[np.intp]]
_FIRST_ROWS = 2000


@dataclass(frozen=True)
class Wanted:
    """The columns to read in each way. One may be read as numbers and as levels too."""

    numbers: Sequence[FileColumn]
    levels: Sequence[FileColumn]  # categories, yes and no, and classes
    cells: Sequence[FileColumn]  # dates and vectors, which are made sense of as a whole


@dataclass(frozen=True)
class Converted:
    """The columns' values. Numbers are still in blocks, so that only those wanted are joined."""

    order: Mapping[int, int]  # a column's index in the file, to its place in the blocks
    blocks: list[NDArray[np.float64]]  # each (columns, rows)
    lines: NDArray[np.int64]
    cells: Mapping[int, pl.Series]
    literal: bool
    dates: dict[int, Dates] = field(default_factory=dict)  # those that have been made sense of
    _coded: dict[int, Coded] = field(default_factory=dict)
    _vectors: dict[int, Vectors] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return len(self.lines)

    def column(self, index: int) -> NDArray[np.float64]:
        return np.concatenate([block[self.order[index]] for block in self.blocks])

    def first(self, index: int) -> NDArray[np.float64]:
        """The column's first numbers, which rule out most guesses cheaply."""
        values = self.blocks[0][self.order[index], :_FIRST_ROWS]
        return np.asarray(values[~np.isnan(values)])

    def sizes(self, indices: Sequence[int]) -> NDArray[np.float64]:
        """For each column, the largest magnitude among its first numbers."""
        values = self.blocks[0][[self.order[index] for index in indices], :_FIRST_ROWS]
        return np.asarray(np.fmax.reduce(np.abs(values), axis=1, initial=0))

    def coded(self, index: int) -> Coded:
        if index not in self._coded:
            self._coded[index] = coded(self.cells[index], literal=self.literal)
        return self._coded[index]

    def vectors(self, index: int) -> Vectors:
        if index not in self._vectors:
            self._vectors[index] = read_vectors(self.cells[index])
        return self._vectors[index]

    def matrix(self, columns: Sequence[int | NDArray[np.float64]]) -> NDArray[np.float64]:
        """These columns side by side: numbers by their index, and any others as they are given.

        Each block is let go once it is copied.
        """
        values, end = np.empty((self.rows, len(columns))), self.rows
        places = [self.order[each] for each in columns if isinstance(each, int)]
        while self.blocks:
            block = self.blocks.pop()
            rows = slice(end - block.shape[1], end)
            if len(places) < len(columns):
                pieces = (block[self.order[c]] if isinstance(c, int) else c[rows] for c in columns)
                block = np.stack(list(pieces))
            elif places != list(range(len(block))):
                block = block[places]
            values[rows], end = block.T, rows.start
        return values


def convert(
    grid: Grid, blocks: Iterable[Block], wanted: Wanted, progress: Progress | None
) -> Converted:
    order = {column.index: place for place, column in enumerate(wanted.numbers)}
    kept: dict[int, list[pl.Series]] = defaultdict(list)
    parts, lines, rows = [], [], 0
    for block in _typed(grid, wanted) or blocks:
        if not block.height:
            continue
        rows += block.height
        limits.check_shape(grid.name, rows, len(grid.header))
        parts.append(_numbers(block, wanted.numbers))
        lines.append(block[LINE].to_numpy())
        for column in wanted.levels:
            cells = block[str(column.index)]
            direct = cells.dtype in (pl.Categorical, pl.Enum)
            kept[column.index].append((cells if direct else as_text(cells)).cast(pl.Categorical))
        for column in wanted.cells:
            kept[column.index].append(block[str(column.index)])
        if progress:
            progress("reading", rows, 0)
    if not rows:
        raise CoveyError(f"{grid.name} has no rows of data")
    joined = {index: pl.concat(cells, rechunk=False) for index, cells in kept.items()}
    return Converted(order, parts, np.concatenate(lines), joined, grid.declared.literal)


def _typed(grid: Grid, wanted: Wanted) -> Iterator[Block] | None:
    """Plain numbers are made as the text is split, where the format can do that."""
    if grid.typed_blocks is None:
        return None
    numbers = set(wanted.numbers) - {*wanted.levels, *wanted.cells}
    return grid.typed_blocks({c.index for c in numbers if c.plain and c.form.decimal == "."})


def _numbers(block: Block, columns: Sequence[FileColumn]) -> NDArray[np.float64]:
    """(columns, rows) values. Columns of one form go together, to spare a call for each."""
    by_form: dict[NumberFormat | None, list[int]] = defaultdict(list)
    every, cells = block.get_columns(), []
    for place, column in enumerate(columns):
        dtype = (own := every[column.index]).dtype
        if dtype.is_numeric() or dtype == pl.Boolean:
            by_form[None].append(place)
            cells.append(own if dtype == pl.Float64 else own.cast(pl.Float64))
        else:
            by_form[column.form].append(place)
            cells.append(own if dtype == pl.String else as_text(own))

    def read(form: NumberFormat | None, places: Sequence[int]) -> NDArray[np.float64]:
        joined = pl.concat([cells[place] for place in places], rechunk=False)
        return _read(block, [columns[place] for place in places], joined, form)

    if len(by_form) == 1:
        return read(*by_form.popitem())
    values = np.empty((len(columns), block.height))
    for form, places in by_form.items():
        values[places] = read(form, places)
    return values


def _read(
    block: Block, group: Sequence[FileColumn], cells: pl.Series, form: NumberFormat | None
) -> NDArray[np.float64]:
    """Also notes on each column how many cells are numbers, and how many are not."""
    values, faults = parse(cells, form) if form else (cells.to_numpy(), np.empty(0, np.intp))
    matrix = values.reshape(len(group), block.height)
    finite = np.isfinite(matrix)
    if finite.all():
        for column in group:
            column.numbers += block.height
        return matrix
    faults = np.union1d(faults, np.flatnonzero(np.isinf(values)))
    bounds = np.searchsorted(faults, np.arange(len(group) + 1) * block.height).tolist()
    counts = finite.sum(axis=1).tolist()
    for column, count, (start, end) in zip(group, counts, pairwise(bounds), strict=True):
        column.numbers += count
        column.faults += end - start
        if end > start and column.fault is None:
            row = int(faults[start] % block.height)
            column.fault = block[LINE][row], str(block[str(column.index)][row]).strip()
    return matrix
