import json
import math
import shlex
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pytest

from covey.cli import run
from covey.errors import CoveyError
from covey.report import Bullets, Code, Paragraph, Picture, Tabular, build_report, study
from covey.report.request import Request


@pytest.fixture(autouse=True)
def _no_pixels(request, monkeypatch):
    """Turning figures into pixels is most of a report's time, and test_plots.py covers it."""
    if "bundle" not in request.node.name:
        monkeypatch.setattr(Picture, "of", lambda caption, figure: Picture(caption, b""))


def table(document, caption):
    tables = (block for block in document.blocks if isinstance(block, Tabular))
    return next(each for each in tables if caption in each.caption)


def prose(document):
    texts = [block.text for block in document.blocks if isinstance(block, Paragraph)]
    lists = [block.items for block in document.blocks if isinstance(block, Bullets)]
    return " ".join([*texts, *(item for items in lists for item in items)])


def test_the_study_of_iris(examples):
    report = build_report(examples / "Iris.csv", only="both")
    opening = " ".join(report.finding)
    assert "k-means finds 3 clusters, of 62, 50 and 38 rows" in opening
    assert "78.940841" in opening
    assert "petal_length: 1.5 (3.8 overall)" in opening
    assert "k-means agrees well (adjusted Rand index 0.73)" in opening
    assert "k-means 7 clusters among k = 2 to 7 (error 34.189205)" in opening
    assert "single linkage 147 clusters among all levels (error 0)" in opening
    document = report.document()
    assert table(document, "k-means cluster (down) and “species”").rows == (
        ("1", "0", "48", "14"),
        ("2", "50", "0", "0"),
        ("3", "0", "2", "36"),
    )
    assert table(document, "All 149 merges").rows[-1][3:] == ("299", "1.640122", "150", "680.82440")


def test_the_textbook_run_with_its_code(examples):
    starts = examples / "Iris_Initial_Centroids.csv"
    document = build_report(examples / "Iris.csv", init=starts, iterations=12, code=True).document()
    assert table(document, "Centroids").rows[:3] == (
        ("1", "5.0060", "3.4180", "1.4640", "0.2440"),
        ("2", "6.8538", "3.0769", "5.7154", "2.0538"),
        ("3", "5.8836", "2.7410", "4.3885", "1.4344"),
    )
    code = "".join(block.text for block in document.blocks if isinstance(block, Code))
    for name in ("assignCluster", "getCentroid", "merge_cluster", "update_distance"):
        assert f"def {name}(" in code


def test_balance_has_no_clusters_and_its_threshold_transfers(examples):
    report = build_report(examples / "Balance.arff", sample=0.1)
    assert "k-means finds no gaps" in report.finding[0]
    assert "arbitrary division" in report.finding[0]
    rows = table(report.document(), "Threshold transfer").rows
    assert rows[1] == ("Lowest error", "0", "625", "0", "0", "625", "0")


def test_norms_are_compared(examples):
    document = build_report(
        examples / "Iris.csv", k=range(2, 5), p=[2, 1], only="kmeans"
    ).document()
    rows = table(document, "under each norm").rows
    assert [(row[0], row[2]) for row in rows] == [("p = 2", "4"), ("p = 1", "4")]
    assert rows[0][3] == rows[1][4] == "1.00"


@pytest.mark.parametrize("options", [{}, {"scale": "standard"}, {"metric": "cosine"}])
def test_clusters_are_described_in_the_files_terms(tmp_path, options):
    lines = ["name,age,income,region,secret,class"]
    lines += [f"a{at},{20 + at % 2},100,{'north' if at else 'south'},x,one" for at in range(8)]
    lines += [f"b{at},{60 + at % 2},10,south,y,two" for at in range(4)] + ["c,60.5,10,,y,two"]
    (tmp_path / "people.csv").write_text("\n".join(lines))
    document = build_report(
        tmp_path / "people.csv", k=2, ignore="secret", only="both", **options
    ).document()
    if "metric" not in options:
        assert table(document, "Centroids").rows == (("1", "20.5", "100"), ("2", "60.5", "10"))
    overview = table(document, "clusters by k-means").rows
    assert [row[1] for row in overview] == ["8", "5"]
    profile = {row[0]: row[1:] for row in table(document, "k-means against all the rows").rows}
    assert profile["income"] == ("100", "10", "65")
    assert profile["region: north *"] == ("88%", "0%", "58%")
    assert "Not described: secret (left out as asked)." in prose(document)
    assert table(document, "merges").rows[0][1] == "1 (a0)"


