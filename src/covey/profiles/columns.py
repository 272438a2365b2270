"""A table's columns as a reader thinks of them, whether or not they were clustered."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from covey.points.arrays import Floats, Integers
from covey.tables import Table
from covey.tables.grid import as_text
from covey.tables.levels import coded, truths_of
from covey.tables.names import words_of
from covey.tables.reading.numbers import NumberFormat, parse
from covey.wording import number, shortened

Kind = Literal["number", "year", "date", "boolean", "category"]
Role = Literal["clustered", "label", "carried"]

BESIDE_VECTORS = "beside the vectors"  # why the reader left a column out
_GLANCE = 20_000  # rows, from which a column's shape is judged
_MOST_CATEGORIES = 200
_GLANCED_TEXTS, _FEWEST_TEXTS, _FEWEST_WORDS = 500, 10, 2
_MOST_COUNTED = 60
_YEARS = (1800, 2100)
_TRIMMINGS = re.compile(
    r"^([Nn]um|[Nn]umber of) (?=.*s$)| [(\[].*[)\]]$|, \S+$| (mm|cm|km|g|kg|ml|ms|usd|eur|gbp|pct)$"
)
_OUTCOMES = frozenset(
    {"attrition", "cancelled", "canceled", "churn", "churned", "conversion", "converted"}
    | {"default", "defaulted", "exited", "fraud", "outcome", "renewed", "responded", "response"}
    | {"retained", "subscribed", "success", "survived", "target"}
)
_DATE_DAYS = 2_900_000  # to the year 9999 or so


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    values: Floats
    """One for each row, as `Table.values` holds it. NaN is a gap."""
    levels: tuple[str, ...] = ()
    role: Role = "clustered"
    has_namesake: bool = False
    """Whether its `words` would be another column's too, if they were trimmed."""

    @classmethod
    def of(
        cls,
        name: str,
        kind: Kind,
        values: Floats,
        levels: tuple[str, ...],
        role: Role = "clustered",
    ) -> "Column":
        """With the kind that its values show: 0 and 1, or no and yes, are a yes/no column."""
        if kind == "category" and truths_of(levels) == levels:
            kind = "boolean"
        elif kind == "number" and all(_is_whole(each) for each in (values[:50], values)):
            low, high = np.fmin.reduce(values), np.fmax.reduce(values)
            if (low, high) == (0, 1):
                kind = "boolean"
            elif _YEARS[0] <= low < high <= _YEARS[1]:
                kind = "year"
        return cls(name, kind, values, levels, role)

    @property
    def clustered(self) -> bool:
        return self.role == "clustered"

    @property
    def is_share(self) -> bool:
        """Whether it is described by shares, and not by an average."""
        return self.kind in ("category", "boolean")

    @cached_property
    def heading(self) -> str:
        """Its name in separate words, so that it can wrap."""
        name = self.name
        if len(name) > 12 and " " not in name:  # YearsAtCompany, but not iPhone
            name = re.sub(r"(?<=[A-Za-z][a-z])(?=[A-Z][a-z])", " ", name)
        return " ".join(name.replace("_", " ").split()) or name

    @cached_property
    def words(self) -> str:
        """Its name for the middle of a phrase: without "number of", or a unit at its end."""
        if self.has_namesake:
            return shortened(self.heading, 60)
        return shortened(_TRIMMINGS.sub("", self.heading) or self.name, 32)

    @cached_property
    def is_count(self) -> bool:
        """Whether it counts things, as "visits" and "orders per month" do."""
        things, per, _ = self.words.partition(" per ")
        is_plural = re.search(r"([^isu]s|children)$", things, re.IGNORECASE)
        if not is_plural or not 0 <= self.glance[0] <= self.glance[-1] <= _MOST_COUNTED:
            return False
        return bool(per) or _is_whole(self.glance)

    @property
    def is_outcome(self) -> bool:
        """Whether its name says that it records what became of each row."""
        return self.kind == "boolean" and not _OUTCOMES.isdisjoint(words_of(self.name))

    @cached_property
    def glance(self) -> Floats:
        """The values of an even spread of the rows, sorted and without gaps."""
        values = self.values[:: -(-len(self.values) // _GLANCE)]
        known = values[~np.isnan(values)]
        return np.sort(known if len(known) else self.values[~np.isnan(self.values)]).astype(float)

    @cached_property
    def spread(self) -> float:
        """How far apart ordinary values lie: the middle half's range, if it has one."""
        if not len(self.glance):
            return 1.0
        least, low, high, most = np.quantile(self.glance, [0, 0.25, 0.75, 1]).tolist()
        return float(high - low or (most - least) / 4 or abs(most) or 1)

    def remoteness(self, rows: Integers) -> Floats:
        """How far these rows' values lie from the median, by the reach of the usual ones."""
        low, middle, high = np.quantile(self.glance, [0.05, 0.5, 0.95])
        offsets = self.values[rows] - middle
        reaches = (high - middle or self.spread, low - middle or -self.spread)
        return np.asarray(offsets / np.where(offsets > 0, *reaches))

    def cell(self, row: int) -> str:
        return self.typed(float(self.values[row]))

    def typed(self, value: float) -> str:
        """One row's value, without the many digits that only a computed value has."""
        if math.isnan(value):
            return "blank"
        decimals = 4 - math.floor(math.log10(self.spread))
        return self.spelled(round(value, max(decimals, 2)), exact=True)

    def spelled(self, value: float, exact: bool = False) -> str:
        """An average to the digits that the spread makes worth reading; or a value, `exact`."""
        if math.isnan(value):
            return "n/a"
        if self.kind == "category":
            return shortened(self.levels[int(value)], 40)
        if self.kind == "boolean":
            return "yes" if value else "no"
        if self.kind == "year":
            return f"{value:.0f}"
        if self.kind == "date" and abs(value) < _DATE_DAYS:
            moment = np.datetime64(round(value * 86400), "s")
            if self.spread > 300 and not exact:
                return str(np.datetime_as_string(moment, "M"))
            return str(np.datetime_as_string(moment, "D" if self.spread > 3 else "m")).replace(
                "T", " "
            )
        decimals = max(0, 1 - math.floor(math.log10(0.75 * self.spread)))
        if exact or decimals > 6 or abs(value) >= 1e15:
            # A large offset, as a timestamp has, takes digits of its own.
            offset = math.floor(math.log10(max(abs(value) / self.spread, 1)))
            return number(value, 12 if exact else min(3 + offset, 15))
        return f"{round(value, decimals) + 0.0:,.{decimals}f}"


def column_values(table: Table, at: int) -> Floats:
    values: Any = table.values
    return np.asarray(values[:, [at]].toarray()[:, 0] if table.sparse else values[:, at])


def clustered_columns(table: Table, without: range = range(0)) -> Iterator[Column]:
    schema = table.schema
    for at, name in enumerate(schema.columns):
        if at not in without:
            yield Column.of(name, schema.kinds[at], column_values(table, at), schema.levels[at])


def told_apart(columns: Iterable[Column]) -> list[Column]:
    """Such as "speed, max" and "speed, min", which must not both be called "speed"."""
    every = list(columns)
    uses = Counter(column.words for column in every)
    return [replace(each, has_namesake=True) if uses[each.words] > 1 else each for each in every]


def carried_cells(table: Table, reasons: Collection[str]) -> dict[str, pl.Series]:
    """The columns that were left out for these reasons. This reads the file again."""
    keys = {
        name: str(table.names.index(name)) for name, why in table.carried.items() if why in reasons
    }
    if not keys:
        return {}
    frame = pl.concat(block.select(*keys.values()) for block in table.grid.blocks())
    return {name: frame[key] for name, key in keys.items()}


def other_columns(table: Table, carried: Mapping[str, pl.Series]) -> Iterator[Column]:
    """The known classes, and of `carried` the numbers and the text whose values repeat."""
    if label := table.label:
        yield _category(label.name, label.classes, label.codes, "label")
    for name, cells in carried.items():
        if table.carried[name] == BESIDE_VECTORS and (values := _numbers(table, cells)) is not None:
            yield Column.of(
                name, "number", np.where(np.isinf(values), np.nan, values), (), "carried"
            )
        elif not cells.dtype.is_nested() and _repeats(cells):
            yield _category(name, *coded(cells), "carried")


def _numbers(table: Table, cells: pl.Series) -> Floats | None:
    """The cells as numbers, if they are so, as a text file's may be."""
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64).to_numpy()
    if cells.dtype != pl.String:
        return None
    values, faults = parse(cells, NumberFormat(table.dialect.decimal))
    return None if len(faults) else values


def prose_among(carried: Iterable[pl.Series]) -> pl.Series | None:
    """The column of free text that says most, if any has several words in a cell."""
    lengths: dict[float, pl.Series] = {}
    for cells in carried:
        if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
            some = as_text(cells.gather_every(-(-len(cells) // _GLANCED_TEXTS))).drop_nulls()
            # Chinese, Japanese and Thai put no spaces between their words.
            words = some.str.count_matches(r"\s+|[\p{Han}\p{Hiragana}\p{Thai}]").to_numpy() + 1
            if len(some) and words.mean() >= _FEWEST_WORDS and some.n_unique() > _FEWEST_TEXTS:
                lengths.setdefault(words.mean(), cells)
    return as_text(lengths[max(lengths)]) if lengths else None


def _repeats(cells: pl.Series) -> bool:
    most = min(_MOST_CATEGORIES, len(cells) // 2)
    return cells.head(5 * _MOST_CATEGORIES).n_unique() <= most >= cells.n_unique()


def _category(name: str, levels: tuple[str, ...], codes: Integers, role: Role) -> Column:
    return Column.of(name, "category", np.where(codes < 0, np.nan, codes), levels, role)


def _is_whole(values: Floats) -> bool:
    return not (np.abs(values - np.rint(values)) > 0).any()
