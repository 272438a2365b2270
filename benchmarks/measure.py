"""Time and memory of a call or a command, and the check that two answers agree."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

_BUDGET = 3.0

# A child's peak memory starts at its parent's, so commands are started by a small process.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Timed(NamedTuple):
    seconds: float
    result: Any
    peak: int = 0  # bytes, for a command


def best(call: Callable[..., Any], *arguments: Any, repeats: int = 5, **options: Any) -> Timed:
    time.sleep(0.25)  # OpenMP and BLAS threads spin for a moment after the last contestant's call
    spent: list[float] = []
    while len(spent) < repeats and sum(spent) < _BUDGET:
        start = time.perf_counter()
        result = call(*arguments, **options)
        spent.append(time.perf_counter() - start)
    return Timed(min(spent), result)


def warm(call: Callable[..., Any], *arguments: Any, repeats: int = 5, **options: Any) -> Timed:
    """`best`, after a first call that may compile."""
    call(*arguments, **options)
    return best(call, *arguments, repeats=repeats, **options)


def command(words: Sequence[object], repeats: int = 3, **options: Any) -> Timed:
    """The quickest of some runs of a command, with what it printed."""

    def once() -> Timed:
        launch = [sys.executable, "-c", _LAUNCHER, *map(str, words)]
        done = subprocess.run(launch, capture_output=True, text=True, **options)
        if done.returncode:
            raise SystemExit(done.stderr)
        printed, _, last = done.stdout.rstrip().rpartition("\n")
        spent, peak = last.split()
        return Timed(float(spent), printed, int(peak) * (1 if sys.platform == "darwin" else 1024))

    return min((once() for _ in range(repeats)), key=lambda run: run.seconds)


def python(code: str, *arguments: object, repeats: int = 1, **options: Any) -> Timed:
    return command([sys.executable, "-c", code, *arguments], repeats, **options)


def agree(what: str, ours: Any, theirs: Any, tolerance: float) -> None:
    np.testing.assert_allclose(ours, theirs, rtol=tolerance, err_msg=f"{what} differ")
