"""Whether columns of numbers share a unit, so that scaling each alone would bend their geometry.

A table does not say, so the evidence is the columns' names, bounds and spreads.
"""

import re
from collections.abc import Sequence

import numpy as np

from covey.tables.preparing.blocks import Doubles
from covey.tables.preparing.ordered import Ordered
from covey.tables.preparing.spread import Spread

_AXES = re.compile(
    r"(\w+[ _.])?([xyz]|lat|lon|lng|long|latitude|longitude|easting|northing)([ _.]\w+)?"
)
# How many times the widest column may exceed the narrowest. Measurements of one thing differ
# (Iris: 4.1), and a drawing may be any shape, but units differ by orders of magnitude.
_UNRELATED, _RELATED, _DRAWING = 2.5, 5.0, 100.0
MANY = 32  # columns; so many of a like spread are no coincidence, whatever their names
_ONE_INSTRUMENT = 1000  # columns; nobody gathers so many by hand, each in a unit of its own


def plainly_shared(names: Sequence[str], ordered: Ordered) -> str | None:
    """Why the columns share a unit whatever their spreads, if they do."""
    if len(names) in (2, 3) and all(_AXES.fullmatch(name.casefold()) for name in names):
        return "are coordinates"
    low, high = ordered.quantile(0), ordered.quantile(1)
    full = np.count_nonzero((low == low.min()) & (high == high.max()))
    if full >= max(2, 0.4 * len(names)):  # pixels, ratings, percentages
        return f"share the range {low.min():g} to {high.max():g}"
    return None


def alike_in_spread(names: Sequence[str], ordered: Ordered) -> str | None:
    """Why the columns, their outliers capped, seem to share a unit, if they do."""
    spread = Spread.of(ordered.values.T)
    deviations, sizes = spread.deviation, np.maximum(-spread.low, spread.high)
    ratio = _ratio(deviations)
    if len(names) >= MANY and _ratio(sizes) <= _UNRELATED:  # gene expression, spectra
        return "are many, and alike in size"
    if len(names) >= _ONE_INSTRUMENT and ratio <= _DRAWING:  # genes that vary much, and little
        return "are very many"
    stems = {re.sub(r"\d+", "", name) for name in names}
    if len(stems) == 1 or max(map(len, stems)) == 1:  # numbered, lettered, or without a header
        if len(names) <= 3 and ratio <= _DRAWING:
            return "look like coordinates"
        if (np.diff(deviations) <= 0).all() and (np.abs(spread.mean) < 0.01 * deviations).all():
            return "look like principal components"
        # Groups that lie far apart along one column widen it, but not its crowded stretches.
        if ratio > _RELATED >= _ratio(np.array([*map(_crowded_width, ordered.columns())])):
            return "have like spreads within their groups"
    elif len(names) < MANY and not _related(names):
        return "have like spreads" if ratio <= _UNRELATED else None
    return "have like spreads" if ratio <= _RELATED else None


def _ratio(widths: Doubles) -> float:
    """The widest to the narrowest, but for the narrowest tenth: embeddings have dead columns."""
    narrow = np.sort(widths)[len(widths) // 10]
    return float(widths.max()) / float(narrow) if narrow else np.inf


def _crowded_width(values: Doubles) -> float:
    """The shortest stretch that holds a tenth of the values."""
    step = min(max(len(values) // 10, 10), len(values) - 1)
    return float((values[step:] - values[: len(values) - step]).min())


def _related(names: Sequence[str]) -> bool:
    """Whether each name is an abbreviation, or begins or ends as another does."""
    starts = [name.casefold()[:4] for name in names]
    ends = [name.casefold()[-3:] for name in names]
    return all(
        len(name) <= 2 or starts.count(start) > 1 or ends.count(end) > 1
        for name, start, end in zip(names, starts, ends, strict=True)
    )
