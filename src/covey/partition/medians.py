"""The centres of k-medians."""

import numpy as np

from covey.points import Shard
from covey.points.arrays import Floats, Integers, by_label

# Halves this near are even, so that the unit of the weights cannot tip them by its rounding.
_EVEN = 1e-12


def medians(shard: Shard, labels: Integers, centers: Floats) -> Floats:
    """Each cluster's median in every column. A cluster whose rows did not change keeps its own."""
    k = len(centers)
    earlier, known = shard.memo.get("medians", (None, centers))
    if earlier is None:
        changed = np.arange(k)
    else:
        moved = earlier != labels
        changed = np.union1d(earlier[moved], labels[moved])
    order = by_label(labels, k)
    members = np.split(order, np.cumsum(np.bincount(labels, minlength=k))[:-1])
    updated: Floats = known.copy()

    def update(start: int, stop: int) -> None:
        for cluster in changed[start:stop]:
            rows = members[cluster]
            if len(rows):
                columns = shard.rows.take(rows, axis=0).T.astype(np.float64, order="C")
                weights = shard.weights[rows] if len(shard.weights) else None
                updated[cluster] = _middle(columns, weights)

    shard.workers.run(update, shard.workers.spans(len(changed), 20 * shard.rows.size / k))
    shard.memo["medians"] = labels, updated
    return updated.copy()


def _middle(columns: Floats, weights: Floats | None) -> Floats:
    """Halfway between the two middle values, a weight counting as that many repeats."""
    if weights is None:
        half = columns.shape[1] // 2
        columns.partition(half, axis=1)
        upper = columns[:, half]
        return upper if columns.shape[1] % 2 else (columns[:, :half].max(axis=1) + upper) / 2
    order = columns.argsort(axis=1)
    passed = weights[order].cumsum(axis=1)
    half, each = passed[:, -1:] / 2, np.arange(len(columns))
    lower, upper = (
        columns[each, order[each, beyond.argmax(axis=1)]]
        for beyond in (passed >= half * (1 - _EVEN), passed > half * (1 + _EVEN))
    )
    return np.asarray((lower + upper) / 2)
