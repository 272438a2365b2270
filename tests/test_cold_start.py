"""What a new process has to compile."""

import importlib
import os
import pkgutil
import subprocess
import sys

import numpy as np
import pytest

import covey.kernels
from covey.cli import run
from covey.distances import EUCLIDEAN
from covey.kernels.distance import octets
from covey.points import cold_start
from covey.points.center_rule import NearestCenter

PREDICT = """
import sys, numpy as np, pandas as pd, covey
model, rows = covey.load_model(sys.argv[1]), np.load(sys.argv[2])
for form in (np.float32, np.asfortranarray, np.ndarray.tolist, pd.DataFrame, np.ma.asarray):
    print(*model.predict(form(rows)))
"""


def test_predicting_a_few_rows_compiles_nothing_in_any_form(iris, tmp_path):
    fit = covey.kmeans(iris, 3)
    fit.save(model := tmp_path / "model.json")
    np.save(rows := tmp_path / "rows.npy", iris)
    settings = os.environ | {"COVEY_CACHE_DIR": str(tmp_path / "cache")}
    printed = subprocess.check_output([sys.executable, "-c", PREDICT, model, rows], env=settings)
    assert printed.decode().splitlines() == [" ".join(map(str, fit.labels))] * 5
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("scale", [1, 1e-170, 1e170])
def test_numpy_and_the_kernels_agree_to_the_bit(draw, kind, scale, monkeypatch):
    rows = draw(kind, 300, 5) * scale
    rule, answers = NearestCenter(rows[:20], EUCLIDEAN), []
    for spared in (True, False):
        monkeypatch.setattr(cold_start, "_spares", lambda kernel, values, spared=spared: spared)
        answers.append(np.column_stack(rule.assign(rows)))
    assert np.array_equal(*answers)


@pytest.mark.skipif(not octets.FAST, reason="some kernels are not for this processor")
def test_compile_reaches_every_kernel():
    """A new kernel needs some work in rehearsal.py that calls it."""
    code = f"import runpy; runpy.run_path({__file__!r})['print_unreached']()"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.splitlines()[1:] == ["covey.kernels.kmeans.peaks assign"]  # for p=inf alone


def print_unreached():
    assert run(["compile", "-p", "2"]) == 0
    for found in pkgutil.walk_packages(covey.kernels.__path__, "covey.kernels."):
        module = importlib.import_module(found.name)
        for name, kernel in vars(module).items():
            if getattr(kernel, "signatures", None) == []:
                print(found.name, name)


def test_compile_refuses_a_folder_that_cannot_keep_its_work(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setenv("COVEY_CACHE_DIR", str(tmp_path / "file" / "cache"))
    assert run(["compile"]) == 2
    assert "set COVEY_CACHE_DIR" in capsys.readouterr().err
