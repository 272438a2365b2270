"""Each distance, kind of rows, method, preparation and output works with the others, held to SciPy
or the textbook, or is refused by name.

The whole grid is too slow for every run, so the cases are a subset that holds every pair.
"""

import io
import json
import re
import shlex
from contextlib import redirect_stderr, redirect_stdout
from itertools import combinations, product
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, squareform
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import haversine_distances

import covey
from covey.analysis.keywords import flag_for
from covey.cli import run
from covey.linkages import LINKAGES

EARTH_KM = 6371
# covey's keywords, and SciPy's name.
DISTANCES = {
    "p=1": ({"p": 1}, "cityblock"),
    "p=2": ({}, "euclidean"),
    "p=inf": ({"p": np.inf}, "chebyshev"),
    "cosine": ({"metric": "cosine"}, "cosine"),
    "correlation": ({"metric": "correlation"}, "correlation"),
    "haversine": ({"metric": "haversine"}, None),
    "hamming": ({"metric": "hamming"}, "hamming"),
    "jaccard": ({"metric": "jaccard"}, "jaccard"),
    "precomputed": ({"metric": "precomputed"}, "euclidean"),
}
KINDS = ("array", "float32", "frame", "sparse", "memory map", "dask")
METHODS = ("kmeans", *LINKAGES, "choose_k", "choose_level", "cluster", "cluster k")
SCALES = (None, "standard", "auto")
OUTPUTS = ("python", "files", "report")
UNSCALED = ("haversine", "hamming", "jaccard", "precomputed")
PLANTED = np.arange(60) % 3


def rows_for(distance):
    """Three groups that every method must find under this distance, scaled or not."""
    random = np.random.default_rng(0)
    if distance in ("hamming", "jaccard"):
        return (np.eye(3).repeat(20, axis=1)[PLANTED] != (random.random((60, 60)) < 0.04)) * 1.0
    if distance == "haversine":
        return np.array([[10, 179], [50, -20], [-40, 60]])[PLANTED] + random.random((60, 2))
    return 9 * np.eye(3).repeat(2, axis=1)[PLANTED] + random.random((60, 6))


def between(distance, rows, others):
    if distance == "haversine":
        return EARTH_KM * haversine_distances(np.radians(rows), np.radians(others))
    return cdist(rows, others, DISTANCES[distance][1])


def held_as(kind, rows, distance):
    if kind == "frame":  # with categories and a gap, where the distance takes them
        frame = pd.DataFrame(rows).add_prefix("x")
        if distance not in UNSCALED:
            frame.loc[7, "x1"] = np.nan
        if distance not in UNSCALED or distance == "hamming":
            frame["kind"] = np.array(list("abc"))[PLANTED]
        return frame
    if kind == "memory map":
        np.save("rows.npy", rows)
        return np.load("rows.npy", mmap_mode="r")
    return {
        "array": lambda: rows,
        "float32": lambda: rows.astype(np.float32),
        "sparse": lambda: sparse.csr_array(rows),
        "dask": lambda: da.from_array(rows, chunks=(25, -1)),
    }[kind]()


def fitted(method, data, keywords):
    """The clustering, and the tree if the method is a linkage."""
    if method == "kmeans":
        return covey.kmeans(data, 3, **keywords), None
    if method == "choose_k":
        return covey.choose_k(data, range(2, 5), **keywords).shown, None
    if method == "choose_level":
        return covey.choose_level(covey.hac(data, "average", **keywords)).shown, None
    if method.startswith("cluster"):
        return covey.cluster(data, 3 if method == "cluster k" else None, **keywords), None
    tree = covey.hac(data, method, **keywords)
    return tree.cut(k=3), tree


def check_library(distance, kind, method, scale):
    rows = rows_for(distance)
    given = distance == "precomputed"
    data = held_as(kind, between(distance, rows, rows) if given else rows, distance)
    keywords = DISTANCES[distance][0] | ({"scale": scale} if scale else {})
    found, tree = fitted(method, data, keywords)
    labels = np.asarray(found.labels)
    assert adjusted_rand_score(labels, PLANTED) == 1
    if kind != "frame" and scale != "auto":
        rows = (rows - rows.mean(axis=0)) / rows.std(axis=0) if scale else rows
        if tree is not None and distance not in ("hamming", "jaccard"):  # whose merges tie
            square = between(distance, rows, rows) * (1 - np.eye(len(rows)))
            if method == "robust":
                cores = np.sort(square, axis=1)[:, 4]
                square, method = np.maximum(square, np.maximum.outer(cores, cores)), "single"
            expected = hierarchy.linkage(squareform(square, checks=False), method)[:, 2]
            rough = kind == "float32"
            assert np.sort(tree.heights) == pytest.approx(
                np.sort(expected), 1e-3 if rough else 1e-7, 1e-6
            )
    if given and method.startswith("cluster"):
        return
    assert np.array_equal(np.asarray(found.predict(data)), labels)
    if not given:
        found.save("model.json")
        assert np.array_equal(np.asarray(covey.load_model("model.json").predict(data)), labels)


def written_as(kind, rows, distance):
    """The name of a new file or folder that holds the rows."""
    frame = pd.DataFrame(rows).add_prefix("x")
    if kind == "array":
        frame.to_csv(name := "rows.csv", index=False)
    elif kind == "float32":
        frame.astype(np.float32).to_parquet(name := "rows.parquet")
    elif kind == "frame":
        held_as(kind, rows, distance).to_csv(name := "mixed.csv", index=False)
    elif kind == "sparse":
        sparse.save_npz(name := "rows.npz", sparse.csr_array(rows))
    elif kind == "memory map":
        np.save(name := "rows.npy", rows)
    else:
        Path(name := "parts").mkdir()
        frame[:25].to_parquet("parts/1.parquet")
        frame[25:].to_parquet("parts/2.parquet")
    return name


