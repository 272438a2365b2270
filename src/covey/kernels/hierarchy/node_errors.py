"""The means and squared errors of a tree's nodes, which are numbered as in SciPy."""

from covey.kernels.distance.metric import Metric, canonical, in_range, reduced_between, square
from covey.kernels.jit import Array, kernel
from covey.kernels.simd.access import at, put


@kernel
def node_means(
    rows: Array, children: Array, masses: Array, anchors: Array, offsets: Array, gains: Array
) -> None:
    """Each merge's mean, as rows[anchors[merge]] + offsets[merge], and its rise in Euclidean error.

    Offsets from a member row keep timestamps accurate, and leave equal rows an error of exactly 0.
    """
    count, width = rows.shape
    for merge in range(count - 1):
        left, right = at(children, 3 * merge) - count, at(children, 3 * merge + 1) - count
        if not at(masses, count + left):
            left, right = right, left
        share = at(masses, count + right) / at(masses, count + merge)
        a = at(anchors, left) if left >= 0 else count + left
        b = at(anchors, right) if right >= 0 else count + right
        squared = 0.0
        for column in range(width):
            ours = at(offsets, left * width + column) if left >= 0 else 0.0
            theirs = at(offsets, right * width + column) if right >= 0 else 0.0
            gap = at(rows, b * width + column) - at(rows, a * width + column) + (theirs - ours)
            put(offsets, merge * width + column, ours + share * gap)
            squared += gap * gap
        put(anchors, merge, a)
        put(gains, merge, squared * share * at(masses, count + left) if share else 0.0)


@kernel
def range_errors(
    metric: Metric,
    rows: Array,
    weights: Array,
    starts: Array,
    sizes: Array,
    means: Array,
    errors: Array,
) -> None:
    """errors[i] = the squared error of sizes[i] rows from starts[i] on, about means[i]."""
    for node in range(len(errors)):
        error = 0.0
        for row in range(at(starts, node), at(starts, node) + at(sizes, node)):
            reduced = reduced_between(metric, rows, row, means, node, 1.0)
            if in_range(reduced):
                error += square(metric, reduced) * at(weights, row)
            elif at(weights, row):
                length = canonical(metric.p, rows, row, means, node)
                error += length * length * at(weights, row)
        put(errors, node, error)


@kernel
def add_squares(block: Array, first: int, weights: Array, borders: Array, sums: Array) -> None:
    """Add each weighted square to the merge that joins its two rows, which are in leaf order.

    block[i, :first + i] holds the lengths from row first + i to each earlier row.
    borders[i] is the merge that joins row i to row i + 1; of several, the last to be made wins.
    """
    for new in range(first, first + len(block)):
        cells, merge, summed = (new - first) * block.shape[1], 0, 0.0
        for row in range(new - 1, -1, -1):
            if at(borders, row) > merge:
                put(sums, merge, at(sums, merge) + summed * at(weights, new))
                merge, summed = at(borders, row), 0.0
            summed += at(weights, row) * at(block, cells + row) * at(block, cells + row)
        put(sums, merge, at(sums, merge) + summed * at(weights, new))
