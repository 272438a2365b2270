"""Plain numbers go straight to the engine, and load nothing of `covey.tables`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from covey.distances import Distance
from covey.errors import CoveyError
from covey.fitting.given import Given
from covey.points.arrays import as_numbers, is_dask, is_table
from covey.preparation import Missing, Outliers, Preparation, Scale, Skew

Answer = TypeVar("Answer")

_NOT_ON_DASK = (
    "covey does not prepare a Dask collection: call its compute() if it fits in memory, or else "
    "its to_parquet(), and give that folder to the command line"
)


@dataclass(frozen=True)
class Route:
    """What an entry point was asked to do with its rows."""

    distance: Distance
    threads: int | None = None
    scale: Scale | None = None
    skew: Skew | None = None
    outliers: Outliers | None = None
    missing: Missing | None = None

    def run(self, work: Callable[[Given], Answer], data: Any, weights: ArrayLike | None) -> Answer:
        """The engine checks every value anyway, so a frame is searched only once it is refused."""
        asked = (self.scale, self.skew, self.outliers, self.missing) != (None,) * 4
        preparation = Preparation(self.scale, self.missing or "estimate", self.skew, self.outliers)
        weights = weights_of(data, weights)
        if self.distance.given:
            preparation.under(self.distance)
            return work(Given(data, weights))
        if not (asked or is_table(data)):
            try:
                return work(Given(data, weights))
            except CoveyError as error:
                if not hasattr(data, "columns") or _only_numbers(data):
                    raise
                if is_dask(data):
                    raise CoveyError(f"{error}. {_NOT_ON_DASK}") from None
        if is_dask(data):
            raise CoveyError(_NOT_ON_DASK)
        from covey.fitting.prepared import prepare

        return work(prepare(data, weights, preparation, self.distance, self.threads))


def weights_of(data: Any, weights: ArrayLike | None) -> ArrayLike | None:
    """The caller's weights, or else a table's own."""
    return data.weights if weights is None and is_table(data) else weights


def _only_numbers(frame: Any) -> bool:
    if is_dask(frame):
        numeric = all(dtype.kind in "biuf" for dtype in frame.dtypes)
        return numeric and not frame.isna().any().any().compute()
    try:
        return not np.isnan(as_numbers(frame, "the data")).any()
    except CoveyError:
        return False
