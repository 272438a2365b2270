"""A dataset whose rows stay on Dask's workers. Only sums, and a sample to plot, come back."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise
from operator import getitem
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey.analysis.dataset import Dataset
from covey.analysis.folders.parts import Part, Parts
from covey.analysis.folders.scheduler import on_workers
from covey.analysis.options import Options
from covey.analysis.placement import Placement, added_columns
from covey.clustering import Clustering
from covey.distances import Distance
from covey.errors import CoveyError
from covey.points import Progress
from covey.points.center_rule import Rule
from covey.tables import Outputs, Preparation, Preprocessor, ReadOptions, Table, write_clustered
from covey.tables.preparing.fitted import Fitted, planned, with_unfitted
from covey.tables.preparing.statistics import Statistics

_PLOTTED = 20_000


@dataclass(frozen=True, eq=False)
class _Job:
    """All that a worker needs for one file."""

    part: Part
    preprocessor: Preprocessor
    distance: Distance
    statistics: Statistics  # the file's own, without its sample
    labels: NDArray[Any] | None = None  # of its fitted rows, unless they follow from the rule
    rule: Rule | None = None

    @property
    def omits(self) -> int:
        return len(self.statistics.unfitted)

    def load(self) -> tuple[Table, Fitted]:
        table = self.part.read()
        return table, Fitted.of(table, self.preprocessor, self.distance, self.statistics, threads=1)

    def arrays(self) -> tuple[NDArray[np.float64], NDArray[np.float64] | None]:
        _, fitted = self.load()
        return np.asarray(fitted.rows, np.float64), fitted.weights

    def place(self, k: int, path: Path | None) -> Placement:
        table, fitted = self.load()
        labels = self._labels(fitted)
        if self.rule:
            labels = with_unfitted(labels, fitted.kept, table, self.preprocessor, self.rule, 1)
        if path is not None:
            write_clustered(path, table, added_columns(labels, fitted.outliers))
        return replace(Placement.of(labels, k, table.label, fitted.outliers), labels=None)

    def draw(self, share: float) -> tuple[NDArray[Any], NDArray[Any]]:
        """A share of the rows, and one of each cluster."""
        _, fitted = self.load()
        labels = self._labels(fitted)
        drawn = np.random.default_rng(0).random(len(labels)) < share
        drawn[np.unique(labels, return_index=True)[1]] = True
        return fitted.rows[drawn], labels[drawn]

    def _labels(self, fitted: Fitted) -> NDArray[Any]:
        if self.labels is not None:
            return self.labels
        assert self.rule is not None
        return np.asarray(self.rule.place(np.asarray(fitted.rows, np.float64), 1))


@dataclass(frozen=True, eq=False, kw_only=True)
class FolderDataset(Dataset):
    """`table` is the first file's, and `rows` is a Dask array with a block for each file."""

    parts: Parts
    jobs: list[_Job]
    progress: Progress | None

    @classmethod
    def of_parts(
        cls, parts: Parts, options: Options, read: ReadOptions, progress: Progress | None
    ) -> "FolderDataset":
        if options.precomputed:
            raise CoveyError("a matrix of distances must be one file")
        *firsts, total = accumulate((part.count for part in parts.each), initial=0)
        tasks = (
            partial(_statistics, part, options.preparation, first, total)
            for part, first in zip(parts.each, firsts, strict=True)
        )
        each = on_workers(tasks, "reading", progress)
        statistics = Statistics.merged(each)
        preprocessor, notices = planned(
            parts.first, "the data", statistics, options.preparation, options.distance
        )
        jobs = [
            _Job(part, preprocessor, options.distance, own.without_sample())
            for part, own in zip(parts.each, each, strict=True)
        ]
        rows, weights = _lazy(jobs, preprocessor.width, parts.first.weights is not None)
        unfitted = statistics.unfitted
        return cls(
            table=parts.first,
            options=options,
            preprocessor=preprocessor,
            statistics=statistics,
            rows=rows,
            count=statistics.count,
            weights=weights,
            kept=np.delete(np.arange(statistics.count), unfitted) if len(unfitted) else None,
            notices=notices,
            read=read,
            parts=parts,
            jobs=jobs,
            progress=progress,
        )

    @property
    def description(self) -> str:
        return self.parts.described(self.count)

    @property
    def stem(self) -> str:
        return self.parts.stem

    @property
    def inputs(self) -> list[Path]:
        return self.parts.files

    def place(self, clustering: Clustering) -> Placement:
        return Placement.joined(self._placed(clustering, [None] * len(self.jobs), "counting"))

    def plotted(self, clustering: Clustering) -> tuple[NDArray[Any], Clustering]:
        share = _PLOTTED / len(self.rows)
        tasks = (partial(job.draw, share) for job in self._jobs(clustering))
        drawn = on_workers(tasks, "sampling", self.progress)
        rows, labels = (np.concatenate(pieces) for pieces in zip(*drawn, strict=True))
        return rows, replace(clustering, labels=labels)

    def clustered_paths(self, base: Path) -> list[Path]:
        return self.parts.paths_in(base)

    def write_clustered(
        self,
        outputs: Outputs,
        base: Path,
        clustering: Clustering,
        placement: Placement,
        progress: Progress | None = None,
    ) -> None:
        staged = [outputs.stage(path) for path in self.clustered_paths(base)]
        self._placed(clustering, staged, "writing")

    def _placed(self, clustering: Clustering, paths: list[Any], stage: str) -> list[Placement]:
        jobs = zip(self._jobs(clustering), paths, strict=True)
        tasks = (partial(job.place, clustering.k, path) for job, path in jobs)
        return on_workers(tasks, stage, self.progress)

    def _jobs(self, clustering: Clustering) -> list[_Job]:
        """With a cut's labels for each file, and the rule where it is needed."""
        if clustering.algorithm == "kmeans":
            return [replace(job, rule=clustering.rule) for job in self.jobs]
        labels = np.asarray(clustering.labels)
        spans = pairwise(accumulate(self.rows.chunks[0], initial=0))
        return [
            # A cut's rule holds all the rows, so it travels only to files with rows to place.
            replace(job, labels=labels[start:stop], rule=clustering.rule if job.omits else None)
            for job, (start, stop) in zip(self.jobs, spans, strict=True)
        ]


def _statistics(part: Part, preparation: Preparation, first: int, total: int) -> Statistics:
    return Statistics.of(part.read(), preparation, first, total)


def _lazy(jobs: list[_Job], width: int, weighted: bool) -> tuple[Any, Any]:
    """Dask arrays of the rows and of their weights."""
    import dask
    import dask.array as da

    loads = [dask.delayed(partial(_Job.arrays, job), pure=False)() for job in jobs]
    sizes = tuple(job.statistics.count - job.omits for job in jobs)

    def joined(which: int, *width: int) -> Any:
        name = f"covey-rows-{dask.base.tokenize(loads[0].key, which)}"
        graph = {key: task for load in loads for key, task in load.dask.items()}
        for index, load in enumerate(loads):
            graph[(name, index, *[0] * len(width))] = (getitem, load.key, which)
        return da.Array(graph, name, (sizes, *[(w,) for w in width]), dtype=np.float64)

    return joined(0, width), joined(1) if weighted else None
