"""The one test of any clustering: whether the rows thin out at its borders.

Each row is tied to its nearest neighbours, and more strongly where the rows are dense. A border is
real if it cuts far fewer ties than a parallel cut through the middle of the cluster on either side
would. That is Chameleon's relative interconnectivity (Karypis, Han and Kumar 1999), with a bar
that allows for chance. It assumes no shape, so it weighs k-means and trees alike.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey.hierarchy.neighbors import nearest_neighbors
from covey.hierarchy.spanning import spanning_tree
from covey.kernels.graph.ties import cut_inside, weigh_ties
from covey.points import Workers
from covey.points.arrays import Floats, Integers, frozen
from covey.selection.cloud import Cloud

# Chance makes no gaps among evenly spaced rows, so those need fewer ties, which see finer gaps.
_FEWEST_TIES, _MOST_TIES = 6, 12
# A tie reaches at least as far as this neighbour of either row, so it is weak among sparse rows.
_CORE = 10
_MOST_CLUSTERS = 1_000  # beyond that, a sample has too few rows in each to show a border
_BORDERS = 3  # each cluster's strongest ones
# How much the logarithm of the density differs between neighbours that were scattered at random.
_RANDOM_ROUGHNESS = 0.62
# A row whose neighbours are this many times as far as both its cluster's usual ones and the cloud
# is wide, such as a code for "no data", would put the cluster's middle where it has no rows.
_LOST = 100


class Texture(NamedTuple):
    """How the rows lie, seen from close up."""

    dimension: float
    """In how many directions a row's neighbours spread: 1 along a curve."""
    roughness: float
    """How unevenly they are spaced, from 0 on a lattice to 1 if they fell at random."""


class Bar(NamedTuple):
    """By how much, as a logarithm, a border's ties must fall short of an inner cut's."""

    fixed: float
    chance: float
    """In standard errors of the inner cut's ties."""


class Join(NamedTuple):
    """Two groups of clusters, and the weakest border between them."""

    margin: float
    """By how much that border passes the bar."""
    information: float
    """What telling the two apart says about a row: the fall in entropy if they are joined."""


@dataclass(frozen=True, eq=False)
class Borders:
    """The borders between the neighbouring clusters of one clustering."""

    shares: Floats
    """Each cluster's share of the rows."""
    sides: Integers
    """(2, borders) the clusters that meet at each."""
    contrasts: Floats
    """(2, borders) the logarithm of a side's inner ties over the border's."""
    errors: Floats
    """(2, borders) the standard error of that."""

    def joins(self, bar: Bar) -> list[Join]:
        """The k - 1 steps that join all the clusters, weakest border first."""
        margins = (self.contrasts - bar.chance * self.errors).min(axis=0) - bar.fixed
        order = np.argsort(margins, kind="stable")
        borders = list(zip(margins[order].tolist(), *self.sides[:, order].tolist(), strict=True))
        # Clusters that no chain of borders links are as far apart as can be.
        borders += [(math.inf, 0, cluster) for cluster in range(1, len(self.shares))]
        shares, parents, joins = self.shares.tolist(), list(range(len(self.shares))), []
        for margin, a, b in borders:
            while parents[a] != a:
                a = parents[a]
            while parents[b] != b:
                b = parents[b]
            if a != b:
                lost = _entropy(shares[a]) + _entropy(shares[b]) - _entropy(shares[a] + shares[b])
                joins.append(Join(margin, lost))
                parents[b], shares[a] = a, shares[a] + shares[b]
        return joins


def _entropy(share: float) -> float:
    return -share * math.log(share) if share else 0.0


