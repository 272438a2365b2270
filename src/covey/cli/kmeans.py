"""covey kmeans"""

from dataclasses import replace
from typing import TYPE_CHECKING

from covey.cli import flags

if TYPE_CHECKING:
    from covey.analysis import KMeansOptions, Options
    from covey.cli.output import Destination
    from covey.tables import ReadOptions


@flags.with_flags(
    options=flags.shared_flags,
    method=flags.kmeans_flags,
    destination=flags.output_flags,
    read=flags.reading_flags,
)
def kmeans(
    files: flags.Files,
    *,
    options: "Options",
    method: "KMeansOptions",
    weights: flags.Weights = None,
    destination: "Destination",
    read: "ReadOptions",
    scheduler: flags.Scheduler = None,
) -> None:
    """Divide the rows into clusters around centres.

    \b
    covey kmeans data.csv                  choose the number of clusters
    covey kmeans data.csv -k 3 --out out   three clusters, with files and plots
    covey kmeans data.csv --init starts.csv --iterations 12
    """
    from covey.analysis import Input, analyse_kmeans
    from covey.analysis.kmeans import saved_schema
    from covey.cli.output import Shown, run_analysis

    method.method(options)  # refused before the file is read
    run_analysis(
        "kmeans",
        Input(files, replace(read, weights=weights), scheduler, saved_schema(method.init)),
        options,
        lambda data, progress: Shown.of(analyse_kmeans(data, method, progress)),
        destination.sparing(method.init),
    )
