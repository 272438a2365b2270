"""Single linkage from the lower triangle of a matrix of lengths that is never held whole.

`block[i, :first + i]` holds the lengths from row first + i to each earlier row.
"""

import math
from typing import NamedTuple

from covey.kernels.hierarchy.edges import pair_of, precedes
from covey.kernels.jit import Array, kernel
from covey.kernels.simd.access import at, put
from covey.kernels.simd.vector import choose, minimum


class Pointers(NamedTuple):
    """Sibson's form of the single-linkage tree of the rows so far. Each array is (n,)."""

    parents: Array  # the last row of the cluster in which a row stops being the last
    lengths: Array  # the length at which that happens,
    pairs: Array  # and the edge by which it does
    offers: Array  # scratch: the edge that links each row to the newest


@kernel
def slink(block: Array, first: int, tree: Pointers) -> None:
    """Add a block's rows to the tree (Sibson 1973). This uses up the block.

    Edges are compared whole, by the tie rule, so those that remain are the spanning tree's.
    """
    parents, lengths, pairs, offers = tree
    for new in range(first, first + len(block)):
        cells = (new - first) * block.shape[1]
        put(parents, new, new)
        put(lengths, new, math.inf)
        for row in range(new):
            put(offers, row, pair_of(row, new))
        for row in range(new):
            length, pair, parent = at(block, cells + row), at(offers, row), at(parents, row)
            held, held_pair = at(lengths, row), at(pairs, row)
            if precedes(length, pair, held, held_pair):
                put(lengths, row, length)
                put(pairs, row, pair)
                put(parents, row, new)
                length, pair = held, held_pair
            # No branch could predict this test.
            offered, offer = at(block, cells + parent), at(offers, parent)
            better = (length < offered) | ((length == offered) & (pair < offer))
            put(block, cells + parent, minimum(length, offered))
            put(offers, parent, choose(better, pair, offer))
        for row in range(new):
            parent = at(parents, row)
            if precedes(at(lengths, parent), at(pairs, parent), at(lengths, row), at(pairs, row)):
                put(parents, row, new)
