"""A clustering that outlives its run: what it takes to place next month's rows."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from covey.distances import EUCLIDEAN, Distance
from covey.errors import CoveyError
from covey.preparation import Preparation
from covey.tables.matching import match_names
from covey.tables.names import tidy_names
from covey.tables.preparing.aligning import as_matrix, frame_names, matched_rows
from covey.tables.preparing.blocks import Doubles, gapped_rows
from covey.tables.preparing.missing import assign_rows, blank_notices
from covey.tables.preparing.planning import with_donors
from covey.tables.preparing.preprocessor import Preprocessor
from covey.tables.preparing.scaling import Scaling
from covey.tables.preparing.spread import extremes
from covey.tables.preparing.statistics import sampled_rows
from covey.tables.saving.model_file import Saved, read_model, write_model
from covey.tables.saving.novelty import range_notices, unseen_notices
from covey.tables.schema import Schema
from covey.tables.table import Table
from covey.wording import counted, listed

if TYPE_CHECKING:
    from covey.clustering import Clustering
    from covey.points.arrays import Data

_FILLED = {
    "estimate": "had those values estimated",
    "omit": "went by the other columns",
    "mean": "got the fitted means",
}


@dataclass(frozen=True, eq=False)
class Prediction:
    labels: NDArray[np.intp]  # from 0; -1 for a row with no values
    distances: Doubles  # to that cluster, in scaled units if the model scales
    outliers: NDArray[np.bool_] | None  # None unless the model caps them
    rows: NDArray[Any]  # as they were prepared
    notices: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Model(Saved):
    """Takes rows in their original units, and gives each its cluster."""

    @classmethod
    def of(
        cls,
        clustering: "Clustering",
        data: "Data | Table | None" = None,
        *,
        scaling: Scaling | None = None,
    ) -> "Model":
        """The model of a clustering of `data`: a table, frame or array in its original units.

        Give `scaling` if you scaled the rows yourself. Without `data` the model cannot estimate
        gaps, nor tell when new rows lie far outside the fitted ones.
        """
        width = _centers_of(clustering).shape[1]
        if clustering.origin:
            model: Model = clustering.origin.model
            return model
        names = frame_names(data) or clustering.columns
        schema = Schema(names or tidy_names([""] * width), names is not None)
        scale: Any = scaling.method if scaling else "none"
        if _is_sparse(data):
            schema, data = data.schema if isinstance(data, Table) else schema, None
        if data is None:
            bare = Preprocessor(schema, Preparation(scale, "omit"), scaling=scaling)
            return cls.through(bare, clustering, None, None)
        if isinstance(data, Table):
            schema, data = data.schema, data.values
        values = as_matrix(data, "the data")
        if values.shape[1] != width:
            raise CoveyError("the data does not have the columns that were clustered")
        preprocessor = Preprocessor(schema, Preparation(scale), scaling=scaling)
        preprocessor = with_donors(preprocessor, values[sampled_rows(*values.shape)])
        return cls.through(preprocessor, clustering, *extremes(values))

    @classmethod
    def through(
        cls,
        preprocessor: Preprocessor,
        clustering: "Clustering",
        low: Doubles | None,
        high: Doubles | None,
    ) -> "Model":
        """The model of a clustering of the rows that `preprocessor` made."""
        centers = np.asarray(_centers_of(clustering), np.float64)
        return cls(
            preprocessor=preprocessor,
            rule=clustering.rule,
            centers=preprocessor.restore(centers),
            shares=preprocessor.shares(centers),
            sizes=np.asarray(clustering.sizes),
            low=low,
            high=high,
        )

    @property
    def algorithm(self) -> str:
        return self.rule.algorithm

    @property
    def schema(self) -> Schema:
        return self.preprocessor.schema

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that new rows must have."""
        return self.schema.columns

    @property
    def k(self) -> int:
        """The number of clusters."""
        return len(self.centers)

    @property
    def distance(self) -> Distance:
        return self.rule.distance

    def centers_for(self, table: Table) -> Doubles:
        """The centres in the order of the table's columns: starts that keep the cluster numbers."""
        places = None
        if self.schema.named:
            places = match_names(table.schema, "the model", self.columns)
        if len(places or self.columns) != len(table.columns):
            raise CoveyError(
                f"the model has {counted(len(self.columns), 'column')} ({listed(self.columns)}), "
                f"and {table.name} has {len(table.columns):,}"
            )
        return self.centers[:, places] if places else self.centers

    def predict(self, rows: "Data | Table", threads: int | None = None) -> NDArray[np.intp]:
        """Each row's cluster, from 0. Tables and frames are matched by column name."""
        return self.assign(rows, threads).labels

    def assign(self, rows: "Data | Table", threads: int | None = None) -> Prediction:
        """Each row's cluster and distance, with notices on missing, new and far-off values."""
        if _is_sparse(rows):
            return self._assign_sparse(rows, threads)
        values = matched_rows(self.schema, rows)
        notices = range_notices(self, values) + unseen_notices(self, values)
        if gapped := int(gapped_rows(values).sum()):
            how = _FILLED[self.preprocessor.preparation.missing]
            notices.append(f"{counted(gapped, 'row')} with missing values {how}")
        prepared, outliers = self.preprocessor.apply(values, threads)
        labels, distances = assign_rows(self.rule, prepared, threads)
        if unplaced := int((labels < 0).sum()):
            notices.append(f"{counted(unplaced, 'row')} with no values to go by got no cluster")
        return Prediction(labels, distances, outliers, prepared, tuple(notices))

    def _assign_sparse(self, rows: Any, threads: int | None) -> Prediction:
        if not self.preprocessor.plain:
            raise CoveyError("this model scales or recodes its rows, so they cannot be sparse")
        from covey.points import Workers
        from covey.points.sparse import Sparse

        values: Any = matched_rows(self.schema, rows)
        if self.distance.spherical:
            values = Sparse.of(values, EUCLIDEAN, Workers.of(threads), "the rows")
        if not self.distance.spherical or (kept := values.with_direction) is None:
            labels, distances = self.rule.assign(values, threads)
            return Prediction(labels.astype(np.intp), distances, None, values, ())
        labels, distances = np.full(len(values), -1, np.intp), np.full(len(values), np.nan)
        if len(kept):
            labels[kept], distances[kept] = self.rule.assign(values[kept], threads)
        return Prediction(labels, distances, None, values, blank_notices(len(values) - len(kept)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write model.json, whole or not at all. `load_model` reads it back."""
        write_model(self, path)

    def __repr__(self) -> str:
        scale = self.preprocessor.scale
        how = f"{self.distance}, {scale} scaling" if scale else f"{self.distance}"
        return f"Model({self.algorithm}, k={self.k}, {how}: {listed(self.columns)})"


def _centers_of(clustering: "Clustering") -> NDArray[Any]:
    if clustering.centers is None:
        raise CoveyError("a clustering of given distances has no columns to place new rows by")
    return clustering.centers


def _is_sparse(data: Any) -> bool:
    from covey.points.arrays import is_sparse

    return data.sparse if isinstance(data, Table) else is_sparse(data)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model.json that `--out` or `save` wrote, in this version or an earlier one."""
    return Model(**vars(read_model(path)))
