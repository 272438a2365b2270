"""Which columns are features, which is the label, and which are only carried along."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.tables.grid import Grid, listed, quoted
from covey.tables.names import resolve, words_of
from covey.tables.options import ReadOptions
from covey.tables.survey import Column, Converted

_LABEL_NAMES = frozenset(
    {"class", "classes", "label", "labels", "target", "species", "cluster", "classlabel"}
    | {"classid", "clusterid", "truelabel", "trueclass", "groundtruth", "klasse", "classe"}
)
_ID_WORDS = frozenset({"id", "uuid", "zip", "zipcode", "postcode", "plz", "phone", "sku", "isbn"})
# These also name measurements (a price index, nitric oxide), so the values must agree.
_SERIAL_WORDS = frozenset({"index", "idx", "row", "rownames", "no", "nr", "number", "key", "code"})
_DATE_WORDS = frozenset({"date", "datum", "timestamp", "datetime"})
_INDEX_NAME = re.compile(r"#|Unnamed: \d+|\.\.\.1|__index_level_\d+__")
MOST_CLASSES = 100
_FEWEST_COUNTED_ROWS = 8  # below this, 1, 2, 3 may well be measurements


@dataclass(frozen=True)
class Chosen:
    """The columns that the user gave a role, by their place from 0."""

    features: list[int] | None
    ignored: frozenset[int]
    label: int | None
    weights: int | None

    @classmethod
    def of(cls, file: str, names: Sequence[str], options: ReadOptions) -> "Chosen":
        def one(reference: str | int | None) -> int | None:
            if reference is None or reference is False:
                return None
            places = resolve(file, [reference], names)
            if len(places) > 1:
                raise CoveyError(f"the label and the weights are one column each, not {reference}")
            return places[0]

        label, weights = one(options.label), one(options.weights)
        ignored = frozenset(resolve(file, options.ignore, names))
        if options.columns is None:
            return cls(None, ignored, label, weights)
        features = resolve(file, options.columns, names)
        for role, place in (("label", label), ("weights", weights)):
            if place in features:
                raise CoveyError(
                    f"the column {quoted(names[place])} cannot be both clustered and the {role}"
                )
        return cls([place for place in features if place not in ignored], ignored, label, weights)

    def is_free(self, index: int) -> bool:
        taken = index in self.ignored or index in (self.label, self.weights)
        return not taken and index not in (self.features or ())


def guess_label(grid: Grid, columns: Sequence[Column]) -> Column | None:
    """A column named like a class, ARFF's last nominal one, or the last text with few values."""
    named = [c for c in columns if _is_named_label(c) and c.sample and _few_values(c, 1)]
    nominal = [column for column in columns if column.kind == "nominal"]
    texts = [
        column
        for column in columns
        if column.kind == "text"
        and grid.format != "arff"
        and not _ID_WORDS.intersection(words_of(column.name))
        and 1 < len(set(column.sample)) < len(column.sample)
        and _few_values(column, 2)
    ]
    # An earlier clustering gives way to real classes.
    named.sort(key=lambda column: not column.name.casefold().startswith("cluster"))
    return next(reversed(named or nominal or texts), None)


def _is_named_label(column: Column) -> bool:
    return re.sub(r"(?<=^cluster)\d+$", "", "".join(words_of(column.name))) in _LABEL_NAMES


def _few_values(column: Column, rows_each: int) -> bool:
    count = len(set(column.sample))
    fractions = column.kind == "number" and any(re.search(r"[.,]0*[1-9]", c) for c in column.sample)
    return count <= min(MOST_CLASSES, max(10, len(column.sample) // rows_each)) and not fractions


def why_not_numbers(column: Column) -> str | None:
    """Why a column cannot be clustered at all."""
    if column.kind == "date":
        return "date"
    if column.kind == "number" and column.numbers >= column.faults:
        return None
    if _ID_WORDS.intersection(words_of(column.name)[-1:]):
        return "id"
    return "name" if 1 < len(column.sample) == len(set(column.sample)) else "text"


def set_aside(
    grid: Grid, columns: Sequence[Column], data: Converted, notices: list[str]
) -> dict[int, str]:
    """Those of the columns of numbers that are not measurements, each with the reason."""
    rows = len(data.lines)
    blank = {c.index: "empty" for c in columns if not c.numbers}
    filled = [c for c in columns if c.numbers]
    sparse = [c for c in filled if 2 * (c.numbers + c.faults) < rows]
    if 0 < len(sparse) < len(filled):
        blank |= {column.index: "mostly blank" for column in sparse}
        notices.append(
            f"left out {listed([column.name for column in sparse])}: blank in most rows; "
            "to cluster on such a column, list it in --columns"
        )
    filled = [column for column in filled if column.index not in blank]
    reasons = {c.index: why for c in filled if (why := _why_named_out(grid, c, data))}
    if len(reasons) == len(filled):  # then the names mislead, or there is nothing else to use
        reasons = {index: why for index, why in reasons.items() if why == "id"}
    filled = [column for column in filled if column.index not in reasons]
    if len(filled) > 1 and rows >= _FEWEST_COUNTED_ROWS:
        for column in (filled[0], filled[-1]):
            if _counts_rows(column, data):
                axis = len(column.name) <= 2 if grid.named else True
                if len(filled) > 2 or not axis:
                    reasons[column.index] = "id"
                    break
                notices.append(
                    f"{listed([column.name])} counts the rows, and is clustered; "
                    f"if it is an id, use --ignore {column.index + 1}"
                )
        last = filled[-1]
        if not grid.named and last.index == len(grid.header) - 1 and last.index not in reasons:
            values = data.column(last.index) if _is_whole(data.first(last.index)) else None
            count = 0 if values is None or not _is_whole(values) else len(np.unique(values))
            if 1 < count <= min(20, rows // 2):
                notices.append(
                    f"the last column holds only {count} whole numbers, and is clustered; "
                    f"if they are classes, use --label {last.index + 1}"
                )
    return blank | reasons


def _why_named_out(grid: Grid, column: Column, data: Converted) -> str | None:
    """What a column's name, or its leading zeros, say that it is."""
    if _is_named_label(column):
        return "named as a label"
    words = words_of(column.name)
    if _DATE_WORDS.intersection(words[-1:]) and not {"to", "since"}.intersection(words):
        return "date"
    if not _is_whole(data.first(column.index)):
        return None
    if _ID_WORDS.intersection(words[:1] + words[-1:]) or words[-2:] == ["postal", "code"]:
        return "id"
    if all(map(str.isdecimal, column.sample)) and any(
        len(cell) > 2 and cell.startswith("0") for cell in column.sample
    ):
        return "id"
    unnamed = grid.named and column.index == 0 and not grid.header[0].strip()
    if unnamed or _INDEX_NAME.fullmatch(column.name):
        return "id"
    if _SERIAL_WORDS.intersection(words[-1:]) and (column.index == 0 or words == ["index"]):
        values = data.column(column.index)
        if len(np.unique(values)) == len(values):
            return "id"
    return None


def _counts_rows(column: Column, data: Converted) -> bool:
    first = data.first(column.index)
    if not (_is_whole(first) and (np.diff(first) == 1).all()) or 1800 <= first[0] <= 2200:
        return False
    counter = first[0] in (0, 1) or (column.index == 0 and first[0] > 100)
    return counter and bool((np.diff(data.column(column.index)) == 1).all())


def _is_whole(values: NDArray[np.float64]) -> bool:
    return bool(((values == np.round(values)) | np.isnan(values)).all())
