"""covey kmeans"""

from dataclasses import replace
from typing import TYPE_CHECKING

from covey.cli import flags
from covey.cli.terminal import progress_bar

if TYPE_CHECKING:
    from covey.analysis import KMeansOptions, Options
    from covey.tables import ReadOptions


@flags.with_flags(options=flags.shared_flags, method=flags.kmeans_flags, read=flags.reading_flags)
def kmeans(
    file: flags.File,
    *,
    options: "Options",
    method: "KMeansOptions",
    weights: flags.Weights = None,
    out: flags.Out = None,
    plots: flags.Plots = True,
    as_json: flags.Json = False,
    read: "ReadOptions",
    scheduler: flags.Scheduler = None,
) -> None:
    """Divide the rows into clusters around centres.

    \b
    covey kmeans data.csv                  choose the number of clusters
    covey kmeans data.csv -k 3 --out out   three clusters, with files and plots
    covey kmeans data.csv --init starts.csv --iterations 12
    """
    from covey.analysis import analyse_kmeans, open_dataset
    from covey.cli.output import Destination, present

    destination = Destination.of(out, "kmeans", plots, [method.init])
    read = replace(read, weights=weights)
    with progress_bar() as progress, open_dataset(file, read, options, scheduler, progress) as data:
        destination.check(data)
        analysis = analyse_kmeans(data, method, progress)
        written = destination.write(analysis, progress)
    present(analysis, out, written, as_json)
