"""Sparse rows against centres: the nearest, the length to one's own, and the clusters' means."""

import numpy as np

from covey.kernels.simd.access import aligned
from covey.kernels.simd.vector import LANES
from covey.kernels.sparse import centers as kernels
from covey.kernels.sparse.centers import ByCluster, DenseCenters
from covey.kernels.sparse.rows import Csr
from covey.points.arrays import Floats, Integers, Labels, by_label, frozen
from covey.points.memory import require_memory
from covey.points.sparse import Sparse
from covey.points.workers import Workers, split


class Lines:
    """A dense float32 table of centres. Its entries are few, so they are rewritten one by one."""

    def __init__(self, width: int, k: int) -> None:
        self.k, self.depth = k, -(-k // LANES) * LANES
        purpose = f"a table of {k:,} centres of {width:,} columns"
        require_memory(12 * width * self.depth, purpose, "use fewer clusters or columns")
        # Aligned by hand, since untouched zeros take no time or memory.
        room = np.zeros((width + 1) * self.depth, np.float32)
        first = -room.ctypes.data % 64 // 4 % LANES
        self.values = room[first : first + width * self.depth].reshape(width, self.depth)
        self._written: Sparse | None = None

    def write(self, centers: Sparse, factors: Floats) -> None:
        """Hold each centre times its factor, in place of the last ones."""
        if self._written is not None:
            kernels.write_lines(self._written.csr, 0, self.k, np.zeros(self.k), self.values)
        kernels.write_lines(centers.csr, 0, self.k, factors, self.values)
        self._written = centers

    def padded(self, values: Floats, spare: float) -> Floats:
        out: Floats = aligned((self.depth,), np.float32)
        out[: self.k], out[self.k :] = values, spare
        return out


def nearest(
    rows: Sparse, centers: Sparse, workers: Workers, lines: Lines | None = None
) -> tuple[Labels, int]:
    """Each row's nearest centre, and how many rows have two."""
    lines, scale = lines or Lines(rows.width, len(centers)), min(rows.scale, centers.scale)
    lines.write(centers, np.full(len(centers), scale))
    table = DenseCenters(lines.values, lines.padded(centers.csr.squares * scale**2, np.inf), scale)
    labels = np.empty(len(rows), np.int32)

    def assign(start: int, stop: int) -> int:
        dots = aligned((lines.depth,), np.float32)
        return kernels.assign(rows.csr, start, stop, centers.csr, table, dots, labels)

    return labels, sum(workers.run(assign, rows.spans(workers, lines.depth + 16)))


def _members(labels: Integers, k: int, weights: Floats | None) -> ByCluster:
    starts = np.append(0, np.cumsum(np.bincount(labels, minlength=k)))
    weights = np.ones(len(labels)) if weights is None else weights
    return ByCluster(starts, by_label(labels, k), frozen(weights))


def _by_cluster(rows: Sparse, k: int, workers: Workers) -> list[tuple[int, int]]:
    return split(k, len(rows.spans(workers, 30)))


def means(
    rows: Sparse, labels: Integers, k: int, weights: Floats | None, workers: Workers
) -> tuple[Sparse, Floats]:
    """Each cluster's mean, which is zeros where it has no mass; and that mass."""
    entries = np.bincount(labels, np.diff(rows.csr.starts), k).astype(np.int64)
    starts = np.append(0, np.cumsum(np.minimum(entries, rows.width)))
    roomy = Csr(starts, np.empty(starts[-1], np.int32), np.empty(starts[-1]), np.empty(k))
    members, mass, ends = _members(labels, k, weights), np.empty(k), np.empty(k, np.int64)

    def take(start: int, stop: int) -> None:
        scratch = np.zeros((rows.width, 2)), np.zeros(-(-rows.width // 64), np.int64)
        kernels.take_means(rows.csr, members, start, stop, mass, *scratch, roomy, ends)

    workers.run(take, _by_cluster(rows, k, workers))
    spans = list(map(slice, starts.tolist(), ends.tolist()))
    columns, values = (np.concatenate([array[span] for span in spans]) for array in roomy[1:3])
    starts = np.append(0, np.cumsum(ends - starts[:-1]))
    return Sparse.from_entries(starts, columns, values, roomy.squares, rows.width), mass


def own_squares(rows: Sparse, centers: Sparse, labels: Integers, workers: Workers) -> Floats:
    """The squared length from each row to centers[labels[row]]."""
    members, out = _members(labels, len(centers), None), np.empty(len(rows))

    def measure(start: int, stop: int) -> None:
        kernels.own_squares(rows.csr, members, start, stop, centers.csr, np.zeros(rows.width), out)

    workers.run(measure, _by_cluster(rows, len(centers), workers))
    return out
