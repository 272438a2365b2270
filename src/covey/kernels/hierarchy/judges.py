"""What a search for the nearest rows, or for the nearest clusters, needs to know of them.

A *judge* measures two of them exactly, and relates that length to the distance between their points
in the tree. For clusters the points are centroids, which are no farther apart than the mean
distance between the rows, nor that than the largest. Under p = 2 more holds, given a *mark* for
each cluster. With a gap g between the centroids:

- Ward's squared length is 2 g^2 / (1 / a + 1 / b) for sizes a and b. The mark is 1 / size.
- The mean squared distance is g^2 plus both squared radii. The mark is minus the squared radius.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from covey.kernels.distance.metric import canonical, gauge_of
from covey.kernels.distance.screen import Screen, at_least, cutoff
from covey.kernels.hierarchy.clusters import WARD, Clusters
from covey.kernels.hierarchy.members import Members, measure
from covey.kernels.jit import Array, by_type, widen
from covey.kernels.simd.access import at
from covey.kernels.simd.vector import Vector, maximum, splat, sqrt

# (a + b)^2 <= (1 + 1 / _SPLIT) a^2 + (1 + _SPLIT) b^2, which keeps roots out of the inner loop.
_SPLIT = 1024


class RowJudge(NamedTuple):
    """It knows rows by their places in the tree."""

    p: float
    rows: Array  # in tree order
    keys: Array  # each one's place in the tie order
    marks: Array  # empty
    ranges: Array  # empty


class ClusterJudge(NamedTuple):
    """It knows clusters by their slots."""

    members: Members
    clusters: Clusters
    slots: Array  # in tree order
    slack: Array  # how far rounding may have moved each point from a near one
    keys: Array  # each slot's place in the tie order
    marks: Array  # in tree order, of the screen's type; empty if there are none
    ranges: Array  # (nodes, 2, 1) the least and greatest mark in each node


def _either(rows: Callable[..., Any], clusters: Callable[..., Any]) -> Callable[..., Any]:
    return by_type({RowJudge: rows, ClusterJudge: clusters})


# What the judge calls the point at a place in the tree.
name_of = _either(lambda judge, place: place, lambda judge, place: widen(at(judge.slots, place)))

# The length between two names, or some length over a limit; and the pairs of rows measured.
length_between = _either(
    lambda judge, a, b, limit: (canonical(judge.p, judge.rows, a, judge.rows, b), 1),
    lambda judge, a, b, limit: measure(judge.members, judge.clusters, a, b, limit),
)


def _cluster_reach(
    judge: ClusterJudge, screen: Screen, place: int, length: float, size: float
) -> tuple[float, float]:
    slack = at(judge.slack, place) * screen.scale
    if not len(judge.marks):
        return cutoff(screen, gauge_of(screen.metric, length + slack), size), 0.0
    blur = (sqrt(size) * screen.blur + slack) * screen.stretch
    margin = (1 + _SPLIT) * blur * blur + size * screen.cancellation + screen.floor
    reach = (1 + 2 / _SPLIT) * (length * screen.stretch) ** 2
    if judge.clusters.update == WARD:
        return reach / 2 * at(judge.marks, place) + margin, reach / 2
    return reach + at(judge.marks, place) + margin, 1.0


# The base and slope of the screened distance within which lie all points up to a framed length.
reach_of = _either(
    lambda judge, screen, place, length, size: (
        cutoff(screen, gauge_of(screen.metric, length), size),
        0.0,
    ),
    _cluster_reach,
)


def _cluster_score(judge: ClusterJudge, reduced: Vector, own: Vector, place: int) -> Vector:
    if not len(judge.marks):
        return reduced
    mark = at(judge.marks, place)
    return reduced / (own + mark) if judge.clusters.update == WARD else reduced - mark


def _cluster_line(judge: ClusterJudge, score: Vector, own: Vector) -> tuple[Vector, Vector]:
    if judge.clusters.update == WARD:
        return score * own, score
    return score, splat(judge.marks, 1.0)


def _cluster_floor(
    judge: ClusterJudge, screen: Screen, place: int, score: float, size: float
) -> float:
    slack = gauge_of(screen.metric, at(judge.slack, place) * screen.scale)
    ward, own = judge.clusters.update == WARD, 0.0
    if len(judge.marks):
        own = at(judge.marks, place) * 1.0
    # The screen's error weighs most against the largest cluster for Ward, and else against a row.
    gap = maximum(at_least(screen, score * own if ward else score, size) - slack, 0.0)
    if not len(judge.marks):
        return gap  # type: ignore[no-any-return]
    return (gap * sqrt(2 / own) if ward else sqrt(gap * gap - own)) * (1 - 1e-6)  # type: ignore[no-any-return]


# A *score* puts a query's candidates in the order of their screened lengths. These give it from a
# screened distance and the queries' own marks; the base and slope of the screened distances that
# beat one; and the least gauge of all that do not.
score_of = _either(lambda judge, reduced, own, place: reduced, _cluster_score)
line_of = _either(lambda judge, score, own: (score, own), _cluster_line)
floor_of = _either(
    lambda judge, screen, place, score, size: at_least(screen, score, size), _cluster_floor
)
