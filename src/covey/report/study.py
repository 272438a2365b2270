"""The computing behind a report: both methods on one file, and what only a report measures."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from matplotlib.figure import Figure

from covey.analysis import (
    Agreement,
    Analysis,
    Dataset,
    HacAnalysis,
    KMeansAnalysis,
    analyse_hac,
    analyse_kmeans,
    named,
    summarize,
    to_json,
    write_results,
)
from covey.analysis.cluster import Answer, deciding
from covey.analysis.folders.listing import parquet_files
from covey.analysis.kmeans import saved_schema
from covey.errors import CoveyError
from covey.points import Progress, Workers
from covey.points.arrays import Integers
from covey.profiles import Profiles, describe
from covey.report.blocks import Picture
from covey.report.plots import style
from covey.report.plots.gallery import plots_of
from covey.report.privacy import disclosed
from covey.report.request import Request
from covey.scores.agreement import adjusted_rand
from covey.scores.labelled import Labelled, Score
from covey.scores.stability import Stability, stability_of
from covey.tables import Outputs, read_table
from covey.tables.reading.reader import Data

# A hierarchy may cost the square of its rows. Past the first size, a report's is of a sample.
MOST_IN_A_HIERARCHY = 50_000
HIERARCHY_SAMPLE = 20_000
_MOST_REFITTED = 100  # clusters, for their stability

Kind = TypeVar("Kind", bound=Analysis)


@dataclass(frozen=True, eq=False)
class Outcome:
    """One method's result, and what the report says of it."""

    analysis: Analysis
    labels: Any
    """For each row of the table; -1 for a row that has no cluster, or is outside the sample."""
    sampled: bool = False
    silhouette: Score | None = None
    stability: Stability | None = None
    found: Answer | None = None
    """The answer of `cluster`, where the report is of that and not of the methods as they are."""

    @property
    def name(self) -> str:
        return self.analysis.clustering.method.name

    @cached_property
    def profiles(self) -> Profiles | None:
        """Given distances have no columns to describe."""
        if self.found:
            return self.found.profiles
        if (data := self.analysis.data).options.precomputed:
            return None
        return describe(data.table, self.labels, len(self.sizes))

    @cached_property
    def sizes(self) -> Integers:
        return np.bincount(self.labels + 1, minlength=self.analysis.clustering.k + 1)[1:]

    @cached_property
    def agreement(self) -> Agreement | None:
        data = self.analysis.data
        if not self.sampled:
            return self.analysis.placement.agreement
        return Agreement.of(data.table.label, self.labels, self.analysis.clustering.k)

    @cached_property
    def plots(self) -> dict[str, Callable[[], Figure]]:
        """What makes each plot of the result files, by its file's name."""
        return plots_of(self.analysis, self.sizes)

    @cached_property
    def _pictures(self) -> dict[str, Picture]:
        return {}

    def picture(self, name: str, caption: str, plot: Callable[[], Figure] | None = None) -> Picture:
        """One of `plots`, or else `plot`. It is drawn once, however often the report is written."""
        draw = plot or self.plots[name]

        @cache
        def for_phone() -> bytes:
            with style.for_phone():
                return Picture.of("", draw()).png

        if name not in self._pictures:
            self._pictures[name] = replace(Picture.of("", draw()), for_phone=for_phone)
        return replace(self._pictures[name], caption=caption)


