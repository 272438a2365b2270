"""The tracker for many centres, which sorts the rows into panels of neighbours."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from covey.kernels.distance.packing import panel_depth
from covey.kernels.distance.screen import Screen
from covey.kernels.distance.sketch import WIDTH
from covey.kernels.kmeans import elkan
from covey.kernels.kmeans.sorted_rows import Centers, PanelBounds, Sorted, workspace
from covey.kernels.simd.access import aligned
from covey.kernels.simd.vector import LANES
from covey.points.arrays import Floats, Integers, by_label, frozen
from covey.points.nearest.at_once import label_by_peaks, label_coarsely
from covey.points.nearest.tracker import Hamerly, Tracker, row_cost
from covey.points.pairs import packed, staged
from covey.points.shard import Shard, middle_of
from covey.points.sketch import Axes, Sketched, sketches_of

# With fewer values in all the centres than the first, sketches cost more than they save. Up to the
# second, so they do if there is to be just one pass, if that can be made in 8 bits.
_WORTH_SKETCHES = 2**16
WORTH_SKETCHES_AT_ONCE = 2**18

_NO_PANELS = np.empty((0, 0, LANES), np.float32)


class Elkan(Tracker):
    """A bound for each panel of nearby rows and each centre.

    Sorting needs rough labels. Without a guess or sketches to give those, the first pass meets
    every pair and keeps nothing, and the rows are sorted if a second is asked for, unless their
    peaks serve better.
    """

    sorted: Sorted
    bounds: PanelBounds

    def __init__(
        self, shard: Shard, screen: Screen, centers: Floats, room: int, guess: Integers | None
    ) -> None:
        """The margins, and a packed copy of the rows if it fits, take up to `room` bytes a row."""
        super().__init__(shard, screen, len(centers))
        self.reach = 1.0
        """Each row's rival is found too, if that is at most this many times as far."""
        self.spans, self._room = [], room
        self._axes: Axes | None = None
        if guess is not None:
            self._sort(shard, centers, guess.copy(), self._sketches(shard, centers), numbered=True)
            self.follow(shard, centers)
            return
        just_once = not room and centers.size <= WORTH_SKETCHES_AT_ONCE
        found = label_coarsely(shard, screen, centers) if just_once else None
        if not found and (sketched := self._sketches(shard, centers)):
            self._sort(shard, centers, _by_sketches(shard, centers, sketched), sketched)
            self.follow(shard, centers)
            return
        if not just_once:
            found = label_coarsely(shard, screen, centers)
        if not (found := found or label_by_peaks(shard, screen, centers)):
            plain = Hamerly(shard, screen, centers)
            found = plain.labels, plain.ties
        self.centers, (self.labels, self.ties) = frozen(centers), found

    def follow(
        self, shard: Shard, centers: Floats, then: Callable[[int], None] | None = None
    ) -> None:
        if not self.spans:
            if found := label_by_peaks(shard, self.screen, centers):
                self.centers, (self.labels[:], self.ties) = frozen(centers), found
                return
            self._sort(shard, centers, self.labels, self._sketches(shard, centers))
            self.centers = frozen(centers[:0])
        super().follow(shard, centers, then)

    def _sketches(self, shard: Shard, centers: Floats) -> Sketched | None:
        wanted = "sketches" in shard.memo or (
            len(centers) >= 128 and centers.size >= _WORTH_SKETCHES
        )
        return sketches_of(shard, self.screen, keep=False) if wanted else None

    def _sort(
        self,
        shard: Shard,
        centers: Floats,
        labels: Integers,
        sketched: Sketched | None,
        numbered: bool = False,
    ) -> None:
        """Lay out the rows by these labels. Near centres may be `numbered` alike already."""
        (count, width), k = shard.rows.shape, len(centers)
        self.labels, guide, sketch_panels = labels, centers, _NO_PANELS
        if sketched:
            guide = self._guide = sketched.axes.sketch(frozen(centers), self.workers)
        rank = np.arange(k) if numbered else np.argsort(_by_neighborhood(guide))
        order = by_label(rank.take(labels), k)
        if sketched:
            self._axes = sketched.axes
            sketch_panels = packed(self._axes.screen, sketched.rows, order, self.workers)

        panels, depth = -(-count // LANES), panel_depth(self.screen.metric, width)
        kept = panels if self._room >= 4 * depth + 16 else 0
        self.sorted = Sorted(
            rows=None,
            order=order,
            panels=aligned((kept, depth, LANES), np.float32),
            packed=np.zeros(kept, bool),
            sketches=sketch_panels,
        )
        left = max(self._room - (4 * depth if kept else 0), 4)
        span = min(-(-4 * k // (left * LANES)), -(-panels // 64))
        margins = aligned((-(-panels // span), len(self.drift)), np.float32)
        margins[:, :k], margins[:, k:] = 0, np.inf
        owner, rival, ratio, upper = aligned((4, panels * LANES), np.float32)
        owner[:count], owner[count:] = labels[order], labels[order[-1]]
        rival[:], ratio[:], upper[:] = owner, np.inf, 0
        self.bounds = PanelBounds(
            owner=owner,
            rival=rival,
            ratio=ratio,
            upper=upper,
            reach=np.float32(self.reach),
            margins=margins,
            span=span,
            ties=np.zeros(panels, np.int64),
        )
        cost = span * LANES * row_cost(self.screen, k, width) / 8
        self.spans = self.workers.spans(len(margins), cost)

    def neighbors(self) -> Integers:
        """For each centre, the commonest rival of its rows; or itself."""
        k, bounds = len(self.centers), self.bounds
        pairs = bounds.owner.astype(np.int64) * k + bounds.rival.astype(np.int64)
        pairs, counts = np.unique(pairs[bounds.owner != bounds.rival], return_counts=True)
        owners, rivals = np.divmod(pairs[np.argsort(counts, kind="stable")], k)
        neighbors = np.arange(k)
        neighbors[owners] = rivals
        return neighbors

    def _workspace(self) -> Any:
        return workspace(*self.centers.shape)

    def _pass(self, rows: Floats) -> Callable[[int, int, Any], int]:
        # Without sketches, a screen of their type lets one compiled kernel serve either way.
        rough = self.screen._replace(origin=np.zeros(WIDTH, np.float32), scale=np.float32(1))
        sketches, panels = self.staged[:0], _NO_PANELS
        if self._axes:
            self._axes.sketch(self.centers, self.workers, self._guide, np.flatnonzero(self.drift))
            rough = self._axes.screen
            sketches = staged(rough, frozen(self._guide), np.float32, self.workers)
            panels = packed(rough, frozen(self._guide), np.arange(len(sketches)), self.workers)
        centers = Centers(self.centers, self.staged, sketches, panels, self.drift)
        places = self.sorted._replace(rows=rows)
        bounds = self.bounds._replace(reach=np.float32(self.reach))

        def assign(start: int, stop: int, space: Any) -> int:
            elkan.assign(
                self.screen, rough, places, centers, bounds, start, stop, self.labels, space
            )
            return int(bounds.ties[start * bounds.span : stop * bounds.span].sum())

        return assign


def _by_sketches(shard: Shard, centers: Floats, sketched: Sketched) -> Integers:
    """Rough labels. They only sort the rows, so a screen that claims no error spares settling."""
    guide = sketched.axes.sketch(frozen(centers), shard.workers).astype(np.float64)
    hasty = sketched.axes.screen._replace(stretch=1.001, blur=0.0, cancellation=0.0)
    return Hamerly(replace(shard, rows=sketched.rows), hasty, guide).labels


def _by_neighborhood(centers: Floats) -> Integers:
    """An order in which centres that are near in the list lie close together, found by halving."""
    k, width = centers.shape
    spread = centers[:, :: -(-width // 64)] - middle_of(centers[:, :: -(-width // 64)])
    spread = (spread / (np.abs(spread).max() or 1)).astype(np.float32)
    levels = (k // 4).bit_length()
    size = -(-k >> levels) << levels
    parts = (np.arange(size) * k // size)[None]  # with a few centres twice, to halve evenly
    for _ in range(levels):
        members, each = spread[parts], np.arange(len(parts))
        pole = members[:, 0]
        for _ in range(2):  # the line between two far-apart centres stands in for the main axis
            members = members - pole[:, None]
            pole = members[each, np.einsum("pij,pij->pi", members, members).argmax(axis=1)]
        along = np.einsum("pij,pj->pi", members, pole).argsort(axis=1)
        parts = np.take_along_axis(parts, along, axis=1).reshape(2 * len(parts), -1)
    return np.argsort(np.unique(parts, return_index=True)[1])
