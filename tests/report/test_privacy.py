import io
import json
import signal
import subprocess
import sys
import zipfile

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import covey
from covey.cli import run

SECRETS = [b"example.org", b"asthma", b"diabetes", b"north", b"77001", b"ward-7"]


@pytest.fixture
def patients(tmp_path):
    lines = ["email,age,region,income,insurance,diagnosis"]
    lines += [
        f"p{at}@example.org,{20 + at % 2 * 40 + at % 7},{'north' if at % 3 else 'south'},"
        f"{100 + at % 5},{77001 + at % 4},{'asthma' if at % 2 else 'diabetes'}"
        for at in range(30)
    ]
    (folder := tmp_path / "ward-7").mkdir()
    (folder / "sample.csv").write_text("\n".join(lines[:12]))
    (folder / "patients.csv").write_text("\n".join([*lines, "", "Ask p0@example.org"]))
    return folder / "patients.csv"


def contents(name, content):
    """Every file in a zip or a Word file, and in those inside it. Pixels cannot be searched."""
    if name.endswith((".zip", ".docx")):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return b"".join(contents(each, archive.read(each)) for each in archive.namelist())
    return b"" if name.endswith((".png", ".pdf", ".jpeg")) else name.encode() + content


def leaks(path):
    found = contents(path.name, path.read_bytes())
    assert b"income" in found
    return [secret for secret in SECRETS if secret in found]


@pytest.mark.parametrize(
    ("flags", "output"),
    [
        ("--columns age,income --only hac", "report.html"),
        ("--columns age,income -k 2", "all.zip"),
        ("--ignore email,region,insurance,diagnosis --only hac --sample SAMPLE", "all.zip"),
    ],
)
def test_columns_that_were_left_out_stay_out(patients, tmp_path, capsys, flags, output):
    words = [str(patients.with_name("sample.csv")) if w == "SAMPLE" else w for w in flags.split()]
    assert run(["report", str(patients), *words, "-o", str(tmp_path / output), "--json"]) == 0
    assert leaks(tmp_path / output) == []
    assert not any(secret.decode() in capsys.readouterr().out for secret in SECRETS)
    if "--sample" in words:
        zipfile.ZipFile(tmp_path / output).extractall(tmp_path / "unpacked")
        subprocess.run([sys.executable, tmp_path / "unpacked/reproduce.py"], check=True)


def test_a_label_that_is_asked_for_is_shown(patients, tmp_path):
    flags = ["--columns", "age,income", "--label", "diagnosis", "--only", "kmeans", "-k", "2"]
    assert run(["report", str(patients), *flags, "-o", str(tmp_path / "report.docx")]) == 0
    assert leaks(tmp_path / "report.docx") == [b"asthma", b"diabetes"]


@pytest.mark.parametrize("moment", ["zipfile.ZipFile.write", "typst.compile"])
def test_ctrl_c_while_a_zip_is_written_leaves_nothing(tmp_path, monkeypatch, moment):
    script = (
        f"import signal, {moment.split('.')[0]}; from covey.cli.program import main;"
        f"{moment} = lambda *_: signal.raise_signal(signal.SIGINT); main()"
    )
    (tmp_path / "rows.csv").write_text("x,y\n1,2\n1,3\n9,9\n")
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    flags = ["rows.csv", "--columns", "x", "--only", "kmeans", "-k", "2", "-o", "new/all.zip"]
    done = subprocess.run([sys.executable, "-c", script, "report", *flags], cwd=tmp_path)
    assert done.returncode == -signal.SIGINT
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["rows.csv", "scratch"]


def test_a_table_keeps_to_the_columns_that_it_was_read_with(patients, tmp_path):
    table = covey.read_table(patients, columns=["age", "income"])
    covey.build_report(table, k=2, only="hac").save(tmp_path / "all.zip")
    assert leaks(tmp_path / "all.zip") == []


@pytest.mark.parametrize("kind", ["vectors", "array", "sparse"])
def test_a_bundles_extract_is_clustered_as_the_data_was(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("covey.report.bundle.FORMATS", ())
    rows = np.eye(8)[np.arange(24) % 2] + np.random.default_rng(0).random((24, 8)).round(2) / 4
    data, options = {
        "vectors": (pl.DataFrame({"price": np.arange(24) ** 2 / 7, "v": rows}), {}),
        "array": (np.column_stack([np.arange(24), rows]), {}),  # in a CSV file, that is an id
        "sparse": (sparse.csr_array(rows), {"column_names": [*"abcdefgw"], "weights": "w"}),
    }[kind]
    report = covey.build_report(data, k=2, **options)
    report.save(tmp_path / "all.zip")
    with zipfile.ZipFile(tmp_path / "all.zip") as bundle:
        summary = json.loads(bundle.read("results/kmeans/summary.json"))
        assert ("data/data.npz" in bundle.namelist()) == (kind == "sparse")
    assert summary["columns"] == list(report.found.fields["columns"])
    assert summary["squared_error"] == pytest.approx(report.found.fields["squared_error"])
