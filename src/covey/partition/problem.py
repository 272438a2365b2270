"""What is to be minimised: the rows, the distance, and the kind of centre."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from covey.distances import Distance
from covey.kernels.distance.screen import Screen, close_up, grain
from covey.partition import passes
from covey.partition.medians import medians
from covey.partition.passes import Query, Tally
from covey.points import HeldPoints, Points, Shard, Workers
from covey.points.arrays import Floats, Integers
from covey.points.shard import Recipe, middle_of

BOUNDS_BYTES = 2**27
_MOST_COPIED = 2**29  # values: more may well be mapped from a file that is larger than memory


@dataclass(frozen=True)
class Problem:
    points: Points
    distance: Distance
    center: str
    screen: Screen
    weight_unit: float = 1.0  # the caller's weights, over those of `points`
    textbook: bool = False  # a search has no use for its rounding, which sums every row each round

    @classmethod
    def of(
        cls, points: Points, distance: Distance, center: str, starts: Floats | None = None
    ) -> "Problem":
        """With a screen that holds the rows and starts, and weights that cannot overflow a sum."""
        points, unit = points.reweighted()
        return cls(points, distance, center, points.screen(distance.p, starts), unit)

    @property
    def shard(self) -> Shard:
        """The rows, where they are all in this process."""
        assert isinstance(self.points, HeldPoints)
        return self.points.shard

    def on(self, rows: Floats, weights: Floats | None) -> "Problem":
        """The same problem on some of its rows."""
        workers = Workers(self.points.workers.threads)
        return replace(self, points=HeldPoints(rows, weights, Recipe(), workers))

    def query(self, centers: Floats) -> Query:
        return Query(self.screen, centers, self._room, self.textbook)

    @cached_property
    def _room(self) -> int:
        points = self.points
        copy = isinstance(points, HeldPoints) and points.count * points.width <= _MOST_COPIED
        return BOUNDS_BYTES // points.count + (4 * points.width if copy else 0)

    def tally(self, centers: Floats) -> Tally:
        """Assign every row to its nearest centre."""
        return reduce(Tally.joined, self.points.each(passes.tally, self.query(centers)))

    def labels(self, centers: Floats) -> Integers:
        parts = self.points.each(passes.labels, self.query(centers))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def dense(self, centers: Floats) -> Floats:
        """The centres as a result holds them."""
        return centers

    def shift(self, old: Floats, new: Floats) -> float:
        """The sum of the centres' squared moves."""
        gaps = new - old
        return float(np.einsum("ij,ij->", gaps, gaps))

    def recenter(self, centers: Floats, tally: Tally) -> Floats:
        """The centre of each cluster that `centers` made. An empty one restarts at a far row."""
        empty = tally.mass <= 0
        if self.center == "median":
            updated = medians(self.shard, passes.labels(self.shard, self.query(centers)), centers)
        else:
            updated = tally.means
        if self.distance.spherical:
            updated = self.distance.project(updated)
            empty |= ~updated.any(axis=1)
        if np.count_nonzero(empty):
            means, query, placed = updated, self.query(centers), updated[:0]
            updated = updated.copy()
            for cluster in np.flatnonzero(empty):
                replies = self.points.each(passes.farthest, query, means, placed)
                updated[cluster] = max(replies, key=lambda reply: reply[0])[1]
                placed = np.vstack([placed, updated[cluster]])
        return np.asarray(updated)

    def squared_errors(self, centers: Floats) -> Floats:
        """Each cluster's squared error, in the rows' own units."""
        with np.errstate(over="ignore"):
            return self._errors(centers, 1.0, True) * self.weight_unit

    def costs(self, centers: Floats) -> Floats:
        """Each cluster's share of what a search lowers, in units that keep it within float64."""
        return self._errors(centers, *self.cost_units)

    def cost(self, centers: Floats) -> float:
        return float(self.costs(centers).sum())

    def _errors(self, centers: Floats, scale: float, squared: bool) -> Floats:
        replies = self.points.each(passes.errors, self.query(centers), scale, squared)
        return replies[0] if len(replies) == 1 else np.sum(replies, axis=0)

    def sees(self, cost: float) -> bool:
        """Whether the frame is fine enough to search on from centres that leave this cost."""
        return cost > self.points.count * grain(self.screen) ** (2 if self.center == "mean" else 1)

    def focused(self, centers: Floats) -> "Problem | None":
        """The problem in a frame that suits what these centres leave, if that is a finer one.

        Beside a no-data value of 1e38, a frame that holds every row shows the others as one point.
        """
        replies = self.points.each(passes.farthest, self.query(centers), centers, centers[:0])
        radius = max(distance for distance, _ in replies)
        if not 0 < radius * float(self.screen.scale) < grain(self.screen):
            return None
        screen = close_up(self.screen, middle_of(centers), radius)
        if screen.scale <= self.screen.scale:
            return None
        self.points.each(passes.forget)
        return replace(self, screen=screen)

    @property
    def cost_units(self) -> tuple[float, bool]:
        """The scale of a row's distance, and whether it is squared."""
        return float(self.screen.scale), self.center == "mean"
