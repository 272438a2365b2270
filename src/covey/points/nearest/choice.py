"""Which tracker, and which screen, suit some rows and centres."""

from typing import Any

import numpy as np

from covey.errors import CoveyError
from covey.kernels.distance.screen import Screen, close_up, grain
from covey.points.arrays import Floats, Integers, as_weights, frozen
from covey.points.nearest.at_once import label_coarsely
from covey.points.nearest.elkan import WORTH_SKETCHES_AT_ONCE, Elkan
from covey.points.nearest.tracker import Hamerly, Tracker
from covey.points.shard import Shard, middle_of
from covey.points.source import screen_for
from covey.points.workers import Workers

_FEW_ROWS = 2048
_ORDINARY = 1e30  # any row that the frame of such centres holds is in range


def _around(screen: Screen, centers: Floats) -> Screen:
    """A screen that tells most of the centres apart, though a few rows or centres be very far."""
    sample = centers[:: -(-len(centers) // 15)]
    middle = middle_of(sample)
    gaps = np.sort(np.abs(sample - middle).max(axis=1))
    usual = float(gaps[len(gaps) // 2])
    offset = float(np.abs(middle - screen.origin).max())
    lost = usual * float(screen.scale) < grain(screen) or offset > 4096 * usual
    return close_up(screen, middle, usual) if usual and lost else screen


def is_large(count: int, k: int, width: int) -> bool:
    """Whether the rows are better followed in sorted panels than one by one."""
    return count > _FEW_ROWS and k >= 48 and k * (width + 4) >= 4096


def track(
    shard: Shard, screen: Screen, centers: Floats, room: int = 0, guess: Integers | None = None
) -> Tracker:
    """Label a shard's rows. With `room`, in bytes a row, keep bounds there for later passes.

    A `guess` of the labels, with near centres numbered alike, only saves time.
    """
    count, (k, width) = len(shard.rows), centers.shape
    if not np.isfinite(centers).all():
        raise CoveyError("the centres must be finite numbers")
    if count > _FEW_ROWS:
        screen = _around(screen, centers)
    if is_large(count, k, width):
        return Elkan(shard, screen, centers, room, guess)
    return Hamerly(shard, screen, centers)


def screen_of_centers(centers: Floats, dtype: Any) -> Screen | None:
    """A Euclidean screen for `label_unchecked`; None if it would not suit these centres."""
    low, high = float(centers.min()), float(centers.max())
    if not (low < high and max(-low, high) < _ORDINARY and centers.size <= WORTH_SKETCHES_AT_ONCE):
        return None
    screen = screen_for(2.0, [(middle_of(centers).astype(dtype), low, high)])
    # A row past the horizon is settled among all the centres, before a square can overflow.
    return screen._replace(horizon=2.0**60) if _around(screen, centers) is screen else None


def label_unchecked(
    rows: Floats, screen: Screen, centers: Floats, workers: Workers
) -> Integers | None:
    """The labels of rows whose range is not known, since finding it is a pass of its own.

    None if a row is not finite, or too far for the frame, or if `track` has a quicker way.
    """
    shard = Shard(frozen(rows), as_weights(None, len(rows)), 0, -np.inf, np.inf, workers)
    if not is_large(len(rows), *centers.shape):
        labels = Hamerly(shard, screen, centers).labels
    elif found := label_coarsely(shard, screen, centers):
        labels = found[0]
    else:
        return None
    return labels if labels.min() >= 0 else None
