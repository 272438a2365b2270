"""covey hac"""

from dataclasses import replace
from typing import TYPE_CHECKING

from covey.cli import flags

if TYPE_CHECKING:
    from covey.analysis import HacOptions, Options
    from covey.cli.output import Destination
    from covey.tables import ReadOptions


@flags.with_flags(
    options=flags.shared_flags,
    method=flags.hac_flags,
    destination=flags.output_flags,
    read=flags.reading_flags,
)
def hac(
    files: flags.Files,
    *,
    options: "Options",
    method: "HacOptions",
    weights: flags.Weights = None,
    destination: "Destination",
    read: "ReadOptions",
    scheduler: flags.Scheduler = None,
) -> None:
    """Merge the rows into a tree, and cut it into clusters.

    \b
    covey hac data.csv                     single linkage; choose the level
    covey hac data.csv --merges            list the merges in order
    covey hac data.csv --linkage ward -k 3 --out out
    """
    from covey.analysis import Input, analyse_hac
    from covey.cli.output import Shown, run_analysis

    method.check_one_cut(options)
    method.method(options)  # refused before the file is read
    run_analysis(
        "hac",
        Input(files, replace(read, weights=weights), scheduler),
        options,
        lambda data, progress: Shown.of(analyse_hac(data, method, progress)),
        destination.sparing(method.sample),
    )
