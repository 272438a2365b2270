import errno
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from covey import CoveyError, kmeans
from covey.tables import Dialect, Outputs, read_table, write_clustered, write_csv


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.csv"


def test_values_and_dialect_are_kept(saved, out):
    text = 'Title\r\nzip;Größe;note\r\n007;1,50;"a;b"\r\n\r\n012;n/a;\r\n013;1.000,0;x\r\n'
    table = read_table(saved(text, encoding="cp1252"))
    added = {"cluster": np.ma.masked_equal([2, 0, 1], 0), "distance": np.array([0.5, np.nan, 2])}
    write_clustered(out, table, added)
    assert out.read_bytes().decode("cp1252") == (
        'zip;Größe;note;cluster;distance\r\n007;1,50;"a;b";2;0,5\r\n012;n/a;;;\r\n013;1.000,0;x;1;2,0\r\n'
    )  # fmt: skip


def test_formulas_become_text_and_numbers_stay(read, out):
    notes = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =x", "-5", "-", "<b>"]
    table = read("=1+1,note\n" + "".join(f"-{at}.5,{note}\n" for at, note in enumerate(notes)))
    write_clustered(out, table, {"cluster": [1] * 8})
    header, *rows = (line.split(",") for line in out.read_text().splitlines())
    assert header == ["'=1+1", "note", "cluster"]
    assert [row[1] for row in rows] == [*(f"'{note}" for note in notes[:5]), *notes[5:]]
    assert rows[0][0] == "-0.5"
    assert read_table(out, like=table.schema).columns == ("=1+1",)


def test_an_added_name_never_clashes(read, out):
    table = read("x,cluster,cluster_2\n1.5,1,1\n")
    assert write_clustered(out, table, {"cluster": [3]}) == ("cluster_3",)
    assert out.read_text() == "x,cluster,cluster_2,cluster_3\n1.5,1,1,3\n"


def test_no_header_is_invented(read, out):
    write_clustered(out, read(" 1.0   2\n 3     4\n"), {"cluster": [1, 2]})
    assert out.read_text() == "1.0,2,1\n3,4,2\n"


def test_decimal_commas_between_commas_are_quoted(read, out):
    write_clustered(out, read('a,b\n"1,5",2\n'), {"distance": [0.25]})
    assert out.read_text() == 'a,b,distance\n"1,5",2,"0,25"\n'


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size")
@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_full_disk_is_a_clear_error(tmp_path, name):
    frame = pl.DataFrame(np.random.default_rng(0).random((5000, 3)))
    (frame.write_csv if name == "a.csv" else frame.write_parquet)(tmp_path / name)
    script = (
        "import resource, sys; from covey.tables import *\n"
        "table = read_table(sys.argv[1]); resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))\n"
        "with Outputs() as outputs:\n"
        "    write_clustered(outputs.stage('out/b'), table, {'cluster': [1] * len(table)})"
    )
    run = subprocess.run([sys.executable, "-c", script, name], cwd=tmp_path, capture_output=True)
    assert b"CoveyError: cannot write out/b" in run.stderr
    assert list(tmp_path.iterdir()) == [tmp_path / name]


