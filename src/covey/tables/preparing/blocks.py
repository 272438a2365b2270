"""Walking a matrix that may lie on disk, a block of rows at a time."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Doubles: TypeAlias = NDArray[np.float64]
Places: TypeAlias = NDArray[np.intp]

_BLOCK_CELLS = 2**17
_FEWEST_ROWS = 32  # or merging the blocks of a wide table would cost more than reading them


def spans(values: NDArray[Any]) -> Iterator[slice]:
    """Runs of rows that fit in the cache, so that a memory-mapped array is never copied whole."""
    step = max(_FEWEST_ROWS, _BLOCK_CELLS // max(1, values.shape[1]))
    return (slice(start, start + step) for start in range(0, len(values), step))


def row_blocks(values: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (values[span] for span in spans(values))


def has_gaps(values: NDArray[Any]) -> bool:
    return any(np.isnan(block.min()) for block in row_blocks(values))


def gapped_rows(values: NDArray[Any]) -> NDArray[np.bool_]:
    """For each row, whether it lacks a value."""
    found = np.zeros(len(values), bool)
    for span in spans(values):
        if np.isnan(values[span].min()):
            found[np.flatnonzero(np.isnan(values[span])) // values.shape[1] + span.start] = True
    return found
