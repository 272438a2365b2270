"""Sparse rows from a file to the terminal, the saved model and the report."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import covey
from covey.report import Code
from covey.report.plots import plot_clusters, plot_heatmap
from covey.report.plots.projection import principal_components
from covey.rows import load_rows

RANDOM, TOPIC = np.random.default_rng(0), np.repeat([0, 1, 2], [60, 50, 40])
COLUMNS = np.hstack(
    [4 * TOPIC[:, None] + RANDOM.integers(4, size=(150, 7)), RANDOM.integers(12, 1500, (150, 3))]
)
ROWS = sparse.csr_array(
    (np.ones(1500), (np.repeat(np.arange(150), 10), COLUMNS.ravel())), (150, 1500)
)
OWN_WORDS = [{f"w{4 * topic + at}" for at in range(4)} for topic in range(3)]


@pytest.fixture
def arff(write):
    lines = [
        "{"
        + ", ".join(f"{at} {row.data[i]:g}" for i, at in enumerate(row.indices))
        + f", 1500 {name}}}"
        for row, name in zip(sparse.csr_matrix(ROWS), np.array([*"abc"])[TOPIC], strict=True)
    ]
    attributes = [f"@attribute w{at} numeric" for at in range(1500)]
    return write("d.arff", "@relation d", *attributes, "@attribute class {a,b,c}", "@data", *lines)


@pytest.mark.parametrize("metric", ["lp", "cosine"])
@pytest.mark.parametrize("command", [["kmeans"], ["hac", "--linkage", "average"]])
def test_a_file_is_clustered_described_saved_and_placed(shell, arff, command, metric):
    flags = "-k", 3, "--metric", metric
    found = shell.json(*command, arff, *flags, "--out", "run")
    assert found["label"]["adjusted_rand"] == 1
    assert [set(words[:4]) for words in found["leading_columns"]] == OWN_WORDS
    assert ", ".join(found["leading_columns"][1][:3]) in shell.ok(*command, arff, *flags).out
    assert list(Path("run").glob("*clusters.png"))

    sparse.save_npz("new.npz", ROWS.tocsc())
    for file in (arff, "new.npz"):
        placed = shell.json("predict", "run/model.json", file)
        np.testing.assert_array_equal(placed["labels"], TOPIC + 1)
        assert placed["squared_error"] == pytest.approx(found["squared_error"])


@pytest.mark.parametrize("command", ["kmeans", "hac", "cluster"])
def test_the_number_of_clusters_is_chosen(shell, command):
    sparse.save_npz("d.npz", ROWS)
    assert shell.json(command, "d.npz", "--metric", "cosine")["sizes"] == [60, 50, 40]


def test_a_report_describes_the_clusters_by_their_leading_columns(shell, arff):
    shell.ok("report", arff, "-k", 3, "--metric", "cosine", "-o", "r.html")
    table = covey.read_table(arff)
    names = covey.describe(table, covey.kmeans(table, 3, metric="cosine").labels).names
    assert all(set(name.split(", ")[:3]) < own for name, own in zip(names, OWN_WORDS, strict=True))
    assert f"{names[2].split(',')[0]}: " in Path("r.html").read_text()


def test_the_default_report_takes_them(shell, arff):
    shell.ok("report", arff, "--metric", "cosine", "-o", "r.html")
    found = covey.cluster(ROWS)
    assert found.k == 3 and (found.predict(ROWS) == found.labels).all()
    assert re.search(r"w\d+, w\d+, w\d+", Path("r.html").read_text())


def test_what_would_make_them_dense_is_refused(shell, arff):
    assert "used as they are" in shell.refusal("kmeans", arff, "-k", 3, "--scale", "standard")
    assert "sparse rows take" in shell.refusal("kmeans", arff, "-k", 3, "-p", 1)


@pytest.mark.parametrize("metric", ["lp", "cosine", "jaccard"])
def test_a_saved_tree_keeps_its_rows_sparse(tmp_path, metric):
    cut, path = covey.hac(ROWS[::2], metric=metric).cut(k=3), tmp_path / "model.json"
    cut.save(path)
    assert path.stat().st_size < 100_000
    for new in (ROWS[1::2], ROWS[1::2].toarray()):
        placed = covey.load_model(path).assign(new)
        np.testing.assert_array_equal((placed.labels, placed.distances), cut.rule.assign(new))

    fields = json.loads(path.read_text())
    fields["row_columns"] = fields["row_lengths"]
    path.write_text(json.dumps(fields))
    with pytest.raises(covey.CoveyError, match="damaged model"):
        covey.load_model(path)


def test_the_plots_see_what_they_would_in_the_dense_rows():
    fit = covey.kmeans(ROWS, 3)
    held = load_rows(ROWS, fit.distance, covey.points.Workers()).values
    ours, theirs = principal_components(held), principal_components(ROWS.toarray())
    np.testing.assert_allclose(ours.shares, theirs.shares)
    np.testing.assert_allclose(ours.apply(held), theirs.apply(ROWS.toarray()), atol=1e-6)
    assert plot_heatmap(ROWS, fit).axes


def test_a_matrix_takes_its_words_from_a_file_a_list_or_a_frame(shell, tmp_path):
    words = [f"w{at}" for at in range(1500)]
    sparse.save_npz("rows.npz", ROWS)
    (path := tmp_path / "words.txt").write_text("\r\n".join(words) + "\x0cz\r\n\r\n")
    shell.ok("report", "rows.npz", "-k", 3, "--column-names", path, "-o", "r.html")
    page = Path("r.html").read_text()
    assert "--column-names words.txt" in page and str(tmp_path) not in page
    frame = pd.DataFrame.sparse.from_spmatrix(ROWS, columns=words)
    for found in (covey.cluster(ROWS, 3, column_names=np.array(words)), covey.cluster(frame, 3)):
        assert all(name in page for name in found.profiles.names)
        assert (found.predict(ROWS) == found.labels).all()
    blocks = covey.build_report("rows.npz", k=3, column_names=words).document().blocks
    commands = [block.text for block in blocks if isinstance(block, Code)]
    assert ["--column-names column_names.txt" in text for text in commands] == [True, True]
    pd.DataFrame({"x": [1.5, 2.5]}).to_parquet("part.parquet")
    for flags in (["rows.npz", "--metric", "precomputed"], ["*.parquet"]):
        assert "drop --column-names" in shell.refusal("hac", *flags, "--column-names", "a,b")
    assert "1,500 columns, but" in shell.refusal("kmeans", "rows.npz", "--column-names", "a,b")


def test_rows_of_one_length_are_clustered_by_cosine_and_empty_ones_stay_out(shell):
    unit = ROWS / np.sqrt((ROWS * ROWS).sum(axis=1))[:, None]
    rows = sparse.csr_array(unit)
    rows.data[rows.indptr[7] : rows.indptr[8]] = 0
    expected = np.where(np.arange(150) == 7, -1, TOPIC)
    found = covey.cluster(rows)
    assert "the distance is cosine" in found.decisions[0].what
    assert "1 row with no values at all got no cluster" in found.notices
    for labels in (found.labels, found.predict(rows)):
        np.testing.assert_array_equal(labels, expected)
    assert found.predict(rows[[7]]).tolist() == [-1]
    fit = covey.kmeans(covey.read_table(rows), 3, metric="cosine")
    assert np.flatnonzero(np.isnan(covey.row_scores(rows, fit).silhouettes)).tolist() == [7]
    assert plot_clusters(rows, fit).axes[0].get_title("left") == "149 rows in 3 clusters"
    assert covey.cluster(ROWS).analysis.clustering.distance.name == "lp"

    sparse.save_npz("d.npz", rows)
    answer = shell.json("cluster", "d.npz", "--out", "run")
    assert answer["command"] == "covey kmeans d.npz -k 3 --scale auto --metric cosine --all-columns"
    assert shell.json(*answer["command"].split()[1:])["sizes"] == [59, 50, 40]
    assert shell.json("predict", "run/model.json", "d.npz")["labels"] == answer["labels"]
    sparse.save_npz("empty.npz", rows[[7]])
    assert shell.json("predict", "run/model.json", "empty.npz")["labels"] == [None]
    tree = shell.json("hac", "d.npz", "-k", 3, "--linkage", "average", "--metric", "cosine")
    assert tree["sizes"] == [59, 50, 40]
    shell.ok("report", "d.npz", "-o", "report.html")
    with pytest.raises(covey.CoveyError, match="row 8: the row is all zeros"):
        covey.hac(covey.read_table(rows), metric="cosine")
