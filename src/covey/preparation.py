"""What a user can ask of the preparation, and what it says that it decided."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias, get_args

from covey.distances import Distance
from covey.errors import CoveyError, one_of

Scale: TypeAlias = Literal["none", "standard", "range", "robust", "auto"]
Missing: TypeAlias = Literal["estimate", "omit", "mean"]
Skew: TypeAlias = Literal["log", "keep"]
Outliers: TypeAlias = Literal["cap", "keep"]


@dataclass(frozen=True)
class Preparation:
    """None leaves a choice open: `skew` and `outliers` then follow `scale`."""

    scale: Scale | None = None  # left open, "auto" if there are categories or dates, else "none"
    missing: Missing = "estimate"
    skew: Skew | None = None
    outliers: Outliers | None = None

    def __post_init__(self) -> None:
        one_of("missing", self.missing, get_args(Missing))
        for name, choices in (("scale", Scale), ("skew", Skew), ("outliers", Outliers)):
            if (value := getattr(self, name)) is not None:
                one_of(name, value, get_args(choices))

    @property
    def alters(self) -> bool:
        """Whether it insists on changing values that are there."""
        scales = self.scale not in (None, "none", "auto")
        return scales or self.skew == "log" or self.outliers == "cap"

    def under(self, distance: Distance) -> "Preparation":
        """What it comes to, where the distance may need the values as they are."""
        if distance.scalable:
            return self
        if self.alters or self.missing == "mean":
            raise CoveyError(
                f"the {distance} distance takes the values as they are; drop --scale and the like"
            )
        return Preparation("none", "omit")


class Decision(NamedTuple):
    what: str  # a sentence
    flag: str  # that overrides it

    def __str__(self) -> str:
        return f"{self.what} ({self.flag})"
