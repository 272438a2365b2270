"""Rows with gaps: what is said of them, and how they go by the columns that they have."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from covey.distances import EUCLIDEAN, Distance
from covey.errors import CoveyError
from covey.preparation import Missing, Preparation
from covey.tables.preparing.blocks import Places, has_gaps
from covey.tables.preparing.planning import plan
from covey.tables.preparing.statistics import Statistics
from covey.tables.table import Table
from covey.wording import counted, listed

if TYPE_CHECKING:
    from covey.points.center_rule import Rule


@dataclass(frozen=True, eq=False)
class Complete:
    """A table's values without gaps, for those who prepare the rows themselves."""

    values: NDArray[Any]  # the table's own array where nothing is missing
    kept: Places | None = None  # their places in the table; None for all rows
    omitted: Places | None = None  # the places of the others
    notices: tuple[str, ...] = ()


def complete_rows(table: Table, missing: Missing = "omit") -> Complete:
    """Leave out the rows with missing values, or fill their gaps as `--missing` does."""
    preparation = Preparation("none", missing)
    statistics = Statistics.of(table, preparation)
    notices = gap_notices(table.name, table.columns, statistics, missing)
    values, omitted = table.values, statistics.unfitted
    if statistics.gapped and missing != "omit":
        values = plan(table.schema, statistics, preparation).apply(values).rows
    if not len(omitted):
        return Complete(values, notices=notices)
    kept = np.delete(np.arange(len(values)), omitted)
    return Complete(values[kept], kept, omitted, notices)


def gap_notices(
    name: str,
    columns: tuple[str, ...],
    statistics: Statistics,
    policy: Missing,
    distance: Distance = EUCLIDEAN,
) -> tuple[str, ...]:
    """What is missing, and what `policy` does about it; an error if too little would be left."""
    gaps, gapped, count = statistics.gaps, statistics.gapped, statistics.count
    if not gapped:
        return ()
    if empty := [columns[at] for at in np.flatnonzero(gaps == count)]:
        raise CoveyError(f"{name} has no values in {listed(empty)}; leave it out")
    worst = [at for at in np.argsort(-gaps, kind="stable") if gaps[at]]
    where = listed([f"{columns[at]}: {gaps[at]:,}" for at in worst])
    if policy == "mean":
        return (
            f"filled {counted(int(gaps.sum()), 'missing value')} with the column's mean ({where})",
        )
    if policy == "omit" and 2 * gapped > count:
        otherwise = "drop --missing omit" if distance.scalable else "fill the gaps"
        raise CoveyError(
            f"{gapped:,} of the {count:,} rows of {name} have missing values ({where}); leave "
            f"such columns out with --ignore, or {otherwise}"
        )
    told = (
        f"{counted(gapped, 'row')} with missing values ({where}; first on {statistics.first_gap})"
    )
    if policy == "omit" and len(columns) == 2 and distance.undefined(np.ones((1, 1))).all():
        return (f"{told} got no cluster, because the {distance} distance needs both columns",)
    if gapped == statistics.blank:
        return blank_notices(gapped)
    if policy == "omit":
        told += " stayed out of the fit, and went to the nearest cluster by the other columns"
    else:
        told += " took part, with those values estimated"
    return told, *blank_notices(statistics.blank)


def blank_notices(count: int) -> tuple[str, ...]:
    return (f"{counted(count, 'row')} with no values at all got no cluster",) if count else ()


def assign_rows(
    rule: "Rule", rows: NDArray[Any], threads: int | None = None
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Each row's cluster and distance, by the columns that it has; -1 and NaN if it has none."""
    if not has_gaps(rows):
        return rule.assign(rows, threads)
    labels, distances = np.full(len(rows), -1, np.intp), np.full(len(rows), np.nan)
    present = ~np.isnan(rows)
    packed = np.ascontiguousarray(np.packbits(present, axis=1))
    patterns = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
    order = np.argsort(patterns, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(patterns[order])) + 1):
        has = present[members[0]]
        part, narrow = rows[np.ix_(members, has)], rule
        if not has.all():
            defined = ~rule.distance.undefined(part)  # what is left may have no direction
            members, part = members[defined], part[defined]
            narrow = rule.narrowed(has) if part.size else rule
        if part.size:
            labels[members], distances[members] = narrow.assign(part, threads)
    return labels, distances
