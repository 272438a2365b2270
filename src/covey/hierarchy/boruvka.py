"""Borůvka's spanning tree: in each round, every component takes its shortest edge out.

Short lists of nearest neighbours supply nearly all of those edges. The k-d tree is searched only
from rows whose lists are spent, and whose floors do not rule out a shorter edge.
"""

import numpy as np

from covey.hierarchy.edges import Edges
from covey.hierarchy.index import Index
from covey.hierarchy.row_index import RowIndex
from covey.kernels.hierarchy import boruvka
from covey.kernels.hierarchy.boruvka import Active, Choices, Forest
from covey.kernels.hierarchy.bounds import Queries
from covey.kernels.hierarchy.edges import NO_EDGE
from covey.kernels.hierarchy.lists import Lists, order_edges, sorting_room
from covey.points.arrays import Floats, Integers

_SAMPLE = 256  # rows, which show the largest component well enough


def list_length(width: int, exact: int = 0) -> int:
    """Longer lists cost more to find, and spare searches that cost more with each column.

    The first `exact` entries must be the nearest. That is soon proved if the list outruns their
    ties, which on a grid of few columns come four or more at a time.
    """
    if width <= 3:
        return max(6, exact + 3)
    return max(7 if width <= 8 else 11, exact + 1)


def boruvka_tree(indexed: RowIndex, lists: Lists, cores: Floats) -> tuple[Edges, Floats]:
    """The edges, in no order, and the distances between their ends. This uses up the lists.

    `cores` has the core distances in tree order, or is empty.
    """
    index, rows = indexed.index, indexed.rows
    tree, workers, p = index.tree, index.workers, index.screen.metric.p
    total = len(rows)
    spans = workers.spans(total, 50)

    def order(start: int, stop: int) -> None:
        order_edges(index.screen, cores, start, stop, lists, sorting_room(lists.most))

    workers.run(order, spans)
    components = np.arange(total, dtype=np.int32)
    forest = Forest(
        rows=rows,
        numbers=tree.numbers,
        cores=cores,
        components=components,
        lists=lists.others,
        spent=np.empty(total, np.int8),
        distances=lists.lengths,
        floors=lists.floors,
    )
    parents, renamed, picks, partners = np.empty((4, total), np.int32)
    queries = Queries(
        rows, tree.points, tree.detail, tree.numbers, components, lists.floors, partners
    )
    targets = indexed.targets(components, cores)
    every = Active(components.copy(), np.empty(total, np.int32), np.empty(total))
    active = [_part(every, start, stop) for start, stop in spans]
    out = Choices(np.empty(total, np.int64), np.empty(total), np.empty(total))

    def advance(some: Active) -> Active:
        return _part(some, 0, boruvka.advance(forest, some))

    def rename(start: int, stop: int) -> None:
        boruvka.rename(components, start, stop, renamed)

    count = total
    while count > 1:
        active = workers.map(advance, active)
        choices = Choices(np.full(count, NO_EDGE), np.full(count, np.inf), np.empty(count))
        for some in active:
            boruvka.offer_listed(forest, some, choices)

        doubtful = _doubtful(index, forest, choices, picks)
        if len(doubtful):
            indexed.search(targets, queries, doubtful, choices.edges.copy())
            boruvka.offer_found(p, forest, doubtful, partners, choices)

        added = Choices(*(column[total - count :] for column in out))
        count = boruvka.join(forest, choices, parents[:count], renamed, added)
        workers.run(rename, workers.spans(total, 4))
        workers.report("Spanning tree", total - count, total - 1)
    return Edges(out.edges[:-1], out.lengths[:-1]), out.distances[:-1]


def _part(active: Active, start: int, stop: int) -> Active:
    return Active(*(column[start:stop] for column in active))


def _doubtful(index: Index, forest: Forest, choices: Choices, picks: Integers) -> Integers:
    """The rows to search from. The largest component sits the round out rather than search."""
    sample = forest.components[:: len(picks) // _SAMPLE + 1]
    names, sizes = np.unique(sample, return_counts=True)
    largest = int(names[sizes.argmax()])

    def among(start: int, stop: int) -> tuple[Integers, int]:
        found, idle = boruvka.doubtful_rows(
            index.screen, forest, choices, largest, start, stop, picks
        )
        return picks[start : start + found], idle

    found, idle = zip(*index.workers.run(among, index.workers.spans(len(picks), 10)), strict=True)
    if any(idle):
        choices.edges[largest] = NO_EDGE
    return np.concatenate(found)
