"""From what the user named to a dataset: one file here, or many on a Dask cluster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from covey.analysis.dataset import Dataset
from covey.analysis.folders.listing import parquet_files
from covey.analysis.options import Options
from covey.progress import Progress
from covey.tables import ReadOptions, Schema, read_distances, read_table

if TYPE_CHECKING:
    from covey.analysis.folders.parts import Parts


@dataclass(frozen=True)
class Input:
    """One file of any format; or Parquet files, folders and globs."""

    names: Sequence[str]
    read: ReadOptions
    scheduler: str | None = None
    like: Schema | None = None  # a model's columns, in place of those that would be found

    def parts(self) -> "Parts | None":
        """The files for Dask's workers; None for one file to be read here."""
        files = parquet_files(*self.names, always=self.scheduler is not None)
        if files is None:
            return None
        from covey.analysis.folders.parts import Parts

        return Parts.of(files, self.read, self.like)


@contextmanager
def open_dataset(
    given: Input, options: Options, progress: Progress | None = None
) -> Iterator[Dataset]:
    """The dataset, with the Dask cluster that many files need running meanwhile."""
    if (parts := given.parts()) is None:
        if options.precomputed:
            table = read_distances(given.names[0], given.read)
        else:
            table = read_table(given.names[0], given.read, like=given.like, progress=progress)
        yield Dataset.of(table, options, given.read)
        return
    from covey.analysis.folders.dataset import FolderDataset
    from covey.analysis.folders.scheduler import connected

    with connected(given.scheduler, options.threads):
        yield FolderDataset.of_parts(parts, options, given.read, progress)
