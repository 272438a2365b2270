"""What choosing a number of clusters returns."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from typing import Generic, Self, TypeVar

from covey.clustering import Clustering
from covey.display import html_table
from covey.selection.recommendation import Recommendation, Verdict
from covey.wording import counted

SPEC_KS = range(2, 8)
"""Where the textbook's rule looks for k-means' lowest error, unless it is given a range."""

Found = TypeVar("Found", bound=Clustering, covariant=True)


@dataclass(frozen=True)
class Candidate:
    """One number of clusters that was tried. A score is None where it has no meaning, as at k=1."""

    k: int
    squared_error: float
    threshold: float | None = None
    silhouette: float | None = None
    calinski_harabasz: float | None = None
    davies_bouldin: float | None = None
    groups: int | None = None
    """How many groups its clusters form, when those with no real gap between them are joined."""


@dataclass(frozen=True, eq=False, repr=False)
class Choice(Generic[Found]):
    """The candidates in order of k, and the clustering that each rule picks."""

    table: tuple[Candidate, ...]
    """Each k that was scored, with its error and scores."""
    lowest_error: Found
    """The clustering with the lowest squared error, which favours the most clusters."""
    recommended: Found
    """The recommended clustering. It has k=1 if there are no clusters, and the range allows."""
    shown: Found
    """`recommended`; or where that has k=1, the best division into 2 or more, if there is one."""
    arbitrary: bool
    """Whether the rows have no gaps, so that `shown` only divides them up."""
    verdict: Verdict
    """The verdict on `shown`: "separate", "stable" or "arbitrary"."""
    reason: str
    """Why `shown` was picked, in a sentence or two."""
    notices: tuple[str, ...]
    """What is worth knowing about the choice, such as that it rests on a sample."""

    @classmethod
    def of(
        cls,
        found: Recommendation,
        ks: Sequence[int] | None,
        table: Sequence[Candidate],
        clusterings: tuple[Found, Found, Callable[[], Found]],
        notices: Sequence[str],
    ) -> Self:
        """`clusterings` are the lowest error's, the one found, and a way to get a single one."""
        lowest, shown, whole = clusterings
        gapless = found.groups == 1
        reason = found.reason
        if gapless and shown.k > 1:
            reason = f"No gaps were found. The division into {shown.k:,} " + (
                "is stable: it returns when the rows are resampled."
                if found.verdict == "stable"
                else "is arbitrary."
            )
        elif gapless and not ks:
            reason = "No gaps were found."
        elif shown.k > found.trial.k:
            extra = counted(shown.k - found.trial.k, "more cluster holds", "more clusters hold")
            reason += f" At this level, {extra} only outlying rows."
        if not gapless and ks and len(ks) > 1 and shown.k == ks[-1]:
            reason += " That is the most that was tried, so there may be more."
        recommended = whole() if gapless and (ks is None or 1 in ks) else shown
        return cls(
            tuple(table), lowest, recommended, shown, gapless, found.verdict, reason, tuple(notices)
        )

    def __repr__(self) -> str:
        return (
            f"Choice(recommended k={self.recommended.k}, lowest_error k={self.lowest_error.k}, "
            f"{len(self.table)} candidates{', no clusters found' if self.arbitrary else ''})"
        )

    def _repr_html_(self) -> str:
        names = ("k", "squared error", "threshold", "silhouette", "Calinski-Harabasz")
        header = (*names, "Davies-Bouldin", "separate groups")
        lines = [astuple(candidate) for candidate in self.table]
        used = [at for at in range(len(header)) if any(line[at] is not None for line in lines)]
        picks = {"recommended": self.recommended.k, "lowest error": self.lowest_error.k}
        rows = (
            (
                *("" if line[at] is None else line[at] for at in used),
                ", ".join(rule for rule, k in picks.items() if k == line[0]),
            )
            for line in lines
        )
        caption = f"Recommended: k={self.recommended.k}. Lowest error: k={self.lowest_error.k}."
        notes = (self.reason, *self.notices)
        return html_table(caption, [*(header[at] for at in used), ""], rows, notes)
