"""A k-d tree over points, and the lists of nearest neighbours that it finds."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from covey.hierarchy.kdtree import boxes_of, reordered, tree_order
from covey.hierarchy.sketches import Sketches, screen_of
from covey.kernels.distance.metric import STEEP
from covey.kernels.distance.screen import Screen
from covey.kernels.hierarchy.lists import Lists
from covey.kernels.hierarchy.neighbors import screen_lists, settle_lists, table_rows
from covey.kernels.hierarchy.walk import FLOAT32_ROWS, NoDetail, Tree, workspace
from covey.kernels.simd.vector import DOUBLES, LANES, lanes_of
from covey.points import Workers
from covey.points.arrays import Floats, Integers, frozen
from covey.points.pairs import exact_screen, staged, underflows
from covey.points.workers import Span


@dataclass(frozen=True)
class Index:
    """With many columns the boxes rule out little, and a search becomes a tiled pass."""

    screen: Screen
    tree: Tree
    workers: Workers

    @classmethod
    def of(
        cls,
        points: Floats,
        p: float,
        workers: Workers,
        also: Floats | None = None,
        precise: bool = False,
    ) -> "Index":
        """`also` holds any other points that will be searched from. `precise` asks for float64."""
        if not precise and p != math.inf and len(points) <= FLOAT32_ROWS:
            screen = screen_of(points, p, also, short=False)
            order, axes = tree_order(points, LANES, workers)
            if _resolves(screen, points, order):
                return cls._built(screen, np.float32, points, order, axes, NoDetail(), workers)
        screen = exact_screen(p, points, points[:1] if also is None else also)
        order, axes = tree_order(points, DOUBLES, workers)
        if underflows(screen, points):
            screen = _clipping(screen, points, order)
        return cls._built(screen, np.float64, points, order, axes, NoDetail(), workers)

    @classmethod
    def of_sketches(cls, sketches: Sketches, homes: Integers, workers: Workers) -> "Index":
        """An index of the sketches in `homes`."""
        points = frozen(sketches.points.take(homes, axis=0))
        order, axes = tree_order(points, LANES, workers)
        detail = sketches.detail(homes[order])
        return cls._built(sketches.screen, np.float32, points, order, axes, detail, workers)

    @classmethod
    def _built(
        cls,
        screen: Screen,
        dtype: type,
        points: Floats,
        order: Integers,
        axes: Integers,
        detail: Any,
        workers: Workers,
    ) -> "Index":
        points = reordered(points, order, workers)
        framed = staged(screen, points, dtype, workers)
        boxes = boxes_of(framed, lanes_of(dtype), points.shape[1])
        return cls(screen, Tree(points, order, framed, boxes, axes, detail), workers)

    @property
    def leaf(self) -> int:
        return lanes_of(self.tree.staged.dtype)

    @property
    def search_cost(self) -> float:
        """Roughly the work of one point's search: each column doubles the points that it meets."""
        count, width = self.tree.points.shape
        simple = self.screen.metric.p in (1, 2, math.inf)
        met = min(count, 100 * 2.0 ** min(width + self.tree.detail.width, 30))
        return float(met * (width + self.tree.detail.width / 4 + 4) / (4 if simple else 1) + 500)

    def spans(self, count: int, extra: float = 0) -> list[Span]:
        """For searches from so many points."""
        return self.workers.spans(count, self.search_cost + extra, self.leaf)

    def lengths(self, gauges: Floats) -> Floats:
        """The reverse of `gauges`, but never too long."""
        p = self.screen.metric.p
        with np.errstate(over="ignore"):
            lengths = (gauges if p >= 1 else gauges ** (1 / p) * (1 - 1e-12)) / self.screen.scale
        return np.asarray(np.minimum(lengths, np.finfo(np.float64).max))

    def gauges(self, lengths: Floats) -> Floats:
        """Lengths in the units of the screen's bounds."""
        with np.errstate(over="ignore"):
            framed, p = np.asarray(lengths * self.screen.scale), self.screen.metric.p
        return framed if p >= 1 else framed**p

    def ranges_of(self, values: Any) -> Floats:
        """Each node's least and greatest of one value for each point; empty if those are."""
        if not len(values):
            return np.empty((0, 2, 1), values.dtype)
        return boxes_of(values[:, None], self.leaf, 1)

    def screen_lists(
        self, judge: Any, places: Integers, lists: Lists, stage: str | None = None
    ) -> int:
        """List the nearest by the screen for these places. Returns the pairs of rows measured."""
        return self._walk(screen_lists, judge, places, lists, stage)

    def settle_lists(self, judge: Any, places: Integers, lists: Lists) -> int:
        """Make their lists exact. Returns the pairs of rows measured."""
        return self._walk(settle_lists, judge, places, lists, None)

    def _walk(
        self,
        kernel: Callable[..., int],
        judge: Any,
        places: Integers,
        lists: Lists,
        stage: str | None,
    ) -> int:
        def walk(start: int, stop: int) -> int:
            space = workspace(self.tree, table_rows(lists.most), lists.most)
            return kernel(judge, self.screen, self.tree, picks[start:stop], lists, space)

        picks = places.astype(np.int32, copy=False)
        return sum(self.workers.run(walk, self.spans(len(picks), 400 * lists.most**2), stage))


def _near_pairs(points: Floats, order: Integers) -> tuple[Floats, Floats]:
    """A sample of points, and each one's largest gap to the next in its leaf."""
    starts = np.arange(0, len(points) - 1, LANES * max(len(points) // (512 * LANES), 1))
    here, there = points[order[starts]], points[order[starts + 1]]
    return here, np.abs(here - there).max(axis=1)


def _clipping(screen: Screen, points: Floats, order: Integers) -> Screen:
    """A float64 screen on the scale of near points, for values that no one scale can hold.

    It clips the largest, which never lengthens a gap, so its lower bounds hold.
    """
    gaps, p = _near_pairs(points, order)[1], screen.metric.p
    exponent = math.frexp(float(np.quantile(gaps, 0.1)) if len(gaps) else 1.0)[1]
    scale = np.float64(2.0 ** min(max(-exponent, -1000), 1000))
    return screen._replace(scale=scale, limit=2.0 ** (640 / (max(p, 2) if p <= STEEP else 2)))


def _resolves(screen: Screen, points: Floats, order: Integers) -> bool:
    """Whether float32 can tell apart the points within nearly every leaf, judging by a sample."""
    here, gaps = _near_pairs(points, order)
    with np.errstate(over="ignore"):
        apart = gaps * screen.scale
        size = np.abs(here - screen.origin).max(axis=1) * screen.scale
    p = screen.metric.p
    blur = max(screen.blur ** (1 / min(p, 1)) * 30 ** (1 / min(p, 1)), 4 * screen.cancellation**0.5)
    floor = 30 * screen.floor ** (1 / p if p <= STEEP else 1)
    return bool(np.count_nonzero(apart < size * blur + floor) <= len(gaps) // 20)
