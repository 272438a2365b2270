"""One column's figure in each cluster, against its figure in all the rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from covey.points.arrays import Floats, Integers
from covey.profiles.columns import Column
from covey.wording import percent, shortened

# From this skewness, which is that of an exponential distribution, a few rows decide the mean.
_HEAVY_TAIL = 2.0
_FEW_VALUES = 25
_RANKS_A_DEVIATION = (2 * np.pi) ** -0.5  # at the middle of a normal distribution; ranks run to 1
_MOST_CELLS = 2**22  # of clusters by categories


@dataclass(frozen=True, eq=False)
class Statistic:
    """A mean, a median, or the share of one category."""

    column: Column
    kind: Literal["mean", "median", "share"]
    values: Floats
    """One for each cluster, over its rows that have a value; NaN if none has."""
    overall: float
    contrasts: Floats
    """Each value's distance from the overall one, as an effect size: 0.5 is plain to see.

    For a mean it is in standard deviations, for a median it is the step in rank on the same
    scale, and for a share it is Cohen's h.
    """
    level: str | None = None

    @property
    def label(self) -> str:
        name = shortened(self.column.name, 48)
        if self.level is not None:
            return f"{name}: {shortened(self.level, 32)}"
        return f"{name} (median)" if self.kind == "median" else name

    @property
    def signature(self) -> object:
        """The same for two shares that pick the same rows of every cluster, or just the others."""
        if self.kind != "share":
            return self
        return np.round(self.values if self.overall < 0.5 else 1 - self.values, 9).tobytes()

    def text(self, cluster: int | None = None) -> str:
        """A cluster's figure, or the overall one."""
        value = self.overall if cluster is None else float(self.values[cluster])
        if self.kind == "share" and not np.isnan(value):
            return percent(value)
        whole = self.kind == "median" and not (np.append(self.values, self.overall) % 1).any()
        return self.column.spelled(value, exact=whole)

    def phrase(self, cluster: int) -> str:
        """Such as "partner: 12% yes (48% overall)"."""
        name, figure = shortened(self.column.name, 48), self.text(cluster)
        if self.level is not None and not any(map(str.isalpha, self.level)):
            name += f" = {shortened(self.level, 32)}"  # "99% 1" would read as one number
        elif self.kind == "share":
            figure += f" {shortened(self.level or 'yes', 32)}"
        elif self.kind == "median":
            figure = f"median {figure}"
        return f"{name}: {figure} ({self.text()} overall)"


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    column: Column
    statistics: tuple[Statistic, ...]
    """One; or one for each category, those that differ most first."""
    strength: float
    """The share of the column's variation that lies between the clusters, from 0 to 1."""

    def telling(self, cluster: int) -> Statistic:
        """What best describes a cluster: of categories, the one that it has most in excess."""
        return max(self.statistics, key=lambda statistic: statistic.contrasts[cluster])


@dataclass(frozen=True, eq=False)
class Membership:
    """The rows of each cluster."""

    labels: Integers  # from 0, and -1 for a row in none
    k: int
    weights: Floats | None

    @cached_property
    def places(self) -> Integers:
        """The labels, with k for a row in no cluster, which still counts in the overall figures."""
        return np.where(self.labels < 0, self.k, self.labels).astype(np.intp)

    @cached_property
    def masses(self) -> Floats:
        return np.bincount(self.places, self.weights, self.k + 1).astype(float)

    @cached_property
    def rows(self) -> list[Integers]:
        order = np.argsort(self.places.astype(np.min_scalar_type(self.k)), kind="stable")
        return np.split(order, np.cumsum(np.bincount(self.places, minlength=self.k)[: self.k]))[:-1]


def profile_of(column: Column, members: Membership) -> ColumnProfile | None:
    """None for a column with fewer than two values."""
    values, places, weights = np.array(column.values, np.float64), members.places, members.weights
    masses = members.masses
    if (gaps := np.isnan(values)).any():
        values, places = values[~gaps], places[~gaps]
        weights = None if weights is None else weights[~gaps]
        masses = np.bincount(places, weights, members.k + 1).astype(float)
    if not masses.any() or values.min() == values.max():
        return None
    with np.errstate(invalid="ignore", divide="ignore"):  # a cluster without a value gets NaN
        if column.is_share:
            return _shares(column, values.astype(np.intp), places, weights, masses)
        if weights is None and _has_heavy_tail(column):
            return _medians(column, values, members, masses)
        return _means(column, values, places, weights, masses)


