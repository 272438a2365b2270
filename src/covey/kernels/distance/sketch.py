"""A wide row's *sketch*: its place along the leading principal axes, and the length of the rest.

Two sketches are never farther apart than their rows, whatever the axes, as long as those lengthen
no row. Good axes only make the bound tight.
"""

import math

from covey.kernels.distance.packing import stage
from covey.kernels.distance.screen import Screen
from covey.kernels.distance.tile import fetching_tile
from covey.kernels.jit import Array, kernel
from covey.kernels.simd.access import at, load, put, store
from covey.kernels.simd.vector import LANES, fma, maximum, minimum, splat, total

# The numbers in a sketch. Twice as many leave a third of the pairs, but cost more than those do.
WIDTH = 32


@kernel
def sketch_rows(
    screen: Screen,
    rows: Array,
    picks: Array,
    axes: Array,
    shrink: float,
    staged: Array,
    sizes: Array,
    out: Array,
) -> None:
    """Set out[row] to the sketch of each of rows[picks], with its axes scaled by `shrink`.

    `axes` are panels with sizes of 0, the last lane all zeros. `staged` and `sizes` hold four rows.
    """
    width = rows.shape[1]
    for first in range(0, len(picks), 4):
        count = minimum(4, len(picks) - first)
        for slot in range(4):
            stage(screen, rows, at(picks, first + minimum(slot, count - 1)), staged, slot)
            # Between rows whose sizes are 0, the tile gives -2 times the dot product.
            put(sizes, slot, at(staged, slot * (width + 1) + width))
            put(staged, slot * (width + 1) + width, 0.0)
        coming = rows, at(picks, minimum(first + 4, len(picks) - 1)) * width, 8
        for panel in range(len(axes)):
            products = fetching_tile(screen.metric, axes, panel, staged, (0, 1, 2, 3), coming)
            for slot, product in enumerate(products):
                if slot < count:
                    along = product * (-0.5 * shrink)
                    store(out, at(picks, first + slot) * WIDTH + panel * LANES, along)
                    put(sizes, slot, at(sizes, slot) - total(along * along))
        for slot in range(count):
            rest = math.sqrt(maximum(at(sizes, slot), 0.0))
            put(out, at(picks, first + slot) * WIDTH + WIDTH - 1, rest)


@kernel
def apply_scatter(sample: Array, axes: Array, out: Array) -> None:
    """Add to `out` the sample's scatter matrix times `axes`. Both are (d, WIDTH); the rows even."""
    count, width = sample.shape
    for lane in range(0, WIDTH, LANES):
        for row in range(0, count, 2):
            one, other = row * width, (row + 1) * width
            first = second = splat(axes, 0.0)
            for column in range(width):
                values = load(axes, column * WIDTH + lane)
                first = fma(values, at(sample, one + column), first)
                second = fma(values, at(sample, other + column), second)
            for column in range(width):
                cell = column * WIDTH + lane
                summed = fma(first, at(sample, one + column), load(out, cell))
                store(out, cell, fma(second, at(sample, other + column), summed))


@kernel
def orthonormalize(axes: Array, products: Array) -> None:
    """Gram-Schmidt on the columns of `axes`, (d, WIDTH). One that the others span becomes zeros."""
    width = len(axes)
    for axis in range(WIDTH):
        for lane in range(0, WIDTH, LANES):
            summed = splat(axes, 0.0)
            for row in range(0, width * WIDTH, WIDTH):
                summed = fma(load(axes, row + lane), at(axes, row + axis), summed)
            store(products, lane, summed)
        size = at(products, axis)
        inverse = 1 / size if size > 1e-12 else 0.0
        for other in range(WIDTH):
            put(products, other, -at(products, other) * inverse if other > axis else 0.0)
        for row in range(0, width * WIDTH, WIDTH):
            value = at(axes, row + axis)
            for lane in range(0, WIDTH, LANES):
                store(axes, row + lane, fma(load(products, lane), value, load(axes, row + lane)))
            put(axes, row + axis, value * math.sqrt(inverse))
