"""One table's prepared rows, and the way back from their clusters to all of its rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from covey.distances import EUCLIDEAN, Distance
from covey.errors import CoveyError
from covey.preparation import Preparation
from covey.tables.preparing.blocks import Doubles, Places, gapped_rows, row_blocks
from covey.tables.preparing.missing import assign_rows, blank_notices, gap_notices
from covey.tables.preparing.planning import plan
from covey.tables.preparing.preprocessor import Preprocessor
from covey.tables.preparing.scaling import dominance_notices
from covey.tables.preparing.statistics import Statistics
from covey.tables.table import Table

if TYPE_CHECKING:
    from covey.clustering import Clustering
    from covey.points.center_rule import Rule


def planned(
    table: Table, name: str, statistics: Statistics, preparation: Preparation, distance: Distance
) -> tuple[Preprocessor, tuple[str, ...]]:
    """The preprocessor and the notices for `table`, or for the folder that it is the first of."""
    gaps = gap_notices(name, table.columns, statistics, preparation.missing, distance)
    notices = table.notices + gaps
    preprocessor = plan(table.schema, statistics, preparation, distance)
    if distance.scalable and preprocessor.scale is None and not preprocessor.logs:
        numbers = preprocessor.numbers
        names = [table.columns[at] for at in numbers]
        notices += dominance_notices(statistics.sample[:, numbers], names)
    return preprocessor, notices


@dataclass(frozen=True, eq=False)
class Fitted:
    """Of a file, or of one file of a folder."""

    rows: Any  # complete; the table's own array where preparing changes nothing
    weights: Doubles | None
    kept: Places | None  # the places of `rows` in the table; None for all
    outliers: NDArray[np.bool_] | None  # for each row of the table; None if not looked for

    @classmethod
    def of(
        cls,
        table: Table,
        preprocessor: Preprocessor,
        distance: Distance,
        statistics: Statistics,
        threads: int | None,
    ) -> "Fitted":
        """`statistics` are the table's own."""
        if preprocessor.leaves(statistics):
            rows = table.values
            outliers = np.zeros(len(table), bool) if preprocessor.fences else None
        else:
            rows, outliers = preprocessor.apply(table.values, threads)
        weights, kept = table.weights, None
        if len(statistics.unfitted):
            kept = np.flatnonzero(~gapped_rows(rows))
            rows, weights = rows[kept], None if weights is None else weights[kept]
        if distance.fault and len(rows):  # the library refuses it too, but cannot say where it is
            undefined = np.concatenate([distance.undefined(block) for block in row_blocks(rows)])
            if undefined.any():
                row = int(undefined.argmax())
                raise CoveyError(
                    f"{table.name}, {table.where(row if kept is None else kept[row])}: the row "
                    f"(after any scaling) {distance.fault}; remove it"
                )
        return cls(rows, weights, kept, outliers)


@dataclass(frozen=True, eq=False)
class PreparedTable:
    """A table in memory, planned for and prepared."""

    preprocessor: Preprocessor
    fitted: Fitted
    statistics: Statistics | None  # sparse rows have none
    notices: tuple[str, ...]

    @classmethod
    def of(
        cls, table: Table, preparation: Preparation, distance: Distance, threads: int | None
    ) -> "PreparedTable":
        if table.sparse:
            fitted = _sparse_fitted(table, preparation, distance)
            nothing = Preprocessor(table.schema, Preparation("none", "omit"))
            notices = table.notices + blank_notices(len(table) - len(fitted.rows))
            return cls(nothing, fitted, None, notices)
        preparation = preparation.under(distance)
        statistics = Statistics.of(table, preparation, threads=threads)
        preprocessor, notices = planned(table, table.name, statistics, preparation, distance)
        fitted = Fitted.of(table, preprocessor, distance, statistics, threads)
        return cls(preprocessor, fitted, statistics, notices)


def _sparse_fitted(table: Table, preparation: Preparation, distance: Distance) -> Fitted:
    """Sparse rows are clustered as they are: any scaling or filling would make them dense."""
    from covey.points import Workers
    from covey.points.sparse import Sparse

    if preparation.alters:
        raise CoveyError(
            f"{table.name} holds sparse rows, which are used as they are; drop --scale and the "
            "like, or use --metric cosine to give every row one length"
        )
    rows = Sparse.of(table.values, EUCLIDEAN, Workers(), table.name)
    if not distance.spherical or (kept := rows.with_direction) is None:
        return Fitted(rows, table.weights, None, None)
    if not len(kept):
        raise CoveyError(f"every row of {table.name} {distance.fault}")
    return Fitted(rows[kept], None if table.weights is None else table.weights[kept], kept, None)


def with_unfitted(
    labels: NDArray[Any],
    kept: Places | None,
    table: Table,
    preprocessor: Preprocessor,
    rule: "Rule",
    threads: int | None,
) -> NDArray[Any]:
    """Labels for all the table's rows, from those of the `kept` ones."""
    if kept is None:
        return labels
    every, others = np.full(len(table), -1, labels.dtype), np.delete(np.arange(len(table)), kept)
    every[kept] = labels
    if table.sparse:  # the others are empty
        return every
    rows = preprocessor.apply(table.values[others], threads).rows
    every[others] = assign_rows(rule, rows, threads)[0]
    return every


def counted_centers(
    clustering: "Clustering", preprocessor: Preprocessor, rows: Any, weights: Any
) -> NDArray[Any] | None:
    """The centres, with the mean of each category's codes, from which its shares follow.

    A direction is no mean, and nor is the median that the L1 distance may have.
    """
    centers, distance = clustering.centers, clustering.distance
    if centers is None or not preprocessor.codings or not (distance.spherical or distance.p == 1):
        return centers
    first, bins = len(preprocessor.numbers), np.asarray(clustering.labels) + 1  # noise is -1
    masses = np.ones(len(bins)) if weights is None else np.asarray(weights)
    coded = np.asarray(rows[:, first:]).T
    totals, *sums = (np.bincount(bins, masses * each, clustering.k + 1)[1:] for each in (1, *coded))
    return np.hstack([centers[:, :first], np.transpose(sums / np.where(totals > 0, totals, 1))])
