"""Wide rows or centroids as an index holds them: a sketch, and all their columns in brief."""

from dataclasses import dataclass

import numpy as np

from covey.kernels.distance.metric import Dot
from covey.kernels.distance.packing import stage_rows
from covey.kernels.distance.screen import Screen, make_screen
from covey.kernels.distance.sketch import WIDTH
from covey.kernels.hierarchy.walk import FLOAT32_ROWS, Detail
from covey.kernels.simd.access import aligned
from covey.points import Workers
from covey.points.arrays import Floats, Integers, frozen
from covey.points.shard import middle_of
from covey.points.sketch import Axes
from covey.points.source import screen_for
from covey.points.workers import split

_LEAST_ROWS = 2000
_SAMPLE = 128


def screen_of(rows: Floats, p: float, also: Floats | None = None, *, short: bool = True) -> Screen:
    """A float32 screen for `rows`, and for any rows `also`."""
    outline = middle_of(rows), float(rows.min()), float(rows.max())
    return screen_for(p, [outline], also, short=short)


@dataclass(frozen=True)
class Sketches:
    """Where the rows have no leading axes, a sketch is only the distance from the origin."""

    frame: Screen
    axes: Axes | None
    points: Floats  # (n, WIDTH) or (n, 1), in the rows' own units
    staged: Floats  # (n, d + 1)

    @classmethod
    def room_for(cls, rows: Floats, p: float, also: Floats | None = None) -> "Sketches | None":
        """Undrawn sketches that suit `rows` and `also`; None where they would not pay."""
        if p != 2 or not _LEAST_ROWS <= len(rows) <= FLOAT32_ROWS or rows.shape[1] < 3 * WIDTH:
            return None
        frame = screen_of(rows, p, also)
        if not _resolves(frame, rows):
            return None
        return cls._undrawn(frame, Axes.of(frame, rows), *rows.shape)

    @classmethod
    def _undrawn(cls, frame: Screen, axes: Axes | None, count: int, width: int) -> "Sketches":
        points = np.empty((count, WIDTH if axes else 1))
        return cls(frame, axes, points, aligned((count, width + 1), np.float32))

    @property
    def screen(self) -> Screen:
        """Its bounds hold for the sketches and for the staged rows alike."""
        frame, theirs = self.frame, self.axes.screen if self.axes else self.frame
        ours = make_screen(Dot(2.0), np.zeros(self.points.shape[1]), 1.0, moved=theirs.blur / 2.5)
        return ours._replace(
            scale=frame.scale,
            stretch=ours.stretch * frame.stretch,
            cancellation=max(ours.cancellation, frame.cancellation),
            floor=theirs.floor,
        )

    def draw(self, rows: Floats, homes: Integers | slice) -> None:
        """Put some rows in these places."""
        rows, staged = frozen(rows), aligned((len(rows), rows.shape[1] + 1), np.float32)
        stage_rows(self.frame, rows, 0, len(rows), staged)
        sketches = self.axes.sketch(rows, Workers()) if self.axes else np.sqrt(staged[:, -1:])
        self.staged[homes], self.points[homes] = staged, sketches / self.frame.scale

    def of(self, rows: Floats, workers: Workers) -> "Sketches":
        """The sketches of `rows`, on the same axes."""
        drawn = self._undrawn(self.frame, self.axes, *rows.shape)
        workers.run(
            lambda start, stop: drawn.draw(rows[start:stop], slice(start, stop)),
            split(len(rows), rows.size // 2**17),
        )
        return drawn

    def detail(self, homes: Integers) -> Detail:
        return Detail(self.staged.shape[1] - 1, self.frame.metric, self.staged, homes)


def _resolves(frame: Screen, rows: Floats) -> bool:
    """Whether rounding to the frame is slight beside the gaps between the rows of a sample."""
    picks = np.random.default_rng(0).choice(len(rows), min(_SAMPLE, len(rows)), replace=False)
    sample = (rows[picks] - frame.origin) * frame.scale
    sizes = np.einsum("ij,ij->i", sample, sample)
    squares = sizes + sizes[:, None] - 2 * np.einsum("ik,jk->ij", sample, sample)
    np.fill_diagonal(squares, np.inf)
    error = sizes * (frame.blur**2 + frame.cancellation) + 2.0**20 * frame.floor
    return bool(np.count_nonzero(squares.min(axis=1) < 1000 * error) <= len(picks) // 10)
