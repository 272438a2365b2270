"""The bookkeeping of a Borůvka round, in which every component takes its shortest edge out."""

from typing import NamedTuple

from covey.kernels.distance.metric import canonical, gauge_of
from covey.kernels.distance.screen import Screen
from covey.kernels.hierarchy.edges import (
    NO_EDGE,
    edge_from,
    ends_of,
    pair_of,
    precedes,
    reachability,
)
from covey.kernels.hierarchy.merges import find
from covey.kernels.jit import Array, inline, kernel, widen
from covey.kernels.simd.access import at, prefetch, put
from covey.kernels.simd.vector import choose, maximum, minimum


class Forest(NamedTuple):
    """Rows, in the tree's order, and the components that they form so far."""

    rows: Array  # (n, d)
    numbers: Array  # (n,) what each row is called in the tie rule
    cores: Array  # (n,) core distances, or empty
    components: Array  # (n,)
    lists: Array  # (n, K) near rows, in the order of their edges
    spent: Array  # (n,) 1 once all of a row's list is in its own component
    distances: Array  # (n, K) to the listed rows
    floors: Array  # (n,) the least framed gauge of an edge that a list leaves out


class Active(NamedTuple):
    """Some rows whose lists are not spent, each with its first entry outside its component."""

    rows: Array
    partners: Array
    distances: Array


class Choices(NamedTuple):
    """Each component's shortest known edge."""

    edges: Array  # from a row to its partner, or NO_EDGE
    lengths: Array
    distances: Array  # between their ends


@inline
def _offer(forest: Forest, choices: Choices, row: int, partner: int, distance: float) -> None:
    component = at(forest.components, row)
    length = reachability(forest.cores, row, partner, distance)
    edge, shortest = at(choices.edges, component), at(choices.lengths, component)
    held = at(choices.distances, component)
    better = length < shortest
    if length == shortest:
        numbers, (start, end) = forest.numbers, ends_of(edge)
        ours = pair_of(at(numbers, row), at(numbers, partner))
        better = precedes(distance, ours, held, pair_of(at(numbers, start), at(numbers, end)))
    put(choices.edges, component, choose(better, edge_from(row, partner), edge))
    put(choices.lengths, component, minimum(length, shortest))
    put(choices.distances, component, choose(better, distance, held))


@kernel
def advance(forest: Forest, active: Active) -> int:
    """Bring the `active` rows up to date, and drop the spent ones. Returns how many are left."""
    most, kept = forest.lists.shape[1], 0
    for entry in range(len(active.rows)):
        row = widen(at(active.rows, entry))
        ahead = at(active.rows, minimum(entry + 32, len(active.rows) - 1)) * most
        prefetch(forest.lists, ahead)
        prefetch(forest.distances, ahead)
        own, last = at(forest.components, row), (row + 1) * most - 1
        first = last
        for cell in range(last - 1, last - most, -1):  # all of them cost less than one branch
            first = choose(at(forest.components, at(forest.lists, cell)) != own, cell, first)
        partner = at(forest.lists, first)
        spent = at(forest.components, partner) == own
        put(forest.spent, row, spent)
        put(active.rows, kept, row)
        put(active.partners, kept, partner)
        put(active.distances, kept, at(forest.distances, first))
        kept += not spent
    return kept


@kernel
def offer_listed(forest: Forest, active: Active, choices: Choices) -> None:
    for entry in range(len(active.rows)):
        row, partner = at(active.rows, entry), at(active.partners, entry)
        _offer(forest, choices, row, partner, at(active.distances, entry))


@kernel
def offer_found(p: float, forest: Forest, picks: Array, partners: Array, choices: Choices) -> None:
    for entry in range(len(picks)):
        row = widen(at(picks, entry))
        partner = widen(at(partners, row))
        if partner >= 0:
            distance = canonical(p, forest.rows, row, forest.rows, partner)
            _offer(forest, choices, row, partner, distance)


@kernel
def doubtful_rows(
    screen: Screen,
    forest: Forest,
    choices: Choices,
    idle: int,
    start: int,
    stop: int,
    picks: Array,
) -> tuple[int, int]:
    """Put in picks[start:] the rows with spent lists that may yet beat their component's choice.

    Returns how many there are, and how many more were left out for being in the component `idle`.
    """
    count, left_out = start, 0
    for row in range(start, stop):
        component = at(forest.components, row)
        length = at(choices.lengths, component)
        near = at(forest.floors, row) <= gauge_of(screen.metric, length * screen.scale)
        doubtful = near & (at(forest.spent, row) != 0)
        if len(forest.cores):
            # Its other edges are longer than its core distance, or else have ends that far apart.
            core = at(forest.cores, row)
            doubtful &= (core < length) | (core == at(choices.distances, component))
        put(picks, count, row)
        count += doubtful & (component != idle)
        left_out += doubtful & (component == idle)
    return count - start, left_out


@kernel
def join(forest: Forest, choices: Choices, parents: Array, renamed: Array, out: Choices) -> int:
    """Add the chosen edges to `out`, as pairs, and number the joined components from 0.

    No two edges tie, so the only cycles are of two components that chose each other. `out` needs
    room for one edge more. Returns how many components are left; `renamed` maps the old to them.
    """
    for component in range(len(parents)):
        edge = at(choices.edges, component)
        chosen = component if edge == NO_EDGE else at(forest.components, ends_of(edge)[1])
        put(parents, component, chosen)
    count = 0
    for component in range(len(parents)):
        parent, added = widen(at(parents, component)), component - count
        root = at(parents, parent) == component
        put(parents, component, choose(root, component, parent))
        row, partner = ends_of(maximum(at(choices.edges, component), 0))
        put(out.edges, added, pair_of(at(forest.numbers, row), at(forest.numbers, partner)))
        put(out.lengths, added, at(choices.lengths, component))
        put(out.distances, added, at(choices.distances, component))
        put(renamed, component, count)
        count += root
    for component in range(len(parents)):
        above = at(parents, at(parents, at(parents, component)))  # which spares most a branch
        root = find(parents, above)
        put(parents, component, root)
        put(renamed, component, at(renamed, root))
    return count


@kernel
def rename(components: Array, start: int, stop: int, renamed: Array) -> None:
    for row in range(start, stop):
        put(components, row, at(renamed, at(components, row)))
