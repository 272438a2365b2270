"""Each way that a run can end, and what it loads on the way."""

import errno
import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import covey
import covey.analysis
from covey.cli import terminal

COVEY = [sys.executable, "-m", "covey"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("kmeans absent.csv", "absent.csv"),
        ("kmeans words.csv", "no numeric column"),
        ("kmeans d.csv -k 5", "5 clusters from 4 distinct rows"),
        ("kmeans d.csv -k 0", "at least 1"),
        ("kmeans d.csv -k 7..2", "must rise"),
        ("kmeans d.csv -k three", "2..7"),
        ("kmeans d.csv -p 0", "above 0"),
        ("kmeans d.csv -p -1", "above 0"),
        ("kmeans d.csv -p 1,x", "-p takes"),
        ("kmeans d.csv --init narrow.csv", "1 column of numbers, where 2"),
        ("kmeans d.csv --init gap.csv", "gap.csv, line 3"),
        ("kmeans d.csv --init d.csv -k 2", "holds 4 centres"),
        ("kmeans d.csv --init d.csv -k 2..4", "cannot be a range"),
        ("kmeans d.csv -k 2 --center median", "p=1"),
        ("kmeans d.csv -k 2 --metric cosine", "line 2: the row (after any scaling) is all z"),
        ("kmeans d.csv --metric precomputed", "which a hierarchy takes"),
        ("kmeans d.csv --scale log", "standard"),
        ("kmeans d.csv --label z", "no column 'z'"),
        ("kmeans d.csv --frobnicate", "--frobnicate"),
        ("kmeans . -k 2", "no Parquet files"),
        ("hac d.csv -k 5", "5 clusters"),
        ("hac d.csv -k 2 --threshold 1", "only one"),
        ("hac d.csv --threshold -1", "0 or more"),
        ("hac d.csv --threshold nan", "0 or more"),
        ("hac d.csv --linkage ward -p 1", "Ward"),
        ("hac d.csv --noise", "--min-size"),
        ("hac d.csv --neighbors 3", "robust linkage"),
        ("hac d.csv --sample 2", "fraction"),
        ("hac d.csv --sample 0.1", "under 2 rows"),
        ("hac d.csv --sample absent.csv", "absent.csv"),
        ("hac d.csv --metric precomputed", "square matrix"),
        ("predict absent.json d.csv", "absent.json"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_file(shell, write, arguments, message):
    write("d.csv", "x,y", "0,0", "1,5", "4,2", "9,9")
    write("words.csv", "a,b", "x,y", "z,w")
    write("narrow.csv", "1.5", "2.5")
    write("gap.csv", "x,y", "1,2", "3,")
    assert message in shell.refusal(*arguments.split(), "--out", "out")
    assert not Path("out").exists()


def test_an_unwritable_folder_is_found_before_the_file_is_read(shell, write):
    write("taken")
    assert "cannot write" in shell.refusal("kmeans", "absent.csv", "--out", "taken/out")
    assert "cannot write" in shell.refusal("predict", "m.json", "absent.csv", "--out", "taken")


def test_an_input_is_never_written_over(shell, write):
    file = write("errors.csv", "x", 1, 5, 9)
    assert "is an input" in shell.refusal("kmeans", file, "-k", 2, "--out", ".")
    assert list(Path().iterdir()) == [Path("errors.csv")]
    assert file.read_text() == "x\n1\n5\n9\n"


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), 2, "No space left"),
        (MemoryError(), 2, "out of memory"),
    ],
)
def test_a_failure_in_the_last_file_keeps_the_earlier_results(
    shell, iris_file, monkeypatch, error, status, message
):
    def fail(*arguments):
        raise error

    shell.ok("kmeans", iris_file, "-k", 2, "--out", "out", "--no-plots")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    monkeypatch.setattr("covey.report.plots.save_png", fail)
    done = shell("kmeans", iris_file, "-k", 3, "--out", "out")
    assert (done.status, done.out) == (status, "")
    assert message in done.err
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_a_closed_pipe_ends_the_run_quietly(iris_file):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [*COVEY, "kmeans", iris_file, "-k", "3"]
    done = subprocess.run(arguments, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.returncode == 141
    assert "Error" not in done.stderr


def test_standard_input_and_an_ascii_terminal():
    done = subprocess.run(
        [*COVEY, "kmeans", "-", "-k", "2"],
        input="größe,y\n1,2\n1,3\n8,9\n".encode(),
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert done.returncode == 0
    assert rb"gr\xf6\xdfe" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "unneeded"),
    [
        (["kmeans", "--help"], {"numpy", "polars", "numba", "rich", "matplotlib"}),
        (
            ["kmeans", "Iris.csv", "-k", "3"],
            {"matplotlib", "dask", "pandas", "sklearn", "rich", "clevercsv", "python_calamine"},
        ),
    ],
)
def test_a_run_loads_only_what_it_needs(examples, arguments, unneeded):
    script = f"import sys, covey.cli; assert covey.cli.run({arguments}) == 0; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=examples, capture_output=True, text=True, check=True
    )
    loaded = set(done.stdout.splitlines()[-1].split())
    if "--help" in arguments and "click" in loaded:  # a Typer this old always loads it for help
        loaded.remove("rich")
    assert not unneeded & loaded


def test_version_and_help(shell):
    assert shell.ok("--version").out == f"covey {covey.__version__}\n"
    assert all(name in shell.ok().out for name in ("kmeans", "hac", "report", "predict"))


def test_every_public_name_loads():
    assert [getattr(covey, name).__name__ for name in covey.__all__] == covey.__all__


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_on_terminals_only(shell, iris_file, monkeypatch, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", screen)
        done = shell.ok("kmeans", iris_file, "-k", 3)
    assert ("Searching" in screen.getvalue()) == is_terminal
    assert "Searching" not in done.out


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_long_run_and_leaves_nothing(tmp_path, stop):
    # The child signals itself at its first report of progress, which is in mid-run for certain.
    script = (
        "import os; from covey.points import Workers; from covey.cli.program import main;"
        f"Workers.report = lambda *_: os.kill(os.getpid(), {stop.value}); main()"
    )
    np.save(tmp_path / "rows.npy", np.random.default_rng(0).random((5000, 3)))
    arguments = [sys.executable, "-c", script, "kmeans", "rows.npy", "--out", "out"]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == -stop
    assert "Traceback" not in done.stderr
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["rows.npy"]
