"""The kind of feature that a column makes, and so the way in which it must be read."""

import re
from collections.abc import Sequence
from typing import Literal

from covey.tables.reading.columns.choices import Chosen
from covey.tables.reading.columns.converting import Converted, Wanted
from covey.tables.reading.columns.dates import SERIALS
from covey.tables.reading.columns.ids import is_named_id
from covey.tables.reading.columns.survey import FileColumn
from covey.tables.reading.options import ReadOptions

Reading = Literal["numbers", "levels", "dates", "vectors"]

# Whole numbers under these names stand for categories: region 3 is not more than region 2.
_CODE = re.compile(
    r"(.* )?(region|channel|type|category|group|segment|state|country|county|city|province|status"
    r"|department|dept|branch|site|zone|district|sector|industry|occupation|job|race|ethnicity"
    r"|marriage|religion|colou?r|brand|method|mode|source|season|sex|gender|language|currency"
    r"|origin|plan|team|division|territory)( (id|code|no|key))?"
)
_COUNT = re.compile(r"\b(of|per|by|in|at|on|num|n|count|total)\b")
_DATE_WORDS = frozenset({"date", "datum", "timestamp", "datetime"})
# These may be counts or amounts too, so their values must look like a spreadsheet's dates.
_EVENT = re.compile(
    r"date .*|dob|birth ?(day|date)|born|joined|hired|created|updated|opened|closed|signup"
    r"|\w+ed (at|on)|(first|last) (seen|login|visit|contact)"
)
_MOST_CODES = 60


def is_named_code(column: FileColumn) -> bool:
    name = " ".join(column.words)
    coded = _CODE.fullmatch(name) or (name.endswith(" code") and not is_named_id(column))
    return bool(coded) and not _COUNT.search(name) and not column.fractional


def holds_codes(column: FileColumn, data: Converted) -> bool:
    """Whether a column of numbers is named like a category, and has a few whole ones."""
    if column.index not in data.cells or not is_named_code(column):
        return False
    levels = data.coded(column.index)[0]
    return len(levels) <= min(_MOST_CODES, data.rows // 2) and all(map(str.isdecimal, levels))


def is_named_date(column: FileColumn) -> bool:
    words = column.words
    if _DATE_WORDS.intersection(words[-1:]):
        return not {"to", "since"}.intersection(words)
    if not (column.plain and column.sample and _EVENT.fullmatch(" ".join(words))):
        return False
    days = sorted(map(float, column.sample))
    return days[0] >= 1 and SERIALS[0] <= days[len(days) // 10] and days[-1] < SERIALS[1]


def readings(column: FileColumn, chosen: Chosen, options: ReadOptions) -> set[Reading]:
    """The ways in which a feature, or a column that may become one, needs to be read."""
    content, kind = column.content, chosen.kinds.get(column.index)
    picked = not chosen.is_free(column.index)
    asked = picked or options.all_columns
    if content == "other" or (not picked and chosen.features is not None):
        return set()
    if content == "vector":
        return {"vectors"}
    if kind == "category" or (content == "boolean" and kind != "date"):
        return {"levels"}
    if kind == "boolean":  # a file of centres has shares where the table had yes and no
        return {"numbers"} if column.fractional else {"levels"}
    if kind is not None:
        return {"dates"} if kind == "date" else {"numbers"}
    if content == "date":
        return {"dates"} if asked else set()
    if content == "number":
        if options.all_columns and not picked and is_named_date(column):
            return {"numbers", "dates"}
        return (
            {"numbers", "levels"} if options.all_columns and is_named_code(column) else {"numbers"}
        )
    if picked and column.numerals and not (options.all_columns and content == "nominal"):
        return {"numbers"}
    return {"levels"} if picked or (asked and column.repeats) else set()


def wanted_of(
    columns: Sequence[FileColumn],
    chosen: Chosen,
    options: ReadOptions,
    classes: Sequence[FileColumn],
) -> Wanted:
    """What to read of each column, given those that are or may be the label."""
    ways = {
        column: set() if column.index in chosen.ignored else readings(column, chosen, options)
        for column in columns
    }
    if chosen.label is not None:
        ways[columns[chosen.label]] = set()
    if chosen.weights is not None:
        ways[columns[chosen.weights]] = {"numbers"}
    for column in classes:
        ways[column] = ways[column] & {"numbers"} | {"levels"}
    return Wanted(
        numbers=[column for column in columns if "numbers" in ways[column]],
        levels=[column for column in columns if "levels" in ways[column]],
        cells=[column for column in columns if ways[column] & {"dates", "vectors"}],
    )