@dataclass(frozen=True, eq=False)
class Graph:
    """A cloud's points, each tied to its nearest neighbours."""

    cloud: Cloud
    lists: Integers
    squares: Floats
    """The squared distances along `lists`."""
    radii: Floats
    """The squared distances to the nearest `_CORE` neighbours."""
    bridges: Integers
    """(2, n - 1) the ends of a spanning tree's edges, which tie clusters that no list does."""
    bridge_squares: Floats
    texture: Texture

    @classmethod
    def of(cls, cloud: Cloud, workers: Workers) -> "Graph":
        points = frozen(np.ascontiguousarray(cloud.points))
        near = nearest_neighbors(points, max(_CORE, _MOST_TIES), 2, workers)
        radii = np.maximum(near.distances**2, 1e-150)
        texture = _texture(near.rows, radii)
        ties = round(_FEWEST_TIES + (_MOST_TIES - _FEWEST_TIES) * texture.roughness**2)
        tree = spanning_tree(points, 2.0, workers)
        return cls(
            cloud=cloud,
            lists=np.ascontiguousarray(near.rows[:, :ties]),
            squares=np.ascontiguousarray(radii[:, :ties]),
            radii=radii[:, :_CORE],
            bridges=np.array([tree.lower, tree.higher]),
            bridge_squares=tree.lengths**2,
            texture=texture,
        )

    def borders(self, labels: Integers) -> Borders:
        """`labels` has one for each row of the cloud's sample."""
        labels = labels[self.cloud.sources]
        labels = (np.cumsum(np.bincount(labels) > 0) - 1).take(labels)
        sizes, shares = np.bincount(labels), np.bincount(labels, self.cloud.weights)
        if not 1 < len(sizes) <= _MOST_CLUSTERS:
            chain = np.array([np.arange(len(sizes) - 1), np.arange(1, len(sizes))])
            unproven = np.full(chain.shape, -np.inf)
            return Borders(shares / shares.sum(), chain, unproven, np.zeros(chain.shape))
        # A small cluster's density shows in fewer neighbours: the others are not its own.
        ranks = np.clip(sizes - 2, 0, self.radii.shape[1] - 1).take(labels)
        floors, most = self.radii[np.arange(len(labels)), ranks], self.lists.shape[1]
        ties, across = self._ties(labels, floors, len(sizes))
        sides = _strongest(across, sizes)
        usual = np.exp(-np.bincount(labels, np.log(floors)) / sizes)
        near = np.flatnonzero(floors * np.minimum(usual, 1).take(labels) <= _LOST**2)
        weights, numbers = self._inner_cuts(labels, near, ties, sides)
        # A cut that falls into a gap within its cluster counts as one across a mere chain of rows.
        least = np.minimum(most**2 / 4, sizes * (sizes - 1) / 4)[sides]
        weights = np.maximum(weights, least * usual[sides] / 2)
        numbers = np.maximum(numbers, least / 2)
        with np.errstate(divide="ignore"):
            contrasts = np.log(weights) - np.log(across[tuple(sides)])
        # With m ties a row, moving one row changes about m squared ties: those are one count.
        errors = self.texture.roughness / np.sqrt(numbers / most**2 + 0.1)
        return Borders(shares / shares.sum(), sides, contrasts, errors)

    def _ties(self, labels: Integers, floors: Floats, k: int) -> tuple[Floats, Floats]:
        """The ties within clusters, and the total between each two clusters."""
        ties, across = np.empty(self.lists.shape), np.zeros((k, k))
        weigh_ties(self.lists, self.squares, floors, labels, ties, across)
        crossing = np.flatnonzero(labels[self.bridges[0]] != labels[self.bridges[1]])
        ends = self.bridges[:, crossing]
        reaches = np.maximum(self.bridge_squares[crossing], floors[ends].max(axis=0))
        np.add.at(across, tuple(labels[ends]), 1 / reaches)
        return ties, across + across.T

    def _inner_cuts(
        self, labels: Integers, rows: Integers, ties: Floats, sides: Integers
    ) -> Floats:
        """(2, 2, borders) the weight and the number of the ties that each side's cuts meet.

        The cuts go through the middle of each cluster's `rows`.
        """
        points = frozen(np.ascontiguousarray(self.cloud.points))
        sizes = np.bincount(own := labels.take(rows))
        members = rows.take(np.argsort(own.astype(np.min_scalar_type(len(sizes))), kind="stable"))
        starts = np.append(0, sizes.cumsum())
        centers = np.add.reduceat(points.take(members, axis=0), starts[:-1]) / sizes[:, None]
        directions = np.tile(centers[sides[0]] - centers[sides[1]], (2, 1))
        # Any direction serves where one cluster is centred on the other.
        directions[~directions.any(axis=1)] = 1
        places, out = np.zeros(len(labels)), np.empty((sides.size, 2))
        cut_inside(
            points, self.lists, ties, members, starts, sides.ravel(), directions, places, out
        )
        return out.T.reshape(2, *sides.shape)


def _strongest(across: Floats, sizes: Integers) -> Integers:
    """The borders to test. A few stray rows have only one, so they never bridge two groups."""
    ranks = np.argsort(np.argsort(-across, axis=1, kind="stable"), axis=1)
    bridging = (ranks > 0) & (sizes[:, None] < np.minimum(sizes / 4, _CORE))
    tested = (np.minimum(ranks, ranks.T) < _BORDERS) & (across > 0) & ~(bridging | bridging.T)
    return np.array(np.nonzero(np.triu(tested)))


def _texture(neighbors: Integers, squares: Floats) -> Texture:
    if squares.shape[1] < _CORE:
        return Texture(2, 1)
    # The maximum-likelihood dimension (Levina and Bickel 2004), from the second neighbour on.
    growth = np.log(squares[:, _CORE - 1] / squares[:, 1]).mean() / 2
    dimension = sum(1 / rank for rank in range(2, _CORE)) / max(growth, 0.01)
    densities = np.log(squares[:, 1]) * -dimension / 2
    change = np.median(np.abs(densities - densities[neighbors[:, 3]]))
    return Texture(max(dimension, 1), min(float(change) / _RANDOM_ROUGHNESS, 1))