def test_a_row_with_a_gap_is_counted_in_its_cluster_but_not_merged(tmp_path):
    (tmp_path / "gap.csv").write_text("x,y\n1,1\n,9\n1,2\n2,1\n9,9\n9,8.5\n")
    report = build_report(tmp_path / "gap.csv", k=2, missing="omit", only="both")
    document = report.document()
    assert [row[1] for row in table(document, "clusters by k-means").rows] == ["3", "3"]
    assert table(document, "All 4 merges").rows[0][1:4] == ("5", "6", "7")
    legend = report.study.outcomes[0].plots["clusters.png"]().axes[0].get_legend()
    assert [text.get_text() for text in legend.texts] == ["1 (3)", "2 (3)"]
    assert "Only the 5 rows that were fitted take part" in prose(document)


def test_many_classes_are_summed_up_and_not_crossed(tmp_path):
    lines = ["x,class", *(f"{at // 3 * 10 + at % 3},c{at // 3}" for at in range(45))]
    (tmp_path / "many.csv").write_text("\n".join(lines))
    document = build_report(tmp_path / "many.csv", k=15, only="hac").document()
    assert table(document, "commonest “class”").rows[1] == ("2", "3", "c1 (100%)")


def test_a_large_files_hierarchy_is_of_a_sample_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(study, "MOST_IN_A_HIERARCHY", 500)
    monkeypatch.setattr(study, "HIERARCHY_SAMPLE", 300)
    rows = np.random.default_rng(0).normal(size=(1000, 3)) + np.arange(1000)[:, None] // 600 * 50
    np.save(tmp_path / "rows.npy", rows)
    report = build_report(tmp_path / "rows.npy", k=2, only="both")
    assert report.kmeans.clustering.sizes.tolist() == [600, 400]
    assert report.hac.tree.n == 300
    assert "a random sample of 300 of the 1,000 rows" in " ".join(report.finding)
    assert "agree exactly" in prose(report.document())
    assert report.hac.placement.sizes.tolist() == [600, 400]


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("x,y\n1,2\n", {}, "the 1 row of"),
        ("x,y\n" + "1,2\n" * 5, {}, "finds no gaps"),
        ("x\n0\n0\n0\n5\n5\n5\n", {"k": 2}, "of 3 rows each"),
        ("0,1e160\n1e160,0\n3e160,0\n7e160,0\n", {"k": 2}, "2 clusters, of 3 and 1 rows"),
        ("0,1,9\n1,0,8\n9,8,0\n", {"metric": "precomputed", "k": 2}, "of 2 and 1 rows"),
        ("x\n" + "".join(f"{at}\n" for at in range(0, 600, 2)), {"threshold": 0}, "300 clusters"),
    ],
    ids=["one row", "equal rows", "one column", "huge", "distances", "many clusters"],
)
def test_odd_data_gets_a_report(tmp_path, text, options, said):
    (tmp_path / "odd.csv").write_text(text)
    document = build_report(tmp_path / "odd.csv", only="both", **options).document()
    assert said in prose(document)
    assert " nan" not in prose(document)
    assert max(len(block.rows) for block in document.blocks if isinstance(block, Tabular)) <= 61


