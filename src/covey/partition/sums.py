"""A shard's sums of each cluster's rows, which follow only the rows that change their labels."""

from abc import ABC, abstractmethod

import numpy as np

from covey.kernels.kmeans import sums, wide_sums
from covey.points import Shard
from covey.points.arrays import Floats, Integers
from covey.points.nearest import Hamerly, Tracker
from covey.points.workers import fixed_spans

# Up to this many values, sum as the textbook does, so that even its rounding is reproduced.
_TEXTBOOK_VALUES = 16384


class RunningSums(ABC):
    """The bits of the means depend on the rows and the labels they have had, never on threads."""

    def __init__(self, shard: Shard, k: int, parts: int) -> None:
        count, width = shard.rows.shape
        high, low = np.zeros((2, parts, k, width + 1))
        self.sums = sums.Sums(
            high=high,
            low=low,
            rounded=np.zeros(parts * k, bool),
            sizes=np.zeros((parts, k), np.int64),
            fingerprints=np.zeros(parts, np.uint64),
            labels=np.full(count, -1, np.int32),
        )

    @abstractmethod
    def means(
        self, shard: Shard, tracker: Tracker, centers: Floats | None, textbook: bool
    ) -> tuple[Floats, Floats]:
        """Each cluster's mean and mass, once the tracker has followed `centers`, if given."""

    @property
    def sizes(self) -> Integers:
        sizes = self.sums.sizes
        return sizes[0].copy() if len(sizes) == 1 else sizes.sum(axis=0)  # type: ignore[no-any-return]

    @property
    def fingerprint(self) -> int:
        return sum(self.sums.fingerprints.tolist()) % 2**64


class ByRows(RunningSums):
    """Threads take fixed parts of the rows, and each part has its own sums."""

    def __init__(self, shard: Shard, tracker: Tracker, k: int) -> None:
        count, width = shard.rows.shape
        self.spans = fixed_spans(count, 8 * width + 40, most=max(min(count // (16 * k), 16), 1))
        super().__init__(shard, k, len(self.spans))
        # One pass does both jobs, unless so few spans would leave threads idle.
        wanted = len(tracker.spans)
        enough = len(self.spans) >= max(min(wanted, shard.workers.threads), wanted / 2)
        if enough and isinstance(tracker, Hamerly):
            tracker.spans = self.spans

    def means(
        self, shard: Shard, tracker: Tracker, centers: Floats | None, textbook: bool
    ) -> tuple[Floats, Floats]:
        rows, weights, labels = shard.rows, shard.weights, tracker.labels
        textbook &= rows.size <= _TEXTBOOK_VALUES

        def update(part: int) -> None:
            start, stop = self.spans[part]
            for afresh in (textbook, True):
                if not sums.update_part(
                    rows, weights, shard.first, labels, self.sums, part, start, stop, afresh
                ):
                    break

        together = centers is not None and tracker.spans is self.spans
        if centers is not None:
            tracker.follow(shard, centers, update if together else None)
        if not together:
            shard.workers.map(update, range(len(self.spans)))
        means, mass = np.empty(tracker.centers.shape), np.empty(len(tracker.centers))
        spread = np.zeros(means.shape if textbook else (0, 0))
        sums.take_means(rows, self.sums, means, mass, spread)
        return means, mass


class ByClusters(RunningSums):
    """Threads take clusters, and there is one set of sums: best where that set is large."""

    def __init__(self, shard: Shard, k: int) -> None:
        super().__init__(shard, k, 1)
        self.last = np.zeros((k, shard.rows.shape[1])), np.zeros(k)

    def means(
        self, shard: Shard, tracker: Tracker, centers: Floats | None, textbook: bool
    ) -> tuple[Floats, Floats]:
        if centers is not None:
            tracker.follow(shard, centers)
        return self.follow(shard, tracker.labels)

    def follow(self, shard: Shard, labels: Integers) -> tuple[Floats, Floats]:
        k, width = self.last[0].shape
        moved = np.flatnonzero(labels != self.sums.labels)
        moves = wide_sums.Moves(np.empty(k + 2, np.int64), np.empty(2 * len(moved), np.int64))
        wide_sums.list_moves(moved, shard.first, labels, self.sums, moves)
        means, mass = np.empty((k, width)), self.last[1].copy()

        def update(start: int, stop: int) -> None:
            wide_sums.update_clusters(
                shard.rows, shard.weights, self.sums, moves, start, stop, self.last[0], means, mass
            )

        shard.workers.run(update, shard.workers.spans(k, 8 * width * (1 + 2 * len(moved) / k)))
        self.last = means, mass
        return means, mass


def running_sums(shard: Shard, tracker: Tracker) -> RunningSums:
    k, width = tracker.centers.shape
    large = width >= 64 and k * width > _TEXTBOOK_VALUES and shard.rows.size > _TEXTBOOK_VALUES
    return ByClusters(shard, k) if large else ByRows(shard, tracker, k)
