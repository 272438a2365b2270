"""covey report"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from covey.cli import flags
from covey.cli.flags import flag
from covey.cli.terminal import progress_bar, show, tell_notices

if TYPE_CHECKING:
    from covey.analysis import HacOptions, KMeansOptions, Options
    from covey.tables import ReadOptions

Output = Annotated[Path, flag("-o --output", "FILE", "What to write: .html, .pdf, .docx or .zip.")]
Only = Annotated[
    Literal["kmeans", "hac", "both"] | None,
    flag("--only", "METHOD", "A study of kmeans, hac or both, on the numbers as they are."),
]
WithCode = Annotated[bool, flag("--code", None, "Append the four textbook functions.")]
Title = Annotated[str | None, flag("--title", "TEXT", "Default: Clusters in FILE.")]


@flags.with_flags(
    options=flags.shared_flags,
    kmeans=flags.kmeans_flags,
    hac=flags.hac_flags,
    read=flags.reading_flags,
)
def report(
    file: flags.File,
    *,
    context: typer.Context,
    output: Output,
    only: Only = None,
    code: WithCode = False,
    title: Title = None,
    options: "Options",
    kmeans: "KMeansOptions",
    weights: flags.Weights = None,
    hac: "HacOptions",
    out: flags.Out = None,
    force: flags.Force = False,
    as_json: flags.Json = False,
    read: "ReadOptions",
) -> None:
    """Find the clusters, and write up what they are.

    A flag pins the decision that it names. One that names a method or belongs to one, such as
    --only or --linkage, gives a study of k-means and the hierarchy on the numbers as they are.

    \b
    covey report data.csv -o report.html   one page that needs no other file
    covey report data.csv -k 4 --columns age,income -o report.docx
    covey report data.csv --only both --code -o all.zip
    """
    from covey.analysis import summarize, to_json
    from covey.report.blocks import Paragraph
    from covey.report.brief import opening
    from covey.report.build import Report, check_target, claim, claim_results
    from covey.report.bundle import with_other_sheets
    from covey.report.render.terminal import lines
    from covey.report.request import Contents, Request
    from covey.report.study import read_data, run_study
    from covey.tables import Outputs

    read = replace(read, weights=weights)
    request = Request(file, options, kmeans, hac, read, Contents(only, code, title))
    sources = {name: context.get_parameter_source(name) for name in context.params}
    request = request.naming(
        name for name, at in sources.items() if at and at.name == "COMMANDLINE"
    )
    bundled = check_target(request, output) == "zip"
    if out is not None:
        Outputs().check(out / "kmeans" / "summary.json")
    with progress_bar() as progress:
        data = read_data(request, file, progress)
        outputs = claim(request, data, output.parent, force)
        outputs.check(output)
        if out is not None:
            claim_results(request, data, out, force)
        result = Report(request, run_study(request, data, progress))
        result.save_through(outputs, output, progress)
        results = [] if out is None else result.write_results(out, progress, force=force)

    kept_back = with_other_sheets(request) if bundled else []
    if as_json:
        methods = {each.algorithm: summarize(each) for each in (result.kmeans, result.hac) if each}
        first = result.found.fields if result.found else next(iter(methods.values()))
        told = {"finding": result.finding, "notices": result.notices}
        print(to_json(first | methods | told | {"files": list(map(str, [output, *results]))}))
    else:
        holding = " (the report, the results and a copy of your data)" if bundled else ""
        beside = f", and the result files in {out}" if out else ""
        blocks = opening(result.found) if result.found else map(Paragraph, result.finding)
        show([*lines(blocks), "", f"Wrote {output}{holding}{beside}"])
    tell_notices(result.notices)
    tell_notices(
        f"{workbook} has other sheets, which may be private, so the bundle leaves it out "
        "and holds the clustered sheet as CSV"
        for workbook in kept_back
    )
