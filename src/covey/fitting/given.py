"""A caller's rows, as an entry point sees them whether or not they were prepared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from numpy.typing import ArrayLike

from covey.clustering import Clustering
from covey.points.arrays import Data, Integers

if TYPE_CHECKING:
    from covey.hierarchy import Hierarchy

Result = TypeVar("Result", bound=Clustering)


@dataclass(frozen=True, eq=False)
class Given:
    """Plain numbers, which go to the engine as they are."""

    rows: Any
    weights: ArrayLike | None
    kept: Integers | None = None  # the places of `rows` among the caller's; None for all
    count: int = 0  # of the caller's rows, where some were not kept
    notices: tuple[str, ...] = ()

    def starts(self, centers: Data) -> Data:
        """Starting centres, in the terms of `rows`."""
        return centers

    def presented(self, found: Result) -> Result:
        """A clustering of `rows`, in the caller's terms."""
        return found

    def tree(self, build: Callable[[Data, ArrayLike | None], "Hierarchy"]) -> "Hierarchy":
        """What `build` makes of rows and their weights, with a leaf for each of the caller's."""
        return build(self.rows, self.weights)
