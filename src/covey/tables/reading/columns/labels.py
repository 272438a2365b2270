"""Which column holds known classes. It takes evidence: a name, a declaration, or its place."""

import re
from collections.abc import Sequence

import numpy as np

from covey.tables.grid import Grid
from covey.tables.reading.columns.converting import Converted
from covey.tables.reading.columns.ids import is_named_id, is_whole
from covey.tables.reading.columns.survey import FileColumn

_CLASS_NAMES = re.compile(
    r"(true|ground ?truth|gold)?(class(es)?|labels?|target|species|cluster)(id|label|name)?"
    r"|groundtruth|klasse|classe|cluster\d+"
)
# What a study sets out to explain. These count only where the user has not picked the columns.
_OUTCOME_NAMES = re.compile(r"churn(ed)?|outcome|diagnosis|survived|attrition|variety|cultivar")
_MOST_CLASSES = 1000
_MOST_OUTCOMES = 20


def is_named_label(column: FileColumn) -> bool:
    return bool(_CLASS_NAMES.fullmatch("".join(column.words)))


def label_candidates(grid: Grid, columns: Sequence[FileColumn], picked: bool) -> list[FileColumn]:
    """The columns whose values `choose_label` must see. `picked`: the user named the features."""
    columns = [c for c in columns if c.content in ("number", "boolean", "nominal", "text")]
    columns = [c for c in columns if c.index not in grid.declared.left_out]
    sure = [c for c in columns if c.index == grid.declared.label or _is_named(grid, c)]
    if picked:
        return sure
    outcomes = [c for c in columns if _is_outcome(c)]
    last = last_of(grid, columns)
    worded = last is not None and last.content in ("nominal", "text")
    # The last column is the label if it is the only one of classes, so its rivals are read too.
    rivals = [c for c in columns if worded and c.content != "number" and _may_be_classes(c)]
    return list(dict.fromkeys([*sure, *outcomes, *rivals]))


def choose_label(
    grid: Grid, candidates: Sequence[FileColumn], data: Converted, last: FileColumn | None
) -> int | None:
    """The best attested candidate. An earlier clustering gives way to real classes."""

    def count(column: FileColumn) -> int:
        return len(data.coded(column.index)[0])

    classes = [c for c in candidates if 1 < count(c) <= _MOST_CLASSES and _recur(c, data)]
    named = [
        c for c in reversed(candidates) if _is_named(grid, c) and 0 < count(c) <= _MOST_CLASSES
    ]
    earlier = [c for c in named if _is_earlier_result(c)]
    worded = [c for c in classes if c.content != "number" and c not in earlier]
    ranked = [
        *(c for c in named if c not in earlier),
        *(c for c in classes if c.index == grid.declared.label),
        *(c for c in classes if _is_outcome(c) and count(c) <= _MOST_OUTCOMES),
        *(c for c in worded if worded == [last] and c.content != "boolean"),
        *earlier,
    ]
    return ranked[0].index if ranked else None


def last_of(grid: Grid, columns: Sequence[FileColumn]) -> FileColumn | None:
    """The last of the table's own columns: not an empty one, an index, or an earlier result."""
    own = (c for c in reversed(columns) if c.index not in grid.declared.left_out)
    return next(
        (c for c in own if (c.sample or c.content != "number") and not _is_earlier_result(c)), None
    )


def _is_earlier_result(column: FileColumn) -> bool:
    return bool(re.fullmatch(r"cluster(_\d+)?", column.name.casefold()))


def class_notices(last: FileColumn, data: Converted) -> list[str]:
    """In a file without names, a last column of a few whole numbers may be classes, or not."""
    if not is_whole(data.first(last.index)):
        return []
    values = np.unique(data.column(last.index))
    if not (is_whole(values) and 1 < len(values) <= min(_MOST_OUTCOMES, data.rows // 2)):
        return []
    return [
        f"the last column holds only {len(values)} whole numbers, and is clustered; "
        f"if they are classes, use --label {last.index + 1}"
    ]


def _is_named(grid: Grid, column: FileColumn) -> bool:
    beside_x = grid.format == "npz" and column.name == "y"  # as scikit-learn names them
    return (beside_x or is_named_label(column)) and not column.fractional


def _is_outcome(column: FileColumn) -> bool:
    return bool(_OUTCOME_NAMES.fullmatch("".join(column.words))) and not column.fractional


def _may_be_classes(column: FileColumn) -> bool:
    return column.repeats and not is_named_id(column)


def _recur(column: FileColumn, data: Converted) -> bool:
    """Whether a class has two rows or more on average; a handful of rows need only one repeat."""
    levels, codes = data.coded(column.index)
    present = int((codes >= 0).sum())
    return len(levels) < present and len(levels) <= max(5, present // 2)
