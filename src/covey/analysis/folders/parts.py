"""Many Parquet files as one table, each read and written by a Dask worker."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from covey.errors import CoveyError
from covey.tables import ReadOptions, Schema, Table
from covey.tables.reading.folder import PartFile, part_files, pinned, read_sample
from covey.wording import counted, listed


@dataclass(frozen=True)
class Part:
    """One file, to be read with the roles and levels of the whole folder."""

    file: PartFile
    schema: Schema
    options: ReadOptions

    def read(self) -> Table:
        return self.file.read(self.options, self.schema)

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def count(self) -> int:
        """Its rows, as its footer gives them."""
        return self.file.footer.rows


@dataclass(frozen=True, eq=False)
class Parts:
    each: tuple[Part, ...]  # those with rows
    first: Table  # all the rows of a small folder, and of a large one some from across it
    root: Path

    @classmethod
    def of(cls, files: Sequence[Path], read: ReadOptions, like: Schema | None = None) -> "Parts":
        root = Path(os.path.commonpath([file.parent for file in files]))
        if read.transpose:
            raise CoveyError("--transpose needs the whole table in one file")
        if read.column_names is not None:
            raise CoveyError("Parquet files name their columns themselves; drop --column-names")
        if not (filled := part_files(files)):
            raise CoveyError(f"the Parquet files in {root} have no rows")
        first = read_sample(root.resolve().name, filled, read, like)
        schema, options = like or first.schema, pinned(first, read)
        return cls(tuple(Part(file, schema, options) for file in filled), first, root)

    @property
    def files(self) -> list[Path]:
        return [part.path for part in self.each]

    @property
    def stem(self) -> str:
        return self.root.resolve().stem or "data"

    def described(self, count: int) -> str:
        name = f"{listed([self.root.resolve().name])} ({counted(len(self.each), 'Parquet file')})"
        rows = f": {counted(len(self.first), 'row')}, "
        return f"{name}: {counted(count, 'row')}, {self.first.description.partition(rows)[2]}"

    def paths_in(self, folder: Path) -> list[Path]:
        """Where each file's clustered rows go: the same layout, under `folder`."""
        paths = [folder / file.relative_to(self.root) for file in self.files]
        if stale := set(folder.rglob("*.parquet")) - set(paths):
            raise CoveyError(
                f"{min(stale)} is from another run, and would be read as part of this one's "
                "result; remove it, or choose another --out"
            )
        return paths
