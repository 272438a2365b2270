import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import pdist, squareform

import covey

FILES = ("--out", "out", "--no-plots")


@pytest.mark.parametrize("name", ["Example", "Utilities"])
def test_the_merges_are_the_specs_lines(shell, shared_data, name):
    course = shared_data / "course"
    order = (course / f"expected/{name}_merge_order.csv").read_text()
    done = shell.ok("hac", course / f"{name}.csv", "--merges", *FILES)
    assert "\n" + order.replace(",", " ") + "\n" in done.out
    heights = np.loadtxt(course / f"expected/{name}_merge_heights.csv")
    written = pl.read_csv(f"out/{name}_hc_merges.csv")
    np.testing.assert_allclose(written["height"], heights, atol=1e-11)


@pytest.mark.parametrize(
    ("k", "threshold", "sizes", "error"),
    [
        (3, "0.734847", [98, 50, 2], 142.568767),
        (2, "0.818536", [100, 50], 155.0364),
        (1, "1.640122", [150], 680.8244),
    ],
)
def test_iris_by_k_and_by_threshold(shell, iris_file, k, threshold, sizes, error):
    assert f"at threshold {threshold}\n" in shell.ok("hac", iris_file, "-k", k).out
    found = shell.json("hac", iris_file, "--threshold", threshold)
    assert (found["k"], found["sizes"]) == (k, sizes)
    assert found["squared_error"] == pytest.approx(error, abs=1e-6)


def test_every_printed_threshold_gives_its_cut(shell, iris_file):
    text = shell.ok("hac", iris_file, "--linkage", "average").out
    printed = re.findall(r"^ +(\d+) +([\d.]+) +[\d.]+ +[-\d.]+ +[-\w.+]+ +[-\d.]+", text, re.M)
    printed = printed[:7] + re.findall(r"k = (\d+), threshold ([\d.]+)", text)
    assert len(printed) == 9
    for k, threshold in printed:
        found = shell.json("hac", iris_file, "--linkage", "average", "--threshold", threshold)
        assert found["k"] == int(k)


def test_the_lowest_error_is_over_all_levels(shell, iris_file):
    found = shell.json("hac", iris_file, "--select", "lowest-error", "--out", "out")
    assert found["lowest_error"] == {"k": 147, "threshold": 0, "squared_error": 0}
    assert found["k"] == 147
    assert sorted(Path(file).name for file in found["files"]) == [
        *(f"Iris_hc_{what}" for what in ("centroids.csv", "cluster.csv", "clusters.png")),
        *(f"Iris_hc_{what}" for what in ("dendrogram.png", "errors.png", "merge_errors.png")),
        *(f"Iris_hc_{what}" for what in ("merges.csv", "scores.png", "tree.nwk")),
        *("errors.csv", "model.json"),
    ]
    errors = pl.read_csv("out/Iris_hc_merges.csv")["squared_error"].to_list()
    assert errors[-3:] == pytest.approx([142.568767, 155.0364, 680.8244], abs=1e-6)


def test_on_balance_all_merges_tie(shell, examples):
    balance = examples / "Balance.arff"
    done = shell.ok("hac", balance)
    assert re.search(r"merges tie.*625 clusters or 1", done.err)
    assert "Lowest error: k = 625, threshold 0, squared error 0" in done.out
    at_one = shell.json("hac", balance, "--threshold", 1)
    assert (at_one["k"], at_one["squared_error"]) == (1, 5000)
    assert shell.json("hac", balance, "--threshold", 0.999)["k"] == 625
    assert shell.json("hac", balance, "-k", 3)["k"] == 3


def test_a_samples_threshold_is_tried_on_all_the_rows(shell, write):
    full = write("full.csv", "x,y", *(f"{x},0" for x in (0, 0, 1, 2, 10, 11, 12, 13)))
    sample = write("sample.csv", "y,x", "0,0", "0,0", "0,2", "0,11")
    found = shell.json("hac", full, "--sample", sample, "--select", "lowest-error")
    assert found["transfer"] == {"t_f": 0, "k_f": 7, "e_f": 0, "t_s": 0, "k_s": 7, "e_s": 0}
    assert "t_s" in shell.ok("hac", full, "--sample", sample).out


def test_a_fraction_draws_a_seeded_sample_on_the_same_scale(shell, iris_file):
    arguments = ("hac", iris_file, "--scale", "standard")
    first, again, other = (
        shell.json(*arguments, "--sample", 0.4, "--seed", seed)["transfer"] for seed in (1, 1, 2)
    )
    assert first == again != other
    cut = shell.json(*arguments, "--threshold", first["t_s"])
    assert (cut["k"], cut["squared_error"]) == (first["k_s"], first["e_s"])
    whole = shell.json(*arguments, "--sample", iris_file)["transfer"]
    assert whole["t_s"] == whole["t_f"]


