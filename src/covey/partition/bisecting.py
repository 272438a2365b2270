"""Bisecting k-means (Steinbach et al. 2000): cut in two the clusters that gain most, until k.

On sketches that takes time n log k, where k-means++ takes n k d, and Lloyd's loop ends lower.
"""

import numpy as np

from covey.kernels.kmeans.halves import Halves, find_cuts
from covey.points import Workers
from covey.points.arrays import Floats, Integers, Labels

# The share of the clusters that is cut at once. One at a time would end under 0.1% lower.
_PACE = 0.3


def clusters_of(rows: Floats, order: Integers, sizes: Integers) -> Halves:
    """Runs of `order`, of these sizes, whose cuts are not yet known."""
    k, stops = len(sizes), np.cumsum(sizes)
    means, far_sums = np.zeros((2, k, rows.shape[1]), rows.dtype)
    mass, far_mass, gains = np.zeros((3, k))
    return Halves(
        order=order,
        starts=stops - sizes,
        stops=stops,
        means=means,
        mass=mass,
        cuts=stops.copy(),
        far_mass=far_mass,
        far_sums=far_sums,
        gains=gains,
    )


def cut(
    rows: Floats,
    weights: Floats,
    scale: float,
    clusters: Halves,
    picks: Integers,
    workers: Workers,
) -> None:
    """Find how best to cut the clusters `picks`."""
    width, factor = rows.shape[1], rows.dtype.type(scale)
    size = (clusters.stops[picks] - clusters.starts[picks]).mean()

    def some(start: int, stop: int) -> None:
        find_cuts(rows, weights, factor, clusters, picks[start:stop], np.empty(width, rows.dtype))

    workers.run(some, workers.spans(len(picks), (size + 4 * min(size, 128)) * (width + 100)))


def bisect(
    sketches: Floats, weights: Floats, k: int, random: np.random.Generator, workers: Workers
) -> Labels | None:
    """Labels of k clusters, with near ones numbered alike; None if the sketches show fewer."""
    count = len(sketches)
    sizes = np.zeros(k, np.int64)
    sizes[0] = count
    clusters = clusters_of(sketches, np.roll(np.arange(count), random.integers(count)), sizes)
    starts, stops = clusters.starts, clusters.stops
    found, fresh = 1, np.arange(1)
    while found < k:
        cut(sketches, weights, 1, clusters, fresh, workers)
        best = np.argsort(-clusters.gains[:found])[: min(int(found * _PACE) + 1, k - found)]
        if not len(best := best[clusters.gains[best] > 0]):
            return None
        new = np.arange(found, found + len(best))
        starts[new], stops[new] = clusters.cuts[best], stops[best]
        stops[best] = clusters.cuts[best]
        found, fresh = found + len(best), np.concatenate([best, new])
    labels = np.empty(count, np.int32)
    labels[clusters.order] = np.repeat(np.arange(k), np.diff(np.sort(stops), prepend=0))
    return labels
