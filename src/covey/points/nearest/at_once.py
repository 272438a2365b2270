"""Single passes over wide rows that keep no bounds. Each declines if a trial finds it slow."""

from collections.abc import Callable

import numpy as np

from covey.kernels.distance import octets
from covey.kernels.distance.metric import Dot
from covey.kernels.distance.screen import Screen, make_screen
from covey.kernels.kmeans import coarse, peaks
from covey.kernels.simd.access import aligned
from covey.kernels.simd.vector import LANES
from covey.points.arrays import Floats, Integers, frozen
from covey.points.pairs import staged
from covey.points.shard import Shard

_LEAST_COLUMNS = 96
_TRIAL = 128  # rows
_SETTLED_SHARE = 1 / 40  # of the pairs: a distance in float64 costs what 8 bits save on about 40
_PEAKS_SHARE = 1 / 6  # of the tile's work on every pair, which is about what bounds would leave

Labelled = tuple[Integers, int]
"""Each row's nearest centre, and how many rows are tied."""


def label_coarsely(shard: Shard, screen: Screen, centers: Floats) -> Labelled | None:
    """In 8 bits, where the processor has those and they tell Euclidean centres apart."""
    k, width = centers.shape
    if not (
        octets.FAST and screen.metric.p == 2 and _LEAST_COLUMNS <= width <= octets.MOST_COLUMNS
    ):
        return None
    frame = {name: getattr(screen, name) for name in ("origin", "scale", "limit", "horizon")}
    screen = make_screen(Dot(2.0), screen.origin, 1.0)._replace(**frame)
    rounded = _rounded(screen, frozen(centers))

    def assign(rows: Floats, start: int, stop: int, labels: Integers) -> tuple[int, int]:
        return coarse.assign(screen, rows, start, stop, rounded, labels, coarse.workspace(k, width))

    return _after_trial(shard, assign, k * _SETTLED_SHARE, (k + 128) * width / 32)


def label_by_peaks(shard: Shard, screen: Screen, centers: Floats) -> Labelled | None:
    """Under L-infinity, whose labels in many columns change too much for bounds to last."""
    k, width = centers.shape
    if screen.metric.p != np.inf or width < _LEAST_COLUMNS:
        return None
    framed = staged(screen, frozen(centers), np.float32, shard.workers)
    fixed = frozen(centers), _in_panels(np.pad(framed, ((0, -k % LANES), (0, 0)), "edge"))

    def assign(rows: Floats, start: int, stop: int, labels: Integers) -> tuple[int, int]:
        return peaks.assign(screen, rows, start, stop, *fixed, labels, peaks.workspace(k, width))

    return _after_trial(shard, assign, k * width * _PEAKS_SHARE, (k + 128) * width / 32)


def _after_trial(
    shard: Shard, assign: Callable[..., tuple[int, int]], allowed: float, cost: float
) -> Labelled | None:
    """`assign` returns the ties and its work, of which so much is `allowed` for each row."""
    rows, workers = shard.rows, shard.workers
    trial, labels = frozen(rows[:: -(-len(rows) // _TRIAL)].copy()), np.empty(len(rows), np.int32)
    if assign(trial, 0, len(trial), labels)[1] > len(trial) * allowed:
        return None
    spans = workers.spans(len(rows), cost, 16)
    counts = workers.run(lambda start, stop: assign(rows, start, stop, labels), spans)
    return labels, sum(ties for ties, _ in counts)


def _rounded(screen: Screen, centers: Floats) -> coarse.RoundedCenters:
    k, width = centers.shape
    framed, panels = coarse.workspace(1, width).framed, -(-k // LANES)
    codes = np.zeros((panels * LANES, len(framed)), np.int8)
    facts = np.zeros((4, len(codes)), np.float32)
    octets.round_rows(screen, centers, framed, codes, facts)
    facts[octets.SIZE, k:] = np.inf
    words = (codes.view(np.uint32) ^ 0x80808080)[:, : -(-width // 4)]  # raises each byte by 128
    lengths = np.sqrt(facts[octets.SIZE]) + facts[octets.SLIP]
    return coarse.RoundedCenters(centers, _in_panels(words.view(np.float32)), facts, lengths)


def _in_panels(cells: Floats) -> Floats:
    panels: Floats = aligned((len(cells) // LANES, cells.shape[1], LANES), np.float32)
    panels[:] = cells.reshape(len(panels), LANES, -1).transpose(0, 2, 1)
    return panels
