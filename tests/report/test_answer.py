"""The default report, which writes up what `cluster` finds."""

import json
import shlex
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import polars as pl
import pytest

import covey
from covey.cli import run
from covey.report import Code, Heading, Paragraph, Picture, Tabular, build_report
from covey.report.blocks import Cards


@pytest.fixture(autouse=True)
def _no_pixels(request, monkeypatch):
    if "pixels" not in request.node.name:
        monkeypatch.setattr(Picture, "of", lambda caption, figure: Picture(caption, b""))


@pytest.fixture(scope="module")
def customers(examples):
    return examples / "customers.csv"


def blocks_of(report, kind):
    return [block for block in report.document().blocks if isinstance(block, kind)]


def table(report, caption):
    return next(each for each in blocks_of(report, Tabular) if caption in each.caption)


def test_the_report_is_of_what_cluster_finds(customers):
    found, report = covey.cluster(customers), build_report(customers)
    assert report.found.labels.tolist() == found.labels.tolist()
    assert found.reason in report.finding[0]
    text = " ".join(block.text for block in blocks_of(report, Paragraph))
    assert "lowest" not in text
    assert "single linkage" not in text

    frame = pl.read_csv(customers)
    groups = [frame.filter(found.labels == label) for label in range(found.k)]
    (cards,) = blocks_of(report, Cards)
    assert [card.detail.split()[0] for card in cards.items] == [str(len(each)) for each in groups]
    profile = {row[0]: row[1:-1] for row in table(report, "against all the rows").rows}
    assert profile["age"] == tuple(f"{group['age'].mean():.0f}" for group in groups)
    assert {name.split(":")[0].strip(" *") for name in profile} == {"Rows", *frame.columns[1:]}
    worst = max((group["churned"] == "yes").mean() for group in groups)
    assert f"{worst:.0%} in cluster" in report.finding[-1]

    for cluster, _, name, *_ in table(report, "Typical rows").rows:
        assert name in groups[int(cluster) - 1]["customer_id"]
    assert len(table(report, "“Right”").rows) == found.k


def test_the_first_page_stands_alone_in_pixels(customers, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    found = covey.cluster(customers, k=8)
    found.report(tmp_path / "report.pdf")
    text = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True)
    first, second, *_ = text.split("\f")
    assert all(f"{size} rows (" in first for size in found.sizes)
    assert "Figure 1." in first
    assert second.startswith("How the clusters differ")
    assert "covey report customers.csv -k 8 -o report.pdf" in text
    assert str(customers.parent) not in text


