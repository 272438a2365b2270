"""Centres that each move to the mean of the rows that they have been nearest to."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from covey.distances import Distance
from covey.kernels.distance.packing import stage_rows
from covey.kernels.distance.screen import Screen
from covey.kernels.kmeans import hamerly, running
from covey.kernels.simd.access import aligned
from covey.partition.streaming.batch import Batch
from covey.points import Workers
from covey.points.arrays import Floats, Integers, frozen
from covey.points.shard import middle_of
from covey.points.source import screen_for
from covey.points.sparse import Sparse

# The screen is made for this many times the range seen, so that it seldom has to be made again.
_SPARE_RANGE = 4


class RunningMeans(ABC):
    mass: Floats
    """The weight of the rows that each mean stands for."""

    @property
    @abstractmethod
    def centers(self) -> Floats:
        """A copy of the means, or under a spherical distance of their directions."""

    @abstractmethod
    def absorb(self, batch: Batch, workers: Workers) -> float:
        """Add each row to the mean of its nearest centre. Returns the rise in the squared error."""


class DenseMeans(RunningMeans):
    """It keeps its screen, staged centres and workspaces, since a batch may be a single row."""

    def __init__(self, means: Floats, mass: Floats, distance: Distance) -> None:
        self.distance, self.mass = distance, np.array(mass, np.float64)
        means = np.array(means, np.float64, order="C")
        staged = aligned((len(means), means.shape[1] + 1), np.float32)
        moved = np.zeros(len(means), np.int32)
        self._state = running.Running(means, distance.project(means), staged, self.mass, moved)
        self._screen: Screen | None = None
        self._range, self._idle = (0.0, 0.0), list[Any]()

    def __reduce__(self) -> tuple[Any, ...]:
        return DenseMeans, (self.means, self.mass, self.distance)

    @property
    def means(self) -> Floats:
        return frozen(self._state.means)

    @property
    def centers(self) -> Floats:
        return np.array(self._state.centers)

    def absorb(self, batch: Batch, workers: Workers) -> float:
        rows, weights = frozen(batch.rows), frozen(batch.weights)
        state, centers = self._state, frozen(self._state.centers)
        screen, (k, width) = self._screen_for(batch), centers.shape
        labels, margins = np.zeros(len(rows), np.int32), np.zeros(len(rows), np.float32)
        losses, rises = np.zeros(k, np.float32), np.zeros(k)

        def assign(start: int, stop: int) -> None:
            try:
                space = self._idle.pop()
            except IndexError:
                space = hamerly.workspace(k, width)
            hamerly.assign(
                screen, rows, start, stop, centers, state.staged, losses, labels, margins, space
            )
            self._idle.append(space)

        def update(start: int, stop: int) -> None:
            spherical = self.distance.spherical
            running.absorb(screen, rows, weights, labels, state, spherical, start, stop, rises)

        workers.run(assign, workers.spans(len(rows), (k + 8) * (width + 8) / 16))
        # Every span of clusters reads all the labels, which only wide rows make up for.
        workers.run(update, workers.spans(k, rows.size / k if width >= 64 else 0))
        return float(rises.sum())

    def _screen_for(self, batch: Batch) -> Screen:
        """One whose frame holds the batch and the centres, and so every mean of them."""
        screen, (low, high) = self._screen, self._range
        fits = low <= batch.low and batch.high <= high
        if screen is not None and fits and screen.origin.dtype == batch.rows.dtype:
            return screen
        centers, dtype = frozen(self._state.centers), batch.rows.dtype
        low, high = min(batch.low, float(centers.min())), max(batch.high, float(centers.max()))
        most, spare = float(np.finfo(dtype).max), (high - low) * _SPARE_RANGE / 2
        self._range = low - spare, high + spare
        middle = middle_of(centers).clip(-most, most).astype(dtype)
        self._screen = screen = screen_for(self.distance.p, [(middle, *self._range)])
        stage_rows(screen, centers, 0, len(centers), self._state.staged)
        return screen


class SparseMeans(RunningMeans):
    """It keeps sums, a line for each column, so that a row costs only its own entries."""

    def __init__(self, means: Floats, mass: Floats, distance: Distance) -> None:
        self.distance, self.mass = distance, np.array(mass, np.float64)
        self._sums = np.multiply(means.T, self._divisors, order="C")
        self._squares = np.einsum("ij,ij->j", self._sums, self._sums)

    @property
    def _divisors(self) -> Floats:
        """A cluster without mass keeps its start in place of a sum."""
        return np.where(self.mass > 0, self.mass, 1)

    @property
    def centers(self) -> Floats:
        return self.distance.project(np.divide(self._sums.T, self._divisors[:, None], order="C"))

    def absorb(self, batch: Batch, workers: Workers) -> float:
        (starts, columns, values, squares), weights = batch.rows.csr, batch.each_weight
        k, labels = len(self.mass), self._nearest(batch.rows, workers)
        added = np.bincount(labels, weights, k)
        if (first := (added > 0) & (self.mass == 0)).any():
            self._sums *= ~first
            self._squares[first] = 0
        explained = self._squares / self._divisors

        entries = np.diff(starts)
        clusters, steps = np.repeat(labels, entries), values * np.repeat(weights, entries)
        cells, sums = columns * np.int64(k) + clusters, self._sums.reshape(-1)
        before = sums.take(cells)
        np.add.at(sums, cells, steps)
        # A cell's square grows by (after - before) (after + before), and its steps share that.
        self._squares += np.bincount(clusters, steps * (before + sums.take(cells)), k)
        self.mass += added
        gained = (self._squares / self._divisors - explained).sum()
        return float((squares * weights).sum() - gained)

    def _nearest(self, rows: Sparse, workers: Workers) -> Integers:
        if self.distance.spherical:
            shrink, sizes = 1 / np.sqrt(np.where(self._squares > 0, self._squares, 1)), 0.0
        else:
            shrink, sizes = 1 / self._divisors, self._squares / self._divisors**2

        def assign(start: int, stop: int) -> Integers:
            some = rows if stop - start == len(rows) else rows[start:stop]
            return np.asarray((sizes - 2 * shrink * (some.to_scipy() @ self._sums)).argmin(axis=1))

        return np.concatenate(workers.run(assign, rows.spans(workers, 4 * len(shrink))))
