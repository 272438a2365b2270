"""From sorted edges to a tree of merges, and passes over that tree.

Nodes are numbered as in SciPy: rows are 0 .. n - 1, and merge i makes node n + i.
"""

from covey.kernels.hierarchy.edges import ends_of
from covey.kernels.jit import Array, inline, kernel
from covey.kernels.simd.access import at, prefetch, put
from covey.kernels.simd.vector import maximum, minimum


@inline
def find(parents: Array, item: int) -> int:
    """The root of an item's set, halving the path on the way."""
    while at(parents, item) != item:
        grandparent = at(parents, at(parents, item))
        put(parents, item, grandparent)
        item = grandparent
    return item


@kernel
def link(edges: Array, parents: Array, roots: Array, children: Array, used: Array) -> int:
    """Merge along each edge that joins two clusters. Returns how many did.

    roots (n, 2) is scratch. children[i] receives merge i's two nodes and size; used[i], its edge.
    """
    count = len(parents)
    for row in range(count):
        put(parents, row, row)
        put(roots, 2 * row, row)
        put(roots, 2 * row + 1, 1)
    merges = 0
    for entry in range(len(edges)):
        a, b = ends_of(at(edges, minimum(entry + 16, len(edges) - 1)))
        prefetch(parents, a)
        prefetch(parents, b)
        a, b = ends_of(at(edges, minimum(entry + 8, len(edges) - 1)))
        prefetch(roots, 2 * at(parents, a))
        prefetch(roots, 2 * at(parents, b))
        a, b = ends_of(at(edges, entry))
        a, b = find(parents, a), find(parents, b)
        if a == b:
            continue
        left, right = at(roots, 2 * a), at(roots, 2 * b)
        a_size, b_size = at(roots, 2 * a + 1), at(roots, 2 * b + 1)
        larger = a if a_size >= b_size else b
        put(parents, a + b - larger, larger)
        put(roots, 2 * larger, count + merges)
        put(roots, 2 * larger + 1, a_size + b_size)
        put(children, 3 * merges, minimum(left, right))
        put(children, 3 * merges + 1, maximum(left, right))
        put(children, 3 * merges + 2, a_size + b_size)
        put(used, merges, entry)
        merges += 1
    return merges


@kernel
def join_components(pairs: Array, lowest: Array) -> None:
    """lowest[row], which starts as the row itself, becomes the lowest row that edges lead to."""
    for edge in range(len(pairs)):
        a, b = ends_of(at(pairs, edge))
        a, b = find(lowest, a), find(lowest, b)
        put(lowest, maximum(a, b), minimum(a, b))
    for row in range(len(lowest)):
        put(lowest, row, at(lowest, at(lowest, row)))


@kernel
def spread_labels(edges: Array, parents: Array, labels: Array) -> None:
    """Label the rows marked -1 along the edges, in order, but never join two labelled parts."""
    for row in range(len(parents)):
        put(parents, row, row)
    for entry in range(len(edges)):
        a, b = ends_of(at(edges, entry))
        a, b = find(parents, a), find(parents, b)
        if at(labels, a) < 0:
            put(parents, a, b)
        elif at(labels, b) < 0:
            put(parents, b, a)
    for row in range(len(parents)):
        put(labels, row, at(labels, find(parents, row)))


@kernel
def lay_out(children: Array, sizes: Array, starts: Array) -> None:
    """starts[node] = where its rows begin when the leaves are read from left to right."""
    count = len(children) + 1
    put(starts, 2 * count - 2, 0)
    for merge in range(count - 2, -1, -1):
        left, right = at(children, 3 * merge), at(children, 3 * merge + 1)
        put(starts, left, at(starts, count + merge))
        put(starts, right, at(starts, count + merge) + at(sizes, left))


@kernel
def subtree_sums(children: Array, sums: Array) -> None:
    """Add to each merge's value those of all the merges under it."""
    count = len(children) + 1
    for merge in range(count - 1):
        for side in range(2):
            child = at(children, 3 * merge + side) - count
            if child >= 0:
                put(sums, merge, at(sums, merge) + at(sums, child))
