"""covey hac"""

from typing import TYPE_CHECKING

from covey.cli import flags
from covey.cli.terminal import progress_bar
from covey.errors import CoveyError

if TYPE_CHECKING:
    from covey.analysis import HacOptions, Options
    from covey.tables import ReadOptions


@flags.with_flags(options=flags.shared_flags, method=flags.hac_flags, read=flags.reading_flags)
def hac(
    files: flags.Files,
    *,
    options: "Options",
    method: "HacOptions",
    out: flags.Out = None,
    plots: flags.Plots = True,
    as_json: flags.Json = False,
    read: "ReadOptions",
    scheduler: flags.Scheduler = None,
) -> None:
    """Merge the rows into a tree, and cut it into clusters.

    \b
    covey hac data.csv                     single linkage; choose the level
    covey hac data.csv --merges            list the merges in order
    covey hac data.csv --linkage ward -k 3 --out out
    """
    from covey.analysis import Input, analyse_hac, open_dataset
    from covey.cli.output import Destination, present

    if options.k is not None and method.threshold is not None:
        raise CoveyError("-k and --threshold each decide the cut; give only one")
    destination = Destination.of(out, "hac", plots, [method.sample])
    given = Input(files, read, scheduler)
    with progress_bar() as progress, open_dataset(given, options, progress=progress) as data:
        destination.check(data)
        analysis = analyse_hac(data, method, progress)
        written = destination.write(analysis, progress)
    present(analysis, out, written, as_json)
