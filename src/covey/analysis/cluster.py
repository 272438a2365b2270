"""The groups in a dataset, by the method and the k that show them best, and what was decided."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from covey.analysis.base import Analysis, Fields
from covey.analysis.dataset import Dataset
from covey.analysis.hac import analyse_hac
from covey.analysis.json_object import summarize
from covey.analysis.keywords import Keywords, changed, command_line
from covey.analysis.kmeans import analyse_kmeans
from covey.analysis.options import HacOptions, Options
from covey.analysis.placement import from_one
from covey.distances import EUCLIDEAN, Cosine
from covey.errors import CoveyError
from covey.preparation import Decision
from covey.progress import Progress
from covey.tables import Model, ReadOptions
from covey.wording import counted, percent

if TYPE_CHECKING:
    from covey.profiles import Profiles
    from covey.scores.row_scores import RowScores
    from covey.scores.stability import Stability
    from covey.selection.recommendation import Verdict


def deciding(options: Options, read: ReadOptions) -> tuple[Options, ReadOptions]:
    """What was asked, with every usable column and the scaling left to covey unless they were."""
    if len(options.norms) > 1 or options.select != "recommended":
        raise CoveyError("several norms and --select are for covey kmeans and covey hac")
    if options.precomputed:
        return options, read
    return (
        replace(options, scale=options.scale or "auto"),
        replace(read, all_columns=read.all_columns or read.columns is None),
    )


def _with_distance(data: Dataset) -> tuple[Dataset, list[Decision]]:
    """The rows under the distance that suits them, and what has been decided about them.

    The mean of many unlike sparse rows is near 0, and so nearer to most rows than any other centre
    is. Cosine keeps the centres at the rows' length, and changes no row's neighbours.
    """
    if not (data.table.sparse and data.options.distance == EUCLIDEAN and data.rows.has_one_length):
        return data, list(data.preprocessor.decisions)
    why = "The rows are sparse and have one length, so the distance is cosine."
    options = replace(data.options, norms=(Cosine(),))
    return Dataset.of(data.table, options, data.read), [Decision(why, "covey kmeans, covey hac")]


def _on_halves(analysis: Analysis) -> "Stability":
    from covey.points import Workers
    from covey.rows import load_rows
    from covey.scores.stability import narrowed, on_halves

    data, clustering = analysis.data, analysis.clustering
    workers = Workers.of(data.options.threads)
    rows = load_rows(data.rows, clustering.distance, workers)
    weights = np.ones(len(rows)) if data.weights is None else np.asarray(data.weights)
    labels = np.asarray(clustering.labels)
    return on_halves(narrowed(rows), labels, clustering.method, weights, workers)


def _returns_in_every_column(analysis: Analysis) -> bool:
    """Wide rows are judged on their leading axes, where segments are steadier than in all columns.

    Rows that stay on Dask's workers are not tested again.
    """
    from covey.selection.calibration import CALIBRATED
    from covey.selection.embedding import MOST_AXES

    data = analysis.data
    projected = data.options.distance.has_centers and data.preprocessor.width > MOST_AXES
    if not projected or analysis.placement.labels is None:
        return True
    return _on_halves(analysis).agreement >= CALIBRATED.stable


@dataclass(frozen=True, eq=False, repr=False)
class Answer:
    """An ordinary k-means fit or cut of a tree, with a verdict on it."""

    analysis: Analysis
    verdict: "Verdict"
    """"separate" where the rows thin out between the groups; else "stable" where the same ones
    return when the rows are resampled; else "arbitrary"."""
    reason: str
    """The verdict in words, with its evidence."""
    decisions: tuple[Decision, ...]
    """Each thing that covey decided, with the flag that overrides it."""
    keywords: Keywords
    """The flags that ask `covey kmeans` or `covey hac` for the same clusters."""
    asked: Options
    """The options before k was chosen."""
    files: Sequence[str] = ()

    @classmethod
    def of(cls, data: Dataset, files: Sequence[str] = (), progress: Progress | None = None) -> Self:
        """`data` was opened under `deciding`'s options, from `files` if from any."""
        from covey.clustering import rising
        from covey.hierarchy import TreeMethod
        from covey.points import Workers
        from covey.selection.choosing_method import choose_method

        data, decisions = _with_distance(data)
        options, workers = data.options, Workers.of(data.options.threads, progress)
        ks = None if options.ks is None else rising(options.ks, data.count)
        method, found, judged, finer = choose_method(
            data.rows, ks, options.distance, data.weights, options.seed, workers
        )
        k = found.trial.k
        fixed = replace(data, options=replace(options, k=k))
        keywords = fixed.options.keywords
        analysis: Analysis
        if isinstance(method, TreeMethod):
            least = method.min_size if method.min_size > 1 else None
            asked = HacOptions(method.linkage, min_size=least, neighbors=method.neighbors)
            analysis, keywords = analyse_hac(fixed, asked, progress), keywords | changed(asked)
            decisions.append(Decision(f"The method is {method.name}.", "covey kmeans, covey hac"))
        else:
            analysis = analyse_kmeans(fixed, None, progress)
            decisions.append(Decision("The method is k-means.", "covey hac"))
        if not isinstance(options.k, int):
            decisions.append(Decision(f"The number of clusters is {k:,}.", "-k N"))
        if found.verdict == "stable" and not _returns_in_every_column(analysis):
            found, finer = replace(found, verdict="arbitrary"), None
        if finer:
            more = f"For more detail, {finer} segments also return when the rows are resampled."
            decisions.append(Decision(more, f"-k {finer}"))
        if judged < len(analysis.clustering.labels):
            remark = f"The verdict rests on a sample of {judged:,} rows; all were then clustered."
            analysis = replace(analysis, remarks=(*analysis.remarks, remark))
        keywords |= changed(data.read) if data.read else {}
        return cls(
            analysis, found.verdict, found.reason, tuple(decisions), keywords, options, tuple(files)
        )

    @property
    def k(self) -> int:
        """The number of groups."""
        return self.analysis.clustering.k

    @property
    def method(self) -> str:
        """The name of the method that was chosen, such as "k-means" or "robust linkage"."""
        return self.analysis.clustering.method.name

    @cached_property
    def labels(self) -> NDArray[np.intp]:
        """Each input row's group, from 0. Only a row with no values at all has -1."""
        from covey.points.arrays import frozen

        data, labels = self.analysis.data, self.analysis.placement.labels
        if labels is None:  # they stayed on Dask's workers
            labels = np.full(data.count, -1)
            labels[slice(None) if data.kept is None else data.kept] = (
                self.analysis.clustering.labels
            )
        return frozen(np.array(labels, np.intp))

    @property
    def sizes(self) -> NDArray[np.intp]:
        """How many rows each group has."""
        return self.analysis.placement.sizes.copy()

    @property
    def outliers(self) -> NDArray[np.bool_]:
        """Whether each row has an outlying value. Such rows have a group too."""
        flags = np.zeros(self.analysis.data.count, bool)
        flags[self.analysis.placement.outlier_rows] = True
        return flags

    @property
    def notices(self) -> tuple[str, ...]:
        """What is worth knowing about the data and the run."""
        return self.analysis.notices

    @property
    def warnings(self) -> tuple[str, ...]:
        """What a reader should know before acting on the groups."""
        found = []
        if self.verdict == "arbitrary" and self.k > 1:
            found.append("These segments are one division among many that would serve as well.")
        count = self.analysis.data.count
        if (outlying := self.analysis.placement.outliers) > count / 10:
            found.append(f"{percent(outlying / count)} of the rows have outlying values.")
        if self.k > 1 and count < 5 * self.k:
            found.append(f"{counted(count, 'row')} can show little about {self.k:,} groups.")
        return tuple(found)

    @property
    def command(self) -> str | None:
        """The command that gives the same clusters with nothing left open, if there is a file."""
        return self.command_with(str) if self.files else None

    def command_with(self, place: Callable[[str], str]) -> str:
        """The command, with each of its files at the place that `place` gives for its path."""
        keywords = dict(self.keywords)
        if isinstance(names := keywords.get("column_names"), str):
            keywords["column_names"] = place(names)
        return command_line(self.analysis.algorithm, list(map(place, self.files)), keywords)

    @cached_property
    def profiles(self) -> "Profiles | None":
        """What sets each group apart; None where the rows' own values are not at hand."""
        from covey.profiles import describe

        data = self.analysis.data
        if data.options.precomputed or not data.whole:
            return None
        return describe(data.table, self.labels, self.k)

    @property
    def row_scores(self) -> "RowScores":
        """Each input row's distance and silhouette, and each group's exemplars."""
        return self.analysis.row_scores

    @cached_property
    def stability(self) -> "Stability | None":
        """How much of each segment returns on half the rows; None where gaps settle that."""
        return None if self.verdict == "separate" or self.k == 1 else _on_halves(self.analysis)

    @cached_property
    def model(self) -> Model:
        return self.analysis.data.model(self.analysis.clustering)

    def predict(self, rows: Any, threads: int | None = None) -> NDArray[np.intp]:
        """The group of each new row, given as the data was: a path, a frame or an array."""
        if isinstance(rows, str | os.PathLike):
            rows = self.analysis.data.read_like(os.fspath(rows))
        return self.model.predict(rows, threads)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model that `covey.load_model` and `covey predict` read."""
        self.model.save(path)

    @property
    def fields(self) -> Fields:
        """The object of `--json`."""
        return summarize(self.analysis) | {
            "verdict": self.verdict,
            "reason": self.reason,
            "method": self.method,
            "decisions": [decision._asdict() for decision in self.decisions],
            "command": self.command,
            "labels": from_one(self.labels),
        }
