"""How much of the machine this process may use: its threads, and its memory."""

import functools
import math
import os
import sys
from contextlib import suppress
from numbers import Integral
from typing import Any

from covey.errors import CoveyError

_M_ARENA_MAX = -8  # from malloc.h


def thread_count(threads: int | None) -> int:
    """The threads that a caller's `threads=` means.

    None and -1 are all that are allowed, and -2 one fewer, as with scikit-learn's `n_jobs`.
    A number above 0 overrides every limit.
    """
    if threads is None:
        threads = -1
    if isinstance(threads, bool) or not isinstance(threads, Integral) or threads == 0:
        raise CoveyError(
            f"threads must be a whole number of at least 1, or -1 for all; not {threads!r}"
        )
    if threads > 0:
        return min(int(threads), 8 * _cores())
    return max(min(_cores(), *_asked_limits()) + 1 + int(threads), 1)


def _cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1


def _asked_limits() -> list[int]:
    """What a container, OMP_NUM_THREADS and threadpoolctl allow."""
    limits = [_quota()]
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if outermost.isdecimal() and int(outermost):
        limits.append(int(outermost))
    if "threadpoolctl" in sys.modules:  # or else nobody can have used it
        limits += [pool.num_threads or sys.maxsize for pool in _pools(len(sys.modules))]
    return limits


@functools.cache
def _quota() -> int:
    import proclimits

    return math.ceil(proclimits.get_cpu_limit() or sys.maxsize)


@functools.lru_cache(maxsize=1)
def _pools(modules: int) -> list[Any]:
    """The pools that show threadpoolctl's limit. The search is slow, but only an import adds one.

    Like scikit-learn, covey follows OpenMP. Without that it follows the BLAS, unless a variable
    such as OPENBLAS_NUM_THREADS has set a limit that was meant for the BLAS alone.
    """
    from threadpoolctl import ThreadpoolController

    pools = ThreadpoolController().lib_controllers
    return [pool for pool in pools if pool.user_api == "openmp"] or [
        pool for pool in pools if f"{pool.internal_api.upper()}_NUM_THREADS" not in os.environ
    ]


def spare_address_space() -> None:
    """Under `ulimit -v`, keep glibc from reserving 64 MB for each thread, of which Polars has many.

    It changes the whole process, so only the command line calls it, before any thread starts.
    """
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            import ctypes

            with suppress(AttributeError):  # another C library
                ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def free_memory() -> int:
    """The bytes still to be had, from the machine and within a container's limit."""
    import proclimits
    import psutil

    free: int = psutil.virtual_memory().available
    budget = proclimits.get_memory_budget()
    return free if budget is None else min(free, budget.available)
