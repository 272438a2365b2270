"""What k-means asks of one shard. Each function runs where the shard is, and replies in brief."""

from typing import NamedTuple

import numpy as np

from covey.kernels.distance.screen import Screen
from covey.kernels.kmeans.errors import measure
from covey.partition.sums import ByClusters, running_sums
from covey.points import Shard
from covey.points.arrays import Floats, Integers
from covey.points.nearest import Tracker, track
from covey.points.pairs import to_partners
from covey.points.workers import fixed_spans


class Query(NamedTuple):
    """The centres that a pass is about."""

    screen: Screen
    centers: Floats
    room: int  # bytes a row, for bounds
    textbook: bool  # whether the means of a few rows must be rounded as the textbook's are


class Tally(NamedTuple):
    """The clusters that some centres make."""

    means: Floats  # (k, d) of their rows, by weight; zeros where there is no mass
    mass: Floats  # the sums of their weights
    sizes: Integers
    fingerprint: int  # a hash of the labels; fingerprints add up over shards
    ties: int  # rows that are equally near to two centres

    def joined(self, other: "Tally") -> "Tally":
        """The tally of two shards together. Equal means stay as they are."""
        mass = self.mass + other.mass
        heavier = (self.mass >= other.mass)[:, None]
        start = np.where(heavier, self.means, other.means)
        towards = np.where(heavier, other.means, self.means)
        share = np.minimum(self.mass, other.mass) / np.where(mass > 0, mass, 1)
        return Tally(
            means=start + (towards - start) * share[:, None],
            mass=mass,
            sizes=self.sizes + other.sizes,
            fingerprint=(self.fingerprint + other.fingerprint) % 2**64,
            ties=self.ties + other.ties,
        )


def tracker_of(shard: Shard, query: Query, *, follow: bool = True) -> Tracker:
    screen, centers, room, _ = query
    tracker: Tracker | None = shard.memo.get("tracker")
    if tracker is None or len(tracker.centers) != len(centers):
        del tracker
        if (guess := shard.memo.pop("guess", None)) is None:
            _forget_clusters(shard)
        tracker = shard.memo["tracker"] = track(shard, screen, centers, room, guess)
    elif follow and _behind(tracker, centers):
        tracker.follow(shard, centers)
    return tracker


def _forget_clusters(shard: Shard) -> None:
    for name in set(shard.memo) - {"sketches"}:
        del shard.memo[name]


def means_of(shard: Shard, labels: Integers, k: int) -> Floats:
    """The means of some clusters. The next pass must be about k centres, and starts from these."""
    _forget_clusters(shard)
    shard.memo.update(guess=labels, sums=ByClusters(shard, k))
    return shard.memo["sums"].follow(shard, labels)[0]  # type: ignore[no-any-return]


def _behind(tracker: Tracker, centers: Floats) -> bool:
    if tracker.centers.base is centers:
        return False
    # Centres that differ mostly do so in any one column, which is far quicker to compare.
    column = centers.shape[1] // 2
    differs = tracker.centers[:, column].tobytes() != centers[:, column].tobytes()
    return differs or not np.array_equal(tracker.centers, centers)


def labels(shard: Shard, query: Query) -> Integers:
    return tracker_of(shard, query).labels.copy()


def tally(shard: Shard, query: Query) -> Tally:
    tracker = tracker_of(shard, query, follow=False)
    if "sums" not in shard.memo:
        shard.memo["sums"] = running_sums(shard, tracker)
    sums = shard.memo["sums"]
    centers = query.centers if _behind(tracker, query.centers) else None
    means, mass = sums.means(shard, tracker, centers, query.textbook)
    return Tally(means, mass, sums.sizes, sums.fingerprint, tracker.ties)


def errors(shard: Shard, query: Query, scale: float, squared: bool) -> Floats:
    """Each cluster's weighted sum of its rows' distances, times `scale` and perhaps squared."""
    return lengths(shard, query, scale, squared, keep=False)[1]


def lengths(
    shard: Shard, query: Query, scale: float, squared: bool, keep: bool = True
) -> tuple[Floats, Floats]:
    """Each row's distance to its centre, times `scale` and perhaps squared, and `errors`."""
    tracker = tracker_of(shard, query)
    count, width = shard.rows.shape
    metric, out = query.screen.metric, np.empty(count if keep else 0)
    clusters = tracker.centers, tracker.labels

    def part(*span: int) -> Floats:
        totals = np.zeros(len(tracker.centers))
        measure(metric, shard.rows, shard.weights, span, *clusters, scale, squared, out, totals)
        return totals

    parts = shard.workers.run(part, fixed_spans(count, 4 * width + 30, most=64))
    return out, parts[0] if len(parts) == 1 else np.sum(parts, axis=0)


def farthest(shard: Shard, query: Query, means: Floats, placed: Floats) -> tuple[float, Floats]:
    """The row farthest from its new mean and from the centres just `placed`, and how far."""
    own = tracker_of(shard, query).labels
    p, workers = query.screen.metric.p, shard.workers
    known_means, known, distances = shard.memo.get("farthest", (None, 0, None))
    if not 0 < known + 1 == len(placed) or not np.array_equal(known_means, means):
        known, distances = 0, to_partners(p, shard.rows, means, own, workers)
        if len(shard.weights):
            distances[shard.weights == 0] = -1
    for center in placed[known:]:
        to_center = to_partners(p, shard.rows, center[None], np.zeros_like(own), workers)
        np.minimum(distances, to_center, out=distances)
    shard.memo["farthest"] = means, len(placed), distances
    row = distances.argmax()
    return float(distances[row]), shard.rows[row].astype(np.float64)


def forget(shard: Shard) -> None:
    shard.memo.clear()
