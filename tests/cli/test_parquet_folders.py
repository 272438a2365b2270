"""A folder of Parquet files gives what one file of the same rows gives."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import psutil
import pytest

import covey
from covey.analysis.folders.scheduler import connected

distributed = pytest.importorskip("distributed")

FILES = ("--out", "out", "--no-plots")


@pytest.fixture(scope="module")
def scheduler():
    local = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, dashboard_address=None, **local
    ) as cluster:
        yield ("--scheduler", cluster.scheduler_address)


@pytest.fixture
def frame(shell):
    """Written whole, and in uneven parts: one is empty, and one has only a row with a gap."""
    random = np.random.default_rng(0)
    kinds = np.repeat([0, 1, 2], [150, 100, 50])
    rows = np.array([[0, 0], [12, 100], [0, 300]])[kinds] + random.normal(size=(300, 2)) * [1, 9]
    rows[[7, 200], 0] = np.nan
    frame = pl.DataFrame(rows, ["x", "y"]).with_columns(
        kind=pl.Series(np.array(list("abc"))[kinds]), w=pl.Series(random.uniform(1, 2, 300))
    )
    frame.write_parquet("whole.parquet")
    Path("parts").mkdir()
    for number, (start, stop) in enumerate(pairwise([0, 200, 200, 201, 300]), 8):
        frame[start:stop].write_parquet(f"parts/part.{number}.parquet")
    Path("parts/_SUCCESS").touch()
    return frame


def parts_in(folder):
    return pl.concat(pl.read_parquet(f"{folder}/part.{number}.parquet") for number in (8, 10, 11))


@pytest.mark.parametrize(
    "fit",
    [
        ["kmeans", "-k", 3, "--scale", "standard", "--weights", "w"],
        ["kmeans", "-k", "2..4", "--scale", "range", "--missing", "mean", "--ignore", "w"],
        ["hac", "-k", 3, "--ignore", "w", "--merges"],
    ],
)
def test_parts_give_the_whole_files_result(shell, frame, fit):
    whole, parts = (
        shell.json(*fit, file, *FILES, "--force") for file in ("whole.parquet", "parts")
    )
    for field in ("rows", "fitted_rows", "columns", "k", "sizes", "label", "merges"):
        assert parts.get(field) == whole.get(field)
    np.testing.assert_allclose(parts["centers"], whole["centers"], rtol=1e-11)
    assert parts["squared_error"] == pytest.approx(whole["squared_error"], rel=1e-11)
    assert parts_in(Path(parts["files"][0]).parent).equals(pl.read_parquet(whole["files"][0]))


def test_a_glob_on_a_given_scheduler_then_predict(shell, frame, scheduler):
    fit = shell.json("kmeans", "parts/*.parquet", "-k", 3, *scheduler, "--out", "out")
    assert Path("out/parts_kmeans_clusters.png").exists()
    placed = shell.json("predict", "out/model.json", "parts", *scheduler, "--out", "placed")
    assert placed["labels"] == parts_in("out/parts_kmeans_cluster")["cluster"].to_list()
    assert placed["labels"] == parts_in("placed/parts_kmeans_cluster")["cluster"].to_list()
    assert placed["squared_error"] == pytest.approx(fit["squared_error"])
    assert not any("outside" in notice for notice in placed["notices"])


def test_workers_of_another_version_are_refused(shell, frame, scheduler, monkeypatch):
    monkeypatch.setattr(covey, "__version__", "9.9")
    assert "this is covey 9.9" in shell.refusal("kmeans", "parts", "-k", 3, *scheduler)
    with distributed.Client(scheduler[1]), pytest.raises(covey.CoveyError, match="same version"):
        covey.kmeans(pytest.importorskip("dask.array").arange(9.0), 2)


def test_results_inside_the_folder_are_not_read_as_data(shell, frame):
    for _ in range(2):
        assert shell.json("kmeans", "parts", "-k", 3, "--out", "parts", "--no-plots")["rows"] == 300


def test_parts_of_another_run_are_not_mixed_in(shell, frame):
    Path("out/parts_kmeans_cluster").mkdir(parents=True)
    frame.write_parquet("out/parts_kmeans_cluster/old.parquet")
    assert "old.parquet" in shell.refusal("kmeans", "parts", "-k", 3, *FILES)


def test_a_bad_part_is_named(shell, frame):
    Path("parts/part.20.parquet").write_bytes(Path("whole.parquet").read_bytes()[:-9])
    assert "part.20.parquet" in shell.refusal("kmeans", "parts", "-k", 3, *FILES)
    assert not Path("out").exists()


def test_the_embedded_cluster_listens_on_loopback_only():
    def listening():
        return {one.laddr for one in psutil.Process().net_connections() if one.status == "LISTEN"}

    before = listening()
    with connected(None, 1):
        assert {address.ip for address in listening() - before} == {"127.0.0.1"}


def test_the_command_that_cluster_prints_keeps_the_flags_of_reading(shell, frame, scheduler):
    found = shell.json("cluster", "parts", "--weights", "w", "--no-label", *scheduler)
    again = shell.json(*found["command"].split()[1:], *scheduler)
    assert again["columns"] == found["columns"] == ["x", "y", "kind"]
    assert again["centers"] == found["centers"]
