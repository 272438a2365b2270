"""New rows placed by a saved model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey.analysis.base import Fields
from covey.analysis.folders.parts import Part
from covey.analysis.folders.scheduler import connected, on_workers
from covey.analysis.inputs import Input
from covey.analysis.json_object import agreement_fields, preparation_fields
from covey.analysis.placement import Placement, added_columns, from_one
from covey.analysis.result_files import named
from covey.progress import Progress
from covey.tables import Claim, Model, Outputs, Table, read_table, write_clustered
from covey.tables.preparing.blocks import gapped_rows, spans


@dataclass(frozen=True)
class PredictOptions:
    model_file: str
    folder: Path | None = None  # where to write the rows with their clusters
    force: bool = False
    threads: int | None = None
    gather: bool = False  # whether to bring the labels of many files back from the workers

    def outputs(self, inputs: Sequence[Path | None], paths: Sequence[Path]) -> Outputs:
        """Refuses to replace a file that is not this command's own."""
        sources = [self.model_file, *inputs]
        claim = Claim.of(self.folder, "predict", sources, self.force) if self.folder else None
        outputs = Outputs(sources, claim)
        outputs.check(*paths)
        return outputs


@dataclass(frozen=True, eq=False)
class Predicted:
    description: str
    count: int
    placement: Placement
    distances: NDArray[np.float64] | None  # None, like the labels, if they stayed on workers
    squared_error: float  # of the complete rows, around the model's centres; NaN without any
    notices: tuple[str, ...]
    files: Sequence[Path] = ()

    def fields(self, model: Model) -> Fields:
        """The object of `--json`."""
        assert self.placement.labels is not None
        return {
            "algorithm": model.algorithm,
            "rows": self.count,
            "columns": model.columns,
            **preparation_fields(model.preprocessor, self.placement),
            "k": model.k,
            "sizes": self.placement.sizes,
            "squared_error": self.squared_error,
            "labels": from_one(self.placement.labels),
            "distances": self.distances,
            **agreement_fields(self.placement.agreement),
            "notices": self.notices,
            "files": list(map(str, self.files)),
        }


def predict_file(
    model: Model, given: Input, options: PredictOptions, progress: Progress | None = None
) -> Predicted:
    """Place the rows of a file, or of a folder of Parquet files, and write them if asked."""
    parts, folder, paths = replace(given, like=model.schema).parts(), options.folder, []
    if parts is None:
        table = read_table(given.names[0], given.read, like=model.schema, progress=progress)
        if folder is not None:
            paths = [named(folder, table.stem, model.algorithm, "cluster" + table.clustered_suffix)]
        with options.outputs([table.path], paths) as outputs:
            path = outputs.stage(paths[0]) if paths else None
            return replace(_predicted(model, table, path, options.threads, progress), files=paths)

    if folder is not None:
        paths = parts.paths_in(named(folder, parts.stem, model.algorithm, "cluster"))
    with (
        options.outputs(parts.files, paths) as outputs,
        connected(given.scheduler, options.threads),
    ):
        jobs = zip_longest(parts.each, map(outputs.stage, paths))
        tasks = (partial(_predicted_part, model, *job, options.gather) for job in jobs)
        each = on_workers(tasks, "placing", progress)
    count = sum(one.count for one in each)
    notices = [
        f"{part.path.name}: {notice}"
        for part, one in zip(parts.each, each, strict=True)
        for notice in one.notices
    ]
    if len(notices) > 5:
        notices[4:] = [f"and {len(notices) - 4:,} more such notices, on this and later files"]
    return Predicted(
        parts.described(count),
        count,
        Placement.joined([one.placement for one in each]),
        np.concatenate([one.distances for one in each]) if options.gather else None,
        sum(one.squared_error for one in each),
        tuple(notices),
        paths,
    )


def _predicted_part(model: Model, part: Part, path: Path | None, gather: bool) -> Predicted:
    found = _predicted(model, part.read(), path, 1, None)
    if gather:
        return found
    return replace(found, placement=replace(found.placement, labels=None), distances=None)


def _predicted(
    model: Model, table: Table, path: Path | None, threads: int | None, progress: Progress | None
) -> Predicted:
    found = model.assign(table, threads)
    if path is not None:
        added = added_columns(found.labels, found.outliers, found.distances)
        write_clustered(path, table, added, progress)
    return Predicted(
        table.description,
        len(table),
        Placement.of(found.labels, model.k, table.label, found.outliers),
        found.distances,
        _squared_error(model, found.rows, found.labels),
        table.notices + found.notices,
    )


def _squared_error(model: Model, rows: NDArray[Any], labels: NDArray[np.intp]) -> float:
    """A tree's rule measures to rows, not centres, so the distances found cannot be reused."""
    from covey.points import Workers, as_rows
    from covey.points.arrays import is_sparse
    from covey.points.pairs import to_partners

    distance, workers, error = model.distance, Workers(), 0.0
    if not distance.has_centers:
        return math.nan
    centers = distance.prepare(model.preprocessor.placed(model.centers, model.shares))
    if is_sparse(rows):
        from covey.points.sparse import Sparse
        from covey.points.sparse_centers import own_squares

        if len(placed := np.flatnonzero(labels >= 0)) < len(labels):
            rows, labels = rows[placed], labels[placed]
        pair = Sparse.of(rows, distance, workers, ""), Sparse.prepared(centers, distance, "")
        return float(own_squares(*pair, labels, workers).sum())
    for span in spans(rows):
        if (complete := ~gapped_rows(rows[span])).any():
            block = as_rows(rows[span][complete], distance, workers).shard.rows
            lengths = to_partners(distance.p, block, centers, labels[span][complete], workers)
            with np.errstate(over="ignore"):
                error += float(distance.error_terms(lengths).sum())
    return error
