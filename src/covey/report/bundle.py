"""A zip file from which anyone can reproduce a report."""

from __future__ import annotations

import importlib.util
import math
import zipfile
from importlib.resources import files
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from python_calamine import CalamineError, CalamineWorkbook

import covey
from covey.report.render import FORMATS
from covey.report.request import Request
from covey.report.sections import compose

if TYPE_CHECKING:
    from covey.points import Progress
    from covey.report.build import Report

_README = """\
report.*      the report
results/      each method's clusters, centres, errors, model and plots
data/         the input
code/         k-means and single linkage in plain NumPy, as a textbook states them
reproduce.py  computes results/ again, into reproduced/, and compares the two

With covey {version} installed, run:  python reproduce.py
"""


def write_bundle(report: Report, path: Path, progress: Progress | None = None) -> None:
    """The report in each format that is installed, with its results, data, code and script."""
    places = _places(report.request.files)
    request, kept_back = report.request.moved(places.__getitem__), withheld(report.request)
    readme = _README.format(version=covey.__version__)
    readme += "".join(f"\nFirst copy your own workbook to {places[file]}\n" for file in kept_back)
    entries = {
        "README.txt": readme.encode(),
        "reproduce.py": _script(request).encode(),
        "code/textbook.py": files("covey").joinpath("textbook.py").read_bytes(),
    }
    document = compose(report.study, request, "report.html")
    for format in FORMATS:
        if format != "pdf" or importlib.util.find_spec("typst"):
            entries[f"report.{format}"] = document.render(format)

    with (
        TemporaryDirectory(prefix="covey-") as scratch,
        # The lightest compression: a million rows take seconds as it is.
        zipfile.ZipFile(
            path, "w", zipfile.ZIP_DEFLATED, True, 1, strict_timestamps=False
        ) as bundle,
    ):
        for name, content in entries.items():
            bundle.writestr(name, content)
        for result in report.write_results(Path(scratch, "results"), progress):
            bundle.write(result, result.relative_to(scratch))
        for file, place in places.items():
            if file not in kept_back:
                bundle.write(file, place)


def withheld(request: Request) -> list[str]:
    """Workbooks of several sheets, which a bundle leaves out: the others may be private."""
    return [file for file in request.files if _count_sheets(file) > 1]


def _count_sheets(file: str) -> int:
    try:
        with CalamineWorkbook.from_path(file) as workbook:
            return len(workbook.sheet_names)
    except CalamineError:  # not a workbook
        return 0


def _places(named: list[str]) -> dict[str, str]:
    """Each file keeps its name, which the results' names come from."""
    places: dict[str, str] = {}
    for at, file in enumerate(named, 1):
        place = f"data/{Path(file).name}"
        taken = place.casefold() in (other.casefold() for other in places.values())
        places[file] = f"data/{at}/{Path(file).name}" if taken else place
    return places


def _script(request: Request) -> str:
    arguments = [f"{name}={_literal(value)}" for name, value in request.keywords.items()]
    template = Template(files(__package__).joinpath("reproduce.py.txt").read_text("utf-8"))
    return template.substitute(arguments=", ".join([repr(request.file), *arguments]))


def _literal(value: Any) -> str:
    """As Python source. NumPy's numbers, and infinity, have no `repr` that stands alone."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    value = value.item() if hasattr(value, "item") else value
    return 'float("inf")' if value == math.inf else repr(value)
