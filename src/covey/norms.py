"""Which distance is meant."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import TypeVar

from covey.errors import CoveyError, one_of

Lengths = TypeVar("Lengths")

METRICS = ("lp", "cosine", "precomputed")

# Below this, the root of a sum over a few thousand columns overflows float64.
SMALLEST_P = 0.03


@dataclass(frozen=True)
class Norm:
    """An L_p distance; or 1 - cos, which is worked as L_2 on unit rows; or given distances."""

    p: float = 2.0
    metric: str = "lp"

    def __post_init__(self) -> None:
        one_of("metric", self.metric, METRICS)
        p: object = math.inf if str(self.p) == "inf" else self.p
        if isinstance(p, bool) or not isinstance(p, Real) or not float(p) > 0:
            raise CoveyError(f"p must be a number above 0, or inf; not {self.p!r}")
        object.__setattr__(self, "p", float(p))
        if self.p < SMALLEST_P:
            raise CoveyError(f"p={self.p:g} overflows float64; the least p is {SMALLEST_P}")
        if self.metric != "lp" and self.p != 2:
            raise CoveyError(f"p={self.p:g} has no meaning with metric={self.metric!r}; drop one")

    @property
    def cosine(self) -> bool:
        return self.metric == "cosine"

    def from_lengths(self, lengths: Lengths) -> Lengths:
        """Distances from L_p lengths: between unit rows, 1 - cos is half the squared length."""
        return lengths * lengths / 2 if self.cosine else lengths  # type: ignore[operator]

    def __str__(self) -> str:
        if self.metric != "lp":
            return self.metric
        names = {1.0: "Manhattan", 2.0: "Euclidean", math.inf: "Chebyshev"}
        return names.get(self.p, f"L{self.p:g}")
