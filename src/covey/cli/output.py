"""The end of `kmeans` and `hac`: the files of --out, and what is printed."""

import glob
import io
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from covey.analysis import (
    Analysis,
    Dataset,
    named,
    result_paths,
    summarize,
    to_json,
    write_results,
)
from covey.cli.summary import analysis_lines, written_lines
from covey.cli.terminal import show, tell_notices
from covey.tables import Outputs

if TYPE_CHECKING:
    from covey.points import Progress


@dataclass(frozen=True)
class Destination:
    """The folder of --out, if there is one."""

    folder: Path | None
    algorithm: str
    plots: bool
    inputs: tuple[str, ...]  # besides the data

    @classmethod
    def of(
        cls, folder: Path | None, algorithm: str, plots: bool, inputs: Iterable[object]
    ) -> "Destination":
        """Refuses a folder that cannot be written, before anything is read."""
        files = tuple(each for each in inputs if isinstance(each, str))
        if folder is not None:
            Outputs(files).check(folder / "model.json")
        return cls(folder, algorithm, plots, files)

    def check(self, data: Dataset) -> None:
        """Refuse to write over an input, before the long work."""
        if self.folder is not None:
            outputs = Outputs([*data.inputs, *self.inputs])
            for path in result_paths(data, self.algorithm, self.folder):
                outputs.check(path)

    def write(self, analysis: Analysis, progress: "Progress | None") -> list[Path]:
        """All the files, or none."""
        if self.folder is None:
            return []
        data = analysis.data
        pictures = _meanwhile(lambda: _pictures(analysis) if self.plots else {})
        with Outputs([*data.inputs, *self.inputs]) as outputs:
            write_results(analysis, outputs, self.folder, progress)
            if progress and not pictures.done():
                progress("drawing", 0, 0)
            for name, picture in pictures.result().items():
                path = named(self.folder, data.stem, self.algorithm, name)
                outputs.stage(path).write_bytes(picture)
        return outputs.paths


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
    from covey.report.plots import plots_of, save_png

    pictures = {}
    for name, figure in plots_of(analysis).items():
        save_png(figure, picture := io.BytesIO())
        pictures[name] = picture.getvalue()
    return pictures


def present(analysis: Analysis, folder: Path | None, written: list[Path], as_json: bool) -> None:
    notices = (*analysis.notices, *_stale_notices(analysis, folder, written))
    if as_json:
        print(to_json(summarize(analysis) | {"notices": notices, "files": list(map(str, written))}))
    else:
        show(analysis_lines(analysis))
        show(written_lines(folder, written))
    tell_notices(notices)


def _stale_notices(analysis: Analysis, folder: Path | None, written: list[Path]) -> list[str]:
    """An earlier run's plots and model are not removed, but must not pass for this one's."""
    if folder is None:
        return []
    start = named(folder, analysis.data.stem, analysis.algorithm, "").name
    found = [*folder.glob(f"{glob.escape(start)}*.png"), *folder.glob("model.json")]
    stale = sorted(path.name for path in found if path not in written)
    return [f"{folder} still holds an earlier run's {', '.join(stale)}"] * bool(stale)
