"""Rows with missing values: kept out of the fit, then assigned by the columns that they have."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from covey.errors import CoveyError, one_of
from covey.tables.grid import counted, listed
from covey.tables.table import Table

if TYPE_CHECKING:
    from covey.hierarchy import NearestCluster
    from covey.partition import NearestCenter

Rule: TypeAlias = "NearestCenter | NearestCluster"
MISSING_POLICIES = ("omit", "mean")
_BLOCK_CELLS = 2**18


@dataclass(frozen=True, eq=False)
class Complete:
    """The rows to fit."""

    values: NDArray[Any]  # without NaN; the table's own array where nothing is missing
    kept: NDArray[np.intp] | None = None  # their places in the table; None for all rows
    omitted: NDArray[np.intp] | None = None  # the places of the others
    fill: NDArray[np.float64] | None = None  # under "mean", what stands in for a missing value
    notices: tuple[str, ...] = ()


def row_blocks(values: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Runs of rows that fit in the cache, so that a memory-mapped array is never copied whole."""
    step = max(1, _BLOCK_CELLS // values.shape[1])
    return (values[start : start + step] for start in range(0, len(values), step))


def complete_rows(table: Table, missing: str = "omit") -> Complete:
    """Leave out the rows with missing values, or with "mean" fill in each column's mean."""
    one_of("missing", missing, MISSING_POLICIES)
    values = table.values
    whole = all(np.isfinite(block).all() for block in row_blocks(values))
    if whole and missing == "omit":
        return Complete(values)
    infinite = np.concatenate([np.isinf(block).any(axis=1) for block in row_blocks(values)])
    if infinite.any():  # only a .npy file gets this far unchecked
        raise CoveyError(
            f"{table.name}, {table.where(int(infinite.argmax()))}: a value is infinite"
        )
    gaps = np.asarray(sum(np.isnan(block).sum(axis=0) for block in row_blocks(values)))
    if (gaps == len(values)).any():
        empty = [table.columns[at] for at in np.flatnonzero(gaps == len(values))]
        raise CoveyError(f"{table.name} has no values in {listed(empty)}; leave it out")
    worst = [at for at in np.argsort(-gaps, kind="stable") if gaps[at]]
    columns = listed([f"{table.columns[at]}: {gaps[at]:,}" for at in worst])

    if missing == "mean":
        sums = sum(np.nansum(block, axis=0, dtype=np.float64) for block in row_blocks(values))
        fill = np.asarray(sums / (len(values) - gaps))
        if whole:
            return Complete(values, fill=fill)
        notice = f"filled {counted(gaps.sum(), 'missing value')} with the column's mean ({columns})"
        return Complete(np.where(np.isnan(values), fill, values), fill=fill, notices=(notice,))

    gapped = np.concatenate([np.isnan(block).any(axis=1) for block in row_blocks(values)])
    omitted, kept = np.flatnonzero(gapped), np.flatnonzero(~gapped)
    if len(omitted) > len(kept):
        raise CoveyError(
            f"{len(omitted):,} of the {len(values):,} rows of {table.name} have missing values "
            f"({columns}); leave such columns out with --ignore, or fill them with --missing mean"
        )
    notices = [
        f"{counted(len(omitted), 'row')} with missing values ({columns}; first on "
        f"{table.where(omitted[0])}) stayed out of the fit, and went to the nearest cluster by "
        "the other columns"
    ]
    if empty_rows := int(np.isnan(values[omitted]).all(axis=1).sum()):
        notices.append(f"{counted(empty_rows, 'row')} with no values at all got no cluster")
    return Complete(values[kept], kept, omitted, notices=tuple(notices))


def assign_rows(
    rule: Rule, rows: NDArray[Any], threads: int | None = None
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Each row's cluster and distance, by the columns that it has; -1 and NaN if it has none."""
    if not any(np.isnan(block).any() for block in row_blocks(rows)):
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
            narrow = replace(rule, rows=rule.rows[:, has])
            if rule.norm.cosine:  # what is left of a row may have no direction
                directed = part.any(axis=1)
                members, part = members[directed], part[directed]
        if part.size:
            labels[members], distances[members] = narrow.assign(part, threads)
    return labels, distances
