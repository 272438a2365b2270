"""`covey.cluster` finds the groups that are there, none that are not, and says what it decided."""

import json
import shlex

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import covey
from benchmarks import generated
from covey.cli import run

QUICK = [
    *("3 small balls", "12 balls that touch", "30 balls", "3 balls in 12 columns"),
    *("20 balls in 100 columns", "moons", "3 rings", "a core in a shell", "waves", "a face"),
    *("cigars", "2 slabs", "thin circles", "2 lines", "dense beside sparse", "a small far group"),
    *("balls and outliers", "a ring about a ball"),
]


def drawn(name, seed=1):
    return generated.GROUPS[name](np.random.default_rng(seed))


def agreement(found, truth):
    return covey.adjusted_rand(found.labels[truth > 0], truth[truth > 0])


@pytest.mark.parametrize("name", QUICK)
def test_groups_of_any_shape(name):
    rows, truth = drawn(name)
    found = covey.cluster(rows)
    assert found.k == truth.max()
    assert agreement(found, truth) > 0.85


@pytest.mark.parametrize(("name", "method"), [("moons", "robust linkage"), ("2 slabs", "k-means")])
def test_a_tree_is_used_only_where_centres_fail(name, method):
    rows, _ = drawn(name)
    for found in (covey.cluster(rows), covey.cluster(rows, 2)):
        assert (found.method, found.verdict, found.k) == (method, "separate", 2)


def test_shapes_that_touch_are_divided_along_the_thin_place():
    rows, truth = drawn("moons that touch")
    found = covey.cluster(rows)
    assert (found.k, found.method) == (2, "robust linkage")
    assert "They touch" in found.reason
    assert agreement(found, truth) > 0.9


def test_chance_gaps_do_not_hide_many_groups_that_overlap():
    rows, truth = generated.balls(10, 2, 3.4, 150)(np.random.default_rng(0))
    assert agreement(covey.cluster(rows), truth) > 0.7


def test_nor_does_one_real_gap_among_them():
    centers = np.array([(3.4 * x + 2 * (x > 2), 3.4 * y) for x in range(6) for y in range(3)])
    rows = centers[np.arange(2700) % 18] + np.random.default_rng(0).normal(size=(2700, 2))
    assert covey.cluster(rows).k == 18


def test_groups_that_differ_in_a_few_of_many_columns():
    random = np.random.default_rng(0)
    rows, truth = random.normal(size=(160, 3000)), np.arange(160) % 4 + 1
    rows[:, :120] += 0.9 * random.normal(size=(4, 120))[truth - 1]
    found = covey.cluster(rows)
    assert (found.verdict, agreement(found, truth)) == ("separate", 1)
    assert covey.choose_k(rows).recommended.k == 4


def test_finer_segments_win_over_two_halves_that_are_no_steadier():
    rows, truth = drawn("kinds in two families")
    found = covey.cluster(rows)
    assert (found.k, found.verdict) == (6, "stable")
    assert agreement(found, truth) > 0.8


@pytest.mark.parametrize("shape", [(80, 2), (600, 2), (400, 6), (150, 50)])
@pytest.mark.parametrize("name", generated.NOISE)
def test_noise_gives_a_few_balanced_segments_that_are_not_separate(name, shape):
    found = covey.cluster(generated.NOISE[name](np.random.default_rng(0), *shape))
    assert found.verdict != "separate"
    assert 2 <= found.k <= 8
    assert found.sizes.min() >= 0.02 * shape[0]


@pytest.mark.parametrize("width", [5, 6])
def test_many_flat_rows_are_not_taken_for_many_groups(width):
    found = covey.cluster(np.random.default_rng(1).random((8000, width)))
    assert found.k <= 8
    assert "They touch" in found.reason


def test_a_long_lump_is_stable_and_a_round_one_arbitrary():
    rows = np.random.default_rng(0).normal(size=(600, 8))
    ball, cigar = covey.cluster(rows), covey.cluster(rows + 2 * rows[:, :1])
    assert (ball.verdict, cigar.verdict) == ("arbitrary", "stable")
    assert "They touch, but the same" in cigar.reason
    assert cigar.stability.agreement > 0.8 > ball.stability.agreement
    assert (len(ball.warnings), len(cigar.warnings)) == (1, 0)


def test_segments_that_return_only_on_the_leading_axes_are_not_stable(shared_data):
    found = covey.cluster(sparse.load_npz(shared_data / "text/banking77_tfidf.npz").tocsr()[::8])
    assert found.stability.agreement < 0.6
    assert found.verdict == "arbitrary"
    assert "borders move" in found.reason


def test_a_cube_of_many_rows_is_not_cut_in_dozens():
    rows = np.random.default_rng(0).random((6000, 5))
    assert covey.cluster(rows).k <= 8
    assert covey.choose_k(rows).recommended.k == 1


