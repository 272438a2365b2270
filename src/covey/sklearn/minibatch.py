"""k-means on a stream of batches, as a scikit-learn estimator."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from covey.errors import CoveyError, whole_number
from covey.partition.streaming import Batch, Stream
from covey.points import Workers
from covey.points.arrays import Data, Floats, Labels, float_type, is_sparse, match_columns
from covey.points.center_rule import NearestCenter
from covey.sklearn.centers import CenterEstimator, Init, labels_and_error, rounds_to
from covey.sklearn.checks import at_least_zero, checked_weights, count_or_auto, require_enough

_RESULTS = ("cluster_centers_", "labels_", "inertia_", "_rule", "_latest", "_labelled")


class MiniBatchKMeans(CenterEstimator):
    """k-means in bounded memory, in place of `sklearn.cluster.MiniBatchKMeans`.

    Args:
        n_clusters: How many clusters.
        init: "k-means++" for a short search on the first rows; "random", an array of centres, or a
            callable `init(X, n_clusters, random_state)`.
        max_iter: The most passes that `fit` makes over the rows.
        batch_size: The rows in each step of `fit`.
        verbose: Print each step of `fit`.
        compute_labels: Whether to give `labels_`, for all the rows of `fit` or the latest batch.
        random_state: An int, a `RandomState`, or None for NumPy's global one.
        tol: `fit` ends when a step's squared shifts add up to this share of a column's variance.
        max_no_improvement: `fit` ends after this many steps without a new lowest smoothed error.
        init_size: How many rows to start from: by default 6 for each cluster, and 512 at least.
        n_init: How many starts to take the best of. "auto" is 1 search, or 3 other starts.
        reassignment_ratio: With 0, each centre stays the plain mean of the rows that it was given.
            With any other value, centres move to where new rows need them.
        p, metric, threads: As in `KMeans`.

    Attributes:
        cluster_centers_, labels_, inertia_, n_iter_, n_steps_: As in scikit-learn. After
            `partial_fit`, the first three are worked out when they are first read.
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Init = "k-means++",
        max_iter: int = 100,
        batch_size: int = 1024,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: int | np.random.RandomState | None = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: int | str = "auto",
        reassignment_ratio: float = 0.01,
        p: float = 2,
        metric: str = "euclidean",
        threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio
        self.p = p
        self.metric = metric
        self.threads = threads

    def partial_fit(
        self, X: Data, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Take one more batch, of any number of rows."""
        known, workers = vars(self), Workers.of(self.threads)
        stream: Stream | None = known.get("_stream")
        rows = self._rows(X, reset=stream is None)
        weights = checked_weights(sample_weight, rows.shape[0])
        if stream is None:
            require_enough(rows.shape[0], None, weights)
            random = check_random_state(self.random_state)
            stream = self._open(rows, weights, random, workers, known.get("cluster_centers_"))
        elif "cluster_centers_" in known and self._edited:
            stream.move_to(self._as_wide_as(rows, self.cluster_centers_), workers)
        batch = stream.checked(rows, weights, workers)
        stream.add(batch, workers)
        self._keep(stream, rows, known.get("n_steps_", 0) + 1)
        if self.compute_labels:
            self._latest = batch
        return self

    def fit(self, X: Data, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Take random batches of these rows, until the error stops falling."""
        rows, workers = self._rows(X, reset=True), Workers.of(self.threads, self._progress)
        count = rows.shape[0]
        weights = checked_weights(sample_weight, count)
        require_enough(count, whole_number("n_clusters", self.n_clusters), weights)
        size = min(whole_number("batch_size", self.batch_size), count)
        most = whole_number("max_iter", self.max_iter) * count // size
        patience = math.inf
        if self.max_no_improvement is not None:
            patience = whole_number("max_no_improvement", self.max_no_improvement, 0)
        least_shift = self._least_shift(rows, at_least_zero("tol", self.tol))
        random = check_random_state(self.random_state)
        stream = self._open(rows, weights, random, workers)

        smoothed = lowest = math.inf
        failures, step = 0, 0
        for step, (some, shares) in enumerate(_draws(rows, weights, size, most, random), 1):
            workers.report("Batches", step, most)
            before = stream.centers(workers) if least_shift and stream.started else None
            try:
                error = stream.add(stream.checked(some, shares, workers), workers)
            except CoveyError:
                self._check_all(rows)  # so that a bad row is named by its place in X
                raise
            if error is None:
                if stream.seen >= count:
                    stream.start(workers)
                continue
            pull = min(2 * size / (count + 1), 1)
            smoothed = error if smoothed == math.inf else smoothed + pull * (error - smoothed)
            failures, lowest = (0, smoothed) if smoothed < lowest else (failures + 1, lowest)
            shift = math.inf if before is None else ((stream.centers(workers) - before) ** 2).sum()
            if failures >= patience or shift <= least_shift:
                break
        stream.start(workers)
        stream.release()
        self._keep(stream, rows, step)
        self.n_iter_ = -(-step * size // count)
        self.cluster_centers_ = self._rule.rows.astype(self._dtype)
        if self.compute_labels:
            self.labels_, self.inertia_ = labels_and_error(self._rule, rows, weights, self.threads)
        else:
            self._check_all(rows)
            row_error = stream.error / stream.mass if smoothed == math.inf else smoothed
            self.inertia_ = row_error * float(count if weights is None else weights.sum())
        return self

    @cached_property
    def cluster_centers_(self) -> Floats:  # type: ignore[override]
        return self._rule.rows.astype(self._dtype)  # type: ignore[no-any-return]

    @cached_property
    def labels_(self) -> Labels:  # type: ignore[override]
        return self._labelled[0]

    @cached_property
    def inertia_(self) -> float:
        return self._labelled[1]

    @cached_property
    def _rule(self) -> NearestCenter:  # type: ignore[override]
        if "_stream" not in vars(self):
            raise NotFittedError("call fit or partial_fit first")
        centers = self._stream.centers(Workers.of(self.threads))
        return NearestCenter(centers, self._stream.distance)

    @cached_property
    def _labelled(self) -> tuple[Labels, float]:
        batch: Batch | None = vars(self).get("_latest")
        if batch is None:
            raise AttributeError("labels need a fit with compute_labels=True")
        return labels_and_error(self._rule, batch.rows, batch.each_weight, self.threads)

    def _keep(self, stream: Stream, rows: Any, steps: int) -> None:
        for name in _RESULTS:
            self.__dict__.pop(name, None)
        self._stream, self._dtype, self.n_steps_ = stream, float_type(rows.dtype), steps

    @property
    def _edited(self) -> bool:
        return not rounds_to(self._rule.rows, np.asarray(self.cluster_centers_))

    def _open(
        self,
        rows: Any,
        weights: Floats | None,
        random: np.random.RandomState,
        workers: Workers,
        assigned: Floats | None = None,
    ) -> Stream:
        k = whole_number("n_clusters", self.n_clusters)
        self._distance().require_centers("k-means")
        stream = Stream(
            k,
            self._distance(),
            seed=int(random.randint(2**31)),
            window=None if self.init_size is None else whole_number("init_size", self.init_size),
            tries=count_or_auto("n_init", self.n_init) or 1,
            adaptive=at_least_zero("reassignment_ratio", self.reassignment_ratio) > 0,
        )
        too_few_to_draw = isinstance(self.init, str) and rows.shape[0] < k
        if assigned is not None:
            stream.move_to(self._as_wide_as(rows, assigned), workers)
        elif not (self._searches or too_few_to_draw):
            drawn = self._starts(rows, k, weights, random, usual=3)
            starts = [self._as_wide_as(rows, start) for start in drawn]
            if len(starts) > 1:
                some, shares = next(_draws(rows, weights, 3 * max(k, self.batch_size), 1, random))
                rules = (self._rule_of(start, stream.distance) for start in starts)
                errors = [labels_and_error(rule, some, shares, self.threads)[1] for rule in rules]
                starts = [starts[np.argmin(errors)]]
            stream.move_to(starts[0], workers)
        return stream

    @staticmethod
    def _as_wide_as(rows: Any, centers: Any) -> Any:
        centers = centers.toarray() if is_sparse(centers) else centers
        return match_columns(centers, None, rows.shape[1], "the starting centres")

    def _check_all(self, rows: Any) -> None:
        """A fit may stop before it meets every row."""
        labels = self._rule_of(np.eye(1, rows.shape[1]), self._distance()).labels
        labels(rows, self.threads)


def _draws(
    rows: Any, weights: Floats | None, size: int, steps: int, random: np.random.RandomState
) -> Iterator[tuple[Any, Floats | None]]:
    """Batches and their weights: all the rows, or else some that are drawn by their weights."""
    count = rows.shape[0]
    even = weights is None or weights.min() == weights.max()
    running = None if weights is None or even else np.cumsum(weights / weights.max())
    for _ in range(steps):
        if size >= count:
            yield rows, None if even else weights
        elif running is None:
            yield rows[random.randint(count, size=size)], None
        else:
            yield rows[np.searchsorted(running, random.random(size) * running[-1], "right")], None
