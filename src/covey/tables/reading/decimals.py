"""Settling whether each column's decimal mark is a point or a comma."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.tables.grid import LINE, Block, Cell
from covey.tables.reading.numbers import DOUBTFUL, proves


def settle_decimals(
    samples: Sequence[Sequence[str]], blocks: Iterable[Block]
) -> tuple[list[str], dict[int, Cell]]:
    """Each column's mark; and for those that nothing settles, a cell with two readings.

    A column's own numbers show its mark, and failing that the other columns' do. `blocks` hold
    all the cells of these columns, and are read only as far as the `samples` leave a doubt.
    """
    count = len(samples)
    cells = pl.Series([cell for sample in samples for cell in sample], dtype=pl.String)
    own = _marks(cells, np.repeat(np.arange(count), [len(sample) for sample in samples]), count)
    known = set(own) - {None}
    doubts: dict[int, Cell] = {}
    if len(known) == 1 or None not in own:
        blocks = ()
    for block in blocks:
        cells = pl.concat(block.drop(LINE).get_columns(), rechunk=False)
        owners = np.repeat(np.arange(count), block.height)
        own = [before or now for before, now in zip(own, _marks(cells, owners, count), strict=True)]
        known = set(own) - {None}
        if len(known) == 1:
            break
        doubtful = cells.str.contains(DOUBTFUL).arg_true().to_numpy()
        for at in doubtful[np.unique(owners[doubtful], return_index=True)[1]].tolist():
            doubts.setdefault(int(owners[at]), (block[LINE][at % block.height], cells[at].strip()))
    shared = known.pop() if len(known) == 1 else None
    marks = [mark or shared or "." for mark in own]
    return marks, {at: cell for at, cell in doubts.items() if not (own[at] or shared)}


def _marks(cells: pl.Series, owners: NDArray[np.intp], count: int) -> list[str | None]:
    """For each column, the decimal mark that most of its cells prove."""
    points, commas = (
        np.bincount(owners[proves(cells, mark).to_numpy()], minlength=count) for mark in ".,"
    )
    return ["," if c > p else "." if p else None for p, c in zip(points, commas, strict=True)]
