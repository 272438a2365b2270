"""Which of a tree's heights differ only by rounding."""

import math

import numpy as np

from covey.kernels.hierarchy.edges import ends_of
from covey.kernels.jit import Array, kernel
from covey.kernels.simd.access import at, put
from covey.kernels.simd.vector import maximum


@kernel
def edge_rounding(rows: Array, edges: Array, p: float, epsilon: float, out: Array) -> None:
    """How far each edge's length can be from that between the decimals that its rows stand for.

    A column adds nothing where its two values are equal, or are whole numbers held exactly.
    """
    width = rows.shape[1]
    for entry in range(len(edges)):
        a, b = ends_of(at(edges, entry))
        largest, columns = 0.0, 0
        for column in range(width):
            x, y = at(rows, a * width + column), at(rows, b * width + column)
            error = (abs(x) + abs(y)) * (epsilon / 2)
            if x != y and not (x == np.floor(x) and y == np.floor(y) and error <= 2):
                largest, columns = maximum(largest, error), columns + 1
        put(out, entry, largest * math.pow(columns, 1 / p) if columns > 1 else largest)


@kernel
def level_starts(heights: Array, slack: Array, starts: Array) -> int:
    """The first merge of each level: later ones join it while they are within slack of it."""
    count, reach = 0, -math.inf
    for merge in range(len(heights)):
        height = at(heights, merge)
        if height - at(slack, merge) > reach and (merge == 0 or height > at(heights, merge - 1)):
            put(starts, count, merge)
            count, reach = count + 1, height + at(slack, merge)
    return count