def test_merges_are_traced_to_the_files_rows(shell, write):
    lines = ["Cities", "name,x,y", "Ulm,0,0", "Hof,,9", "Bad Ems,1,0", "", "Kiel,9,9"]
    found = shell.json("hac", write("d.csv", *lines), "-k", 2, "--merges", "--missing=omit", *FILES)
    assert found["merges"] == [[1, 3, 5], [4, 5, 6]]
    merges = pl.read_csv("out/d_hc_merges.csv").select("a_line", "a_name", "b_line", "b_name")
    assert merges.rows() == [(3, "Ulm", 5, "Bad Ems"), (7, "Kiel", None, None)]
    assert pl.read_csv("out/d_hc_cluster.csv")["cluster"].to_list() == [1, 2, 1, 2]
    newick = Path("out/d_hc_tree.nwk").read_text()
    assert "Kiel" in newick and "Hof" not in newick


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "ward"])
def test_each_linkage_reaches_the_library(shell, iris_file, iris, linkage):
    found = shell.json("hac", iris_file, "--linkage", linkage, "-k", 3)
    assert found["threshold"] == covey.hac(iris, linkage).cut(k=3).threshold


def test_min_size_counts_real_groups(shell, write):
    file = write("d.csv", "x", 0, 1, 2, 10, 11, 12, 50)
    assert shell.json("hac", file, "-k", 2)["sizes"] == [6, 1]
    assert shell.json("hac", file, "-k", 2, "--min-size", 2)["sizes"] == [4, 3]


def test_norms_are_compared(shell, iris_file):
    found = shell.json("hac", iris_file, "-p", "2,1")
    assert [norm["lowest_error"]["k"] for norm in found["norms"]] == [147, 147]
    assert found["norms"][0]["recommended"]["k"] == found["recommended"]["k"]


@pytest.mark.parametrize("shape", [squareform, np.asarray])
def test_given_distances(shell, shape):
    rows = np.array([0, 1, 2, 3, 4, 5, 6, 7, 20, 22.0])[:, None]
    np.savetxt("d.csv", shape(pdist(rows)), delimiter=",", fmt="%g")
    found = shell.json("hac", "d.csv", "--metric", "precomputed", "-k", 2, "--out", "out")
    assert (found["rows"], found["sizes"], found["threshold"]) == (10, [8, 2], 2)
    assert found["squared_error"] == pytest.approx(44)
    assert Path("out/d_hc_cluster.csv").read_text().endswith(",2\n")
    assert not Path("out/model.json").exists()
    moved = shell.json("hac", "d.csv", "--metric", "precomputed", "--sample", 1)["transfer"]
    assert moved["t_s"] == moved["t_f"]


def test_one_row(shell, write):
    found = shell.json("hac", write("d.csv", "x,y", "1,2"), "--merges", "--out", "out")
    assert (found["k"], found["merges"], found["threshold"]) == (1, [], 0)


@pytest.mark.parametrize(
    "cut", [["-k", 2], ["--threshold", 3], ["-k", "2..2"]], ids=["k", "threshold", "chosen"]
)
def test_noise_gets_no_cluster(shell, write, cut):
    file = write("d.csv", "x", *np.linspace(0, 1, 30), *np.linspace(20, 21, 30), 90)
    robust = ("--linkage", "robust", "--neighbors", 3, "--min-size", 5, "--noise")
    found = shell.json("hac", file, *cut, *robust, "--out", "out")
    assert (found["sizes"], found["noise"]) == ([30, 30], 1)
    assert pl.read_csv("out/d_hc_cluster.csv")["cluster"][-2:].to_list() == [2, None]
    assert shell.json("predict", "out/model.json", file)["sizes"] == [30, 31]


@pytest.mark.parametrize("linkage", ["ward", "centroid"])
def test_a_column_of_weights_equals_repeated_lines(shell, write, linkage):
    rows = [(0, 9), (4, 1), (7, 1), (12, 3), (20, 0), (21, 2)]
    weighted = write("weighted.csv", "x,w", *(f"{x},{w}" for x, w in rows))
    repeated = write("repeated.csv", "x", *(x for x, w in rows for _ in range(w)))
    asked = "--linkage", linkage, "-k", 3
    ours = shell.json("hac", weighted, "--weights", "w", *asked, *FILES)
    theirs = shell.json("hac", repeated, *asked, "--out", "plain", "--no-plots")
    for field in ("threshold", "squared_error", "centers"):
        np.testing.assert_allclose(ours[field], theirs[field])
    new = write("new.csv", "x", *np.arange(0, 21, 0.1))
    ours, theirs = (shell.json("predict", f"{out}/model.json", new) for out in ("out", "plain"))
    assert ours["sizes"] == theirs["sizes"]


def test_a_small_table_lists_its_members_by_name(shell, write):
    towns = write("towns.csv", "town,x", "Ayr,1", "Bath,9", "Cork,2", "Derry,10", "Ely,3")
    assert "1: Ayr, Cork, Ely\n  - 2: Bath, Derry\n" in shell.ok("hac", towns, "-k", 2).out
