"""The course of `cluster`, `kmeans` and `hac`: read, cluster, write to --out, and print."""

import io
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from covey.analysis import (
    Analysis,
    Dataset,
    Input,
    Options,
    named,
    open_dataset,
    result_paths,
    summarize,
    to_json,
    write_results,
)
from covey.analysis.base import Fields
from covey.analysis.cluster import Answer
from covey.analysis.result_files import PROFILES, write_profiles
from covey.cli.summary import analysis_lines, cluster_lines, written_lines
from covey.cli.terminal import progress_bar, show, tell_notices
from covey.progress import Progress
from covey.tables import Claim, Outputs


@dataclass(frozen=True)
class Shown:
    """An analysis, and the two ways to print it."""

    analysis: Analysis
    fields: Callable[[], Fields]
    lines: Callable[[], Iterable[str]]
    found: Answer | None = None

    @classmethod
    def of(cls, analysis: Analysis) -> Self:
        return cls(analysis, lambda: summarize(analysis), lambda: analysis_lines(analysis))

    @classmethod
    def of_answer(cls, found: Answer) -> Self:
        return cls(found.analysis, lambda: found.fields, lambda: cluster_lines(found), found)


@dataclass(frozen=True)
class Destination:
    """Where a command's results go."""

    folder: Path | None  # that of --out
    plots: bool
    force: bool
    as_json: bool
    spared: tuple[str, ...] = ()  # inputs besides the data

    def sparing(self, source: object) -> Self:
        """That never replaces the starts, the sample or the names, if `source` is their file."""
        return replace(self, spared=(*self.spared, source)) if isinstance(source, str) else self

    def outputs(self, command: str, data: Dataset) -> Outputs:
        """Refuses, before the long work, to replace a file that is not this command's own."""
        if self.folder is None:
            return Outputs()
        claim = Claim.of(self.folder, command, data.inputs or [None], self.force)
        outputs = Outputs([*data.inputs, *self.spared], claim)
        for algorithm in _algorithms(command):
            outputs.check(*result_paths(data, algorithm, self.folder, self.plots))
            if command == "cluster":
                outputs.check(named(self.folder, data.stem, algorithm, PROFILES))
        return outputs

    def write(self, shown: Shown, outputs: Outputs, progress: Progress | None) -> None:
        """All the files, or none."""
        if self.folder is None:
            return
        analysis = shown.analysis
        pictures = _meanwhile(lambda: _pictures(analysis) if self.plots else {})
        with outputs:
            write_results(analysis, outputs, self.folder, progress)
            if shown.found:
                write_profiles(shown.found, outputs, self.folder)
            if progress and not pictures.done():
                progress("drawing", 0, 0)
            for name, picture in pictures.result().items():
                path = named(self.folder, analysis.data.stem, analysis.algorithm, name)
                outputs.stage(path).write_bytes(picture)

    def stale_notices(self, command: str, data: Dataset, written: list[Path]) -> list[str]:
        """An earlier run's files are not removed, but must not pass for this one's."""
        if (folder := self.folder) is None:
            return []
        paths: set[Path] = set()
        for algorithm in _algorithms(command):
            paths |= {
                *result_paths(data, algorithm, folder),
                named(folder, data.stem, algorithm, PROFILES),
            }
        stale = sorted(
            {path.relative_to(folder).parts[0] for path in paths - {*written} if path.exists()}
        )
        return [f"{folder} still holds an earlier run's {', '.join(stale)}"] if stale else []


def run_analysis(
    command: str,
    given: Input,
    options: Options,
    analyse: Callable[[Dataset, Progress | None], Shown],
    destination: Destination,
) -> None:
    destination = destination.sparing(given.read.column_names)
    if (folder := destination.folder) is not None:  # refused before anything is read
        Outputs(destination.spared).check(folder / "model.json")
    # The text is made in here, since it may take a pass over a folder's files.
    with progress_bar() as progress, open_dataset(given, options, progress) as data:
        outputs = destination.outputs(command, data)
        shown = analyse(data, progress)
        destination.write(shown, outputs, progress)
        written = outputs.paths
        notices = [*shown.analysis.notices, *destination.stale_notices(command, data, written)]
        if destination.as_json:
            fields = shown.fields() | {"notices": notices, "files": list(map(str, written))}
        else:
            lines = [*shown.lines(), *written_lines(folder, written)]
    if destination.as_json:
        print(to_json(fields))
    else:
        show(lines)
    tell_notices(notices)


def _algorithms(command: str) -> tuple[str, ...]:
    return ("kmeans", "hac") if command == "cluster" else (command,)


def _meanwhile(draw: Callable[[], dict[str, bytes]]) -> Future[dict[str, bytes]]:
    """Polars writes without the GIL, so drawing overlaps it. A failure need not wait for it."""
    future: Future[dict[str, bytes]] = Future()

    def work() -> None:
        try:
            future.set_result(draw())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return future


def _pictures(analysis: Analysis) -> dict[str, bytes]:
    from covey.report.plots import save_png
    from covey.report.plots.gallery import plots_of

    pictures = {}
    for name, plot in plots_of(analysis).items():
        save_png(plot(), picture := io.BytesIO())
        pictures[name] = picture.getvalue()
    return pictures
