"""The description of a table's clusters, which the reports, the terminal and Python all show."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from covey.display import html_table
from covey.errors import CoveyError
from covey.points.arrays import Floats, Integers, as_labels
from covey.profiles.columns import (
    BESIDE_VECTORS,
    carried_cells,
    clustered_columns,
    other_columns,
    prose_among,
    told_apart,
)
from covey.profiles.leading import Leading
from covey.profiles.names import Name, name_clusters, name_levels, overall_levels
from covey.profiles.rules import PlainRule, find_rules
from covey.profiles.statistics import ColumnProfile, Membership, Statistic, profile_of
from covey.profiles.topics import Topic, coordinates, find_topics
from covey.profiles.traits import NOTABLE
from covey.tables import read_table
from covey.tables.reading.reader import Data
from covey.wording import counted, percent

_MOST_TELLING, _MARKERS = 200, 10  # columns: the strongest, and more for each cluster
_MOST_RULES = 60
# Why the reader left a column out. What the user left out is never described.
_MAY_REPEAT = ("text", BESIDE_VECTORS)
_MAY_BE_PROSE = (*_MAY_REPEAT, "name", "too many values")


@dataclass(frozen=True, eq=False, repr=False)
class Profiles:
    """Each cluster against all the rows. Clusters count from 0, as labels do."""

    labels: Integers
    sizes: Integers
    columns: tuple[ColumnProfile, ...]
    """The columns that are described. Those in which the clusters differ most come first."""
    left_out: Mapping[str, str]
    """The table's other columns, each with the reason why it is not described."""
    topics: tuple[Topic, ...] = ()
    """Of embeddings and sparse rows, each cluster's `words`, and its typical `rows`."""
    coordinates: int = 0
    """How many of the clustered columns are an embedding's. These are not described."""
    texts: pl.Series | None = None
    """Each row's text, where the topics come from those."""

    @property
    def k(self) -> int:
        return len(self.sizes)

    @property
    def shares(self) -> Floats:
        """Each cluster's share of the rows that are in any."""
        return np.asarray(self.sizes / max(int(self.sizes.sum()), 1))

    def __getitem__(self, name: str) -> ColumnProfile:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, ColumnProfile]:
        return {profile.column.name: profile for profile in self.columns}

    @cached_property
    def distinct_columns(self) -> tuple[ColumnProfile, ...]:
        """Of those that lead with the very same shares, only the one that says it most briefly."""
        alike: dict[object, list[ColumnProfile]] = {}
        for profile in self.columns:
            key = profile.statistics[0].signature if profile.column.clustered else profile
            alike.setdefault(key, []).append(profile)
        return tuple(min(same, key=lambda p: len(p.statistics[0].label)) for same in alike.values())

    @cached_property
    def levels(self) -> Floats | None:
        """Where the clusters differ only by being high or low in all columns, how high each is."""
        clustered = [each for each in self.columns if each.column.clustered]
        return None if self.topics else overall_levels(clustered)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Short names, such as "High income, low age". They use only the clustered columns.

        Of embeddings and sparse rows, a name lists the first words of the cluster's topic.
        """
        return tuple(name.text for name in self._names)

    @cached_property
    def _names(self) -> tuple[Name, ...]:
        if self.topics:
            return tuple(self._named_after(*each) for each in enumerate(self.topics))
        if self.levels is not None:
            return name_levels(self.levels)
        return name_clusters([each for each in self._telling if each.column.clustered], self.shares)

    def _named_after(self, cluster: int, topic: Topic) -> Name:
        figures = (self._by_name[word] for word in topic.words if word in self._by_name)
        evidence = tuple(each.telling(cluster) for each in figures if each.column.clustered)
        return Name(topic.name, evidence)

    @cached_property
    def _telling(self) -> list[ColumnProfile]:
        """Of many columns, the strongest, and those in which each cluster is highest."""
        columns = self.distinct_columns
        if len(columns) <= _MOST_TELLING:
            return list(columns)
        contrasts = np.array([each.statistics[0].contrasts for each in columns])
        highest = np.argsort(-contrasts, axis=0, kind="stable")[: max(_MOST_TELLING // self.k, 1)]
        return [columns[at] for at in np.union1d(np.arange(_MOST_TELLING), highest[:_MARKERS])]

    def key_figures(self, cluster: int, most: int = 3) -> list[str]:
        """Where a cluster differs most from all the rows, such as "age: 27 (39 overall)".

        Of embeddings, its typical rows come first, and only a plain difference follows them.
        """
        statistics = self.key_statistics(cluster, most)
        if not (self.topics and self.topics[cluster].rows):
            return [statistic.phrase(cluster) for statistic in statistics]
        plain = [each for each in statistics if abs(each.contrasts[cluster]) >= NOTABLE]
        lines = self.topics[cluster].lines(max(most - len(plain[:1]), 1))
        return [*lines, *(statistic.phrase(cluster) for statistic in plain)][:most]

    def key_statistics(self, cluster: int, most: int = 3) -> list[Statistic]:
        """Those in its name, the notable ones, and those that most divide the clusters."""
        named = self._names[cluster].evidence
        found = {statistic.signature: statistic for statistic in named}
        for profile in self._telling:
            statistic = profile.telling(cluster)
            if not np.isnan(statistic.values[cluster]):
                found.setdefault(statistic.signature, statistic)
        sizes = {each: abs(each.contrasts[cluster]) for each in found.values()}
        return sorted(
            sizes, key=lambda each: -np.inf if each in named else -max(sizes[each], NOTABLE)
        )[:most]

    def leading_statistics(self, most: int) -> list[Statistic]:
        """One from each of `most` columns: outcomes, each cluster's own, and the strongest."""
        outcomes = [each.column for each in self.columns if each.column.is_outcome][: most // 3]
        largest = np.argsort(-self.sizes, kind="stable")[: most // 2]
        each_has = max(most // (2 * self.k), 1)
        own = [each.column for label in largest for each in self.key_statistics(label, each_has)]
        strongest = [each.column for each in self.distinct_columns]
        leading = list(dict.fromkeys([*outcomes, *own, *strongest]))[:most]
        return [each.statistics[0] for each in self.columns if each.column in leading]

    @cached_property
    def rules(self) -> tuple[PlainRule, ...]:
        """Plain conditions that pick out each cluster, where it has some; for 60 at most."""
        if self.k == 1 or self.coordinates:
            return ()
        largest = np.sort(np.argsort(-self.sizes, kind="stable")[:_MOST_RULES])
        clustered = [each.column for each in self.columns if each.column.clustered]
        return tuple(find_rules(clustered, self.labels, largest.tolist()))

    def to_dict(self) -> dict[str, list[object]]:
        """Columns with one entry for each cluster, as a pandas or Polars frame takes them."""
        rules = {rule.cluster: str(rule) for rule in self.rules}
        clusters = range(self.k)
        columns: dict[str, list[object]] = {
            "name": [*self.names],
            "rows": self.sizes.tolist(),
            "share": self.shares.tolist(),
            "key figures": ["; ".join(self.key_figures(cluster)) for cluster in clusters],
        }
        if rules:
            columns["rule"] = [rules.get(cluster) for cluster in clusters]
        if any(topic.words for topic in self.topics):
            columns["words"] = [", ".join(topic.words) for topic in self.topics]
        return columns

    def __repr__(self) -> str:
        return f"Profiles({counted(self.k, 'cluster')}, {counted(len(self.columns), 'column')})"

    def _repr_html_(self) -> str:
        rows = (
            (at, self.names[at], size, percent(self.shares[at]), *self.key_figures(at))
            for at, size in enumerate(self.sizes)
        )
        return html_table(repr(self), ["cluster", "name", "rows", "share", "key figures"], rows)


def describe(
    data: Data, labels: ArrayLike, k: int | None = None, *, texts: Iterable[str] | None = None
) -> Profiles:
    """What sets each cluster apart, in the columns' own units and categories.

    Args:
        data: A path, a Table, a pandas or Polars frame, or an array, as it was before any scaling.
        labels: Each row's cluster, from 0; -1 for a row in none.
        k: The number of clusters, if the last ones may be empty.
        texts: The text that each row was made from. The clusters are then named by their words.
            Embeddings are so anyway, if their table has a column of text.
    """
    table = read_table(data, all_columns=True)
    codes = as_labels(labels, len(table), k or len(table))
    weights = None if table.weights is None else table.weights / table.weights.max()
    members = Membership(codes, k or max(int(codes.max()) + 1, 1), weights)

    run, prose = coordinates(table), None if texts is None else _as_texts(texts, len(table))
    carried = carried_cells(table, _MAY_BE_PROSE if run else _MAY_REPEAT)
    profiles, left_out, topics = [], dict(table.carried), tuple[Topic, ...]()
    if table.sparse:
        leading = Leading(table.values, codes, members.k, weights)
        clustered, topics = leading.columns(table.columns), leading.topics(table.columns)
    else:
        clustered = clustered_columns(table, without=run)
    if run or prose is not None:
        prose = prose_among(carried.values()) if prose is None else prose
        topics = find_topics(table, run or range(len(table.columns)), codes, members.k, prose)
    if run:
        left_out[f"{table.columns[run[0]]} to {table.columns[run[-1]]}"] = "coordinates"
    for column in (*told_apart(clustered), *other_columns(table, carried)):
        left_out.pop(column.name, None)
        if profile := profile_of(column, members):
            profiles.append(profile)
        else:
            left_out[column.name] = "constant" if len(column.levels) < 2 else "too many values"
    profiles.sort(key=lambda profile: -round(profile.strength, 9))
    sizes = np.bincount(members.places, minlength=members.k)[: members.k]
    return Profiles(codes, sizes, tuple(profiles), left_out, topics, len(run), prose)


def _as_texts(texts: Iterable[str], rows: int) -> pl.Series:
    # Half of an emoji, as a text that was cut short may end in, is no UTF-8.
    cells = [
        text.encode(errors="replace").decode() if isinstance(text, str) else None for text in texts
    ]
    if isinstance(texts, str) or len(cells) != rows or not any(cells):
        raise CoveyError(f"texts must be a list of {rows:,} strings, one for each row")
    return pl.Series(cells, dtype=pl.String)
