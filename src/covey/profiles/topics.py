"""What a cluster is about, where the columns are an embedding's and mean nothing one by one."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from covey.points.arrays import Floats, Integers
from covey.profiles.names import NO_TRAITS
from covey.profiles.words import telling_words
from covey.scores.sample import per_cluster, stream, unit_of
from covey.tables import Table
from covey.tables.names import vector_of
from covey.wording import joined, shortened

_FEWEST_COORDINATES = 32
_SURELY_COORDINATES = 128  # so many without names are past reading, whatever they hold
_NUMBERED = re.compile(  # emb_0, title_embedding_0, column1, V1 or just 0; but not gene1 or Q1
    r"(?i)((?:(?:\w+[ _.])?(?:emb|dim|vec|feat|latent)[a-z]*|col|column|pixel|px|pc|[cdefvxz])?"
    r"[ _.-]?)(\d+)"
)
_SIGNED_ROWS = 1000
_READ_ROWS = 20_000
_COMPARED_ROWS = 4000  # of one cluster
_TYPICAL_ROWS, _QUOTES = 3, 2
_WORDS_IN_A_NAME = 4
_IN_A_NAME, _IN_A_QUOTE = 48, 110  # letters


@dataclass(frozen=True)
class Topic:
    words: tuple[str, ...] = ()
    """Those that set the cluster apart, the most telling first."""
    rows: tuple[int, ...] = ()
    """Its most typical rows, from 0. No two have the same text."""
    examples: tuple[str, ...] = ()
    """The texts of those rows; without texts, their names or places."""
    are_texts: bool = False

    @property
    def name(self) -> str:
        """Such as "card, arrived, week", or failing words "Like row 12"."""
        if self.words:
            return ", ".join(shortened(word, 24) for word in self.words[:_WORDS_IN_A_NAME])
        return f"Like {self._shown(_IN_A_NAME)[0]}" if self.rows else NO_TRAITS

    def lines(self, most: int) -> list[str]:
        """What there is to say beyond the name."""
        shown = self._shown(_IN_A_QUOTE)
        return (shown[:_QUOTES] if self.are_texts else [f"Typical: {joined(shown)}"])[:most]

    def _shown(self, letters: int) -> list[str]:
        if not self.are_texts:
            return [shortened(example, _IN_A_NAME) for example in self.examples]
        return [excerpt(example, letters) for example in self.examples]


def excerpt(text: str, letters: int = _IN_A_QUOTE) -> str:
    """The start of a text, in quotes and on one line."""
    text = " ".join(text[: 4 * letters].split())
    return f"“{text if len(text) <= letters else text[: letters - 1].rstrip() + '…'}”"


def coordinates(table: Table) -> range:
    """The places of the columns that are known only by their numbers, as an embedding's are.

    Numbered questions, genes or years are not such columns: their names mean something.
    """
    if table.sparse or len(table.columns) < _FEWEST_COORDINATES:
        return range(0)
    run = max(_numbered_runs(table.columns), key=len, default=range(0))
    if len(run) < _FEWEST_COORDINATES or {table.schema.kinds[at] for at in run} != {"number"}:
        return range(0)
    if len(run) >= _SURELY_COORDINATES or vector_of(table.columns[run.start]):
        return run
    # Measurements are mostly positive, and a learned coordinate is as often below 0 as above.
    some = table.values[:: -(-len(table) // _SIGNED_ROWS), run.start : run.stop]
    return run if 0.3 < (some < 0).mean() < 0.7 else range(0)


def _numbered_runs(names: Sequence[str]) -> list[range]:
    """Neighbouring columns whose names differ only by a number that counts up from the start."""
    runs: list[range] = []
    expected = None
    for at, name in enumerate(names):
        found = re.fullmatch(r"(.*\[)(\d+)\]", name) or _NUMBERED.fullmatch(name)
        if found and (found[1], int(found[2])) == expected:
            runs[-1] = range(runs[-1].start, at + 1)
        elif found and int(found[2]) <= at + 1:
            runs.append(range(at, at + 1))
        else:
            found = None
        expected = found and (found[1], int(found[2]) + 1)
    return runs


def find_topics(
    table: Table, run: range, labels: Integers, k: int, texts: pl.Series | None
) -> tuple[Topic, ...]:
    """From a sample of each cluster, by the coordinates in `run` and any texts of the rows."""
    placed = np.flatnonzero(labels >= 0)
    if not len(placed):
        return (Topic(),) * k
    picks, stands_for = per_cluster(labels[placed], _READ_ROWS, stream(0))
    rows = placed[picks]
    words = ((),) * k if texts is None else telling_words(texts[rows], labels[rows], stands_for, k)
    names = table.texts(table.id_column) if table.id_column and texts is None else None
    by_cluster = rows[np.argsort(labels[rows], kind="stable")]
    ends = np.cumsum(np.bincount(labels[rows], minlength=k))
    topics = []
    for own_words, own in zip(words, np.split(by_cluster, ends[:-1]), strict=True):
        some = own[:: 1 + len(own) // _COMPARED_ROWS]
        central = some[_central_first(table.values[some][:, run.start : run.stop])]
        quoted = {} if texts is None else _first_distinct(central, lambda row: texts[row])
        typical = quoted or _first_distinct(central, lambda row: _called(table, names, row))
        topics.append(Topic(own_words, tuple(typical.values()), tuple(typical), bool(quoted)))
    return tuple(topics)


def _first_distinct(rows: Integers, text_of: Callable[[int], str | None]) -> dict[str, int]:
    """The first few of the rows, by their texts. Blank ones and repeats are passed over."""
    found: dict[str, int] = {}
    for row in rows.tolist():
        if (text := text_of(row)) and not text.isspace():
            found.setdefault(text, row)
        if len(found) == _TYPICAL_ROWS:
            break
    return found


def _central_first(points: Floats) -> Integers:
    """The rows in the order of their distances from their mean. A row with gaps comes last."""
    if not isinstance(points, np.ndarray):  # sparse
        return np.argsort(_from_sparse_mean(points), kind="stable")
    is_whole = np.isfinite(points).all(axis=1)
    if not is_whole.any():
        return np.arange(len(points))
    points = points.astype(np.float64) / unit_of(points[is_whole].astype(np.float64))
    points -= points[is_whole].mean(axis=0)
    return np.argsort(np.einsum("ij,ij->i", points, points), kind="stable")


def _from_sparse_mean(rows: Any) -> Floats:
    """Each row's squared distance from the mean, but for a term that all of them share."""
    mean = rows.sum(axis=0) / max(rows.shape[0], 1)
    return np.asarray((rows * rows).sum(axis=1) - 2 * (rows @ mean))


def _called(table: Table, names: list[str] | None, row: int) -> str:
    if not names or not names[row]:
        return table.where(row)
    return f"{table.id_column} {names[row]}" if names[row].isdecimal() else names[row]
