"""covey keeps within what the environment, threadpoolctl and a container allow."""

import os
import platform
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import proclimits
import pytest

import covey
from covey import resources
from covey.errors import TooLarge
from covey.points.memory import require_memory


@pytest.fixture
def eight_cores(monkeypatch):
    monkeypatch.setattr(resources, "_cores", lambda: 8)
    monkeypatch.setattr(resources, "_pools", lambda modules: [])
    monkeypatch.setattr(proclimits, "get_cpu_limit", lambda: None)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    resources._quota.cache_clear()
    yield
    resources._quota.cache_clear()


@pytest.mark.parametrize(
    ("threads", "variable", "quota", "expected"),
    [
        (None, "", None, 8),
        (-1, "", None, 8),
        (-2, "", None, 7),
        (-99, "", None, 1),
        (None, "3", None, 3),
        (-1, "4,2", None, 4),
        (None, "64", None, 8),
        (None, "0", None, 8),
        (None, "many", None, 8),
        (None, "", 0.5, 1),
        (None, "6", 2.5, 3),
        (5, "1", 1, 5),
    ],
)
def test_the_tightest_limit_holds_unless_a_count_is_given(
    eight_cores, monkeypatch, threads, variable, quota, expected
):
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    monkeypatch.setattr(proclimits, "get_cpu_limit", lambda: quota)
    assert resources.thread_count(threads) == expected


@pytest.mark.parametrize("threads", [0, 1.5, True, "2"])
def test_other_counts_are_refused(threads):
    with pytest.raises(covey.CoveyError, match="-1 for all"):
        resources.thread_count(threads)


@pytest.mark.parametrize("loaded", ["numpy", "sklearn"])
def test_threadpoolctl_limits_covey_with_openmp_or_without(loaded):
    code = f"""
import {loaded}, threadpoolctl
from covey import resources
resources._cores = resources._quota = lambda: 8
for limit in (3, 1, 2):
    with threadpoolctl.threadpool_limits(limit):
        print(resources.thread_count(None))
"""
    plain = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    assert subprocess.check_output([sys.executable, "-c", code], env=plain).split() == [
        *(b"3", b"1", b"2")
    ]


def test_a_containers_memory_limit_refuses_work_that_the_machine_has_room_for(monkeypatch):
    monkeypatch.setattr(proclimits, "get_memory_budget", lambda: SimpleNamespace(available=2**28))
    with pytest.raises(TooLarge, match=r"0\.3 GB"):
        require_memory(2**28 + 1, "this", "do less")


def test_no_seed_draws_one_that_repeats_the_run(iris):
    fits = [covey.kmeans(iris, 9, effort=0, seed=None, threads=-1) for _ in range(3)]
    assert len({fit.method.seed for fit in fits}) == 3
    again = covey.kmeans(iris, 9, effort=0, seed=fits[0].method.seed)
    assert np.array_equal(again.centers, fits[0].centers)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc reserves so much")
def test_threads_do_not_use_up_a_cap_on_the_address_space():
    code = """
import psutil, resource, threading
from covey.resources import spare_address_space
resource.setrlimit(resource.RLIMIT_AS, (2**34, 2**34))
spare_address_space()
threading.stack_size(2**20)
before, gate = psutil.Process().memory_info().vms, threading.Barrier(5)
for _ in range(4):
    threading.Thread(target=lambda: (bytearray(9999), gate.wait())).start()
gate.wait()
print(psutil.Process().memory_info().vms - before)
"""
    assert int(subprocess.check_output([sys.executable, "-c", code])) < 2**26
