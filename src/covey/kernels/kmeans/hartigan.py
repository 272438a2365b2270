"""Single-row moves that lower the Euclidean error once both means have followed (Hartigan 1975).

A row draws its own mean towards itself. In many columns that holds it where Lloyd's loop put it,
though another cluster would suit it better.
"""

from covey.kernels.distance.metric import reduced_between
from covey.kernels.distance.screen import Screen
from covey.kernels.jit import Array, kernel, widen
from covey.kernels.kmeans.sorted_rows import PanelBounds
from covey.kernels.kmeans.sums import weight_of
from covey.kernels.simd.access import at, fetch_row, put
from covey.kernels.simd.vector import minimum


@kernel
def propose(
    order: Array, weights: Array, bounds: PanelBounds, labels: Array, mass: Array, moves: Array
) -> int:
    """List in `moves`, (n, 2), the rows that may gain by a move, and where to. Returns how many.

    The rows are counted in `labels`, which need not be their nearest centres.
    """
    count = 0
    for place in range(len(order)):
        row, nearest = at(order, place), widen(at(bounds.owner, place))
        rival, weight = widen(at(bounds.rival, place)), weight_of(weights, row)
        here, there = at(mass, nearest), at(mass, rival)
        closer = at(bounds.ratio, place) * there * (here - weight) < here * (there + weight)
        astray = at(labels, row) != nearest
        put(moves, 2 * count, row)
        put(moves, 2 * count + 1, nearest if astray else rival)
        count += astray or closer
    return count


@kernel
def confirm(
    screen: Screen,
    rows: Array,
    weights: Array,
    moves: Array,
    labels: Array,
    means: Array,
    mass: Array,
) -> float:
    """Make in turn the moves that still gain. Returns the gain, in the frame's units."""
    width, gain = rows.shape[1], 0.0
    for move in range(len(moves)):
        row, target = moves[move, 0], moves[move, 1]
        fetch_row(rows, moves[minimum(move + 1, len(moves) - 1), 0])
        source, weight = widen(at(labels, row)), weight_of(weights, row)
        here, there = at(mass, source), at(mass, target)
        if source == target or not 0 < weight < here * (1 - 1e-6):
            continue
        staying = reduced_between(screen.metric, rows, row, means, source, screen.scale)
        going = reduced_between(screen.metric, rows, row, means, target, screen.scale)
        saving, price = staying * here / (here - weight), going * there / (there + weight)
        if price < saving * (1 - 1e-9):
            gain += (saving - price) * weight
            put(labels, row, target)
            for cluster, change in ((source, -weight), (target, weight)):
                put(mass, cluster, at(mass, cluster) + change)
                step = change / at(mass, cluster)
                for column in range(width):
                    mean = at(means, cluster * width + column)
                    gap = at(rows, row * width + column) - mean
                    put(means, cluster * width + column, mean + step * gap)
    return gain
