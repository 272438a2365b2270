"""What Elkan's method keeps: rows sorted into panels of neighbours, the centres, and bounds."""

from typing import NamedTuple

import numpy as np

from covey.kernels.jit import Array, Number
from covey.kernels.simd.access import aligned
from covey.kernels.simd.vector import LANES


class Sorted(NamedTuple):
    """The rows, by their place."""

    rows: Array  # (n, d)
    order: Array  # (n,) the row in each place
    panels: Array  # none, if there is no room to keep them
    packed: Array  # (panels,) whether each has been filled
    sketches: Array  # panels of their sketches; or none


class Centers(NamedTuple):
    rows: Array  # (k, d)
    staged: Array
    sketches: Array  # staged
    packed: Array  # the same sketches, in panels
    drift: Array  # (k,) rounded up to whole vectors; 0 only for a centre that stayed


class PanelBounds(NamedTuple):
    owner: Array  # (panels * LANES,) each place's label, in float32
    rival: Array  # the next nearest centre, if that is within reach; else any, or its own
    ratio: Array  # its screened distance over the nearest's
    upper: Array
    reach: Number  # what `upper` is multiplied by, to keep the near rivals in view
    margins: Array  # (blocks, k) rounded up to whole vectors, with infinity
    span: int  # the panels in a block
    ties: Array  # (panels,)


class Workspace(NamedTuple):
    panels: Array  # (1, d + 1, LANES)
    margins: Array  # the panel's
    lowest: Array  # the block's
    met: Array  # (k,) centres: the panel's own, then their rivals
    screened: Array  # (k + 3, LANES) the reduced distances to each of those
    results: Array  # (4, LANES) the best and second reduced distances, and their centres


def workspace(k: int, width: int) -> Workspace:
    margins, lowest = aligned((2, -(-k // LANES) * LANES), np.float32)
    return Workspace(
        panels=aligned((1, width + 1, LANES), np.float32),
        margins=margins,
        lowest=lowest,
        met=np.empty(k, np.int64),
        screened=aligned((k + 3, LANES), np.float32),
        results=aligned((4, LANES), np.float32),
    )
