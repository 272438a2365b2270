"""A cache that is broken, missing or contested costs a compilation and nothing else."""

import os
import subprocess
import sys

PROGRAM = """
import numpy as np
from covey.kernels import on_compile
from covey.points.shard import first_equal_rows
on_compile(lambda: print("compiling", end=" "))
print(first_equal_rows(np.array([[1.0], [2.0], [1.0]])))
"""


def start(folder):
    environment = os.environ | {"COVEY_CACHE_DIR": str(folder)}
    command = [sys.executable, "-c", PROGRAM]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def output(folder):
    return start(folder).communicate()[0].strip()


def test_first_runs_at_once_then_a_warm_one_then_a_truncated_file(tmp_path):
    runs = [start(tmp_path) for _ in range(3)]
    assert all(run.communicate()[0].endswith("[0 1 0]\n") for run in runs)
    assert output(tmp_path) == "[0 1 0]"
    (stored,) = tmp_path.iterdir()
    stored.write_bytes(stored.read_bytes()[:500])
    assert output(tmp_path) == "compiling [0 1 0]"


def test_no_usable_folder(tmp_path):
    (tmp_path / "a file").touch()
    assert output(tmp_path / "a file" / "cache") == "compiling [0 1 0]"
