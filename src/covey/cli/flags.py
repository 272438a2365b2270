"""The options that commands share. Each group is a function from flags to a frozen dataclass.

    @with_flags(options=shared_flags, read=reading_flags)
    def command(file: File, *, options: "Options", read: "ReadOptions") -> None: ...

The dataclasses are imported late, so that `--help` loads neither NumPy nor Polars.
"""

import inspect
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from covey.errors import CoveyError
from covey.linkages import LINKAGES, LinkageName
from covey.resources import thread_count

if TYPE_CHECKING:
    from covey.analysis import HacOptions, KMeansOptions, Options
    from covey.cli.output import Destination
    from covey.tables import ReadOptions

Command = Callable[..., None]


def with_flags(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Show Typer each group's flags in place of the parameter that gets the group's result."""

    def decorate(command: Command) -> Command:
        members = {name: inspect.signature(group).parameters for name, group in groups.items()}

        def run(**given: Any) -> None:
            for name, group in groups.items():
                given[name] = group(**{flag: given.pop(flag) for flag in members[name]})
            command(**given)

        flat = [
            flag.replace(kind=flag.KEYWORD_ONLY)
            for name, parameter in inspect.signature(command).parameters.items()
            for flag in members.get(name, {name: parameter}).values()
        ]
        run.__name__, run.__doc__ = command.__name__, command.__doc__
        run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
        run.__annotations__ = {flag.name: flag.annotation for flag in flat}
        return run

    return decorate


def flag(names: str, value: str | None, help: str, first: Callable[..., Any] | None = None) -> Any:
    """An option. `first` sees its value before the other options are parsed, and returns it."""
    early: dict[str, Any] = {"callback": first, "is_eager": True} if first else {}
    return typer.Option(*names.split(), metavar=value, help=help, show_default=False, **early)


def _limit_polars(threads: int | None) -> int | None:
    """Polars sizes its pool of threads once, from the environment."""
    chosen = threads is None and "POLARS_MAX_THREADS" in os.environ
    if not chosen and (count := thread_count(threads)) < (os.cpu_count() or 1):
        os.environ["POLARS_MAX_THREADS"] = str(count)
    return threads


def _default_to_model(context: typer.Context, init: str | None) -> str | None:
    if init is None:
        return None
    from covey.analysis.kmeans import refit_defaults

    defaults = refit_defaults(init)
    context.default_map = {name: value and str(value) for name, value in defaults.items()}
    return init


# fmt: off
_FORMATS = "CSV, text, Excel, ARFF, Parquet, Arrow, JSON Lines or NumPy; - for standard input."
File = Annotated[str, typer.Argument(metavar="FILE", show_default=False, help=_FORMATS)]
Files = Annotated[list[str], typer.Argument(metavar="FILE", show_default=False,
    help=f"{_FORMATS} Several Parquet files, or a folder or glob of them, run on Dask.")]
Out = Annotated[Path | None, flag("--out", "DIR", "Write the result files to this folder.")]
Force = Annotated[bool, flag("--force", None, "Replace files that this command did not write.")]
Json = Annotated[bool, flag("--json", None, "Print one JSON object instead of the summary.")]
Weights = Annotated[str | None, flag("--weights", "COLUMN", "How much each row counts.")]
Threads = Annotated[int | None, flag("--threads", "N", "Default: one for each core allowed.",
    _limit_polars)]
Scheduler = Annotated[str | None, flag("--scheduler", "ADDRESS",
    "Work on Parquet files with this Dask cluster, not a local one.")]


def shared_flags(
    k: Annotated[str | None, flag("-k", "K|A..B",
        "The number of clusters, or a range to choose in. By default covey chooses.")] = None,
    select: Annotated[Literal["recommended", "lowest-error"], flag("--select", "RULE",
        "Which choice kmeans and hac show and write: recommended (default) or lowest-error.",
    )] = "recommended",
    p: Annotated[str, flag("-p", "N",
        "The L_p distance: from 0.03, or inf. Default 2. Given a list such as 1,2,inf, kmeans and "
        "hac compare the norms.")] = "2",
    metric: Annotated[str, flag("--metric", "NAME",
        "lp (default), cosine, correlation, haversine (latitude and longitude in, km out); for hac "
        "also hamming, jaccard, or precomputed: FILE holds the distances.",
    )] = "lp",
    scale: Annotated[Literal["none", "auto", "standard", "robust", "range"] | None,
        flag("--scale", "HOW", "Scale the columns first: none, auto, standard, robust or range. "
        "Default: auto, but kmeans and hac leave a table of numbers as it is.")] = None,
    skew: Annotated[Literal["log", "keep"] | None, flag("--skew", "HOW",
        "Columns with a long tail: log, as --scale auto does, or keep.")] = None,
    outliers: Annotated[Literal["cap", "keep"] | None, flag("--outliers", "HOW",
        "Outlying values: cap and flag them, as --scale auto does, or keep.")] = None,
    missing: Annotated[Literal["estimate", "omit", "mean"], flag("--missing", "HOW",
        "Gaps: estimate from similar rows (default), omit those rows from the fit, or mean.",
    )] = "estimate",
    seed: Annotated[int, flag("--seed", "N", "For searches and samples. Default 0.")] = 0,
    threads: Threads = None,
) -> "Options":
    from covey.analysis import Options
    from covey.distances import Distance

    norms = tuple(dict.fromkeys(Distance.of(metric, each) for each in listed_norms(p)))
    return Options(_k(k), norms, select, scale, missing, seed, threads, skew, outliers)


def output_flags(
    out: Out = None,
    force: Force = False,
    plots: Annotated[bool, flag("--plots/--no-plots", None,
        "Whether --out holds the plots too.")] = True,
    as_json: Json = False,
) -> "Destination":
    from covey.cli.output import Destination

    return Destination(out, plots, force, as_json)


def kmeans_flags(
    init: Annotated[str | None, flag("--init", "FILE",
        "Starting centres, one a row, or a model.json to refit. The run is then plain Lloyd.",
        _default_to_model)] = None,
    iterations: Annotated[int | None, flag("--iterations", "T",
        "The most rounds. Default: until no label changes.")] = None,
    center: Annotated[Literal["mean", "median"], flag("--center", "KIND",
        "mean (default), or with -p 1 median.")] = "mean",
    effort: Annotated[int, flag("--effort", "N",
        "How long to search for a low error: 0 is one seeding. Default 1.")] = 1,
) -> "KMeansOptions":
    from covey.analysis import KMeansOptions

    return KMeansOptions(init, iterations, center, effort)


def hac_flags(
    linkage: Annotated[LinkageName, flag("--linkage", "NAME",
        f"{', '.join(LINKAGES)}. Default single.")] = "single",
    threshold: Annotated[float | None, flag("--threshold", "T",
        "Make every merge up to and at this distance.")] = None,
    min_size: Annotated[int | None, flag("--min-size", "N",
        "Count only groups of N rows or more; other rows join the nearest.")] = None,
    noise: Annotated[bool, flag("--noise", None,
        "With --min-size: give the other rows no cluster.")] = False,
    neighbors: Annotated[int | None, flag("--neighbors", "N",
        "For robust linkage: the rows that set each row's radius. Default 5.")] = None,
    sample: Annotated[str | None, flag("--sample", "FILE|FRACTION",
        "Find a threshold on a sample, and try it on all the rows.")] = None,
    merges: Annotated[bool, flag("--merges", None, "List the merges in order.")] = False,
) -> "HacOptions":
    from covey.analysis import HacOptions

    drawn = _file_or_fraction(sample)
    return HacOptions(linkage, threshold, min_size, drawn, merges, neighbors, noise)


def reading_flags(
    label: Annotated[str | None, flag("--label", "COLUMN",
        "Known classes, to compare with. A column is a name, a number from 1, or last.")] = None,
    no_label: Annotated[bool, flag("--no-label", None, "Take no column as the label.")] = False,
    columns: Annotated[list[str] | None, flag("--columns", "A,B,2..5",
        "Use just these columns.")] = None,
    ignore: Annotated[list[str] | None, flag("--ignore", "A,B", "Leave these columns out.")] = None,
    all_columns: Annotated[bool, flag("--all-columns", None,
        "Cluster categories, yes/no columns and dates as well as numbers.")] = False,
    categories: Annotated[list[str] | None, flag("--categories", "A,B",
        "Cluster these columns as categories, even if they hold numbers.")] = None,
    day_first: Annotated[bool | None, flag("--day-first/--month-first", None,
        "Whether 04/09/2012 is in September.")] = None,
    transpose: Annotated[bool, flag("--transpose", None,
        "Cluster the columns, such as the samples of a genes-by-samples table.")] = False,
    column_names: Annotated[str | None, flag("--column-names", "FILE|A,B",
        "Names for columns that have none, such as a sparse matrix's words: one a line.")] = None,
    header: Annotated[bool | None, flag("--header/--no-header", None,
        "Whether the first row names the columns.")] = None,
    skip: Annotated[int | None, flag("--skip", "N", "Lines above the table.")] = None,
    footer: Annotated[int | None, flag("--footer", "N", "Rows below the table.")] = None,
    delimiter: Annotated[str | None, flag("--delimiter", "CHAR",
        "A character, or comma, semicolon, tab or space.")] = None,
    decimal: Annotated[str | None, flag("--decimal", "MARK", "point or comma.")] = None,
    encoding: Annotated[str | None, flag("--encoding", "NAME", "Such as cp1251 or gbk.")] = None,
    sheet: Annotated[str | None, flag("--sheet", "NAME", "A name, or a number from 1.")] = None,
) -> "ReadOptions":
    from covey.tables import ReadOptions

    if no_label and label is not None:
        raise CoveyError("--label and --no-label contradict each other; drop one")
    return ReadOptions(
        header=header, skip=skip, footer=footer, delimiter=delimiter, decimal=decimal,
        encoding=encoding, sheet=sheet, label=False if no_label else label,
        columns=_names(columns) if columns else None, ignore=_names(ignore or []),
        all_columns=all_columns, categories=_names(categories or []), day_first=day_first,
        transpose=transpose, column_names=_file_or_names(column_names),
    )
# fmt: on


def _k(text: str | None) -> int | range | None:
    if text is None:
        return None
    found = re.fullmatch(r"\s*(-?\d{1,18})\s*(?:(?:\.\.|-|:)\s*(\d{1,18})\s*)?", text)
    if found is None:
        raise CoveyError(f"-k takes a whole number, or a range such as 2..7; not {text!r}")
    return int(found[1]) if found[2] is None else range(int(found[1]), int(found[2]) + 1)


def listed_norms(text: str) -> list[float]:
    try:
        return [float(each) for each in text.split(",")]
    except ValueError:
        raise CoveyError(
            f"-p takes a number above 0, inf, or a list such as 1,2,inf; not {text!r}"
        ) from None


def _file_or_fraction(text: str | None) -> str | float | None:
    if text is None or Path(text).is_file():
        return text
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return text


def _file_or_names(text: str | None) -> str | list[str] | None:
    is_list = text and "," in text and not os.path.isfile(text)  # noqa: PTH113 - Path fails on a long list
    return _names([text]) if text and is_list else text


def _names(lists: list[str]) -> list[str]:
    """Each flag's value is one line of CSV, so a name with a comma goes in double quotes."""
    import csv

    return [name for line in csv.reader(lists, skipinitialspace=True) for name in line if name]
