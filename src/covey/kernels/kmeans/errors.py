"""Each row's distance to its centre, and the sums of those by cluster."""

from covey.kernels.distance.metric import Metric, canonical, in_range, reduced_between, root, square
from covey.kernels.jit import Array, kernel, widen
from covey.kernels.kmeans.sums import weight_of
from covey.kernels.simd.access import at, put


@kernel
def measure(
    metric: Metric,
    rows: Array,
    weights: Array,
    span: tuple[int, ...],
    centers: Array,
    labels: Array,
    scale: float,
    squared: bool,
    lengths: Array,
    totals: Array,
) -> None:
    """Each row's distance to its centre, times `scale` and perhaps squared.

    They go to lengths[row], unless that is empty, and by weight to totals[label].
    """
    for row in range(span[0], span[1]):
        label = widen(at(labels, row))
        reduced = reduced_between(metric, rows, row, centers, label, scale)
        if in_range(reduced):
            length = square(metric, reduced) if squared else root(metric, reduced)
        else:
            length = canonical(metric.p, rows, row, centers, label) * scale
            length *= length if squared else 1.0
        if len(lengths):
            put(lengths, row, length)
        weight = weight_of(weights, row)
        put(totals, label, at(totals, label) + (weight * length if weight else 0.0))
