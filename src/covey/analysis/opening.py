"""From what the user named to a dataset: one file here, or many on a Dask cluster."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from covey.analysis.dataset import Dataset
from covey.analysis.numbers import natural_order
from covey.analysis.options import Options
from covey.analysis.parts import Parts, connected
from covey.errors import CoveyError
from covey.tables import ReadOptions, read_table

if TYPE_CHECKING:
    from covey.points import Progress

_PARQUET = (".parquet", ".parq", ".pq")
# Spark's and Hive's own files, and covey's results, which would count each row twice.
_NOT_DATA = re.compile(r"^[._]|_(kmeans|hc)_cluster(\.parquet)?$")


@contextmanager
def open_dataset(
    file: str,
    read: ReadOptions,
    options: Options,
    scheduler: str | None = None,
    progress: "Progress | None" = None,
) -> Iterator[Dataset]:
    """The dataset, with the Dask cluster that a folder or glob needs running meanwhile."""
    files = parquet_files(file, scheduler)
    if files is None:
        yield Dataset.of(read_table(file, read, progress=progress), options, read)
        return
    from covey.analysis.partitioned import PartitionedDataset

    with connected(scheduler, options.threads):
        yield PartitionedDataset.of_parts(Parts.of(files, read), options, progress)


def parquet_files(file: str, scheduler: str | None = None) -> list[Path] | None:
    """The Parquet files of a folder or glob, in order; None for one file to be read here."""
    path = Path(file)
    if path.is_dir():
        found = [
            each
            for each in path.rglob("*")
            if not any(_NOT_DATA.search(part) for part in each.relative_to(path).parts)
        ]
    elif not path.exists() and any(mark in file for mark in "*?["):
        found = [Path(each) for each in glob.glob(file, recursive=True)]  # noqa: PTH207
    elif scheduler is not None:
        found = [path]
    else:
        return None
    files = [each.absolute() for each in found if each.suffix.lower() in _PARQUET]
    if not files:
        raise CoveyError(
            f"found no Parquet files in {file}; a folder, a pattern and --scheduler are for "
            "Parquet, and other formats are read one file at a time"
        )
    return sorted(files, key=lambda each: natural_order(str(each)))
