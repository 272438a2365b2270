"""What stops a read: cells that would otherwise give a wrong result in silence."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.tables.grid import LINE, Grid
from covey.tables.reading.columns.survey import FileColumn
from covey.tables.table import Table
from covey.wording import quoted

_TOTAL = r"(?i)\b(sub-?)?total[es]?\b|summe\b|\bgesamt"
_SEARCHED_ROWS = 2000  # for the first subtotal
_MOST_NAMESAKES = 20  # rows of data under one subtotal whose names hold the word too


def check_numbers(grid: Grid, columns: Sequence[FileColumn], first_line: int) -> None:
    """Each cell of these columns is a finite number with one reading, or is missing."""
    faulty = [(column.fault, column) for column in columns if column.fault]
    if faulty:
        (line, cell), column = min(faulty, key=lambda pair: pair[0])
        number = "finite number" if cell.lstrip("+-").lower().startswith("inf") else "number"
        more = f" (nor are {column.faults - 1:,} more)" if column.faults > 1 else ""
        advice = column.remedy
        if not column.fractional and len(set(column.sample)) <= 20:
            advice += f"; if it holds categories, use --categories {column.index + 1}"
        if grid.format in ("text", "workbook") and not grid.named and line == first_line:
            advice += "; if this row names the columns, use --header"
        raise CoveyError(
            f"{grid.name}, {grid.unit} {line}, column {quoted(column.name)}: {quoted(cell)} is not "
            f"a {number}{more}. {advice}"
        )
    doubtful = [(column.doubt, column) for column in columns if column.doubt]
    # Outside Europe's semicolon files, three decimals throughout are just a number format.
    throughout = len(doubtful) == len(columns) and all("." in cell for (_, cell), _ in doubtful)
    if doubtful and (grid.format == "workbook" or grid.dialect.delimiter == ";" or not throughout):
        (line, cell), column = doubtful[0]
        raise CoveyError(
            f"{grid.name}, {grid.unit} {line}, column {quoted(column.name)}: is {quoted(cell)} a "
            "number with decimals, or with thousands? The file's other numbers do not settle it; "
            "use --decimal point or --decimal comma"
        )


def counts_its_rows(table: Table) -> bool:
    """Whether the first row only states the size of the rest: its rows, and perhaps its columns."""
    values = table.values
    if table.grid.format != "text" or table.grid.named or len(table.names) != values.shape[1]:
        return False
    if values[0].tolist() not in ([len(values) - 1], [len(values) - 1, 2]):
        return False
    # Among small whole numbers this may be chance.
    below = values[1:]
    return bool(
        (below > np.floor(below)).any()
        or (len(below) >= 8 and (below[:, -1] != values[0, -1]).all())
    )


@np.errstate(over="ignore", invalid="ignore")
def check_no_totals(table: Table) -> None:
    """A row of sums that no word gives away would become a cluster of its own."""
    values = table.values
    summed = [at for at, kind in enumerate(table.schema.kinds) if kind == "number"]
    if len(values) < 5 or len(summed) < 2 or values.size < 20 or not values[-1, summed].all():
        return
    pairs = ((np.nansum(values[:-1, at]), values[-1, at]) for at in summed)
    if all(abs(total - last) <= 1e-6 * abs(last) for total, last in pairs):
        raise CoveyError(
            f"{table.name}, {table.where(len(values) - 1)}: the last row is the sum of the others; "
            "leave it out with --footer 1, or keep it with --footer 0"
        )


@np.errstate(over="ignore", invalid="ignore")
def lines_of_totals(table: Table) -> list[int]:
    """Those of subtotals, and of a total above the data.

    A name such as Colgate Total proves nothing, so the first such row must be a true sum too.
    """
    summed = [at for at, kind in enumerate(table.schema.kinds[:20]) if kind == "number"]
    top = np.nan_to_num(table.values[:_SEARCHED_ROWS, summed])
    if len(top) < 4 or not summed:
        return []
    sums = top.cumsum(axis=0) - top
    sums[1] = 0  # which would only repeat the first row
    if (top.argmax(axis=0) == 0).any():
        sums[0] = [np.nansum(table.values[1:, at]) for at in summed]
    proven = set(table.lines[: len(top)][_agree(sums, top)].tolist())
    if not proven:
        return []
    titles = pl.col(*map(str, range(min(2, len(table.names))))).cast(pl.String)
    named = pl.any_horizontal(titles.str.contains(_TOTAL))
    lines: list[int] = []
    for block in table.grid.blocks():
        lines += block[LINE].filter(block.select(named).to_series()).to_list()
        if block.height and block[LINE][-1] >= max(proven) and proven.isdisjoint(lines):
            return []
    if 2 * len(lines) >= len(table):  # the word names a kind of row
        return []
    parts = _summed_up(table.values[:, summed], table.lines.searchsorted(lines))
    return [line for line, is_part in zip(lines, parts, strict=True) if not is_part]


def _agree(sums: NDArray[np.float64], rows: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Whether each row holds its sums, in at least half of the columns: others may be means."""
    same = np.isclose(sums, rows, rtol=1e-3, atol=0) & (rows != 0)
    return np.asarray(2 * same.sum(axis=-1) >= same.shape[-1])


def _summed_up(values: NDArray[np.float64], named: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Which of the rows that are `named` as totals are data, since a later total counts them."""
    before = np.vstack([np.zeros(values.shape[1]), np.nancumsum(values, axis=0)])
    starts, parts = np.append(0, named + 1), np.zeros(len(named), bool)
    first = 0  # of the named rows since the last true total
    for at, row in enumerate(named):
        first = max(first, at - _MOST_NAMESAKES)
        runs = np.flatnonzero(_agree(before[row] - before[starts[first : at + 1]], values[row]))
        if len(runs):
            parts[first + runs[-1] : at], first = True, at + 1
    return parts


def check_weights(table: Table) -> Table:
    if table.weights is not None:
        unsound = np.flatnonzero(~(np.isfinite(table.weights) & (table.weights >= 0)))
        if len(unsound):
            weight = table.weights[unsound[0]]
            raise CoveyError(
                f"{table.name}, {table.where(unsound[0])}, column "
                f"{quoted(table.weights_column or '')}: a weight must be 0 or more, and this one "
                f"is {'missing' if np.isnan(weight) else f'{weight:g}'}"
            )
    return table
