"""`covey.cluster`: the groups in a table, with nothing to choose."""

import os
from dataclasses import fields
from typing import Any

from covey.analysis import Input, Options, open_dataset
from covey.analysis.cluster import Answer, deciding
from covey.analysis.dataset import Dataset
from covey.display import html_table, short_list
from covey.distances import Distance, MetricName
from covey.errors import CoveyError, as_seed
from covey.preparation import Missing, Outliers, Scale, Skew
from covey.progress import Progress, as_progress
from covey.tables import ReadOptions, read_table


class Found(Answer):
    """The groups that `cluster` found, the verdict on them, and what it decided on the way."""

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the groups up as .html, .pdf, .docx or a .zip bundle."""
        from covey.report.build import report_of

        report_of(self).save(path)

    def __repr__(self) -> str:
        return (
            f"Found(k={self.k}, sizes={short_list(self.sizes)}, verdict={self.verdict!r}, "
            f"method={self.method!r})"
        )

    def _repr_html_(self) -> str:
        names = self.profiles.names if self.profiles else [""] * self.k
        rows = zip(range(self.k), self.sizes, names, strict=True)
        notes = (*self.warnings, *map(str, self.decisions))
        return html_table(self.reason, ["cluster", "rows", "what sets it apart"], rows, notes)


def cluster(
    data: Any,
    k: int | range | None = None,
    seed: int | None = 0,
    *,
    p: float = 2,
    metric: MetricName = "lp",
    scale: Scale = "auto",
    skew: Skew | None = None,
    outliers: Outliers | None = None,
    missing: Missing = "estimate",
    threads: int | None = None,
    progress: Progress | bool | None = None,
    **reading: Any,
) -> Found:
    """Find the groups in a table: prepare it, pick the method and k, and judge the result.

    Args:
        data: A path, a Table, a pandas or Polars frame, or an array. Numbers, categories and
            dates are clustered; ids, free text and a column of known classes are not.
        k: The number of groups, or a range to choose it in. By default covey chooses.
        seed: The same input and seed give the same answer, on any number of threads.
        p, metric: The distance, as in `kmeans` and `hac`.
        scale, skew, outliers, missing: The preparation, as in `kmeans`.
        threads: By default, one for each core that is allowed.
        progress: True to show it, or a function to call as `progress(stage, done, total)`.
        **reading: The options of `read_table`, such as `columns`, `ignore` and `label`.
    """
    if unknown := reading.keys() - {each.name for each in fields(ReadOptions)}:
        raise CoveyError(f"cluster has no option {min(unknown)!r}; see help(covey.cluster)")
    distance, shown = Distance.of(metric, p), as_progress(progress)
    asked = Options(
        k=k, norms=(distance,), scale=None if scale == "auto" else scale, missing=missing,
        seed=as_seed(seed), threads=threads, skew=skew, outliers=outliers,
    )  # fmt: skip
    options, read = deciding(asked, ReadOptions(**reading))
    if not isinstance(data, str | os.PathLike):
        return Found.of(Dataset.of(read_table(data, read), options, read), (), shown)
    files = [os.fspath(data)]
    with open_dataset(Input(files, read), options, shown) as dataset:
        found = Found.of(dataset, files, shown)
        _ = found.labels  # a folder's are on Dask's workers, which stop here
    return found
