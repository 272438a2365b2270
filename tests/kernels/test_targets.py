"""Other processors get other vector widths, and must get the same answers."""

import os
import platform
import subprocess
import sys

import pytest

PROGRAM = """
import hashlib, numpy as np, covey
rows = np.random.default_rng(0).integers(0, 30, (4000, 3)) / 10
wide = np.tile(rows, 7) % np.linspace(1, 2, 21)
results = covey.kmeans(rows, init=rows[:40]).labels, covey.hac(rows).to_scipy()
results += (covey.kmeans(wide, init=wide[:200]).labels,)
print(hashlib.sha256(b"".join(result.tobytes() for result in results)).hexdigest())
"""


def answers(**settings):
    command = [sys.executable, "-c", PROGRAM]
    return subprocess.check_output(command, env=os.environ | settings)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the target is an x86 processor")
def test_128_bit_vectors_give_the_same_labels_and_tree():
    assert answers(NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES="+sse2") == answers()