def printed(*words):
    """The object of `--json`. A refusal is raised as the library raises it."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = run([*words, "--json"])
    if status == 2:
        raise covey.CoveyError(err.getvalue())
    assert status == 0
    return json.loads(out.getvalue())


def labels_in(folder):
    (path,) = Path(folder).glob("*_cluster*")
    if path.suffix != ".csv":
        return pd.read_parquet(path)["cluster"].tolist()
    table = pd.read_csv(path)
    if "cluster" in table:
        return table["cluster"].tolist()
    # An array has no header, and nor has its clustered file. The flags of outliers may follow.
    return pd.read_csv(path, header=None).select_dtypes(int).iloc[:, -1].tolist()


def check_command(distance, kind, method, scale, output):
    rows, given = rows_for(distance), distance == "precomputed"
    file = written_as(kind, between(distance, rows, rows) if given else rows, distance)
    keywords = DISTANCES[distance][0] | ({"scale": scale} if scale else {})
    flags = [word for name, value in keywords.items() for word in (flag_for(name), str(value))]
    command, *chosen = {
        "kmeans": "kmeans -k 3",
        "choose_k": "kmeans -k 2..4",
        "choose_level": "hac --linkage average",
        "cluster": "cluster",
        "cluster k": "cluster -k 3",
    }.get(method, f"hac -k 3 --linkage {method}").split()
    if kind == "frame" and not given:
        flags += ["--all-columns", "--no-label"]
    if output == "report":
        only = [] if command == "cluster" else ["--only", command]
        found = printed("report", file, *flags, *chosen, *only, "-o", "report.html")
        assert found["sizes"] == [20, 20, 20]
        assert "</html>" in Path("report.html").read_text("utf-8")
        return
    found = printed(command, file, *flags, *chosen, "--out", "out", "--no-plots")
    assert found["sizes"] == [20, 20, 20]
    assert adjusted_rand_score(labels := labels_in("out"), PLANTED) == 1
    if not given:
        assert printed("predict", "out/model.json", file)["labels"] == labels
    if command == "cluster":
        printed(*shlex.split(found["command"])[1:], "--out", "again", "--no-plots")
        assert found["labels"] == labels_in("again") == labels


def refusals(distance, kind, method, scale, output):
    """What a refusal may name. It is empty for a case that must work."""
    python, deciding = output == "python", method.startswith("cluster")
    euclidean = method in LINKAGES and LINKAGES[method].euclidean
    given, centers = distance == "precomputed", method in ("kmeans", "choose_k")
    reasons = {
        "Euclidean distance (p=2) only": euclidean and distance not in ("p=2", "precomputed"),
        "k-means needs centres": centers and distance in ("hamming", "jaccard", "precomputed"),
        "values as they are": scale == "standard" and distance in UNSCALED,
        "sparse": kind == "sparse"
        and (distance not in ("p=2", "cosine", "jaccard") or scale == "standard"),
        "Dask collection": kind == "dask" and python and deciding,
        "does not prepare a Dask": kind == "dask" and python and scale and not given,
        "one file": kind == "dask" and (output == "report" or (given and not python)),
        "column 'kind'": (kind, method, output) == ("frame", "choose_k", "python")
        and distance not in UNSCALED,
    }
    return [phrase for phrase, applies in reasons.items() if applies]


def every_case():
    grid = product(DISTANCES, KINDS, METHODS, SCALES, OUTPUTS)
    # `choose_k` has no options of preparation.
    return [case for case in grid if not (case[3] and case[2::2] == ("choose_k", "python"))]


def with_every_pair(cases):
    """A few of the cases. A refusal hides all else, so it stands only for pairs that never work."""
    shuffled = [cases[at] for at in np.random.default_rng(0).permutation(len(cases))]
    covered, chosen = set(), []
    for refused in (False, True):
        group = [case for case in shuffled if bool(refusals(*case)) == refused]
        pairs = [set(combinations(enumerate(case), 2)) for case in group]
        for least in range(10, 0, -1):
            for case, own in zip(group, pairs, strict=True):
                if len(own - covered) >= least:
                    covered |= own
                    chosen.append(case)
    return chosen


def check(*case):
    if case[-1] == "python":
        check_library(*case[:-1])
    else:
        check_command(*case)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "case", with_every_pair(every_case()), ids=lambda case: ",".join(map(str, case))
)
def test_it_works_or_is_refused_by_name(case):
    if phrases := refusals(*case):
        with pytest.raises(covey.CoveyError, match="|".join(map(re.escape, phrases))):
            check(*case)
    else:
        check(*case)


def test_sparse_rows_are_no_distances():
    with pytest.raises(covey.CoveyError, match="is sparse"):
        covey.cluster(sparse.csr_array(1 - np.eye(9)), metric="precomputed")


def test_half_a_place_gets_no_cluster_and_the_notice_says_so():
    places = rows_for("haversine")
    places[7, 1] = np.nan
    found = covey.cluster(places, metric="haversine")
    assert np.flatnonzero(found.labels < 0).tolist() == [7]
    assert "got no cluster" in found.notices[0]