def test_a_model_that_does_not_fit_is_named_as_the_user_knows_it(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(CoveyError, match=r"model\.json: No space"), Outputs() as outputs:
        kmeans([1.0, 2.0], 1).save(outputs.stage(tmp_path / "model.json"))
    assert not list(tmp_path.iterdir())


def test_parquet_keeps_its_types(tmp_path):
    frame = pl.DataFrame({"line": pl.Series([1.5, 2], dtype=pl.Float32), "0": ["=a", "01"]})
    frame.write_parquet(tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet")
    path = tmp_path / f"out{table.clustered_suffix}"
    write_clustered(path, table, {"cluster": np.array([1, 2])})
    assert pl.read_parquet(path).equals(frame.with_columns(cluster=pl.Series([1, 2])))


def test_an_input_that_changed_is_not_mislabelled(read, out):
    table = read("1,2\n3,4\n")
    table.path.write_text("3,4\n1,2\n5,6\n")
    with pytest.raises(CoveyError, match="changed"):
        write_clustered(out, table, {"cluster": [1, 2]})


def test_result_tables(out):
    columns = [("k", [1, 2]), ("k", [0.1, None]), ("=x", ["@a", "b"])]
    write_csv(out, columns, Dialect(";", ","))
    assert out.read_text() == "k;k_2;'=x\n1;0,1;'@a\n2;;b\n"


def test_outputs_appear_together(tmp_path):
    folder = tmp_path / "new" / "deep"
    with Outputs() as outputs:
        outputs.stage(folder / "a.txt").write_text("a")
        outputs.stage(folder / "b.txt").write_text("b")
        assert not (folder / "a.txt").exists()
    assert {path.name: path.read_text() for path in folder.iterdir()} == {
        "a.txt": "a",
        "b.txt": "b",
    }


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), CoveyError)],
)
def test_a_failure_leaves_things_as_they_were(tmp_path, out, failure, raised):
    out.write_text("old")
    with pytest.raises(raised), Outputs() as outputs:
        outputs.stage(out).write_text("new")
        outputs.stage(tmp_path / "new" / "b.txt").write_text("half")
        raise failure
    assert (list(tmp_path.iterdir()), out.read_text()) == ([out], "old")


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_kill_leaves_the_old_file_and_the_next_run_clears_up(tmp_path, out):
    out.write_text("old")
    script = (
        "import os, sys; from covey.tables import Outputs\n"
        "with Outputs() as outputs:\n"
        "    outputs.stage(sys.argv[1]).write_text('half'); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, out]).returncode == -signal.SIGKILL
    assert out.read_text() == "old"
    (dead,) = tmp_path.glob(".covey-*")
    elsewhere = shutil.copytree(dead, tmp_path / ".covey-0123456789ab")
    (elsewhere / ".owner").write_text("another machine, which may be at work")
    own = shutil.copytree(dead, tmp_path / ".covey-mine")

    with Outputs() as living:
        living.stage(out).write_text("new")
        with Outputs() as beside:
            beside.stage(tmp_path / "b.txt").write_text("b")
    assert (out.read_text(), set(tmp_path.glob(".covey-*"))) == ("new", {elsewhere, own})

    os.utime(elsewhere / ".owner", (0, 0))
    with Outputs() as later:
        later.stage(out)
    assert list(tmp_path.glob(".covey-*")) == [own]


def test_never_over_an_input(tmp_path, out):
    out.write_text("input")
    (tmp_path / "link.csv").symlink_to(out)
    for target in (out, tmp_path / "link.csv", tmp_path / "absent" / ".." / "out.csv"):
        with pytest.raises(CoveyError, match="is an input"), Outputs([out, None]) as outputs:
            outputs.stage(target)
    assert out.read_text() == "input"


def test_unwritable_places(tmp_path, out):
    out.write_text("a file")
    for target in (tmp_path, out / "a.csv", Path("x" * 300)):
        with pytest.raises(CoveyError, match="cannot write"):
            Outputs().check(target)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (r'"say \"hi\", twice"', 'say "hi", twice'),
        (r'"5\""', '5"'),
        (r'"C:\data\"', "C:\\data\\"),
        (r'"{""a"": ""\""""}"', r'{"a": "\""}'),
    ],
)
def test_backslashes_before_quotes_survive(read, tmp_path, typed, meant):
    table = read(f"x,note\n1,plain\n2,{typed}\n3,last\n")
    write_clustered(tmp_path / "out.csv", table, {"cluster": [1, 1, 2]})
    assert pl.read_csv(tmp_path / "out.csv")["note"].to_list() == ["plain", meant, "last"]


def test_an_unusual_delimiter_comes_back_as_commas(read, tmp_path):
    write_clustered(tmp_path / "out.csv", read("sep=§\nx§y\n1§2\n"), {"cluster": [1]})
    assert (tmp_path / "out.csv").read_text() == "x,y,cluster\n1,2,1\n"
