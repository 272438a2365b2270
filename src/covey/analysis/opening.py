"""From what the user named to a dataset: one file here, or many on a Dask cluster."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from covey.analysis.dataset import Dataset
from covey.analysis.options import Options
from covey.errors import CoveyError, import_extra
from covey.tables import ReadOptions, read_table

if TYPE_CHECKING:
    from covey.points import Progress

_PARQUET = (".parquet", ".parq", ".pq")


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
    import_extra("distributed", "dask")
    from covey.analysis.partitioned import PartitionedDataset
    from covey.analysis.parts import Parts, connected

    with connected(scheduler, options.threads):
        yield PartitionedDataset.of_parts(Parts.of(files, read), options, progress)


def parquet_files(file: str, scheduler: str | None = None) -> list[Path] | None:
    """The Parquet files of a folder or glob, in order; None for one file to be read here."""
    path = Path(file)
    if path.is_dir():
        found = [
            each
            for each in path.rglob("*")
            # Spark and Hive keep their own files under such names.
            if not any(part.startswith((".", "_")) for part in each.relative_to(path).parts)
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
    return sorted(files, key=_natural)


def _natural(path: Path) -> list[str]:
    """So that part.2 comes before part.10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in path.parts]