@pytest.mark.parametrize(
    ("flags", "is_study"),
    [
        ("-k 2 --scale none -p 1", False),
        ("-k 2 --linkage single", True),
        ("-k 2 --effort 1", True),
        ("-k 2 --code", True),
        ("-k 2..3 --select lowest-error", True),
    ],
)
def test_a_flag_pins_a_decision_or_asks_for_the_study(examples, tmp_path, capsys, flags, is_study):
    words = [str(examples / "Iris.csv"), *flags.split(), "--json", "-o", str(tmp_path / "r.html")]
    assert run(["report", *words]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert ("kmeans" in printed and "hac" in printed) == is_study == ("verdict" not in printed)
    assert is_study or (printed["k"], printed["scale"], printed["p"]) == (2, None, 1)


def test_both_commands_in_the_report_give_its_clusters(customers, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(customers, "customers.csv")
    report = build_report(customers, ignore=["region"], seed=2)
    for command in blocks_of(report, Code):
        assert run([*shlex.split(command.text)[1:], "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["sizes"] == report.found.sizes.tolist()


def test_a_frames_bundle_reproduces_its_numbers_and_pixels(customers, tmp_path):
    frame = pl.read_csv(customers, try_parse_dates=True).head(200)
    found = covey.cluster(frame, k=3)
    found.report(tmp_path / "all.zip")
    zipfile.ZipFile(tmp_path / "all.zip").extractall(tmp_path)
    (summary,) = tmp_path.glob("results/*/summary.json")
    assert json.loads(summary.read_text())["sizes"] == found.sizes.tolist()
    subprocess.run([sys.executable, tmp_path / "reproduce.py"], check=True)


def test_an_array_gets_python_in_place_of_a_command(iris):
    (code,) = blocks_of(build_report(iris, k=3), Code)
    assert code.text == "covey.build_report(data, k=3).save('report.html')"


def test_a_small_table_names_every_row_and_its_outlier(tmp_path):
    random = np.random.default_rng(0)
    frame = pl.DataFrame(
        {
            "town": [f"town {chr(97 + at % 26)}{chr(97 + at // 26)}" for at in range(60)],
            "rent": np.append(random.normal(500 + np.arange(59) % 2 * 400, 30).round(), 99_999),
            "age": random.normal(30 + np.arange(60) % 2 * 20, 2).round(1),
        }
    )
    report = build_report(frame, k=2)
    listed = [row[1].split(", ") for row in table(report, "Every row").rows]
    assert [sorted(names) for names in listed] == [
        sorted(frame["town"].filter(report.found.labels == label)) for label in range(2)
    ]
    assert table(report, "The outliers").rows[0][-1].startswith("99,999 (town hc, cluster ")


def test_the_terminal_warns_first(tmp_path, capsys):
    (tmp_path / "few.csv").write_text("x,y\n1,1\n1,2\n2,1\n9,9\n9,8\n8,9\n")
    assert run(["cluster", str(tmp_path / "few.csv"), "-k", "2"]) == 0
    (warning, *_), out = covey.cluster(tmp_path / "few.csv", k=2).warnings, capsys.readouterr().out
    assert out.startswith(warning)
    assert "x: 8.7 (5.0 overall)" in out


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("x,y\n1,2\n", {}),
        ("x,y\n" + "1,2\n" * 5, {}),
        ("x,y\n1,1\n,\n,9\n1,2\n9,9\n9,8\n", {"k": 2}),
        ("a,b\n" + "u,v\nw,z\n" * 8, {}),
        ("0,1,9\n1,0,8\n9,8,0\n", {"metric": "precomputed", "k": 2}),
    ],
    ids=["one row", "equal rows", "gaps", "categories", "distances"],
)
def test_odd_data_gets_a_report(tmp_path, text, options):
    (tmp_path / "odd.csv").write_text(text)
    report = build_report(tmp_path / "odd.csv", **options)
    assert "Who is in each cluster" in [block.text for block in blocks_of(report, Heading)]
    assert b"nan" not in report.document().render("html")


def test_a_report_that_was_edited_is_not_replaced(examples, tmp_path, capsys):
    path = tmp_path / "report.html"
    command = ["report", str(examples / "Iris.csv"), "-k", "2", "-o", str(path)]
    assert [run(command), run(command)] == [0, 0]
    path.write_text("with my own notes")
    assert run(command) == 2
    assert "--force" in capsys.readouterr().err
    assert path.read_text() == "with my own notes"
    assert run([*command, "--force"]) == 0


def test_rings_get_neither_rules_nor_silhouettes():
    turns = np.random.default_rng(0).uniform(0, 2 * np.pi, 600)
    rings = np.column_stack([np.cos(turns), np.sin(turns)]) * (1 + np.arange(600) % 3)[:, None]
    report = build_report(rings, k=3)
    text = " ".join(block.text for block in blocks_of(report, Paragraph))
    assert "not round" in text
    assert not any("Silhouette" in each.header for each in blocks_of(report, Tabular))
    assert "two columns" in blocks_of(report, Picture)[0].caption


def test_many_clusters_get_one_table_and_a_repeated_category_one_line():
    groups = np.arange(240) % 12
    plan = np.array(["no line", "yes", "no"])[np.where(groups < 4, 0, 1 + groups % 2)]
    other = np.array(["no line", "yes", "no"])[np.where(groups < 4, 0, 1 + groups // 8)]
    frame = pl.DataFrame({"x": groups * 1e6 + np.arange(240), "tv": plan, "web": other})
    lines = [row[0] for row in table(build_report(frame, k=3), "against all the rows").rows]
    assert sum(line.endswith("no line") for line in lines) == 1
    turned = table(build_report(frame.select("x"), k=12), "against all the rows")
    assert turned.header == ("Cluster", "Rows", "x")
    assert [row[1] for row in turned.rows] == ["20"] * 12 + ["240"]