def test_overlapping_kinds_within_a_group_are_segments(examples):
    found = covey.cluster(examples / "Iris.csv")
    assert (found.sizes.tolist(), found.verdict) == ([62, 50, 38], "stable")
    assert "2 separate groups" in found.reason


@pytest.mark.parametrize("count", [2, 3, 9])
def test_a_handful_of_rows_proves_nothing(count):
    assert covey.cluster(np.random.default_rng(0).normal(size=(count, 2))).verdict == "arbitrary"


def test_a_few_piles_of_equal_rows_are_separate():
    found = covey.cluster(np.repeat([[0.3, 0], [9, 7.1], [20.5, 1]], 15, axis=0))
    assert (found.k, found.verdict) == (3, "separate")


def test_a_given_k_that_cuts_a_group_is_not_called_separate():
    rows, _ = drawn("3 small balls")
    assert [covey.cluster(rows, k).verdict == "separate" for k in (2, 3, 4)] == [True, True, False]
    assert covey.cluster(rows, range(4, 7)).k in range(4, 7)


def test_many_rows_are_judged_on_a_sample_and_clustered_whole():
    rows = np.vstack([drawn("3 rings", seed)[0] for seed in range(25)])
    found = covey.cluster(rows)
    assert agreement(found, np.tile(drawn("3 rings")[1], 25)) > 0.99
    assert any("sample" in notice for notice in found.notices)


def test_outliers_are_flagged_and_still_get_a_group():
    rows, truth = drawn("3 small balls")
    rows, truth = np.vstack([rows, [[500, -400]]]), np.append(truth, 0)
    found = covey.cluster(rows)
    assert np.flatnonzero(found.outliers).tolist() == [60]
    assert (found.k, found.labels.min(), agreement(found, truth)) == (3, 0, 1)


def test_a_file_and_its_frame_give_one_answer_on_any_seed_and_threads(examples, tmp_path):
    path = examples / "customers.csv"
    found, frame = covey.cluster(path), pl.read_csv(path)
    assert found.k == 4
    assert (covey.cluster(frame, threads=1).labels == found.labels).all()
    assert covey.adjusted_rand(covey.cluster(path, seed=7).labels, found.labels) > 0.95
    found.save(tmp_path / "model.json")
    for placed in (found.predict(path), covey.load_model(tmp_path / "model.json").predict(frame)):
        assert (placed == found.labels).all()


@pytest.mark.parametrize(
    "flags", ["", "-k 3 --ignore age --seed 5", "-p 1 --scale robust", "rings"]
)
def test_the_printed_command_gives_the_same_clusters(examples, tmp_path, capsys, flags):
    path = examples / "customers.csv"
    if flags == "rings":
        np.savetxt(path := tmp_path / "three rings.csv", drawn("3 rings")[0], delimiter=",")
    assert run(["cluster", str(path), "--json", *flags.removeprefix("rings").split()]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert run([*shlex.split(answer["command"])[1:], "--out", str(tmp_path), "--no-plots"]) == 0
    (written,) = tmp_path.glob("*_cluster.csv")
    assert all(decision["flag"] for decision in answer["decisions"])
    cells = pl.read_csv(written, has_header=flags != "rings")
    assert any(column.to_list() == answer["labels"] for column in cells)


def test_the_result_files_name_the_clusters(tmp_path):
    frame = pl.DataFrame({"=rent, EUR": [1.5, 2, 2.5, 3] * 5 + [50, 51, 52.5] * 4, "x": 1})
    frame.write_csv(path := tmp_path / "flats.csv")
    assert run(["cluster", str(path), "-k", "2", "--out", str(tmp_path), "--no-plots"]) == 0
    rows, profiles = (pl.read_csv(*tmp_path.glob(f"*_{x}.csv")) for x in ("cluster", "profiles"))
    named = rows.join(profiles, on="cluster", maintain_order="left")
    assert named["name"].to_list() == ["Low =rent"] * 20 + ["High =rent"] * 12
    assert all(rule.startswith("'=rent, EUR is") for rule in profiles["rule"])


def test_an_unknown_option_is_named():
    with pytest.raises(covey.CoveyError, match="no option 'colums'"):
        covey.cluster([[0, 0], [1, 1]], colums=[1])


def test_the_order_of_the_rows_changes_nothing_even_where_divisions_score_alike():
    random = np.random.default_rng(0)
    rows = random.normal(size=(300, 6))
    rows[random.random(rows.shape) < 0.02] = np.nan
    order = random.permutation(300)
    first, second = covey.cluster(rows), covey.cluster(rows[order])
    assert first.k == second.k
    assert covey.adjusted_rand(first.labels[order], second.labels) > 0.9