@dataclass(frozen=True, eq=False)
class Study:
    data: Dataset
    outcomes: tuple[Outcome, ...]

    @classmethod
    def of(cls, found: Answer) -> "Study":
        return cls(found.analysis.data, (Outcome(found.analysis, found.labels, found=found),))

    @property
    def found(self) -> Answer | None:
        return self.outcomes[0].found

    @property
    def kmeans(self) -> KMeansAnalysis | None:
        return self._analysis(KMeansAnalysis)

    @property
    def hac(self) -> HacAnalysis | None:
        return self._analysis(HacAnalysis)

    def _analysis(self, kind: type[Kind]) -> Kind | None:
        analyses = (outcome.analysis for outcome in self.outcomes)
        return next((each for each in analyses if isinstance(each, kind)), None)

    @cached_property
    def shared_labels(self) -> tuple[Integers, Integers]:
        """Both methods' labels, for the rows that both placed."""
        first, second = (outcome.labels for outcome in self.outcomes)
        both = (first >= 0) & (second >= 0)
        return first[both], second[both]

    @cached_property
    def adjusted_rand(self) -> float:
        return adjusted_rand(*self.shared_labels)

    def write_results(self, outputs: Outputs, folder: Path, progress: Progress | None) -> None:
        """Stage each method's result files and plots, in FOLDER/kmeans and FOLDER/hac."""
        for outcome in self.outcomes:
            algorithm = outcome.analysis.algorithm
            write_results(outcome.analysis, outputs, folder / algorithm, progress)
            summary = to_json(summarize(outcome.analysis)) + "\n"
            outputs.stage(folder / algorithm / "summary.json").write_bytes(summary.encode())
            for name in outcome.plots:
                path = named(folder / algorithm, self.data.stem, algorithm, name)
                outputs.stage(path).write_bytes(outcome.picture(name, "").png)


def read_data(request: Request, source: Data, progress: Progress | None = None) -> Dataset:
    """`source` is the request's file, or the data in memory."""
    if request.file and parquet_files(request.file) is not None:
        raise CoveyError(
            f"a report reads one file, and {request.file} names several; report on one of them, "
            "or cluster them all with covey kmeans or covey hac and --out"
        )
    options, read = request.options, request.read
    if not request.is_study:
        options, read = deciding(options, read)
    table = read_table(source, read, like=saved_schema(request.kmeans.init), progress=progress)
    return disclosed(Dataset.of(table, options, read))


def run_study(request: Request, data: Dataset, progress: Progress | None = None) -> Study:
    if not request.is_study:
        return Study.of(Answer.of(data, [request.file] if request.file else [], progress))
    kmeans = analyse_kmeans(data, request.kmeans, progress) if request.runs("kmeans") else None
    hac = analyse_hac(_within_reach(data), request.hac, progress) if request.runs("hac") else None
    outcomes = (_outcome(each, data, progress) for each in (kmeans, hac) if each)
    return Study(data, tuple(outcomes))


def _within_reach(data: Dataset) -> Dataset:
    """The rows for the hierarchy. In result files, the others join their nearest cluster."""
    if data.options.precomputed or len(data.rows) <= MOST_IN_A_HIERARCHY:
        return data
    random = np.random.default_rng(data.options.seed)
    chosen = np.sort(random.choice(len(data.rows), HIERARCHY_SAMPLE, replace=False))
    notice = (
        f"Above {MOST_IN_A_HIERARCHY:,} rows a report's hierarchy uses a sample: its clusters, "
        f"distances and errors here are those of {HIERARCHY_SAMPLE:,} random rows, which may miss "
        "a rare group; covey hac uses every row."
    )
    return replace(
        data,
        rows=data.rows[chosen],
        weights=None if data.weights is None else data.weights[chosen],
        kept=chosen if data.kept is None else data.kept[chosen],
        notices=(*data.notices, notice),
    )


def _outcome(analysis: Analysis, whole: Dataset, progress: Progress | None) -> Outcome:
    data, clustering, options = analysis.data, analysis.clustering, analysis.data.options
    labels: Any
    if sampled := data is not whole:
        labels = np.full(data.count, -1)
        labels[data.kept] = clustering.labels
    else:
        labels = analysis.placement.labels
    if not 1 < np.count_nonzero(clustering.sizes) < len(clustering.labels):
        return Outcome(analysis, labels, sampled)
    rows: Any = analysis.tree.fitted if analysis.tree else data.rows
    placed = np.flatnonzero(clustering.labels >= 0)  # noise is no cluster
    seed, weights, workers = options.seed, data.weights, Workers.of(options.threads, progress)
    score = Labelled.of(
        rows if len(placed) == len(clustering.labels) else rows.take(placed),
        clustering.labels[placed],
        options.distance,
        None if weights is None else weights[placed],
        workers,
    ).silhouette(seed)
    if analysis.arbitrary or clustering.k > min(_MOST_REFITTED, len(placed) // 2):
        return Outcome(analysis, labels, sampled, score)
    steadiness = stability_of(data.rows, clustering, weights, seed, workers)
    return Outcome(analysis, labels, sampled, score, steadiness)
