"""A triangle of distances as text, as R, PHYLIP and textbooks print one."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.tables.reading.formats.delimited import open_rows
from covey.tables.reading.formats.rows import Row
from covey.tables.reading.numbers import NumberFormat, kind_of, parse, proves
from covey.tables.reading.options import ReadOptions
from covey.tables.reading.source import Source
from covey.wording import counted, quoted

_JUDGED_ROWS = 12


class NamedSquare(NamedTuple):
    things: list[str]
    values: NDArray[np.float64]  # square, with NaN in the other half


def read_triangle(source: Source, options: ReadOptions) -> NamedSquare | None:
    """None unless each row has one number more than the last, or one fewer."""
    # Rows of unequal length give the search for a delimiter little to go by.
    for delimiter in [options.delimiter] if options.delimiter else [None, ";", "\t", ",", " "]:
        with source.text(options.encoding or "utf-8") as stream:
            opened = open_rows(source, stream, replace(options, delimiter=delimiter))
            rows = (row for row in opened.rows if row.filled and not row.is_comment)
            try:
                top = list(islice(rows, _JUDGED_ROWS))
            except CoveyError:  # then this is not the delimiter
                continue
            # The first row may be a header, or PHYLIP's count of the things.
            for above in (0, 1):
                if step := _step(top[above:]):
                    header = top[0].filled if above and len(top[0].filled) > 1 else []
                    body = [*top[above:], *rows]
                    return _triangle(source.name, header, body, step, options.decimal)
    return None


def _step(rows: Sequence[Row]) -> int:
    """1 or -1 if the rows of numbers grow or shrink by one cell each, and else 0."""
    steps = {len(below.filled) - len(above.filled) for above, below in pairwise(rows)}
    worded = any(kind_of(cell) == "text" for row in rows for cell in row.filled[1:3])
    named = {kind_of(row.filled[0]) == "text" for row in rows}
    return steps.pop() if steps in ({1}, {-1}) and not worded and len(named) == 1 else 0


def _triangle(
    file: str, header: list[str], rows: Sequence[Row], step: int, decimal: str | None
) -> NamedSquare:
    lower, filled = step > 0, [row.filled for row in rows]
    shortest = filled[0 if lower else -1]
    # Names may be numbers too: the shortest row is then a name and one distance.
    named = kind_of(shortest[0]) == "text" or len(shortest) == 2
    runs = [cells[1:] if named else cells for cells in filled]
    for row, (above, below) in zip(rows[1:], pairwise(runs), strict=True):
        if len(below) != len(above) + step:
            raise CoveyError(
                f"{file}, line {row.line}: {counted(len(below), 'distance')} where the triangle "
                f"needs {len(above) + step:,}"
            )
    longest = max(map(len, runs))
    if longest > len(runs):
        raise CoveyError(f"{file} is not a whole triangle: its shortest rows are missing")
    lengths = _lengths(file, rows, runs, decimal)
    values = np.full((longest, longest), np.nan)
    values[np.tril_indices(longest) if lower else np.triu_indices(longest)] = lengths
    if longest < len(runs) or np.nan_to_num(values.diagonal()).any():  # the zeros are left out
        margins = ((1, 0), (0, 1)) if lower else ((0, 1), (1, 0))
        values = np.pad(values, margins, constant_values=np.nan)
    names = [cells[0] for cells in filled] if named else []
    return NamedSquare(_things(len(values), names, header, lower), values)


def _lengths(
    file: str, rows: Sequence[Row], runs: Sequence[Sequence[str]], decimal: str | None
) -> NDArray[np.float64]:
    cells = pl.Series([cell for run in runs for cell in run], dtype=pl.String)
    decimal = decimal or ("," if proves(cells.head(10_000), ",").any() else ".")
    lengths, faults = parse(cells, NumberFormat(decimal))
    if len(faults):
        row = rows[int(np.searchsorted(np.cumsum([len(run) for run in runs]), faults[0], "right"))]
        cell = quoted(cells[int(faults[0])])
        raise CoveyError(f"{file}, line {row.line}: {cell} is not a number")
    return lengths


def _things(count: int, names: list[str], header: list[str], lower: bool) -> list[str]:
    """Without a diagonal, one thing has no row, as in R's dist; only the header names it."""
    if len(names) == count:
        return names
    if not names:
        return header[-count:] if len(header) >= count else [str(at + 1) for at in range(count)]
    unlisted = [name for name in header if name not in names] or ["1" if lower else str(count)]
    return [unlisted[-1], *names] if lower else [*names, unlisted[-1]]
