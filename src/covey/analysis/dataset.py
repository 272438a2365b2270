"""A table made ready to cluster, and the way back from a clustering to the table's rows."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from covey.analysis.options import Options
from covey.analysis.placement import Placement, added_columns, from_one
from covey.progress import Progress
from covey.tables import (
    Model,
    Outputs,
    Preparation,
    Preprocessor,
    ReadOptions,
    Table,
    read_distances,
    read_table,
    write_clustered,
    write_csv,
)
from covey.tables.preparing.fitted import PreparedTable, with_unfitted
from covey.tables.preparing.statistics import Statistics
from covey.tables.reading.distances import check_not_distances, things_among

if TYPE_CHECKING:
    from covey.clustering import Clustering


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """The rows to fit, for either algorithm."""

    table: Table
    options: Options
    preprocessor: Preprocessor
    statistics: Statistics | None = None  # given distances and sparse rows have none
    rows: Any  # prepared; the table's own array where that changes nothing
    count: int  # all the rows read
    weights: Any = None
    kept: NDArray[np.intp] | None = None  # the places of `rows` in the table; None for all
    outliers: NDArray[np.bool_] | None = None  # for each row of the table, if they are looked for
    notices: tuple[str, ...] = ()
    read: ReadOptions | None = None  # for files that go with this one

    @classmethod
    def of(cls, table: Table, options: Options, read: ReadOptions | None = None) -> "Dataset":
        """Prepare the rows as the options ask."""
        if options.precomputed:
            return _given_distances(table, options, read)
        if read is None or read.columns is None:
            check_not_distances(table)
        prepared = PreparedTable.of(table, options.preparation, options.distance, options.threads)
        fitted = prepared.fitted
        return cls(
            table=table,
            options=options,
            preprocessor=prepared.preprocessor,
            statistics=prepared.statistics,
            rows=fitted.rows,
            count=len(table),
            weights=fitted.weights,
            kept=fitted.kept,
            outliers=fitted.outliers,
            notices=prepared.notices,
            read=read,
        )

    @property
    def description(self) -> str:
        return self.table.description

    @property
    def stem(self) -> str:
        return self.table.stem

    @property
    def inputs(self) -> list[Path]:
        return [self.table.path] if self.table.path else []

    @property
    def whole(self) -> bool:
        """Whether `table` has one row for each thing clustered."""
        return self.count == len(self.table)

    def read_like(self, path: str) -> Table:
        """A file of starts or a sample, with this table's columns."""
        given = self.read or ReadOptions()
        spelling = ReadOptions(encoding=given.encoding, decimal=given.decimal, label=False)
        return read_table(path, spelling, like=self.table.schema)

    def place(self, clustering: "Clustering") -> Placement:
        """The fitted rows keep their clusters, and the others go by the columns that they have."""
        labels: NDArray[Any] = np.asarray(clustering.labels)
        if self.kept is not None:
            rule, threads = clustering.rule, self.options.threads
            labels = with_unfitted(labels, self.kept, self.table, self.preprocessor, rule, threads)
        label = self.table.label if self.whole else None
        return Placement.of(labels, clustering.k, label, self.outliers)

    def plotted(self, clustering: "Clustering") -> tuple[NDArray[Any], "Clustering"]:
        """Rows in memory to draw, and the clustering of just those."""
        return self.rows, clustering

    @cached_property
    def row_names(self) -> list[str] | None:
        """What the file calls each of its rows, if it has a column for that."""
        table = self.table
        return table.texts(table.id_column) if table.id_column and self.whole else None

    def leaf_names(self) -> list[str] | None:
        """For each fitted row, its name or its number in the file; None where those are 1, 2, 3."""
        names = self.row_names
        if self.kept is None:
            return names
        return [names[row] if names else str(row + 1) for row in self.kept.tolist()]

    def model(self, clustering: "Clustering") -> Model:
        if self.statistics is None:
            return Model.through(self.preprocessor, clustering, None, None)
        return Model.through(
            self.preprocessor, clustering, self.statistics.low, self.statistics.high
        )

    def clustered_paths(self, base: Path) -> list[Path]:
        """Where the rows go with their clusters, given a path without an extension."""
        return [base.with_name(base.name + self.table.clustered_suffix)]

    def write_clustered(
        self,
        outputs: Outputs,
        base: Path,
        clustering: "Clustering",
        placement: Placement,
        progress: Progress | None = None,
    ) -> None:
        assert placement.labels is not None
        path = outputs.stage(self.clustered_paths(base)[0])
        if self.whole:
            write_clustered(
                path, self.table, added_columns(placement.labels, self.outliers), progress
            )
        else:  # a condensed matrix has a row for each pair, and none for each thing
            write_csv(
                path, {"row": np.arange(1, self.count + 1), "cluster": from_one(placement.labels)}
            )


def _given_distances(table: Table, options: Options, read: ReadOptions | None) -> Dataset:
    """A square matrix, or its upper triangle as one row or column."""
    table = read_distances(table, read)
    distances, count = table.values, len(table)
    if distances.shape[0] != distances.shape[1]:
        distances, count = distances.ravel(), things_among(distances.size)
    nothing = Preprocessor(table.schema, Preparation("none"))
    return Dataset(
        table=table, options=options, preprocessor=nothing, rows=distances, count=count, read=read
    )
