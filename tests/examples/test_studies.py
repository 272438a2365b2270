import ast
import runpy
import zipfile
from pathlib import Path

import docx
import numpy as np
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
PUBLIC = {"covey", "covey.report", "covey.report.plots", "covey.selection", "covey.tables"}


def main_of(script):
    return runpy.run_path(str(script))["main"]


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_examples_use_the_public_api_alone(script):
    nodes = ast.walk(ast.parse(script.read_text("utf-8")))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert set() < {name for name in modules if name.startswith("covey")} <= PUBLIC


def test_the_assignment_matches_the_course_and_runs_again_from_its_zip(shared_data, tmp_path):
    course, unpacked = shared_data / "course", tmp_path / "unpacked"
    main_of(EXAMPLES / "assignment3.py")([str(course), "--out", str(tmp_path)])
    with zipfile.ZipFile(tmp_path / "Assignment3.zip") as bundle:
        bundle.extractall(unpacked)
    word = docx.Document(unpacked / "Assignment3.docx")
    centroids, merges = (
        np.array([[float(cell.text) for cell in row.cells] for row in table.rows[1:]])
        for table in word.tables[:2]
    )
    expected = np.loadtxt(course / "expected/YeastGene_centroids_T7.csv", delimiter=",")
    assert centroids[:, 2:] == pytest.approx(expected, abs=6e-5)
    order = np.loadtxt(course / "expected/Utilities_merge_order.csv", delimiter=",")
    assert merges[:, 1:4].tolist() == order.tolist()
    assert any("def update_distance" in paragraph.text for paragraph in word.paragraphs)

    again = ["--format", "pdf", "--out", str(unpacked)]
    main_of(unpacked / "assignment3.py")([str(unpacked / "data"), *again])
    name = "YeastGene_kmeans_cluster.csv"
    assert (unpacked / name).read_bytes() == (tmp_path / name).read_bytes()


def test_the_assignment_names_the_files_that_it_lacks(examples, tmp_path, capsys):
    with pytest.raises(SystemExit):
        main_of(EXAMPLES / "assignment3.py")([str(examples), "--out", str(tmp_path / "out")])
    assert "lacks YeastGene.csv" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_the_second_study_answers_each_question(tmp_path, capsys):
    main_of(EXAMPLES / "iris_and_balance.py")(["-o", str(tmp_path / "study.html")])
    printed = " ".join(capsys.readouterr().out.split())
    assert "k = 7 (error 34.1892) and HAC returns t = 0 with 147 clusters" in printed
    assert "For “k-means, lowest error” the number stays at 7." in printed
    assert "from 0 to 680.8244, and falls at none of the 149 merges" in printed
    assert "t_f = 0, k_f = 625 and e_f = 0" in printed
    assert "t_f = 1, k_f = 1 and e_f = 5000" in printed
    assert (tmp_path / "study.html").read_text("utf-8").count("<img") == 5
