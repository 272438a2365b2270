"""Many Parquet files as one table, each read and written by a Dask worker."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import polars as pl

from covey.errors import CoveyError, import_extra
from covey.tables import ReadOptions, Schema, Table, read_table
from covey.tables.grid import counted, listed

if TYPE_CHECKING:
    from covey.points import Progress

Result = TypeVar("Result")

_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 10


@contextmanager
def connected(scheduler: str | None, threads: int | None) -> Iterator[None]:
    """Make a client current: of the given scheduler, or of a cluster inside this process."""
    distributed = import_extra("distributed", "dask")
    with ExitStack() as stack:
        # A task's error comes back as an exception; Dask would log its traceback as well.
        logger = logging.getLogger("distributed")
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL + 1)
        try:
            place = scheduler or stack.enter_context(_local_cluster(distributed, threads))
            client = stack.enter_context(distributed.Client(place, timeout=_CONNECT_SECONDS))
        except (OSError, ValueError) as error:
            raise CoveyError(f"cannot reach the Dask scheduler {scheduler}: {error}") from None
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise CoveyError(f"the Dask scheduler {scheduler} has no workers; start some") from None
        try:
            yield
        except distributed.KilledWorker:
            raise CoveyError(
                "the Dask workers kept dying; give them more memory, or use smaller Parquet files"
            ) from None


def _local_cluster(distributed: Any, threads: int | None) -> Any:
    """Kernels and Polars release the GIL, so one worker with threads does all that processes do."""
    return distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=threads,
        processes=False,
        protocol="tcp://",
        host=_LOOPBACK,
        dashboard_address=None,
        # Without a dashboard Dask still serves its health checks, by default on every interface.
        scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
        worker_dashboard_address=None,
        silence_logs=False,
    )


def on_workers(
    tasks: Iterable[Callable[[], Result]], stage: str, progress: "Progress | None"
) -> list[Result]:
    """Each task's result. All end before an error is raised, so none writes after a clean-up."""
    import distributed

    client = distributed.get_client()
    futures = [client.submit(task, pure=False) for task in tasks]
    for done, _ in enumerate(distributed.as_completed(futures), 1):
        if progress:
            progress(stage, done, len(futures))
    return list(client.gather(futures))


@dataclass(frozen=True)
class Part:
    """One file, to be read with the roles that the first file settled."""

    path: Path
    schema: Schema
    options: ReadOptions

    def read(self) -> Table:
        return read_table(self.path, self.options, like=self.schema)


@dataclass(frozen=True, eq=False)
class Parts:
    each: tuple[Part, ...]  # those with rows
    first: Table
    root: Path

    @classmethod
    def of(cls, files: Sequence[Path], read: ReadOptions, like: Schema | None = None) -> "Parts":
        root = Path(os.path.commonpath([file.parent for file in files]))
        if not (filled := [file for file in files if _has_rows(file)]):
            raise CoveyError(f"the Parquet files in {root} have no rows")
        first = read_table(filled[0], read, like=like)
        pinned = replace(
            read,
            columns=[first.names[at] for at in first.schema.positions],
            ignore=(),
            label=first.label.name if first.label else False,
            weights=first.weights_column,
        )
        return cls(tuple(Part(file, first.schema, pinned) for file in filled), first, root)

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


def _has_rows(file: Path) -> bool:
    try:
        return bool(pl.scan_parquet(file, glob=False).select(pl.len()).collect().item())
    except (pl.exceptions.PolarsError, OSError):
        return True  # the reader will say what is wrong with it
