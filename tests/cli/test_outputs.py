"""What --out may replace, what a stopped run leaves, and every command on every kind of input."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

KMEANS = ("kmeans", "data.csv", "-k", 2, "--out", "out", "--no-plots")
HAC = ("hac", *KMEANS[1:])


def contents(folder="out"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def frame(shell):
    rows = np.random.default_rng(0).normal(size=(60, 2)) + np.repeat([0, 20], [40, 20])[:, None]
    frame = pl.DataFrame(rows, ["x", "y"])
    frame.write_csv("data.csv")
    for folder in ("parts", "other"):
        Path(folder).mkdir()
    frame[:25].write_parquet("parts/1.parquet")
    frame[25:].write_parquet("parts/2.parquet")
    frame[:50].write_csv("other/data.csv")
    return frame


@pytest.mark.parametrize("as_json", [False, True], ids=["text", "json"])
@pytest.mark.parametrize("out", [False, True], ids=["shown", "written"])
@pytest.mark.parametrize("source", ["data.csv", "parts"])
@pytest.mark.parametrize("command", ["cluster", "kmeans", "hac", "predict", "report"])
def test_every_command_on_a_file_and_a_folder(shell, frame, command, source, out, as_json):
    if source == "parts":
        pytest.importorskip("distributed")
    arguments = [command, source, "-k", 2, "--no-plots"]
    if command == "predict":
        shell.ok("kmeans", "data.csv", "-k", 2, "--out", "fit", "--no-plots")
        arguments = [command, "fit/model.json", source]
    if command == "report":
        arguments = [command, source, "-k", 2, "--only", "kmeans", "-o", "shown/report.html"]
        if source == "parts":
            assert "one file" in shell.refusal(
                *arguments, *["--out=out"][:out], *["--json"][:as_json]
            )
            return
    before = contents(".")
    printed = shell.ok(*arguments, *(["--out", "out"] if out else []), *["--json"][:as_json]).out
    if as_json:
        assert sorted(json.loads(printed)["sizes"]) == [20, 40]
    else:
        assert {"20", "40"} <= set(re.findall(r"\d+", printed))
    if out:
        (written,) = [path for path in Path("out").rglob("*") if path.stem.endswith("_cluster")]
        rows = pl.read_parquet(written) if source == "parts" else pl.read_csv(written)
        assert sorted(rows["cluster"].value_counts()["count"]) == [20, 40]
    else:
        assert contents(".") == before | contents("shown")


@pytest.mark.parametrize("name", ["model.json", "errors.csv", "data_kmeans_clusters.png"])
def test_someone_elses_file_is_refused_before_the_work(shell, frame, monkeypatch, name):
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    with monkeypatch.context() as patched:
        patched.setattr("covey.analysis.analyse_kmeans", lambda *_: pytest.fail("work started"))
        assert f"{name} is already there" in shell.refusal(*KMEANS[:-1])
    assert contents() == {Path("out", name): b"mine"}
    shell.ok(*KMEANS[:-1], "--force")
    assert Path("out", name).read_bytes() != b"mine"


def test_a_command_replaces_its_own_files_even_after_a_move(shell, frame):
    shell.ok(*KMEANS)
    Path("out").rename("moved")
    assert shell.json("kmeans", "data.csv", "-k", 3, "--out", "moved", "--no-plots")["k"] == 3
    assert len(json.loads(Path("moved/model.json").read_text())["sizes"]) == 3


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (HAC, "is a result of covey kmeans"),
        (("kmeans", "other/data.csv", *KMEANS[2:]), "another input"),
        (("predict", "out/model.json", "data.csv", "--out", "out"), "a result of covey kmeans"),
        (("predict", "out/model.json", "other/data.csv", "--out", "out"), "--force"),
    ],
)
def test_nothing_of_an_earlier_run_is_lost(shell, frame, second, message):
    shell.ok(*KMEANS)
    before = contents()
    assert message in shell.refusal(*second)
    assert contents() == before


def test_predictions_for_another_file_of_the_same_name_are_kept(shell, frame):
    shell.ok(*KMEANS)
    for _ in range(2):
        shell.ok("predict", "out/model.json", "data.csv", "--out", "placed")
    other = ("predict", "out/model.json", "other/data.csv", "--out", "placed")
    assert "another input" in shell.refusal(*other)
    assert shell.json(*other, "--force")["rows"] == 50


def test_an_edited_result_is_the_users(shell, frame):
    shell.ok(*KMEANS)
    with Path("out/data_kmeans_cluster.csv").open("a") as file:
        file.write("my note\n")
    assert "was changed" in shell.refusal(*KMEANS)


@pytest.mark.parametrize("ledger", ["", "[1]", '{"errors.csv": 3}', '{"errors.csv": {}}'])
def test_a_damaged_ledger_vouches_for_nothing(shell, frame, ledger):
    shell.ok(*KMEANS)
    Path("out/.covey.json").write_text(ledger)
    assert "no record" in shell.refusal(*KMEANS)


def test_force_never_replaces_an_input(shell, frame):
    shell.ok(*KMEANS)
    assert "is an input" in shell.refusal(*KMEANS, "--init", "out/model.json", "--force")


def interrupted(patched, source, argument=""):
    """Run k-means in a process that gets Ctrl-C as soon as a call of `patched` returns."""
    owner, name = patched.rsplit(".", 1)
    script = (
        f"import os, pathlib, pkgutil, signal, time; owner = pkgutil.resolve_name({owner!r})\n"
        f"real = owner.{name}\n"
        "def stop(*given):\n"
        f"    if {argument!r} not in str(given[1]): return real(*given)\n"
        f"    real(*given); owner.{name} = real\n"
        "    os.kill(os.getpid(), signal.SIGINT); time.sleep(20)\n"
        f"owner.{name} = stop\n"
        "from covey.cli.program import main; main()"
    )
    Path("scratch").mkdir()
    arguments = ["kmeans", source, "-k", "2", "--no-plots", "--out", "deep/out"]
    environment = os.environ | {"TMPDIR": str(Path("scratch").absolute())}
    done = subprocess.run([sys.executable, "-c", script, *arguments], env=environment)
    assert done.returncode == -signal.SIGINT
    assert not list(Path("scratch").iterdir())


@pytest.mark.parametrize("source", ["data.csv", "parts"])
def test_ctrl_c_while_writing_leaves_nothing(frame, source):
    if source == "parts":
        pytest.importorskip("distributed")
    interrupted("covey.analysis.result_files.write_csv", source)
    assert not Path("deep").exists()


def test_ctrl_c_while_the_files_move_into_place_leaves_them_all(frame):
    interrupted("pathlib.Path.replace", "data.csv", "errors.csv")
    assert len(contents("deep")) == 5
    assert not list(Path("deep").rglob(".covey-*"))


def test_cluster_tells_of_an_earlier_runs_files(shell, iris_file):
    Path("out").mkdir()
    Path("out", "Iris_kmeans_errors.png").touch()
    Path("out", "Iris_kmeans_notes.txt").touch()
    done = shell.ok("cluster", iris_file, "-k", 2, "--out", "out", "--no-plots")
    assert "still holds an earlier run's Iris_kmeans_errors.png\n" in done.err
