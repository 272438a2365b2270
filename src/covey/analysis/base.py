"""What the analyses of both algorithms share: a clustering in the file's terms."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from covey.analysis.dataset import Dataset
from covey.analysis.placement import Placement
from covey.tables.preparing.fitted import counted_centers
from covey.tables.preparing.preprocessor import Shares
from covey.tables.saving.writing import Values

if TYPE_CHECKING:
    from covey.clustering import Clustering
    from covey.hierarchy import Hierarchy
    from covey.scores.row_scores import RowScores
    from covey.selection import Choice, NormComparison, Transfers

Fields: TypeAlias = dict[str, object]  # of a JSON object
Columns: TypeAlias = dict[str, Values]  # of a CSV file


@dataclass(frozen=True, eq=False, kw_only=True)
class Analysis(ABC):
    """`clustering` is of `data.rows`, in scaled units; `placement` and `centers` are the file's."""

    data: Dataset
    clustering: "Clustering"
    choice: "Choice[Any] | None"  # None where k or the threshold was fixed
    comparison: "NormComparison | None"  # None for a single norm
    remarks: tuple[str, ...] = ()  # notices from the steps that led to the clustering
    tree: "Hierarchy | None" = None
    transfers: "Transfers | None" = None  # None unless a sample's threshold was tried
    sample_tree: "Hierarchy | None" = None

    @property
    def algorithm(self) -> str:
        return self.clustering.algorithm

    @property
    def from_given_starts(self) -> bool:
        """Whether it is a textbook's run, whose centres are checked digit for digit."""
        return False

    @property
    def listed_merges(self) -> NDArray[Any] | None:
        """A tree's merges, if the user asked to see them all."""
        return None

    @property
    @abstractmethod
    def ending(self) -> str:
        """Where the algorithm stopped, in words that can follow the number of clusters."""

    @property
    @abstractmethod
    def particulars(self) -> Fields:
        """The fields of `--json` that only this algorithm has."""

    def write_own(self, stage: Callable[[str], Path]) -> None:  # noqa: B027
        """Write the files that only this algorithm has. `stage` gives each name's path."""

    @property
    def candidates(self) -> Columns:
        """Each k that was scored; no rows where k was fixed."""
        names = [*self.clustering.outline, "silhouette", "calinski_harabasz", "davies_bouldin"]
        rows = self.choice.table if self.choice else ()
        return {name: [getattr(row, name) for row in rows] for name in names}

    @property
    def errors(self) -> Columns:
        """errors.csv: a row for each k tried."""
        if self.choice:
            return self.candidates
        return {"k": [self.clustering.k], "squared_error": [self.clustering.squared_error]}

    @cached_property
    def placement(self) -> Placement:
        return self.data.place(self.clustering)

    @cached_property
    def row_scores(self) -> "RowScores":
        """One entry for each row of the table, fitted or not."""
        from covey.points import Workers
        from covey.scores.row_scores import score_rows

        data, options = self.data, self.data.options
        clustering, workers = self.clustering, Workers.of(options.threads)
        scores = score_rows(data.rows, clustering, clustering.distance, options.seed, workers)
        return scores if data.kept is None else scores.among(data.kept, data.count)

    @cached_property
    def _prepared_centers(self) -> NDArray[Any] | None:
        data = self.data
        return counted_centers(self.clustering, data.preprocessor, data.rows, data.weights)

    @property
    def centers(self) -> NDArray[np.float64] | None:
        """In the table's columns and units, coded as its values are. Given distances have none."""
        centers = self._prepared_centers
        return None if centers is None else self.data.preprocessor.restore(centers)

    @property
    def shares(self) -> Shares:
        """For each category column, the share of each common level in each cluster."""
        centers = self._prepared_centers
        return {} if centers is None else self.data.preprocessor.shares(centers)

    @property
    def arbitrary(self) -> bool:
        """Whether no clusters were found, so that the clustering is only a division."""
        recommended = self.data.options.select == "recommended"
        return recommended and self.choice is not None and self.choice.arbitrary

    @property
    def notices(self) -> tuple[str, ...]:
        chosen = self.choice.notices if self.choice else ()
        every = (*self.data.notices, *self.remarks, *chosen, *self.clustering.notices)
        return tuple(dict.fromkeys(every))


def selected(choice: "Choice[Any]", rule: str) -> Any:
    """The clustering to show and write under `--select`."""
    return choice.shown if rule == "recommended" else choice.lowest_error
