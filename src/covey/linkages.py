"""The linkages: how far apart two clusters are, given the distances between their rows.

This imports no NumPy, because `--help` lists the names.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, TypeAlias


class Update(IntEnum):
    """A union's distance to a third cluster, from its two parts' (Lance and Williams 1967).

    Compiled kernels hold these numbers, so a new rule takes the next one.
    """

    WARD = 0
    LARGEST = 1
    MEAN = 2
    LEAST = 3
    MIDPOINT = 4
    CENTROID = 5
    MEDIAN = 6


@dataclass(frozen=True)
class Linkage:
    name: str
    update: Update
    joins: Literal["nearest", "farthest", "mean", "center", "ward"]
    """A new row goes to the cluster with the least such distance. The last two use centres."""
    description: str
    """It ends the sentence "Each step merges the two clusters ..."."""
    reducible: bool = True
    """Whether a union is never nearer to a third cluster than both its parts, so heights rise."""
    euclidean: bool = False
    """Whether it is defined for Euclidean distances only, and updates their squares."""
    has_cores: bool = False
    """Whether it measures mutual reachability, and so takes a number of neighbours."""
    connects: bool = True
    """Whether it is defined along the edges of a connectivity."""


LINKAGES = {
    linkage.name: linkage
    for linkage in (
        Linkage("single", Update.LEAST, "nearest", "whose nearest rows are closest"),
        Linkage(
            "robust",
            Update.LEAST,
            "nearest",
            "whose nearest rows are closest, where no row counts as closer than the radius that "
            "holds its neighbours",
            has_cores=True,
            connects=False,
        ),
        Linkage("complete", Update.LARGEST, "farthest", "whose farthest rows are closest"),
        Linkage("average", Update.MEAN, "mean", "whose rows are closest on average"),
        Linkage(
            "weighted",
            Update.MIDPOINT,
            "mean",
            "whose rows are closest on average, where a union's two parts count equally",
            connects=False,
        ),
        Linkage(
            "ward", Update.WARD, "ward", "whose union adds the least squared error", euclidean=True
        ),
        Linkage(
            "centroid",
            Update.CENTROID,
            "center",
            "whose centres are closest",
            reducible=False,
            euclidean=True,
            connects=False,
        ),
        Linkage(
            "median",
            Update.MEDIAN,
            "center",
            "whose points are closest, where a union's point is midway between its two parts'",
            reducible=False,
            euclidean=True,
            connects=False,
        ),
    )
}
LinkageName: TypeAlias = Literal[
    "single", "robust", "complete", "average", "weighted", "ward", "centroid", "median"
]
