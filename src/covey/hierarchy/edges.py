"""Every linkage ends as edges between rows; sorted and linked, they are the merges."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from covey.kernels.hierarchy.edges import END_BITS, END_MASK
from covey.kernels.hierarchy.merges import link, spread_labels
from covey.points.arrays import Floats, Integers, frozen
from covey.points.shard import first_equal_rows

_FEW = 400  # edges, which a plain sort orders soonest


def pairs_of(starts: Integers, ends: Integers) -> Integers:
    """Each edge as one integer, which sorts by lower row, then higher row."""
    lower = np.minimum(starts, ends, dtype=np.int64)
    return np.asarray(lower << END_BITS | np.maximum(starts, ends))


class Edges(NamedTuple):
    pairs: Integers
    lengths: Floats

    @property
    def lower(self) -> Integers:
        return np.asarray(self.pairs >> END_BITS)

    @property
    def higher(self) -> Integers:
        return np.asarray(self.pairs & END_MASK)

    def take(self, order: Integers) -> "Edges":
        return Edges(self.pairs.take(order), self.lengths.take(order))

    def part(self, some: slice) -> "Edges":
        """A view."""
        return Edges(self.pairs[some], self.lengths[some])

    def by_length(self) -> "Edges":
        """Edges of equal length keep their order."""
        return self.take(_sorting(self.lengths))

    def renumbered(self, numbers: Integers) -> "Edges":
        """With row i called numbers[i]. The numbers ascend, so the order holds."""
        return Edges(pairs_of(numbers[self.lower], numbers[self.higher]), self.lengths)


def empty_edges(count: int) -> Edges:
    return Edges(np.empty(count, np.int64), np.empty(count))


def joined(parts: Iterable[Edges]) -> Edges:
    pairs, lengths = zip(*parts, strict=True)
    return Edges(np.concatenate(pairs), np.concatenate(lengths))


def in_tie_order(edges: Edges, distances: Floats | None = None) -> Edges:
    """Sorted by length, then by the `distances` between their ends, then by their rows."""
    if distances is None:
        return edges.take(_sorting(edges.lengths, edges.pairs))
    return edges.take(_sorting(distances, edges.pairs)).by_length()


def _sorting(values: Floats, pairs: Integers | None = None) -> Integers:
    """The order of values of at least 0; among equals that of `pairs`, or the present one.

    NumPy sorts plain numbers many times faster than it sorts indices or several keys. So each
    value gives its last bits to its index, and only runs that then look equal are sorted again.
    """
    if len(values) <= _FEW:
        return np.lexsort((values,) if pairs is None else (pairs, values))
    bits = len(values).bit_length()
    last_bits = (1 << bits) - 1
    keys = values.view(np.int64) & ~last_bits
    keys |= np.arange(len(keys))
    keys.sort()
    order = keys & last_bits
    keys >>= bits
    same = keys[1:] == keys[:-1]
    if pairs is None:
        in_order = values.take(order)
        if (in_order[1:] >= in_order[:-1]).all():
            return order
    if not len(places := np.flatnonzero(np.append(same, False) | np.append(False, same))):
        return order
    close = order[places]
    ranks = (
        np.cumsum(~np.append(False, same)[places]) << bits
        | values[close].view(np.int64) & last_bits
    )
    if pairs is not None:
        ends = Edges(pairs[close], values[:0])
        by_pair = _stable_order(ends.lower << int(ends.higher.max()).bit_length() | ends.higher)
        close, ranks = close[by_pair], ranks[by_pair]
    order[places] = close[_stable_order(ranks)]
    return order


def _stable_order(keys: Integers) -> Integers:
    """For keys of at least 0. Where there is room, each carries its own index."""
    bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    return np.asarray(np.sort(keys << bits | np.arange(len(keys))) & (1 << bits) - 1)


def linked(edges: Edges, count: int) -> tuple[Integers, Edges]:
    """The merges (node, node, size) that sorted edges make among `count` rows, and those edges."""
    children, used = np.empty((count - 1, 3), np.int32), np.empty(count - 1, np.int64)
    scratch = np.empty(count, np.int32), np.empty((count, 2), np.int32)
    merges = link(edges.pairs, *scratch, children, used)
    return children[:merges], edges if merges == len(edges.pairs) else edges.take(used[:merges])


def scipy_matrix(children: Integers, heights: Floats) -> Floats:
    """SciPy's linkage matrix of the merges that `linked` gave."""
    merges = np.empty((len(children), 4))
    merges[:, :2], merges[:, 2], merges[:, 3] = children[:, :2], heights, children[:, 2]
    return merges


def labels_along(edges: Edges, labels: Integers) -> Integers:
    """Give the rows labelled -1 the label that reaches them first along a tree's sorted edges."""
    labels = labels.astype(np.int32)
    loose = (labels[edges.lower] < 0) | (labels[edges.higher] < 0)
    spread_labels(edges.pairs[loose], np.empty(len(labels), np.int32), labels)
    return labels


class Distinct(NamedTuple):
    """The first of each set of equal rows."""

    rows: Floats
    numbers: Integers
    counts: Floats
    firsts: Integers  # for each of all the rows, the lowest that equals it

    @classmethod
    def of(cls, rows: Floats) -> "Distinct | None":
        """None if no row repeats."""
        firsts = first_equal_rows(rows)
        if (is_first := firsts == np.arange(len(rows), dtype=firsts.dtype)).all():
            return None
        numbers = np.flatnonzero(is_first)
        counts = np.bincount(firsts)[numbers].astype(np.float64)
        return cls(frozen(rows.take(numbers, axis=0)), numbers, counts, firsts)

    def totals(self, weights: Floats | None) -> Floats:
        """The weight of each set, from that of each of all the rows."""
        if weights is None:
            return self.counts
        return np.bincount(self.firsts, weights)[self.numbers].astype(np.float64)

    def repeats(self) -> Edges:
        """An edge of length 0 from each later copy to its first, in the tie order."""
        later = np.flatnonzero(self.firsts != np.arange(len(self.firsts)))
        return Edges(np.sort(pairs_of(self.firsts[later], later)), np.zeros(len(later)))


def over_distinct(
    rows: Floats, solve: Callable[[Floats, Floats], Edges], weights: Floats | None = None
) -> Edges:
    """Join equal rows at length 0, then add `solve(distinct rows, their total weights)`."""
    if (distinct := Distinct.of(rows)) is None:
        return solve(rows, np.ones(len(rows)) if weights is None else np.array(weights, np.float64))
    totals = distinct.totals(weights)
    return joined([distinct.repeats(), solve(distinct.rows, totals).renumbered(distinct.numbers)])
