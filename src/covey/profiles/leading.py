"""Of the many columns of sparse rows, the few that set each cluster apart."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from covey.clustering import leading_columns
from covey.distances import EUCLIDEAN
from covey.points import Workers
from covey.points.arrays import Floats, Integers
from covey.points.sparse import Sparse
from covey.points.sparse_centers import means
from covey.profiles.columns import Column
from covey.profiles.topics import Topic
from covey.profiles.words import MOST_WORDS

_MOST_DESCRIBED = 120
_PRESENCE = ("present", "absent")


class Leading:
    """The columns that each cluster has most in excess, and their values as a narrow table."""

    def __init__(self, matrix: Any, labels: Integers, k: int, weights: Floats | None) -> None:
        self._rows = Sparse.of(matrix, EUCLIDEAN, Workers(), "the data")
        places = np.where(labels < 0, k, labels)  # a row in no cluster counts in the overall mean
        centers, masses = means(self._rows, places, k + 1, weights, Workers())
        self.by_cluster = leading_columns(centers.toarray(), masses, MOST_WORDS)[:k]
        # Every cluster's first column comes before any cluster's second.
        largest = [self.by_cluster[at].tolist() for at in np.argsort(-masses[:k], kind="stable")]
        in_turns = (at for turn in zip_longest(*largest) for at in turn if at is not None)
        self.places = list(dict.fromkeys(in_turns))[:_MOST_DESCRIBED]

    @property
    def values(self) -> Floats:
        """(rows, places), column by column."""
        return np.asarray(self._rows.to_scipy()[:, self.places].toarray(order="F"))

    def columns(self, names: Sequence[str]) -> Iterator[Column]:
        """Of a column that is mostly 0, which rows have it at all says more than its mean."""
        for at, values in zip(self.places, self.values.T, strict=True):
            if np.count_nonzero(values) < len(values) / 2:
                yield Column(names[at], "category", (values == 0).astype(np.float32), _PRESENCE)
            else:
                yield Column.of(names[at], "number", values, ())

    def topics(self, names: Sequence[str]) -> tuple[Topic, ...]:
        return tuple(Topic(tuple(names[at] for at in own)) for own in self.by_cluster)
