"""Ruling out a panel's rivals by their sketches, before any whole row is read."""

import math

from covey.kernels.distance.screen import Screen, at_least, at_most
from covey.kernels.distance.tile import fetching_tile, four_of, sizes_of
from covey.kernels.jit import Array, inline
from covey.kernels.kmeans.hamerly import ROUND_UP
from covey.kernels.kmeans.sorted_rows import Centers, Workspace
from covey.kernels.simd.access import at, load, put, store
from covey.kernels.simd.vector import LANES, Vector, least, maximum, minimum, most, splat, where


@inline
def rule_out_afar(
    rough: Screen,
    sketches: Array,
    panel: int,
    centers: Centers,
    upper: Vector,
    own: int,
    space: Workspace,
) -> None:
    """Renew margins by the triangle inequality, by way of the sketches of four own centres.

    Each row goes by the nearest of those, so all the centres cost what four rivals a panel do.
    """
    anchors = four_of(space.met, 0, own)
    a, b, c, d = fetching_tile(rough.metric, sketches, panel, centers.sketches, anchors, None)
    nearest = minimum(minimum(a, b), minimum(c, d))
    reach = (at_most(rough, nearest, sizes_of(sketches, panel)) + upper) * ROUND_UP
    none = splat(sketches, -math.inf)
    reaches = (
        most(where(a == nearest, reach, none)),
        most(where(b == nearest, reach, none)),
        most(where(c == nearest, reach, none)),
        most(where(d == nearest, reach, none)),
    )
    for some in range(len(centers.packed)):
        sizes, margins = sizes_of(centers.packed, some), splat(sketches, math.inf)
        apart = fetching_tile(rough.metric, centers.packed, some, centers.sketches, anchors, None)
        for anchor in range(4):
            margins = minimum(margins, at_least(rough, apart[anchor], sizes) - reaches[anchor])
        store(space.margins, some * LANES, maximum(margins, load(space.margins, some * LANES)))


@inline
def sift(
    rough: Screen,
    sketches: Array,
    panel: int,
    centers: Centers,
    upper: Vector,
    entry: int,
    stop: int,
    count: int,
    space: Workspace,
) -> int:
    """Of four rivals from `entry`, list from `count` on those that the sketches leave open."""
    sizes, picks = sizes_of(sketches, panel), four_of(space.met, entry, stop)
    for reduced in fetching_tile(rough.metric, sketches, panel, centers.sketches, picks, None):
        if entry < stop:
            center, margin = at(space.met, entry), least(at_least(rough, reduced, sizes) - upper)
            put(space.margins, center, margin)
            put(space.met, count, center)
            count += not margin > 0
        entry += 1
    return count
