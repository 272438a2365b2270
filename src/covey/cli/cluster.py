"""covey cluster"""

from dataclasses import replace
from typing import TYPE_CHECKING

from covey.cli import flags

if TYPE_CHECKING:
    from covey.analysis import Options
    from covey.cli.output import Destination
    from covey.tables import ReadOptions


@flags.with_flags(
    options=flags.shared_flags, destination=flags.output_flags, read=flags.reading_flags
)
def cluster(
    files: flags.Files,
    *,
    options: "Options",
    weights: flags.Weights = None,
    destination: "Destination",
    read: "ReadOptions",
    scheduler: flags.Scheduler = None,
) -> None:
    """Find the groups in a table, and say what was decided.

    Every usable column is clustered under --scale auto, unless flags say otherwise.

    \b
    covey cluster data.csv                 the groups, and what sets each apart
    covey cluster data.csv -k 4 --out out  four groups, with files and plots
    """
    from covey.analysis import Input
    from covey.analysis.cluster import Answer, deciding
    from covey.cli.output import Shown, run_analysis

    options, read = deciding(options, replace(read, weights=weights))
    run_analysis(
        "cluster",
        Input(files, read, scheduler),
        options,
        lambda data, progress: Shown.of_answer(Answer.of(data, files, progress)),
        destination,
    )
