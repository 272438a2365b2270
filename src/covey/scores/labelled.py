"""How good a labelling is, judged from the rows alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from covey.distances import Distance
from covey.errors import CoveyError
from covey.points import Workers
from covey.points.arrays import Data, Integers, as_weights, require_counted
from covey.rows import Rows, load_rows
from covey.scores.agreement import Labelling, encode, first_missing
from covey.scores.dispersion import davies_bouldin_index, measure
from covey.scores.sample import Sample, stream
from covey.scores.silhouette import mean_silhouette, sampled_silhouette

_EXACT_ROWS = 100_000
_SAMPLED_ROWS = 30_000


class Score(float):
    """A number that, if it is an estimate, says so in `notices` and in its repr."""

    notices: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return str(self) + (" (estimated from a sample)" if self.notices else "")

    def __str__(self) -> str:
        return repr(float(self))


@dataclass(frozen=True, eq=False)
class Labelled:
    """The rows of positive weight, and their labels as 0 .. k-1."""

    sample: Sample
    codes: Integers
    workers: Workers

    @classmethod
    def of(
        cls,
        data: Data | Rows,
        labels: Labelling,
        distance: Distance,
        weights: ArrayLike | None,
        workers: Workers,
    ) -> Self:
        rows, (names, codes) = load_rows(data, distance, workers), encode(labels)
        if len(codes) != len(rows):
            raise CoveyError(f"{len(rows):,} rows need {len(rows):,} labels, not {len(codes):,}")
        if (row := first_missing(names, codes)) is not None:
            raise CoveyError(
                f"the label of row {row} (from 0) is missing; give it one, or leave that row out"
            )
        if weights is not None:
            weights = as_weights(weights, len(rows))
            require_counted(len(kept := np.flatnonzero(weights)))
            rows, weights, codes = rows.take(kept), weights[kept], encode(codes[kept])[1]
        if not codes.any():
            raise CoveyError("a score compares clusters, so it needs 2 or more; the labels give 1")
        return cls(Sample.of(rows.values, weights, distance), codes, workers)

    def silhouette(self, seed: int | None, *, exact: bool = False) -> Score:
        sample, codes, random = self.sample, self.codes, stream(seed)
        if exact or len(codes) <= _EXACT_ROWS:
            return Score(mean_silhouette(sample, codes, self.workers))
        score = Score(sampled_silhouette(sample, codes, _SAMPLED_ROWS, random, self.workers))
        score.notices = (
            f"The silhouette is estimated from about {_SAMPLED_ROWS:,} of the {len(codes):,} rows, "
            "drawn from every cluster; exact=True uses them all.",
        )
        return score

    def calinski_harabasz(self) -> float:
        self.sample.distance.require_centers("Calinski-Harabasz")
        return measure(self.sample, self.codes)[0].calinski_harabasz()

    def davies_bouldin(self) -> float:
        self.sample.distance.require_centers("Davies-Bouldin")
        return davies_bouldin_index(*measure(self.sample, self.codes), self.workers)
