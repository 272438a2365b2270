"""What stops a read: cells that would otherwise give a wrong result in silence."""

from collections.abc import Sequence

import numpy as np

from covey.errors import CoveyError
from covey.tables.grid import Grid
from covey.tables.reading.columns.survey import FileColumn
from covey.tables.table import Table
from covey.wording import quoted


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
