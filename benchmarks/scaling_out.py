"""k-means on a Dask cluster of worker processes, against dask-ml and against threads."""

import logging
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask_ml.cluster import KMeans
from distributed import Client, wait

import covey
from benchmarks import data
from benchmarks.measure import agree, best, warm
from benchmarks.page import Table, megabytes, seconds

_ROUNDS, _K = 20, 10
_WORKER_MEMORY = 800 * 10**6


def _client(**options: Any) -> Client:
    options |= {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    return Client(threads_per_worker=1, **options)


def _on_disk(rows: Any, folder: str, parts: int) -> Any:
    """The rows as a Dask array, each block of which is read from its own file."""
    blocks = []
    for number, part in enumerate(np.array_split(rows, parts)):
        np.save(path := Path(folder, f"{number}.npy"), part)
        blocks.append(da.from_delayed(dask.delayed(np.load)(path), part.shape, part.dtype))
    return da.concatenate(blocks)


def dask_cluster() -> Table:
    table = Table(
        "Dask",
        f"{_ROUNDS} rounds from the same starts, k={_K}, with one worker process for each core. "
        "covey's centres must equal those on threads to 1e-12, and dask-ml's to 1e-6.",
        *("Data", "Where", "Time"),
    )
    rows = data.blobs(10**7, 16, _K)
    starts = data.starts(rows, _K)
    options = {"init": starts, "iterations": _ROUNDS}
    threads = warm(covey.kmeans, rows, **options)
    with TemporaryDirectory() as folder, _client(n_workers=os.cpu_count()):
        wait(blocks := _on_disk(rows, folder, 4 * (os.cpu_count() or 1)).persist())
        ours = warm(covey.kmeans, blocks, **options)
        theirs = best(KMeans(_K, init=starts, max_iter=_ROUNDS, tol=0).fit, blocks)
    agree("centres", ours.result.centers, threads.result.centers, 1e-12)
    agree("centres", ours.result.centers, theirs.result.cluster_centers_, 1e-6)
    for where, run in (("covey, threads", threads), ("covey, Dask", ours), ("dask-ml", theirs)):
        table.row(data.shape(rows), where, seconds(run.seconds))
    table.at_least("Speed over dask-ml", theirs.seconds / ours.seconds, 3)
    table.at_most("Time over threads'", ours.seconds / threads.seconds, 2)

    rows = data.blobs(26 * 10**6, 16, _K)
    expected = covey.kmeans(rows, **options).centers
    with TemporaryDirectory() as folder, _client(n_workers=2, memory_limit=_WORKER_MEMORY):
        spilled = best(covey.kmeans, _on_disk(rows, folder, 104), repeats=1, **options)
    agree("centres", spilled.result.centers, expected, 1e-12)
    where = f"covey, two workers of {megabytes(_WORKER_MEMORY)}"
    table.row(f"{data.shape(rows)}, {megabytes(rows.nbytes)}", where, seconds(spilled.seconds))
    table.at_least("Data that finished, over the memory", rows.nbytes / (2 * _WORKER_MEMORY), 2)
    return table


TABLES = (dask_cluster,)
