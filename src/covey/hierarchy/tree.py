"""What `hac` returns: the merges, and the cuts and errors that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from covey.clustering import Method
from covey.display import html_table
from covey.distances import Distance
from covey.errors import CoveyError, TooFewRows, whole_number
from covey.hierarchy import strays
from covey.hierarchy.cut import Cut, largest_first
from covey.hierarchy.dendrogram import Dendrogram
from covey.hierarchy.edges import Edges, scipy_matrix
from covey.hierarchy.levels import Levels, find_levels, rounding_of
from covey.hierarchy.newick import newick
from covey.hierarchy.node_errors import QUICK_WORK, PairErrors, RowErrors, node_errors_of
from covey.immutable import Immutable
from covey.linkages import LINKAGES, Update
from covey.points import Workers
from covey.points.arrays import Floats, Integers, Names, frozen
from covey.rows import Rows, load_rows


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy(Immutable):
    """n - 1 merges that take n rows to one cluster. What is costly is worked out on first use."""

    method: Method
    linkage: str
    columns: Names
    nodes: Dendrogram
    _edges: Edges
    _data: Any  # Rows; or a Dask array or condensed distances, made into Rows only if needed
    _workers: Workers
    _cores: Floats | None = None
    _notices: tuple[str, ...] = ()

    @property
    def n(self) -> int:
        """The number of rows."""
        return self.nodes.count

    @property
    def distance(self) -> Distance:
        return self.method.distance

    @property
    def weights(self) -> Floats | None:
        return self.nodes.weights

    @cached_property
    def heights(self) -> Floats:
        """The distance at each merge, in merge order."""
        return frozen(self.distance.from_lengths(self._edges.lengths))

    @cached_property
    def ceilings(self) -> Floats:
        """The least threshold that makes each merge: the highest of it and those before it.

        These are the heights, unless those fall, as they can under centroid and median linkage,
        and under Ward's with a connectivity.
        """
        return frozen(np.maximum.accumulate(self.heights))

    @cached_property
    def core_distances(self) -> Floats | None:
        """Under robust linkage, the radius about each row that holds `neighbors` rows."""
        return None if self._cores is None else frozen(self.distance.from_lengths(self._cores))

    @cached_property
    def merges(self) -> Integers:
        """One row (a, b, new) for each merge. Rows are clusters 1 .. n, and new ones follow."""
        new = np.arange(self.n + 1, 2 * self.n)
        return frozen(np.column_stack([self.nodes.children[:, :2] + 1, new]))

    @property
    def merge_sizes(self) -> Integers:
        """The number of rows in the cluster that each merge makes."""
        return frozen(self.nodes.sizes[self.n :])

    @property
    def leaf_order(self) -> Integers:
        """The rows, from 0, as a dendrogram shows them from left to right."""
        return frozen(self.nodes.order)

    @cached_property
    def fitted(self) -> Rows:
        """The rows that were clustered."""
        return load_rows(self._data, self.distance, self._workers)

    @property
    def rows(self) -> Floats | None:
        """The rows' coordinates in float64, as the distance prepares them, if they have any."""
        return None if self.distance.given else self.fitted.coordinates

    @property
    def distances(self) -> Floats | None:
        """The square matrix of precomputed distances, if that is what was given."""
        return self.fitted.values if self.distance.given else None

    @cached_property
    def _node_errors(self) -> RowErrors | PairErrors:
        return node_errors_of(self.nodes, self.fitted, self._workers)

    @cached_property
    def squared_errors(self) -> Floats:
        """The squared error after 0, 1, .. n - 1 merges."""
        with np.errstate(over="ignore"):
            return frozen(np.cumsum(np.append(0.0, self._node_errors.rises())))

    def error_curve(self, most: int = 30) -> tuple[Integers, Floats]:
        """Falling numbers of clusters and their errors: all, or about `most` where all are slow."""
        if self._node_errors.work <= QUICK_WORK or "squared_errors" in vars(self):
            return np.arange(self.n, 0, -1), self.squared_errors
        ks = np.unique(np.geomspace(1, self.n, most).round().astype(np.int64))[::-1]
        return ks, np.array(
            [self._node_errors.errors(self.nodes.roots(self.n - k)).sum() for k in ks]
        )

    @cached_property
    def levels(self) -> Levels:
        """Every cut that a threshold can give."""
        slack = rounding_of(self.rows, self._edges, self.distance)
        if LINKAGES[self.linkage].update is Update.WARD:
            slack *= np.sqrt(self.nodes.masses[self.n :] / 2)
        return find_levels(self.ceilings, slack)

    @property
    def notices(self) -> tuple[str, ...]:
        """What is worth knowing about the tree, such as that its merges all tie."""
        ks, thresholds = self.levels.ks, self.levels.thresholds
        if len(ks) != 2 or ks[0] < 3 or self._falls(self.n - 2):
            return self._notices
        return (
            *self._notices,
            f"All {ks[0] - 1:,} merges{'' if ks[0] == self.n else ' of distinct rows'} tie at "
            f"{thresholds[1]:.6g}, so a threshold gives {ks[0]:,} clusters or 1.",
        )

    def _falls(self, merge: int) -> bool:
        """Whether a merge is lower than an earlier one, by more than rounding."""
        return bool(self.heights[merge] < self.ceilings[merge] * (1 - 1e-9))

    def cut(
        self,
        k: int | None = None,
        threshold: float | None = None,
        min_size: int = 1,
        noise: bool = False,
    ) -> Cut:
        """Exactly `k` clusters, or those left after every merge at or below `threshold`.

        With `min_size`, only groups of that many rows count as clusters. The other rows join one
        of those, or with `noise` are given the label -1.
        """
        if (k is None) == (threshold is None):
            raise CoveyError("a cut needs either k or threshold, and not both")
        method = self.method.but(min_size=whole_number("min_size", min_size), noise=noise)
        if k is not None:
            groups, notices = self._groups_for(whole_number("k", k), min_size)
        else:
            groups, notices = self._groups_at(threshold, min_size), ()
        cut = self._cut_of(groups, method, notices)
        if cut.sizes.sum() == self.n:
            return cut
        if noise:
            return strays.as_noise(cut)
        if self._spanning:
            return strays.joined_along(cut, self._edges, self._workers)
        return strays.joined_as_new(cut, self._workers)

    def most_groups(self, min_size: int = 1) -> int:
        """The largest k that `cut` can give with this `min_size`."""
        if self._spanning:
            return len(self.nodes.splits(min_size)) + 1 if min_size <= self.nodes.support[-1] else 0
        return int(self.nodes.real_groups(min_size).max())

    @property
    def _spanning(self) -> bool:
        return LINKAGES[self.linkage].update is Update.LEAST

    def _groups_at(self, threshold: object, min_size: int) -> Integers:
        if (
            isinstance(threshold, bool)
            or not isinstance(threshold, Real)
            or not float(threshold) >= 0
        ):
            raise CoveyError(f"threshold must be a number of at least 0, not {threshold!r}")
        roots = self.nodes.roots(self.n - self.levels.k_at(float(threshold)))
        if (largest := int(self.nodes.support[roots].max())) < min_size:
            raise CoveyError(
                f"at threshold {float(threshold):g} the largest group has {largest:,} of the "
                f"{min_size:,} rows that a cluster needs; raise the threshold or lower min_size"
            )
        return roots[self.nodes.support[roots] >= min_size]

    def _groups_for(self, k: int, min_size: int) -> tuple[Integers, tuple[str, ...]]:
        """The nodes that count as the k groups, and a notice if a tie decided them."""
        nodes = self.nodes
        if k > np.count_nonzero(nodes.masses[: self.n]):
            raise TooFewRows(k, int(self.levels.ks[0]))
        if min_size == 1:
            return nodes.roots(self.n - k), self._tie_notices(k)
        if not (most := self.most_groups(min_size)):
            raise CoveyError(f"there are fewer than {min_size:,} rows in all; lower min_size")
        if most < k:
            raise CoveyError(
                f"no cut has {k:,} groups of at least {min_size:,} rows; the most is "
                f"{most:,}, so lower k or min_size"
            )
        if not self._spanning:
            roots = nodes.roots(int(np.flatnonzero(nodes.real_groups(min_size) == k)[-1]))
            return roots[nodes.support[roots] >= min_size], self._tie_notices(len(roots))
        made, unmade = np.split(nodes.splits(min_size), [most - k])
        tied = 1 < k < most and self.n - self.levels.k_at(self.heights[made[-1]]) > unmade[0]
        return nodes.parted(unmade), self._tie_notices(self.n - int(unmade[0])) if tied else ()

    def _cut_of(self, groups: Integers, method: Method, notices: tuple[str, ...]) -> Cut:
        """The clusters under these nodes. Any other row is labelled -1."""
        nodes, errors, last = self.nodes, self._node_errors, int(groups.max()) - self.n
        order = largest_first(nodes.masses[groups], nodes.lowest_rows(groups))
        return Cut(
            threshold=float(self.ceilings[last]) if last >= 0 else 0.0,
            labels=nodes.labels(groups, np.argsort(order)),
            sizes=nodes.sizes[groups[order]],
            centers=errors.centers(groups[order]),
            cluster_errors=errors.errors(groups[order]),
            linkage=self.linkage,
            method=method,
            columns=self.columns,
            notices=notices,
            fitted=self.fitted,
            weights=self.weights,
        )

    def _tie_notices(self, k: int) -> tuple[str, ...]:
        ks = self.levels.ks
        level = len(ks) - int(np.searchsorted(ks[::-1], k, side="right"))
        if ks[level] == k:
            return ()
        options = f"{ks[level - 1]:,} clusters or {ks[level]:,}" if level else f"at most {ks[0]:,}"
        if self._falls(self.n - k):
            return (
                f"The next merge is lower, at {self.heights[self.n - k]:.6g}, than one that this "
                f"cut made, so no threshold gives {k:,} clusters; one gives {options}.",
            )
        return (
            f"This cut falls inside a tie at height {self.levels.thresholds[level]:.6g}, so the "
            f"order of the rows decided it; a threshold gives {options}.",
        )

    def to_scipy(self) -> Floats:
        """The linkage matrix that `scipy.cluster.hierarchy` works with."""
        return scipy_matrix(self.nodes.children, self.heights)

    def to_newick(self, names: Sequence[object] | None = None) -> str:
        """The tree as Newick text, with the rows called by `names`, or by number from 1."""
        return newick(self.nodes, self.ceilings, names)

    def __repr__(self) -> str:
        top = f", highest merge={self.ceilings[-1]:.6g}" if self.n > 1 else ""
        return f"Hierarchy(rows={self.n}, linkage={self.linkage!r}, distance={self.distance}{top})"

    def _repr_html_(self) -> str:
        last = range(self.n - 2, max(self.n - 12, -1), -1)
        return html_table(
            f"The last merges of {self.n:,} rows: {self.method}",
            ["clusters left", "a", "b", "new", "height", "rows"],
            ((self.n - 1 - i, *self.merges[i], self.heights[i], self.merge_sizes[i]) for i in last),
            self.notices,
        )
