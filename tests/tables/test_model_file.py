"""model.json: what is refused, and that version 1 still predicts as it did."""

import json
import random
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import covey
from covey import CoveyError
from covey.cli import run

OLD = Path(__file__).parent / "version_1"
PREDICTED = json.loads((OLD / "predicted.json").read_text())
JUNK = [None, True, -1, 0, 2, 10**30, 1e999, 1e300, 1e-320, "", "x", "\ud800", "<f4", "<i4", "ward"]
JUNK += ["category", "boolean", "date", "hamming", "haversine", "mean", [], [[]], [1], {}]


@pytest.mark.parametrize("name", PREDICTED)
def test_version_1_opens_whole_and_predicts_the_same(name, tmp_path, capsys):
    old, model = (
        json.loads((OLD / f"{name}.json").read_text()),
        covey.load_model(OLD / f"{name}.json"),
    )
    for key in ("centers", "sizes", "low", "high", "columns"):
        assert_array_equal(getattr(model, key), old[key])
    model.save(tmp_path / "again.json")
    for path in (OLD / f"{name}.json", tmp_path / "again.json"):
        assert run(["predict", str(path), str(OLD / "new.csv"), "--json"]) == 0
        found, expected = json.loads(capsys.readouterr().out), PREDICTED[name]
        assert found["labels"] == expected["labels"]
        assert_allclose(found["distances"], expected["distances"], rtol=1e-12, atol=1e-15)
        assert found["squared_error"] == pytest.approx(expected["squared_error"], rel=1e-12)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ('{"k": 3}', "not a covey model"),
        ('{"format": "covey-model", "version": 3}', "version 3"),
        ('{"format": "covey-model", "version": 1}', "lacks 'columns'"),
    ],
    ids=range(5),
)
def test_what_is_no_model(saved, text, message):
    with pytest.raises(CoveyError, match=message):
        covey.load_model(saved(text, "model.json"))


def mixed_frame():
    draw = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "spent": np.append(draw.lognormal(size=59), np.nan),
            "age": np.append(900, draw.normal(40, 9, 59)),
            "region": draw.choice(["north", "south", "west"], 60),
            "member": draw.random(60) < 0.5,
            "joined": np.datetime64("2020-01-01") + draw.integers(900, size=60),
        }
    )


def originals(folder):
    """Models' texts, each with rows that it takes."""
    frame, path = mixed_frame(), folder / "model.json"
    for fit in (covey.kmeans(frame, 3), covey.hac(frame, missing="mean").cut(3)):
        fit.save(path)
        yield path.read_text(), frame[-9:]
    for name in ("kmeans-standard-mean", "ward-standard"):
        yield (OLD / f"{name}.json").read_text(), covey.read_table(OLD / "new.csv")


def mutated(text, rng):
    holder = fields = json.loads(text)
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key]) or rng.random() < 0.3:
            break
        holder = holder[key]
    if rng.random() < 0.2:
        del holder[key]
    else:
        holder[key] = rng.choice(JUNK)
    return json.dumps(fields)


def outcome(path, rows):
    try:
        model = covey.load_model(path)
    except CoveyError as error:
        assert path.name in str(error)
        return "refused"
    try:
        with np.errstate(all="ignore"):
            assert set(model.predict(rows)) <= set(range(-1, model.k))
    except CoveyError:  # a sound model, but of other columns or of absurd numbers
        return "other rows"
    return "model"


def test_mutations_give_a_model_or_a_clear_error(tmp_path):
    path, rng = tmp_path / "mutated.json", random.Random(0)
    for text, rows in originals(tmp_path):
        outcomes = set()
        for _ in range(200):
            path.write_text(mutated(text, rng))
            outcomes.add(outcome(path, rows))
        assert outcomes >= {"refused", "model"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"metric": "jaccard"}, "no centres"),
        ({"rows": {"type": "bits", "shape": [2, 2], "base64": "UA=="}}, "holds bits"),
    ],
)
def test_rows_must_suit_the_distance(tmp_path, change, message):
    covey.kmeans(np.eye(2), 2).save(path := tmp_path / "model.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(CoveyError, match=message):
        covey.load_model(path)
