"""k-means as a scikit-learn estimator."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

import covey
from covey.errors import CoveyError, TooFewRows, one_of, whole_number
from covey.partition import KMeansMethod, Partition
from covey.points import Workers
from covey.points.arrays import Data, Floats, Labels
from covey.points.center_rule import NearestCenter
from covey.sklearn.centers import CenterEstimator, Init
from covey.sklearn.checks import at_least_zero, checked_weights, count_or_auto, require_enough

# A fit, and its rounds as scikit-learn counts them: with the one that finds nothing to change.
Counted = tuple[Partition, int]


class KMeans(CenterEstimator):
    """k-means under any L_p norm or the cosine distance, in place of `sklearn.cluster.KMeans`.

    Args:
        n_clusters: A number, or "auto" for the one that `covey.choose_k` recommends.
        init: "k-means++" for covey's search. "random", an array of centres, or a callable
            `init(X, n_clusters, random_state)` starts Lloyd's loop and nothing else.
        n_init: How many searches or starts to take the best of. "auto" is 1 search, or 10 starts.
        max_iter: The most rounds of Lloyd's loop.
        tol: Lloyd's loop from given starts ends when the centres' squared shifts add up to this
            share of a column's mean variance. A search runs until no label changes.
        verbose: Print each stage's progress.
        random_state: An int, a `RandomState`, or None for NumPy's global one.
        copy_x: Either value is met, since X is never changed.
        algorithm: "lloyd" and "elkan" name the same result, which covey's own pruning gives.
        p: Which L_p distance: any number from 0.03, or `inf`.
        metric: "euclidean", which follows `p`; "cosine" or "correlation".
        threads: By default, as many as are allowed.

    Attributes:
        cluster_centers_, labels_, inertia_, n_iter_: As in scikit-learn.
        n_clusters_: How many clusters there are.
        choice_: With "auto", the `covey.Choice` with its table and reason; otherwise None.
    """

    def __init__(
        self,
        n_clusters: int | str = 8,
        *,
        init: Init = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        p: float = 2,
        metric: str = "euclidean",
        threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.p = p
        self.metric = metric
        self.threads = threads

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        k = count_or_auto("n_clusters", self.n_clusters)
        one_of("algorithm", self.algorithm, ("lloyd", "elkan"))
        at_least_zero("tol", self.tol)
        if not self._searches and k is None:
            raise CoveyError("n_clusters='auto' finds its own starts, so leave init out")
        method = KMeansMethod(self._distance(), iterations=whole_number("max_iter", self.max_iter))
        rows = self._rows(X, reset=True)
        weights = checked_weights(sample_weight, rows.shape[0])
        require_enough(rows.shape[0], k, weights)
        random, workers = check_random_state(self.random_state), self._workers

        self.choice_: covey.Choice[Partition] | None = None
        try:
            if k is None or self._searches:
                effort = count_or_auto("n_init", self.n_init) or 1
                method = method.but(effort=effort, seed=int(random.randint(2**31)))
                fit, rounds = self._search(method, rows, k, weights)
            else:
                starts = self._starts(rows, k, weights, random, usual=10)
                fit, rounds = self._best_descent(method, rows, starts, k, weights)
        except TooFewRows as few:
            fit, rounds = method.sweep(rows, [few.distinct], weights, workers)[0], 1

        # Spare centres repeat others, and get no rows, since a tie goes to the lower index.
        self.n_clusters_ = k or fit.k
        self._rule = NearestCenter(fit.rule.rows[np.arange(self.n_clusters_) % fit.k], fit.distance)
        self.cluster_centers_ = self._rule.rows.astype(rows.dtype)
        self.labels_, self.inertia_ = fit.labels.copy(), fit.squared_error
        self.n_iter_ = min(rounds, self.max_iter)
        if (found := np.count_nonzero(fit.sizes)) < self.n_clusters_:
            warnings.warn(
                f"Number of distinct clusters ({found}) found smaller than n_clusters ({k}). "
                "Possibly due to duplicate points in X.",  # the words that scripts filter by
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def _search(
        self, method: KMeansMethod, rows: Any, k: int | None, weights: Floats | None
    ) -> Counted:
        if k is None:
            options = {name: getattr(method, name) for name in ("iterations", "effort", "seed")}
            options |= {"weights": weights, "threads": self.threads, "progress": self._progress}
            self.choice_ = covey.choose_k(rows, **method.distance.keywords, **options)
            fit = self.choice_.recommended
        else:
            fit = method.sweep(rows, [k], weights, self._workers)[0]
        return fit, fit.iterations + 1

    def _best_descent(
        self, method: KMeansMethod, rows: Any, starts: list[Any], k: int, weights: Floats | None
    ) -> Counted:
        workers, least_shift = self._workers, self._least_shift(rows, self.tol)

        def descend(start: Any) -> Counted:
            shifts = []

            def still(shift: float) -> bool:
                shifts.append(shift)
                return shift <= least_shift

            fit = method.from_starts(rows, start, k, weights, workers, until=still)
            return fit, fit.iterations + (shifts[-1] > least_shift)

        best = descend(starts[0])
        for fit, rounds in map(descend, starts[1:]):
            if fit.squared_error < best[0].squared_error and _differ(fit.labels, best[0].labels, k):
                best = fit, rounds
        return best

    @property
    def _workers(self) -> Workers:
        return Workers.of(self.threads, self._progress)


def _differ(labels: Labels, others: Labels, k: int) -> bool:
    """Whether they are more than two numberings of the same clusters."""
    renumbering = np.zeros(k, np.int32)
    renumbering[labels] = others
    return bool((renumbering[labels] != others).any())
