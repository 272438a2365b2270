"""Deciding in float64 among the centres that a screen leaves open."""

import math

from covey.kernels.distance.metric import canonical, in_range, reduced_between
from covey.kernels.distance.screen import Screen
from covey.kernels.jit import Array, inline
from covey.kernels.simd.vector import minimum

_NEAR_TIE = 1e-8  # far above the rounding of float64 sums, in any order

# The nearest centre so far, whether another is as near, and its reduced distance.
Verdict = tuple[int, bool, float]
UNDECIDED = (-1, False, math.inf)


@inline
def challenge(
    screen: Screen, rows: Array, row: int, centers: Array, center: int, verdict: Verdict
) -> Verdict:
    """The verdict after one more centre. Only a near-tie needs the slow, canonical distance."""
    label, _, best = verdict
    reduced = reduced_between(screen.metric, rows, row, centers, center, screen.scale)
    if label < 0 or (in_range(best) and reduced < best * (1 - _NEAR_TIE)):
        return center, False, reduced
    if in_range(reduced) and best < reduced * (1 - _NEAR_TIE):
        return verdict
    lead = 0.0
    for rival in (label, center):
        lead = canonical(screen.metric.p, rows, row, centers, rival) - lead
    if lead > 0:
        return verdict
    return (center, False, reduced) if lead < 0 else (minimum(label, center), True, best)
