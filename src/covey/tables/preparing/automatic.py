"""--scale auto: which columns to leave alone, and how much each of the others counts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from covey.tables.preparing.association import Crossing, binned, copies_among, has_groups
from covey.tables.preparing.blocks import Doubles, Places
from covey.tables.preparing.categories import Coding, impurity
from covey.tables.preparing.ordered import Ordered
from covey.tables.preparing.preprocessor import Preprocessor
from covey.tables.preparing.scaling import Scaling
from covey.tables.preparing.spread import Spread
from covey.tables.preparing.statistics import Statistics
from covey.tables.preparing.tails import NEAR_REACH, Fences, Logs
from covey.tables.preparing.units import MANY, alike_in_spread, plainly_shared

# The variance of a column that goes with no other. Splitting a yes/no column gains all of its
# variance, and splitting a number about two thirds, so the numbers still come first.
_LONE_CATEGORY, _LONE_NUMBER = 0.05, 0.2
_WIDEST = 10  # a scaled column, from end to end
_NORMAL_WIDTH = 4.65  # deviations between a normal column's 1% and 99% quantiles
_CROSSED_ROWS, _MOST_CROSSED_LEVELS = 5_000, 1_500  # among more levels, no one column dominates
_FEWEST_CROSSED_ROWS = 30


class Balance(NamedTuple):
    scaling: Scaling
    codings: tuple[Coding, ...]
    echoing: list[str]  # columns that another repeats, whole or in one level
    loose: list[str]  # columns that count for less than half


def shared_unit(
    made: Preprocessor, ordered: Ordered, logs: Logs | None
) -> tuple[NDArray[np.bool_], str | None]:
    """Which of the columns of numbers share a unit, and the evidence."""
    schema = made.schema
    steps = ordered.steps
    steps[[schema.kinds[at] != "number" for at in made.numbers]] = 0

    def among(chosen: NDArray[np.bool_]) -> tuple[list[str], Ordered]:
        places = np.flatnonzero(chosen).tolist()
        return [schema.columns[made.numbers[at]] for at in places], ordered.among(chosen)

    varied, measured = steps > 0, steps > 1  # a column of two values is a flag, unless a pixel
    pixels = measured.any() or not made.codings
    if varied.sum() > 1 and pixels and (why := plainly_shared(*among(varied))):
        return varied, why
    if measured.sum() > 1 and 2 * (len(logs.columns) if logs else 0) <= measured.sum():
        names, chosen = among(measured)
        fences = Fences.of(chosen, chosen.middle_width(), NEAR_REACH)
        bounds = fences.least.clip(max=fences.below)[:, None], fences.greatest[:, None]
        capped = Ordered(chosen.values.clip(*bounds), chosen.counts)
        if why := plainly_shared(names, chosen) or alike_in_spread(names, capped):
            return varied if measured.sum() >= MANY else measured, why  # dead columns too
    return np.zeros(len(steps), bool), None


def balance(
    made: Preprocessor,
    statistics: Statistics,
    numbers: Doubles,
    spread: Spread,
    shared: NDArray[np.bool_],
) -> Balance:
    """Give each column a variance near 1; less for a rare flag, a repeat, or a lone column.

    `numbers` is the sample of the columns that are not categories, with their tails tamed.
    """
    span, ordered = spread.high - spread.low, Ordered.of(numbers)
    ends = (numbers == spread.low) | (numbers == spread.high) | np.isnan(numbers)
    flags = ends.all(axis=0) & ~shared
    # Groups raise a column's deviation but not its range, so dividing by the range keeps them
    # apart (Milligan and Cooper 1988), but it hangs on a few values. This is halfway between.
    widths = ordered.middle_width(0.01)
    widths = np.where(widths > 0, widths, span) / _NORMAL_WIDTH
    halfway = np.sqrt(spread.deviation) * np.sqrt(widths)
    # A flag is scaled as an even one is: its rare side would otherwise be a cluster for certain.
    divisor = np.where(flags, span / 2, np.maximum(halfway, span / _WIDEST))
    if shared.any():
        largest = spread.deviation[shared].max() or 1
        divisor[shared] = largest * np.sqrt(np.mean((spread.deviation[shared] / largest) ** 2))

    count, codings = len(span), list(made.codings)
    discrete = np.append(flags, np.ones(len(codings), bool))
    weights, echoes = _weights(made, statistics, numbers, ordered, discrete, ~(flags | shared))
    weights[:count][shared | (span == 0)] = 1
    repeats = np.array([each.max() for each in echoes])
    divisor *= np.sqrt(repeats[:count] / weights[:count])
    for at, coding in enumerate(codings, count):
        masses = statistics.levels[coding.column]
        if repeats[at] > 1:
            coding = coding.with_echoes(echoes[at][: len(coding.common)], masses)
        codings[at - count] = coding.times(np.sqrt(2 * weights[at] / max(impurity(masses), 0.5)))

    names = np.array(made.schema.columns)[[*made.numbers, *(each.column for each in codings)]]
    return Balance(
        scaling=Scaling(
            "auto", spread.mean.clip(spread.low, spread.high), np.where(divisor > 0, divisor, 1.0)
        ),
        codings=tuple(codings),
        echoing=names[repeats > 1].tolist(),
        loose=names[weights < 0.5].tolist(),
    )


def _weights(
    made: Preprocessor,
    statistics: Statistics,
    numbers: Doubles,
    ordered: Ordered,
    discrete: NDArray[np.bool_],
    apart: NDArray[np.bool_],
) -> tuple[Doubles, list[Places]]:
    """Each column's variance by how it goes with the others, and its levels' echoes.

    The numbers that are `apart` have a unit of their own; such a one's echoes are its copies.
    """
    even = np.ones(len(discrete)), [np.ones(1, np.intp)] * len(discrete)
    if len(numbers) < _FEWEST_CROSSED_ROWS or not 2 <= len(discrete) <= _MOST_CROSSED_LEVELS // 2:
        return even
    rows = slice(None, None, -(-len(numbers) // _CROSSED_ROWS))
    levels = [binned(*column) for column in zip(numbers[rows].T, ordered.columns(), strict=True)]
    levels += [
        (each.rows_of(statistics.sample[rows, each.column]), len(each.common) + 1)
        for each in made.codings
    ]
    columns, sizes = zip(*levels, strict=True)
    if sum(sizes) > _MOST_CROSSED_LEVELS:
        return even
    crossing = Crossing.of(columns, sizes)
    copies = copies_among(numbers[rows]) & np.outer(apart, apart)
    least = np.where(discrete, _LONE_CATEGORY, _LONE_NUMBER)
    weights = np.maximum(crossing.strengths(copies), least)
    weights[: len(apart)][[has_groups(values) for values in ordered.columns()]] = 1
    echoes = crossing.echoes(discrete.tolist())
    for at in np.flatnonzero(~discrete):
        echoes[at] = np.maximum(copies[at].sum(keepdims=True), 1)
    # Only proportions matter. Where no column goes with another, the numbers count in full.
    return weights / weights.max(), echoes
