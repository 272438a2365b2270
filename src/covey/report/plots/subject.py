"""What plots take from the data that they are given, besides its numbers."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from covey.clustering import Clustering
from covey.distances import EUCLIDEAN
from covey.errors import CoveyError
from covey.points import Workers
from covey.points.arrays import Integers, Names, as_table, column_names, is_sparse, is_table
from covey.points.sparse import Sparse

if TYPE_CHECKING:
    from covey.analysis import Analysis
    from covey.analysis.cluster import Answer

_MOST_DRAWN = 20_000
_LEAST_A_CLUSTER = 100
_NARROW = 32  # columns
MOST_NAMED_POINTS = 60


@dataclass(frozen=True, eq=False)
class Subject:
    """The rows as they were clustered, with what their file says of them."""

    rows: Any
    clustering: Clustering
    columns: Sequence[str] | None = None
    names: Sequence[str] | None = None
    classes: Any = None
    scaled: bool = False
    loadings: bool = True  # whether arrows may show which way the columns grow

    @classmethod
    def of(cls, analysis: "Analysis", sizes: Integers | None = None) -> "Subject":
        """`sizes` are those to state. By default the rows that were not fitted count too."""
        from covey.profiles.topics import coordinates

        data, tree = analysis.data, analysis.tree
        rows, clustering = data.plotted(analysis.clustering)
        if sizes is None and data.kept is not None:
            sizes = analysis.placement.sizes
        is_few = len(clustering.labels) == data.count <= MOST_NAMED_POINTS
        classes = data.table.label.values if tree and data.table.label and data.whole else None
        return cls(
            rows,
            clustering if sizes is None else replace(clustering, sizes=sizes),
            columns=data.preprocessor.names,
            names=data.leaf_names() if tree or (is_few and data.row_names) else None,
            classes=classes if classes is None or data.kept is None else classes[data.kept],
            scaled=data.preprocessor.rescales,
            loadings=not coordinates(data.table),
        )

    def of_fitted_rows(self) -> "Subject":
        """Without a table's rows that are blank, or that stayed out of the fit for their gaps."""
        from covey.fitting.scoring import as_fitted

        whole, origin = self.clustering, self.clustering.origin
        if origin is None or len(whole.labels) == len(origin.measured.labels):
            return self
        given, part = as_fitted(self.rows, whole, None)
        if given.kept is None:
            return self
        names = row_names(self.rows) if self.names is None else self.names
        check_lengths(given.count, names=names)
        return replace(
            self,
            rows=given.rows,
            clustering=replace(part, sizes=whole.sizes),
            columns=self.columns or origin.model.preprocessor.names,
            names=None if names is None else [names[row] for row in given.kept],
            scaled=self.scaled or origin.model.preprocessor.rescales,
        )


def is_answer(value: object) -> TypeGuard["Answer"]:
    """Whether `covey.cluster` returned it. Asking loads none of the table readers."""
    module = sys.modules.get("covey.analysis.cluster")
    return module is not None and isinstance(value, module.Answer)


def labels_of(clustering: Any) -> Integers:
    """A result's labels, or the labels themselves."""
    is_result = isinstance(clustering, Clustering) or is_answer(clustering)
    return np.asarray(clustering.labels if is_result else clustering)


def as_clustered(X: Any, clustering: Any, wide: bool = False) -> tuple[Any, Sequence[str] | None]:
    """The rows as `clustering` measured them, if it is a result, and their columns' names.

    Sparse rows stay so only if they are `wide`; otherwise they give their leading columns.
    """
    if is_answer(clustering):  # it holds its table
        data = clustering.analysis.data
        if not data.table.sparse:
            return data.preprocessor.apply(data.table.values).rows, data.preprocessor.names
    if is_sparse(values := X.values if is_table(X) else X):
        return _of_sparse(values, clustering, column_names(X), wide)
    if not isinstance(clustering, Clustering):
        return as_table(X), column_names(X)
    rows = as_table(clustering.matched(X, "the rows to plot"))
    if clustering.origin:
        return rows, clustering.origin.model.preprocessor.names
    return rows, clustering.columns or column_names(X)


def _of_sparse(
    matrix: Any, clustering: Any, columns: Names, wide: bool
) -> tuple[Any, Sequence[str] | None]:
    found = isinstance(clustering, Clustering)
    distance = clustering.distance if found else EUCLIDEAN
    # Under cosine, a table's empty rows have no cluster, and must not stop the plot.
    rows = Sparse.of(matrix, EUCLIDEAN if distance.spherical else distance, Workers(), "the rows")
    rows = rows.at_unit_length() if distance.spherical else rows
    names = (found and clustering.columns) or columns
    if rows.width <= _NARROW:
        return rows.toarray(), names
    if wide:
        return rows, names
    from covey.profiles.leading import Leading  # with the table readers, which plots do without

    labels = np.zeros(len(rows), int) if clustering is None else labels_of(clustering)
    check_lengths(len(rows), labels=labels)
    leading = Leading(rows, labels, int(labels.max()) + 1, None)
    return leading.values, [names[at] if names else f"column {at + 1}" for at in leading.places]


def row_names(X: Any) -> Sequence[str] | None:
    """Those of a Table with a column of names, or of a pandas frame with an index of text."""
    if is_table(X) and X.id_column:
        return list(X.texts(X.id_column))
    index: Any = getattr(X, "index", None)
    return list(index) if getattr(index, "inferred_type", None) == "string" else None


def rows_to_draw(labels: Integers) -> Integers:
    """A seeded sample in proportion to the clusters' sizes, in which no cluster is lost."""
    if len(labels) <= _MOST_DRAWN:
        return np.arange(len(labels))
    labels = labels + 1  # noise is sampled as one more cluster
    sizes = np.bincount(labels)
    least = min(_MOST_DRAWN // len(sizes), _LEAST_A_CLUSTER)
    rates = np.maximum(_MOST_DRAWN / len(labels), least / np.maximum(sizes, 1))
    chosen = np.random.default_rng(0).random(len(labels)) < rates[labels]
    member = np.empty(len(sizes), np.intp)
    member[labels] = np.arange(len(labels))
    chosen[member[sizes > 0]] = True
    return np.flatnonzero(chosen)


def check_lengths(count: int, **given: Any) -> None:
    for name, values in given.items():
        if values is not None and len(values) != count:
            raise CoveyError(f"there are {count:,} rows, but {len(values):,} {name}")
