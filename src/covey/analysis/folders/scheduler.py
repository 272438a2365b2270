"""The Dask cluster that works on many files: the user's own, or one inside this process."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from covey.abort import scratch_folder
from covey.errors import CoveyError, import_extra
from covey.progress import Progress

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
        stack.enter_context(_embedded(threads) if scheduler is None else _remote(scheduler))
        try:
            yield
        except distributed.KilledWorker:
            raise CoveyError(
                "the Dask workers kept dying; give them more memory, or use smaller Parquet files"
            ) from None
        except (CancelledError, distributed.comm.CommClosedError):
            raise CoveyError("lost the connection to the Dask scheduler") from None


@contextmanager
def _remote(address: str) -> Iterator[None]:
    import distributed

    from covey.points.on_dask import check_versions

    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise CoveyError(f"cannot reach the Dask scheduler {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            check_versions(client)
        except TimeoutError:
            raise CoveyError(f"the Dask scheduler {address} has no workers; start some") from None
        yield


@contextmanager
def _embedded(threads: int | None) -> Iterator[None]:
    """Kernels and Polars release the GIL, so one worker with threads does all that processes do.

    Messages go through queues, since anyone who can reach a Dask port can run code there. Dask
    always opens an HTTP port as well: it is on loopback, and has no pages.
    """
    import dask
    import distributed

    from covey.points import Workers

    # Dask would otherwise find this machine's address by opening a socket to a public one.
    distributed.comm.inproc.global_manager._ip = _LOOPBACK
    private = {"protocol": "inproc://", "dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"}
    no_pages = {f"distributed.{node}.http.routes": () for node in ("scheduler", "worker")}
    work = {"nthreads": Workers.of(threads).threads}
    with (
        scratch_folder() as scratch,
        dask.config.set({**no_pages, "temporary-directory": str(scratch)}),
        distributed.SpecCluster(
            scheduler={"cls": distributed.Scheduler, "options": private},
            workers={0: {"cls": distributed.Worker, "options": private | work}},
        ) as cluster,
        distributed.Client(cluster),
    ):
        yield


def on_workers(
    tasks: Iterable[Callable[[], Result]], stage: str, progress: Progress | None
) -> list[Result]:
    """Each task's result. All end before an error is raised, so none writes after a clean-up."""
    import distributed

    client = distributed.get_client()
    futures = [client.submit(task, pure=False) for task in tasks]
    for done, _ in enumerate(distributed.as_completed(futures), 1):
        if progress:
            progress(stage, done, len(futures))
    return list(client.gather(futures))