def test_the_command_in_a_report_gives_the_same_report(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (examples / "Iris.csv").read_text().replace("sepal_width", '"it\'s, $x"')
    (tmp_path / "my data;.csv").write_text(text)
    options = {"k": range(2, 5), "linkage": "ward", "scale": "range", "seed": 3, "code": True}
    report = build_report("my data;.csv", ignore=["it's, $x"], label=False, title="A b", **options)
    report.save("first.html")
    blocks = report.document("first.html").blocks
    command = next(block.text for block in blocks if isinstance(block, Code))
    (tmp_path / "first.html").rename("kept.html")
    assert run(shlex.split(command)[1:]) == 0
    assert (tmp_path / "first.html").read_bytes() == (tmp_path / "kept.html").read_bytes()


def test_keywords_come_back_as_they_went_in():
    request = Request.of("a.csv", p=[1, math.inf], header=False, skip=0, threshold=0.5)
    assert Request.of("a.csv", **request.keywords) == request
    assert request.command("r.pdf") == (
        "covey report a.csv -p 1,inf --threshold 0.5 --no-header --skip 0 -o r.pdf"
    )


def test_a_bundle_reproduces_its_results_and_notices_a_change(examples, tmp_path):
    starts = examples / "Iris_Initial_Centroids.csv"
    arguments = [examples / "Iris.csv", "--init", starts, "--iterations", 12, "--threshold", 0.8]
    assert run(["report", *map(str, arguments), "-o", str(tmp_path / "all.zip")]) == 0
    with zipfile.ZipFile(tmp_path / "all.zip") as bundle:
        bundle.extractall(folder := tmp_path / "unpacked")
        assert {"report.pdf", "report.docx", "code/textbook.py"} < set(bundle.namelist())
        assert not any(str(examples).encode() in bundle.read(name) for name in bundle.namelist())

    def reproduce():
        script = [sys.executable, folder / "reproduce.py"]
        return subprocess.run(script, capture_output=True, text=True, check=False)

    assert "All 12 result files were reproduced" in reproduce().stdout
    assert (folder / "reproduced/report.html").read_bytes() == (folder / "report.html").read_bytes()
    (folder / "results/kmeans/errors.csv").write_text("k,squared_error\n3,1\n")
    assert (failed := reproduce()).returncode == 1
    assert "errors.csv" in failed.stderr


@pytest.mark.parametrize("sheets", [1, 2])
def test_a_bundle_leaks_no_other_sheet(tmp_path, capsys, sheets):
    book = openpyxl.Workbook()
    for row in (["x", "y"], [1, 2], [1, 3], [9, 9], [9, 8]):
        book.active.append(row)
    if sheets == 2:
        book.create_sheet("salaries").append(["private"])
    book.save(tmp_path / "book.xlsx")
    flags = ["--only", "kmeans", "-k", "2", "-o", str(tmp_path / "all.zip")]
    assert run(["report", str(tmp_path / "book.xlsx"), *flags]) == 0
    with zipfile.ZipFile(tmp_path / "all.zip") as bundle:
        assert ("data/book.xlsx" in bundle.namelist()) == (sheets == 1)
    assert ("the bundle leaves it out" in capsys.readouterr().err) == (sheets == 2)


def test_json_and_out(examples, tmp_path, capsys):
    flags = [
        "-k",
        "3",
        "--linkage",
        "single",
        "--json",
        "--out",
        str(tmp_path),
        "-o",
        str(tmp_path / "r.html"),
    ]
    assert run(["report", str(examples / "Iris.csv"), *flags]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["sizes"], printed["hac"]["sizes"]) == ([62, 50, 38], [98, 50, 2])
    assert (tmp_path / "hac" / "Iris_hc_cluster.csv").read_text().count("\n") == 151
    (mine := tmp_path / "hac" / "model.json").write_text("mine")
    assert run(["report", str(examples / "Iris.csv"), *flags]) == 2
    assert "--force" in capsys.readouterr().err
    assert mine.read_text() == "mine"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("data.html -o report.txt", "end it in .html"),
        ("data.html -o data.html", "is an input"),
        ("absent.csv -o report.html", "absent.csv"),
        ("data.html -k 9 -o report.html", "9 clusters from 3"),
        ("data.html --only kmeans --linkage ward -o report.html", "--linkage is for hac"),
        ("- -o report.zip", "save it first"),
    ],
)
def test_bad_input_gets_one_message_and_no_file(tmp_path, monkeypatch, capsys, flags, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.html").write_text("1,2\n3,5\n9,9\n")
    assert run(["report", *flags.split()]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["data.html"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"linkge": "ward"}, "no option 'linkge'"),
        ({"init": np.eye(4)}, "init as the path of a file"),
        ({"k": range(2, 9, 2)}, "every k in its range"),
    ],
)
def test_a_wrong_keyword_is_named(examples, options, message):
    with pytest.raises(CoveyError, match=message):
        build_report(**{"file": examples / "Iris.csv"} | options)


def test_a_model_to_refit_picks_its_columns_from_a_wider_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.csv").write_text("x,y\n1,2\n1,3\n9,9\n9,8\n9,7\n")
    (tmp_path / "new.csv").write_text("y,extra,x\n2,500,1\n4,-70,1\n9,80,9\n")
    assert run(["kmeans", "old.csv", "-k", "2", "--out", "fit", "--no-plots"]) == 0
    assert run(["report", "new.csv", "--init", "fit/model.json", "-o", "report.html"]) == 0
    report = build_report("new.csv", init="fit/model.json")
    assert report.kmeans.centers.tolist() == [[9, 9], [1, 3]]
