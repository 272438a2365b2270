"""The result files of `--out`, bar the plots."""

from pathlib import Path
from typing import TYPE_CHECKING

from covey.analysis.base import Analysis
from covey.analysis.dataset import Dataset
from covey.progress import Progress
from covey.tables import Outputs, write_csv
from covey.tables.preparing.terms import own_terms

if TYPE_CHECKING:
    from covey.analysis.cluster import Answer

PROFILES = "profiles.csv"
_TAGS = {"kmeans": "kmeans", "hac": "hc"}


def named(folder: Path, stem: str, algorithm: str, what: str) -> Path:
    """A result file's path, such as FOLDER/Iris_hc_merges.csv."""
    return folder / f"{stem}_{_TAGS[algorithm]}_{what}"


def result_paths(data: Dataset, algorithm: str, folder: Path, plots: bool = True) -> list[Path]:
    """Every file that a run may write, for checking before the work starts."""
    own = ["centroids.csv", "clusters.png", "errors.png", "scores.png"]
    if algorithm == "hac":
        own += ["merges.csv", "tree.nwk", "merge_errors.png", "dendrogram.png"]
    own = [name for name in own if plots or not name.endswith(".png")]
    return [
        *data.clustered_paths(named(folder, data.stem, algorithm, "cluster")),
        *(named(folder, data.stem, algorithm, what) for what in own),
        folder / "errors.csv",
        folder / "model.json",
    ]


def write_profiles(found: "Answer", outputs: Outputs, folder: Path) -> None:
    """Stage the clusters' names and figures, which join to the clustered file by `cluster`."""
    data, algorithm = found.analysis.data, found.analysis.algorithm
    if found.profiles:
        numbers: list[object] = [*range(1, found.k + 1)]
        columns = {"cluster": numbers} | found.profiles.to_dict()
        path = named(folder, data.stem, algorithm, PROFILES)
        write_csv(outputs.stage(path), columns, data.table.dialect)


def write_results(
    analysis: Analysis, outputs: Outputs, folder: Path, progress: Progress | None = None
) -> None:
    """Stage the clustered file, centroids, errors and model, and a tree's merges and Newick."""
    data, clustering, dialect = analysis.data, analysis.clustering, analysis.data.table.dialect

    def path(what: str) -> Path:
        return named(folder, data.stem, analysis.algorithm, what)

    data.write_clustered(outputs, path("cluster"), clustering, analysis.placement, progress)
    if (centers := analysis.centers) is not None:
        # One row a cluster and nothing else, as in a file of starts, so --init takes it back.
        columns = zip(data.table.columns, own_terms(data.table.schema, centers), strict=True)
        write_csv(outputs.stage(path("centroids.csv")), columns, dialect)
    analysis.write_own(lambda what: outputs.stage(path(what)))
    write_csv(outputs.stage(folder / "errors.csv"), analysis.errors, dialect)
    if centers is not None:
        data.model(clustering).save(outputs.stage(folder / "model.json"))
