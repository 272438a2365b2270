"""From a file to a report, and from a report to a file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from covey.analysis import Dataset, HacAnalysis, KMeansAnalysis, result_paths
from covey.analysis.cluster import Answer
from covey.display import html_table
from covey.errors import CoveyError
from covey.points import Progress
from covey.progress import as_progress
from covey.report import brief
from covey.report.bundle import write_bundle
from covey.report.document import Document
from covey.report.privacy import disclosed
from covey.report.render import FORMATS, renderer
from covey.report.request import Request
from covey.report.sections import compose
from covey.report.sections.study.finding import finding
from covey.report.study import Study, read_data, run_study
from covey.tables import Claim, Outputs, ReadOptions
from covey.tables.reading.reader import Data


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The results on one table, ready to be written up."""

    request: Request
    study: Study

    @property
    def found(self) -> Answer | None:
        """The answer of `cluster`; None for a study of the methods as they are."""
        return self.study.found

    @property
    def kmeans(self) -> KMeansAnalysis | None:
        """The k-means analysis, if the report has one."""
        return self.study.kmeans

    @property
    def hac(self) -> HacAnalysis | None:
        """The hierarchical analysis, if the report has one."""
        return self.study.hac

    @property
    def finding(self) -> tuple[str, ...]:
        """The opening paragraphs."""
        if self.found:
            return (*self.found.warnings, *brief.finding(self.found))
        return tuple(finding(self.study))

    @property
    def notices(self) -> tuple[str, ...]:
        """What is worth knowing about the data and the runs."""
        every = (notice for outcome in self.study.outcomes for notice in outcome.analysis.notices)
        return tuple(dict.fromkeys(every))

    def document(self, output: str = "report.html") -> Document:
        """The whole text. `output` is the file named in the command that reproduces it."""
        return compose(self.study, self.request, output)

    def save(self, path: str | os.PathLike[str], progress: Progress | bool | None = None) -> None:
        """Write .html, .pdf, .docx or .zip, by the extension. A failure leaves no partial file."""
        self.save_through(Outputs(self.request.files), Path(path), as_progress(progress))

    def save_through(self, outputs: Outputs, path: Path, progress: Progress | None) -> None:
        """`save`, where `outputs` decides which files may be replaced."""
        format = check_target(self.request, path)
        with outputs:
            if format == "zip":
                write_bundle(self.study, self.request, outputs.stage(path), progress)
            else:
                content = self.document(path.name).render(format)
                outputs.stage(path).write_bytes(content)

    def write_results(
        self,
        folder: str | os.PathLike[str],
        progress: Progress | bool | None = None,
        *,
        force: bool = False,
    ) -> list[Path]:
        """Write each method's result files and plots, in FOLDER/kmeans and FOLDER/hac.

        Unless `force`, only the files of an earlier report on the same input are replaced.
        """
        with claim_results(self.request, self.study.data, Path(folder), force) as outputs:
            self.study.write_results(outputs, Path(folder), as_progress(progress))
        return outputs.paths

    def __repr__(self) -> str:
        found = (f"{each.name} k={each.analysis.clustering.k}" for each in self.study.outcomes)
        return f"Report({self.study.data.table.name!r}, {', '.join(found)})"

    def _repr_html_(self) -> str:
        return html_table(repr(self), ["Finding"], ([text] for text in self.finding), self.notices)


def build_report(
    file: Data,
    *,
    k: int | range | None = None,
    p: float | Sequence[float] | None = None,
    progress: Progress | bool | None = None,
    **options: Any,
) -> Report:
    """Find the clusters in a table and write them up, as `covey report` does.

    An option that names a method or belongs to one gives a study of the methods as they are.

    Args:
        file: A path to any table that covey reads; or a Table, a frame or an array.
        k: The number of clusters, or a range to choose in. By default covey chooses.
        p: Which L_p distance; by default 2. With several, the first is used and all are compared.
        progress: Called as `progress(stage, done, total)`.
        options: The command's other flags by name, such as `linkage="ward"`, `scale="standard"`,
            `init="starts.csv"`, `min_size=5`, `ignore=["id"]`, `only="hac"` or `code=True`.
    """
    request = Request.of(file, k=k, **options if p is None else options | {"p": p})
    report = as_progress(progress)
    return Report(request, run_study(request, read_data(request, file, report), report))


def report_of(found: Answer) -> Report:
    """The report on what `cluster` found, with the request that would find it again."""
    data = found.analysis.data
    if found.profiles is None and not data.options.precomputed:
        raise CoveyError("a report describes the rows of one file, and not those of a folder")
    options, read = found.asked, data.read or ReadOptions()
    # Without the defaults that `cluster` has filled in.
    options = replace(options, scale=None if options.scale == "auto" else options.scale)
    request = Request(next(iter(found.files), None), options, read=replace(read, all_columns=False))
    shown = replace(found, analysis=replace(found.analysis, data=disclosed(data)))
    return Report(request, Study.of(shown))


def claim(request: Request, data: Dataset, folder: Path, force: bool) -> Outputs:
    """Outputs that, unless `force`, replace only an earlier report's files on the same input."""
    return Outputs(request.files, Claim.of(folder, "report", data.inputs or [None], force))


def claim_results(request: Request, data: Dataset, folder: Path, force: bool) -> Outputs:
    """The outputs for result files, if none would replace another's file. Call it early."""
    outputs = claim(request, data, folder, force)
    for algorithm in filter(request.runs, ("kmeans", "hac")):
        place = folder / algorithm
        outputs.check(*result_paths(data, algorithm, place), place / "summary.json")
    return outputs


def check_target(request: Request, path: str | os.PathLike[str]) -> str:
    """The format that `path` asks for, if it can be written. Cheap: call it before the work."""
    format = Path(path).suffix.lower().lstrip(".")
    if format not in (*FORMATS, "zip"):
        raise CoveyError(f"cannot tell the format of {path}; end it in .html, .pdf, .docx or .zip")
    Outputs(request.files).check(path)
    if format != "zip":
        renderer(format)
    elif any(
        file == "-" or (Path(file).exists() and Path(file).is_fifo()) for file in request.files
    ):
        raise CoveyError("a bundle holds its data, which a pipe cannot give twice; save it first")
    return format
