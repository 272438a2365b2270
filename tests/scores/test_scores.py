import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import metrics

import covey
from covey.scores import labelled as scores

A = np.c_[[0.0, 1, 2, 10, 11, 12]]
HALVES = [0, 0, 0, 1, 1, 1]
SCORES = [covey.silhouette, covey.calinski_harabasz, covey.davies_bouldin]


@pytest.fixture(scope="module")
def labelled():
    """Overlapping clusters with repeated rows, and one cluster of a single row."""
    random = np.random.default_rng(0)
    labels = np.append(random.integers(4, size=300), 4)
    return (random.normal(size=(301, 3)) * 2).round() + labels[:, None] + 0.5, labels


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"p": 1}, {"metric": "cityblock"}),
        ({"p": 3}, {"metric": "minkowski", "p": 3}),
        ({"metric": "cosine"}, {"metric": "cosine"}),
    ],
)
def test_silhouette_matches_scikit_learn(labelled, ours, theirs):
    expected = metrics.silhouette_score(*labelled, **theirs)
    assert covey.silhouette(*labelled, **ours) == pytest.approx(expected, abs=1e-9)


def test_silhouette_of_given_distances(labelled):
    rows, labels = labelled
    given = covey.silhouette(cdist(rows, rows), labels, metric="precomputed")
    assert given == pytest.approx(covey.silhouette(rows, labels))


def test_scores_from_centres_match_scikit_learn(labelled):
    ours = covey.calinski_harabasz(*labelled), covey.davies_bouldin(*labelled)
    theirs = metrics.calinski_harabasz_score(*labelled), metrics.davies_bouldin_score(*labelled)
    assert ours == pytest.approx(theirs)


@pytest.mark.parametrize(
    "rows",
    [A, A + 1.7e9, (A + 1e5).astype(np.float32), A * 1e160, A * 1e-170, A.astype(int)[:, 0]],
    ids=["plain", "timestamps", "float32", "huge", "tiny", "flat integers"],
)
def test_scores_do_not_depend_on_offset_or_unit(rows):
    assert covey.silhouette(rows, HALVES) == pytest.approx(0.86566, abs=5e-6)
    assert covey.davies_bouldin(rows, HALVES) == pytest.approx(2 / 15, rel=1e-12)
    assert covey.calinski_harabasz(rows, HALVES) == pytest.approx(150, rel=1e-12)


def test_a_far_row_does_not_blur_the_near_ones():
    rows, labels = np.c_[[0, 1, 10, 11, 999999999999]], [0, 0, 1, 1, 2]
    assert covey.silhouette(rows, labels) == pytest.approx(2 * (9.5 / 10.5 + 8.5 / 9.5) / 5)
    assert covey.davies_bouldin(rows, labels) == pytest.approx(0.2 / 3)


def test_clusters_with_no_spread_score_perfectly():
    rows = np.c_[[0.1, 0.1, 0.1, 5, 5, 5]]
    assert [score(rows, HALVES) for score in SCORES] == [1, math.inf, 0]


def test_clusters_with_one_centre_score_worst():
    rows = np.c_[[-1, 0, 1, -5, 0, 5]]
    assert covey.calinski_harabasz(rows, HALVES) == 0
    assert covey.davies_bouldin(rows, HALVES) == math.inf


@pytest.mark.parametrize("score", SCORES)
def test_whole_weights_are_repeats(labelled, score):
    rows, labels = labelled
    times = np.arange(1, len(rows) + 1) % 4
    repeated = score(rows.repeat(times, axis=0), labels.repeat(times))
    assert score(rows, labels, weights=times) == pytest.approx(repeated)


def test_silhouette_has_the_same_bits_on_any_threads():
    random = np.random.default_rng(0)
    rows, labels = random.random((3000, 5)), random.integers(5, size=3000)
    assert covey.silhouette(rows, labels, threads=1) == covey.silhouette(rows, labels, threads=3)


def test_a_sampled_silhouette_is_close_and_says_so(monkeypatch):
    monkeypatch.setattr(scores, "_EXACT_ROWS", 2000)
    monkeypatch.setattr(scores, "_SAMPLED_ROWS", 1000)
    labels = np.repeat([0, 1, 2], [4000, 1995, 5])
    rows = np.random.default_rng(0).normal(size=(6000, 2)) + 4 * labels[:, None]
    sampled, exact = covey.silhouette(rows, labels), covey.silhouette(rows, labels, exact=True)
    assert sampled == pytest.approx(exact, abs=0.02)
    assert "estimated" in repr(sampled)
    assert (len(sampled.notices), exact.notices) == (1, ())


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize(
    ("rows", "labels", "options", "message"),
    [
        (A, [0] * 6, {}, "2 or more"),
        (A, [0, 1], {}, "6 labels, not 2"),
        (A, None, {}, "labels must be"),
        (np.c_[[0, np.nan]], [0, 1], {}, "row 1"),
        (A, HALVES, {"p": 0}, "p must be"),
        (A, HALVES, {"weights": [1, 1, -1, 1, 1, 1]}, "row 2"),
        (A, HALVES, {"weights": [0] * 6}, "all the weights"),
        (A, HALVES, {"metric": "cosine"}, "row 0"),
    ],
)
def test_bad_input_is_named(score, rows, labels, options, message):
    with pytest.raises(covey.CoveyError, match=message):
        score(rows, labels, **options)
