"""Which Parquet files some names, folders and globs stand for."""

import glob
import re
from collections.abc import Iterator
from pathlib import Path

from covey.errors import CoveyError
from covey.tables.reading.formats.delta import current_files
from covey.wording import natural_order

_PARQUET = (".parquet", ".parq", ".pq")
# Spark's and Hive's own files, and covey's results, which would count each row twice.
_NOT_DATA = re.compile(r"^[._]|_(kmeans|hc)_cluster(\.parquet)?$")


def parquet_files(*names: str, always: bool = False) -> list[Path] | None:
    """The Parquet files that are named, in order. Unless `always`, None for one plain file."""
    if len(names) == 1 and not (always or _is_pattern(names[0]) or Path(names[0]).is_dir()):
        return None
    files: set[Path] = set()
    for name in names:
        if not (found := [each.absolute() for each in _expanded(name) if _is_parquet(each)]):
            raise CoveyError(
                f"found no Parquet files in {name}; several files, a folder, a pattern and "
                "--scheduler are for Parquet, and other formats are read one file at a time"
            )
        files.update(found if Path(name).is_file() else _current(found))
    return sorted(files, key=lambda each: natural_order(str(each)))


def _current(files: list[Path]) -> list[Path]:
    """Without the files that a Delta table keeps only for the sake of its earlier versions."""
    for folder in {folder for file in files for folder in file.parents}:
        if (current := current_files(folder)) is not None:
            files = [file for file in files if file in current or folder not in file.parents]
            if not files:
                raise CoveyError(f"the Delta table {folder.name} has no rows in these files")
    return files


def _is_pattern(name: str) -> bool:
    return any(mark in name for mark in "*?[") and not Path(name).exists()


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in _PARQUET and path.is_file()


def _expanded(name: str) -> Iterator[Path]:
    """What a name stands for. A folder's files count, whether it is named or matched."""
    fixed = Path(name)
    matches = [fixed]
    if _is_pattern(name):
        matches = [Path(each) for each in glob.glob(name, recursive=True)]  # noqa: PTH207
        fixed = next(parent for parent in fixed.parents if not _is_pattern(str(parent)))
    for match in matches:
        for path in match.rglob("*") if match.is_dir() else [match]:
            if not any(map(_NOT_DATA.search, path.relative_to(fixed).parts)):
                yield path
