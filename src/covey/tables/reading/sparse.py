"""Tables that are mostly zeros, such as counts of words, whose values stay a SciPy matrix."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.tables.grid import LINE, Grid
from covey.tables.levels import coded
from covey.tables.matching import match_names, match_order
from covey.tables.names import tidy_names
from covey.tables.reading.columns.choices import Chosen
from covey.tables.reading.options import ReadOptions
from covey.tables.schema import Schema
from covey.tables.table import Label, Table

_MOST_COPIED = 100  # of the matrix's columns that are not clustered, to the clustered file


@dataclass(frozen=True)
class SparseCells:
    """All of a file's columns, by their place from 0. The matrix is empty where there are words."""

    matrix: Any  # a scipy.sparse.csr_array
    words: dict[int, pl.Series] = field(default_factory=dict)
    lines: NDArray[np.int64] | None = None

    def column(self, index: int) -> pl.Series:
        if index in self.words:
            return self.words[index]
        return pl.Series(self.matrix[:, [index]].toarray().ravel()).cast(pl.Float64)


def sparse_table(
    grid: Grid, cells: SparseCells, options: ReadOptions, like: Schema | None
) -> Table:
    """Every column of numbers is a feature, unless the user says otherwise."""
    names = tidy_names(grid.header)
    chosen = Chosen.of(grid.name, names, options)
    if options.label is None:
        chosen = replace(chosen, label=grid.declared.label)
    features = chosen.features
    if features is None and like and grid.named:
        features = match_names(like, grid.name, names)
    if features is None:
        features = [at for at in range(len(names)) if chosen.is_free(at) and at not in cells.words]
    if like:
        features = match_order(like, grid.name, 0, features, features)
    if not features or chosen.kinds or cells.words.keys() & set(features):
        raise CoveyError(f"{grid.name} is sparse, so it needs columns of numbers to cluster")

    rest = sorted(set(range(len(names))) - set(features))
    special = {*cells.words, chosen.label, chosen.weights}
    copied = [at for at in rest if at in special or len(rest) <= _MOST_COPIED]
    lines = np.arange(1, cells.matrix.shape[0] + 1) if cells.lines is None else cells.lines
    block = pl.DataFrame({**{str(at): cells.column(at) for at in copied}, LINE: lines})
    label = weights = None
    if chosen.label is not None:
        label = Label(names[chosen.label], *coded(cells.column(chosen.label), literal=True))
    if chosen.weights is not None:
        weights = cells.column(chosen.weights).cast(pl.Float64, strict=False).to_numpy()
    schema = like or Schema(tuple(names[at] for at in features), grid.named)
    return Table(
        values=cells.matrix if features == list(range(len(names))) else cells.matrix[:, features],
        schema=replace(schema, positions=tuple(features), width=len(names)),
        names=names,
        carried={
            names[at]: "text" if at in cells.words and chosen.is_free(at) else "not chosen"
            for at in rest
            if at not in (chosen.label, chosen.weights)
        },
        label=label,
        weights=weights,
        weights_column=None if chosen.weights is None else names[chosen.weights],
        notices=tuple(grid.notices),
        grid=replace(
            grid,
            blocks=lambda: iter([block]),
            details=(*grid.details, "sparse"),
            unwritten=frozenset(range(len(names))) - frozenset(copied),
        ),
        places=cells.lines,
    )
