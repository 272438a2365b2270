"""The plan of a stream: hold the first rows, start from them, then follow the rest.

Following is Sculley's mini-batch k-means (2010). Where that restarts unused centres at random,
this watches the error. When new rows fit far worse than old ones did, it looks for better centres
on a summary: the latest rows, and the means of all before them (Bradley et al. 1998).
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from covey.distances import Distance
from covey.errors import CoveyError
from covey.partition.streaming import review
from covey.partition.streaming.batch import Batch
from covey.partition.streaming.fading import Epoch
from covey.partition.streaming.means import DenseMeans, RunningMeans, SparseMeans
from covey.points import Workers, as_rows
from covey.points.arrays import Floats, float_type, is_sparse

_ROWS_PER_CLUSTER = 6
_LEAST_WINDOW = 512
_MOST_SEARCHED = 3  # windows: a larger first batch is sampled
_SURPRISING = 3  # times the usual error of a row


@dataclass
class Held:
    """The latest rows, and the clusters as they were before those."""

    summary: Batch | None = None
    error: float = 0.0
    batches: list[Batch] = field(default_factory=list)
    count: int = 0


@dataclass(eq=False)
class Stream:
    k: int
    distance: Distance
    seed: int
    window: int | None = None
    """How many rows to start from, and later to keep."""
    tries: int = 1
    adaptive: bool = True
    """If not, each centre stays the plain mean of the rows that it was given."""

    def __post_init__(self) -> None:
        self.window = max(self.window or max(_ROWS_PER_CLUSTER * self.k, _LEAST_WINDOW), self.k)
        self.seen, self.mass, self.error = 0, 0.0, 0.0
        self.started = False
        self._dtype: Any = None  # of dense rows
        self._sparse, self._weight_unit = False, 1.0
        self._held, self._given = Held(), np.empty((0, 0))
        self._means: RunningMeans | None = None
        self._epoch: Epoch | None = None
        self._faded = np.zeros(self.k)  # mass that no longer holds a mean back, but still counts
        self._absorbed = 0  # of the held batches, before the start
        self._calm = (0, 0.0, 0.0)  # seen, mass and error, when the rows last fitted well

    def centers(self, workers: Workers) -> Floats:
        """Before the start they are worked out on demand, from the rows so far."""
        if not self.started:
            searched = self._calm[0]
            unused = self._means is None or not self._means.mass.all()
            if self.seen > searched and (unused or self.seen >= 2 * searched):
                self._start(workers)
            for batch in self._held.batches[self._absorbed :]:
                self._running.absorb(batch, workers)
            self._absorbed = len(self._held.batches)
        return self._running.centers

    def move_to(self, centers: Any, workers: Workers) -> None:
        """Go on from these centres, each with the mass that it has."""
        centers = as_rows(centers, self.distance, workers, "the starting centres").shard.rows
        if len(centers) != self.k:
            raise CoveyError(f"k is {self.k}, but there are {len(centers)} starting centres")
        self.started, self._given = True, centers.copy()
        if self._means is not None:
            self._place(centers, self._means.mass)
            self.release()

    def release(self) -> None:
        """Let go of the rows that are held."""
        summary = None
        if self._watches and isinstance(running := self._running, DenseMeans) and self.mass:
            means = running.means.astype(self._dtype)
            mass = running.mass + self._faded
            summary = Batch(means, mass, float(means.min()), float(means.max()))
        self._held, self._calm = Held(summary, self.error), (self.seen, self.mass, self.error)

    def checked(self, data: Any, weights: Floats | None, workers: Workers) -> Batch:
        """The rows in the form of the first batch, or in float64 if they are the first in that."""
        if not self.seen:
            self._sparse = is_sparse(data)
        if self._sparse:
            return Batch.sparse(data, weights, self.distance, workers)
        if self._dtype is not np.float64:
            self._dtype = float_type(data.dtype)
        return Batch.dense(data, weights, self.distance, self._dtype, workers)

    def add(self, batch: Batch, workers: Workers) -> float | None:
        """Returns the batch's error for a unit of weight, once the stream has started."""
        if len(batch.weights) or self._weight_unit != 1:
            batch = self._counted(batch)
        if not len(batch.rows):
            return None
        if self.started and self._means is None:
            self._place(self._given, np.zeros(self.k))
        elif self.started and self._is_full:
            self.release()
        mass = float(batch.weights.sum()) if len(batch.weights) else len(batch.rows)
        self.seen, self.mass = self.seen + len(batch.rows), self.mass + mass
        if self._watches or not self.started:
            self._held.batches.append(batch)
            self._held.count += len(batch.rows)
        if not self.started:
            if self._is_full:
                self.start(workers)
            return None
        rise = self._running.absorb(batch, workers)
        self.error += rise
        if self._watches:
            self._adapt(workers)
        return rise / mass

    def start(self, workers: Workers) -> None:
        """Stop waiting for more rows."""
        if not self.started:
            self._start(workers)
            self.started = True
            self.release()

    @property
    def _running(self) -> RunningMeans:
        assert self._means is not None
        return self._means

    @property
    def _watches(self) -> bool:
        """A summary of sparse rows would be dense, and many times their size."""
        return self.adaptive and not self._sparse

    @property
    def _is_full(self) -> bool:
        return self._held.count >= (self.window or 0)

    def _counted(self, batch: Batch) -> Batch:
        """Without the rows of no weight, and with weights near 1, whose sums cannot overflow."""
        if not batch.weights.all():
            batch = batch.take(np.flatnonzero(batch.weights))
        if not self.seen and len(batch.rows):
            self._weight_unit = math.ldexp(0.5, math.frexp(batch.weights.max())[1])
        return batch._replace(weights=batch.each_weight / self._weight_unit)

    def _start(self, workers: Workers) -> None:
        held, seed = Batch.joined(self._held.batches), self.seed + self.seen
        sample, most = held, _MOST_SEARCHED * (self.window or 0)
        if self.seen > most:
            sample = held.take(np.random.default_rng(seed).choice(self.seen, most, replace=False))
        centers = review.first_centers(sample, self.k, self.distance, self.tries, seed, workers)
        self._held.batches, self._absorbed = [held], 1
        self._replay(held, centers, workers)

    def _adapt(self, workers: Workers) -> None:
        running, epoch, seed = self._running, self._epoch, self.seed + self.seen
        assert isinstance(running, DenseMeans) and epoch is not None
        if self._surprised():
            summary = [self._held.summary] if self._held.summary else []
            held = Batch.joined(summary + self._held.batches)
            centers = review.better_centers(held, running.centers, self.distance, seed, workers)
            self._replay(held, centers, workers)
        elif self.seen >= epoch.end:
            share = epoch.share_to_keep(running, self.seen, self.error / self.mass)
            self._faded += running.mass * (1 - share)
            running.mass *= share
            self._epoch = Epoch(running, self.seen)

    def _surprised(self) -> bool:
        """Whether the latest rows fit badly, and have cost more than a whole cluster does."""
        seen, mass, error = self._calm
        if not mass:  # given centres are looked at once, when there are enough rows to judge by
            return self._is_full
        usual, rise = error / mass * (self.mass - mass), self.error - error
        # Centres fit the rows that made them better than new ones, the more so the fewer those are.
        allowed = usual * _SURPRISING * (1 + _ROWS_PER_CLUSTER * self.k / seen)
        return self.seen - seen >= self.k and rise > allowed and rise - usual > error / self.k

    def _replay(self, held: Batch, centers: Floats, workers: Workers) -> None:
        """Give all that is held to these centres, which keep the numbers of those they replace."""
        if self._means is not None:
            centers = review.in_order_of(self._means.centers, centers)
        self._place(centers, np.zeros(self.k))
        self._faded[:] = 0
        self.error = self._held.error + self._running.absorb(held, workers)
        self._calm = self.seen, self.mass, self.error
        if isinstance(running := self._running, DenseMeans):
            self._epoch = Epoch(running, self.seen)

    def _place(self, centers: Floats, mass: Floats) -> None:
        self._given = np.empty((0, 0))
        if self._sparse:
            self._means = SparseMeans(centers, mass, self.distance)
        else:
            self._means = running = DenseMeans(centers, mass, self.distance)
            self._epoch = Epoch(running, self.seen)