def _means(
    column: Column, values: Floats, places: Integers, weights: Floats | None, masses: Floats
) -> ColumnProfile:
    # From the least value and in units of the range, no offset or magnitude costs any digits.
    values -= (origin := values.min())
    values /= (unit := values.max())
    weighted = values if weights is None else values * weights
    sums = np.bincount(places, weighted, len(masses))
    means, overall = (sums / masses)[:-1], sums.sum() / masses.sum()
    deviation = np.sqrt(weighted @ values / masses.sum() - overall**2)
    contrasts = (means - overall) / deviation
    contrasts[~np.isfinite(contrasts)] = 0
    statistic = Statistic(column, "mean", origin + unit * means, origin + unit * overall, contrasts)
    return ColumnProfile(column, (statistic,), _between(contrasts, masses))


def _medians(column: Column, values: Floats, members: Membership, masses: Floats) -> ColumnProfile:
    medians = np.array([_median(column.values[rows]) for rows in members.rows])
    overall = _median(values)
    figures = np.append(medians, overall)
    ranks = sum(np.searchsorted(column.glance, figures, side) for side in ("left", "right"))
    gaps = np.asarray(ranks) / (2 * len(column.glance))
    contrasts = np.where(np.isnan(medians), 0, (gaps[:-1] - gaps[-1]) / _RANKS_A_DEVIATION)
    statistic = Statistic(column, "median", medians, overall, contrasts)
    return ColumnProfile(column, (statistic,), _between(contrasts, masses))


def _median(values: Floats) -> float:
    """NaN if all are gaps. For the many short columns of a wide table, NumPy's own is slow."""
    known = values[~np.isnan(values)]
    if not len(known):
        return np.nan
    known.partition(middles := [(len(known) - 1) // 2, len(known) // 2])
    return float(known[middles[0]]) / 2 + float(known[middles[1]]) / 2


def _shares(
    column: Column, codes: Integers, places: Integers, weights: Floats | None, masses: Floats
) -> ColumnProfile | None:
    """The strength is Goodman and Kruskal's tau."""
    width = int(codes.max()) + 1
    if len(masses) * width > _MOST_CELLS:
        return None
    counts = np.bincount(places * width + codes, weights, len(masses) * width).reshape(-1, width)
    shares, overall = (counts / masses[:, None])[:-1].clip(0, 1), counts.sum(axis=0) / counts.sum()
    contrasts = np.nan_to_num(2 * (np.arcsin(np.sqrt(shares)) - np.arcsin(np.sqrt(overall))))
    between = masses[:-1] @ np.nan_to_num(shares - overall) ** 2 / masses.sum()
    order = [at for at in np.argsort(-between.round(12), kind="stable") if overall[at]]
    levels = {1: None} if column.kind == "boolean" else {at: column.levels[at] for at in order}
    statistics = tuple(
        Statistic(column, "share", shares[:, at], float(overall[at]), contrasts[:, at], level)
        for at, level in levels.items()
    )
    strength = np.nan_to_num(between.sum() / (1 - overall @ overall), posinf=0)
    return ColumnProfile(column, statistics, float(strength))


def _between(contrasts: Floats, masses: Floats) -> float:
    return min(float(masses[:-1] @ contrasts**2 / masses.sum()), 1.0)


def _has_heavy_tail(column: Column) -> bool:
    """Where many rows share a value, as zeros and small counts do, medians would tell little."""
    glance = column.glance
    last = len(glance) - 1
    low, middle, high = (glance[round(last * share)] for share in (0.25, 0.5, 0.75))
    if not low < middle < high:
        return False
    offsets = (glance - middle) / (glance[-1] - glance[0])
    offsets -= offsets.sum() / len(offsets)
    squares = offsets * offsets
    skewness = squares @ offsets * len(offsets) ** 0.5 / squares.sum() ** 1.5
    return bool(abs(skewness) > _HEAVY_TAIL and np.count_nonzero(np.diff(glance)) >= _FEW_VALUES)
