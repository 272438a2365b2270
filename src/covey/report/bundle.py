"""A zip file from which anyone can reproduce a report."""

import importlib.util
import zipfile
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from string import Template

from python_calamine import CalamineError, CalamineWorkbook

from covey.abort import scratch_folder
from covey.analysis.kmeans import saved_model
from covey.points import Progress
from covey.report.privacy import leaves_columns_out, write_extract, write_sparse_extract
from covey.report.render import FORMATS
from covey.report.request import Request
from covey.report.sections import compose
from covey.report.study import Study, read_data, run_study
from covey.tables import Outputs, ReadOptions, Table, read_table
from covey.version import __version__

_README = """\
report.*      the report
results/      each method's clusters, centres, errors, model and plots
data/         the input
code/         k-means and single linkage in plain NumPy, as a textbook states them
reproduce.py  computes results/ again, into reproduced/, and compares the two

With covey {version} installed, run:  python reproduce.py
"""


def write_bundle(study: Study, request: Request, path: Path, progress: Progress | None) -> None:
    """The report in each format that is installed, with its results, data, code and script."""
    with (
        scratch_folder() as scratch,
        # The lightest compression: a million rows take seconds as it is.
        zipfile.ZipFile(
            path, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as bundle,
    ):
        if request.file is None or leaves_columns_out(request.read) or with_other_sheets(request):
            # The results must be those of the files that go with them.
            request = _extracted(study, request, scratch)
            study = run_study(request, read_data(request, str(request.file), progress), progress)
        places = _places(request.files)
        bundle.writestr("README.txt", _README.format(version=__version__))
        bundle.writestr("reproduce.py", _script(request.moved(places.__getitem__)))
        bundle.writestr("code/textbook.py", files("covey").joinpath("textbook.py").read_bytes())
        document = compose(study, request, "report.html")
        for format in FORMATS:
            if format != "pdf" or importlib.util.find_spec("typst"):
                bundle.writestr(f"report.{format}", document.render(format))
        with Outputs() as outputs:
            study.write_results(outputs, scratch / "results", progress)
        for result in outputs.paths:
            bundle.write(result, result.relative_to(scratch))
        for file, place in places.items():
            bundle.write(file, place)


def with_other_sheets(request: Request) -> list[str]:
    """Workbooks of several sheets, which a bundle leaves out: the others may be private."""
    return [file for file in request.files if _count_sheets(file) > 1]


def _extracted(study: Study, request: Request, folder: Path) -> Request:
    """The same request on new files, which hold only the columns that the report may show."""
    data, table = study.data, study.data.table

    def extract(file: str) -> str:
        if saved_model(file):
            return file
        path = folder / str(request.files.index(file)) / f"{Path(file).stem}.csv"
        path.parent.mkdir(exist_ok=True)
        write_extract(path, data.read_like(file), clustered_only=True)
        return str(path)

    if table.sparse:
        read = write_sparse_extract(main := folder / f"{table.stem}.npz", table)
    else:
        names = write_extract(main := folder / f"{table.stem}.csv", table)
        read = _same_roles(main, names, table, table.asked or request.read)
    others = replace(request, file=None, read=ReadOptions()).moved(extract)
    return replace(others, file=str(main), read=read)


def _same_roles(path: Path, names: list[str], table: Table, asked: ReadOptions) -> ReadOptions:
    """The options under which an extract of these columns is clustered as `table` was."""
    kinds = zip(table.columns, table.schema.kinds, strict=True)
    read = ReadOptions(
        header=True,
        label=table.label.name if table.label else False,
        weights=table.weights_column,
        all_columns=asked.all_columns,
        categories=[name for name, kind in kinds if kind == "category"],
        day_first=table.schema.day_first,
    )
    if asked.columns is None or asked.transpose:
        # A CSV file cannot say that a column was hidden, an index, or beside vectors.
        taken = {names[at] for at in read_table(path, read).schema.positions}
        if taken.issuperset(table.columns):
            return replace(read, ignore=sorted(taken.difference(table.columns)))
    return replace(read, columns=table.columns)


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
    template = Template(files(__package__).joinpath("reproduce.py.txt").read_text("utf-8"))
    return template.substitute(call=request.call(repr(request.file)))
