"""A table, a frame or an array as prepared rows, and their results in its own terms."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from covey.clustering import Clustering
from covey.distances import Distance
from covey.errors import CoveyError
from covey.fitting.given import Given, Result
from covey.hierarchy import Cut, Hierarchy
from covey.points.arrays import Data, Labels, as_weights, is_dask, is_sparse
from covey.tables import Model, Preparation, Preprocessor, Schema, Table, read_table
from covey.tables.preparing.aligning import as_matrix, frame_names, matched_rows
from covey.tables.preparing.fitted import PreparedTable, counted_centers, with_unfitted
from covey.tables.preparing.terms import own_terms


def prepare(
    data: Any,
    weights: ArrayLike | None,
    preparation: Preparation,
    distance: Distance,
    threads: int | None,
) -> Given:
    table = _as_table(data)
    if weights is not None:
        table = replace(table, weights=np.asarray(as_weights(weights, len(table))))
    prepared = PreparedTable.of(table, preparation, distance, threads)
    fitted, statistics, notices = prepared.fitted, prepared.statistics, prepared.notices
    low, high = (statistics.low, statistics.high) if statistics else (None, None)
    return _GivenTable(
        rows=fitted.rows,
        weights=fitted.weights,
        kept=fitted.kept,
        count=len(table),
        notices=notices,
        table=table,
        presenter=_Presenter(prepared.preprocessor, low, high, fitted.outliers, notices),
        distance=distance,
        threads=threads,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class _GivenTable(Given):
    table: Table
    presenter: "_Presenter"
    distance: Distance
    threads: int | None

    def starts(self, centers: Data) -> Data:
        preprocessor = self.presenter.preprocessor
        starts = matched_rows(self.table.schema, centers, "the starting centres")
        return starts if preprocessor.plain else preprocessor.placed(starts)

    def presented(self, found: Result) -> Result:
        own = self.presenter.presented(found, self.rows, self.weights)
        if self.kept is None:
            return own
        preprocessor = self.presenter.preprocessor
        labels = with_unfitted(
            found.labels, self.kept, self.table, preprocessor, found.rule, self.threads
        )
        return replace(own, labels=labels, sizes=np.bincount(labels + 1, minlength=found.k + 1)[1:])

    def tree(self, build: Callable[[Data, ArrayLike | None], Hierarchy]) -> Hierarchy:
        rows, table, presenter = self.rows, self.table, self.presenter
        if self.kept is not None and (table.sparse or not self.distance.scalable):
            row = np.delete(np.arange(len(table)), self.kept)[0]
            if table.sparse:
                where = table.where(row)
                raise CoveyError(f"{table.name}, {where}: the row {self.distance.fault}; remove it")
            raise CoveyError(
                f"{table.name}, {table.where(row)}: a value is missing, and the {self.distance} "
                "distance cannot use an estimate; drop or fill that row"
            )
        if self.kept is not None:  # a row with no values at all stands at the mean of the others
            rows = np.tile(rows.mean(axis=0), (len(table), 1))
            rows[self.kept] = self.rows
            told = (each.replace("got no cluster", "counted as average") for each in self.notices)
            presenter = replace(presenter, notices=tuple(told))
        tree = replace(build(rows, table.weights), columns=presenter.columns)
        own = {field.name: getattr(tree, field.name) for field in fields(tree)}
        return PreparedHierarchy(**own, _presenter=presenter, _prepared=rows)


def _as_table(data: Any) -> Table:
    """Every column of a frame of numbers is clustered. Among other columns, ids are left out."""
    if isinstance(data, Table):
        return data
    if is_sparse(data):
        return read_table(data)
    try:
        values = as_matrix(data, "the data")
    except CoveyError:
        if not hasattr(data, "columns"):
            raise
        table = read_table(data, all_columns=True, label=False)
        left_out = ", ".join(f"{name} ({why})" for name, why in table.carried.items())
        return (
            replace(table, notices=(*table.notices, f"left out {left_out}")) if left_out else table
        )
    table, names = read_table(values), frame_names(data)
    return replace(table, schema=Schema(names)) if names else table


@dataclass(frozen=True, eq=False)
class _Presenter:
    """What is kept of a table once its rows are prepared, to give results in its terms."""

    preprocessor: Preprocessor
    low: NDArray[np.float64] | None
    high: NDArray[np.float64] | None
    outliers: NDArray[np.bool_] | None
    notices: tuple[str, ...]

    @property
    def columns(self) -> tuple[str, ...] | None:
        schema = self.preprocessor.schema
        return schema.columns if schema.named else None

    def presented(self, measured: Result, rows: NDArray[Any], weights: ArrayLike | None) -> Result:
        """`measured` is a clustering of these prepared rows."""
        preprocessor = self.preprocessor
        centers = counted_centers(measured, preprocessor, rows, weights)
        own = centers if centers is None or preprocessor.plain else preprocessor.restore(centers)
        if own is not None and not preprocessor.schema.numeric:
            own = np.array(own_terms(preprocessor.schema, np.asarray(own, float)), object).T
        return replace(
            measured,
            centers=own,
            columns=self.columns,
            notices=(*self.notices, *measured.notices),
            shares={} if centers is None else preprocessor.shares(centers),
            outliers=self.outliers,
            decisions=preprocessor.decisions,
            origin=_TableOrigin(measured, self),
        )


@dataclass(frozen=True, eq=False)
class _TableOrigin:
    measured: Clustering
    presenter: _Presenter

    @cached_property
    def model(self) -> Model:
        kept = self.presenter
        return Model.through(kept.preprocessor, self.measured, kept.low, kept.high)

    def prepared(self, rows: Data, what: str) -> Data:
        preprocessor = self.presenter.preprocessor
        if preprocessor.plain and is_dask(rows):
            return replace(self.measured, columns=self.presenter.columns).matched(rows, what)
        rows = matched_rows(preprocessor.schema, rows, what)
        return rows if preprocessor.plain and is_sparse(rows) else preprocessor.apply(rows).rows

    def predict(self, rows: Data, threads: int | None) -> Labels:
        if self.presenter.preprocessor.plain and is_dask(rows):
            return self.measured.predict(self.prepared(rows, "the new rows"), threads)
        return self.model.predict(rows, threads).astype(np.int32)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PreparedHierarchy(Hierarchy):
    """Its heights and rows are in prepared units, and its cuts in the table's own terms."""

    _presenter: _Presenter
    _prepared: NDArray[Any]

    @property
    def notices(self) -> tuple[str, ...]:
        return (*self._presenter.notices, *super().notices)

    def cut(self, *arguments: Any, **keywords: Any) -> Cut:
        return self._presenter.presented(
            super().cut(*arguments, **keywords), self._prepared, self.weights
        )
