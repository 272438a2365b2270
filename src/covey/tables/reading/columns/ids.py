"""Telling ids from measurements, by a column's name and by its values.

One clustered id ruins a result, since its spread dwarfs all else. A sure name settles the matter.
A name that measurements also have needs values that agree. Values alone settle it where no
measurement could plausibly have them.
"""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from covey.errors import CoveyError
from covey.tables.grid import Grid
from covey.tables.reading.columns.converting import Converted
from covey.tables.reading.columns.survey import FileColumn
from covey.wording import listed, quoted

# Things that are given numbers. A column of whole numbers named for one of the first kind holds
# ids. One of the second kind may hold a size or an order.
_SURELY = (
    "customer|cust|client|patient|subject|subj|participant|respondent|user|employee|emp|invoice"
    "|ticket|transaction|txn|record|specimen|vendor|supplier|merchant|store|shop|plot|station"
    "|kunden?|flight"
)
_PERHAPS = (
    "account|acct|order|item|product|article|part|row|line|case|sample|obs|observation|person"
    "|member|student|household|hh|policy|claim|contract|loan|card|session|visit|encounter|device"
    "|sensor|unit|site|school|firm|company|gene|probe|animal|player|passenger|serial|ser|sl|sr|s"
    "|seq|sequence|ref|reference|tracking|receipt|booking|room|roll|badge|batch|lot|entry"
    "|doc|document|file|run|trial|staff|stock|model|registration|licen[cs]e|artikel|lfd|id"
    "|pair|litter|herd|family|county|district|dept|hospital|clinic"
)
_NUMBER = "no|nr|nbr|num|number|nummer|numero|código|codigo|code|key|ref|idx|#"
# Patterns for a name's words, joined by spaces.
_SURE = re.compile(
    r"(.* )?(id|uid|uuid|guid|identifier|pk|fk)( \d+)?|id ?\d+|id .*"
    rf"|(.* )?({_SURELY}|{_PERHAPS}) ?(id|{_NUMBER})|(.* )?(zip|post|postal) ?code"
    r"|(.* )?(zip|plz|sku|isbn|issn|ean|upc|gtin|barcode|ssn|mrn|npi|iban|imei|fips|geoid|pmid)"
    r"|(.* )?((tele)?phone|mobile|fax|social security)( number| no)|(tele)?phone|[peh]id|seqn"
)
_THING = re.compile(_SURELY)
_LIKELY = re.compile(rf"(.* )?({_NUMBER}|index|rownames?|rank)|{_PERHAPS}|\w+(id|no|nr|num|code?)")
_WORDS_IN_ID = re.compile(
    r"(\w*(ac|pa|ca|val|hum|lip|flu|qu|sol|gr|br|cov|rap|[lnr]o|ch|ph|plasm|pyram|rig|[rx]b)|[abkm])id"
)
# What pandas, R, Dask and Spark call the row numbers that they write.
_INDEX = re.compile(r"#|Unnamed: \d+(\.\d+)?|\.\.\.1|X\.1|level_0|__\w*index\w*__|_c0")
_MEASURE = re.compile(
    r"\b(age|years?|weeks?|days?|period|hours?|time|count|total|sum|amount|price|cost|value|income|salary|sales"
    r"|revenue|profit|budget|balance|gdp|population|pop|area|size|bytes|views|votes|followers|score"
    r"|volume|length|distance|weight|height|depth|wavelength|frequency|dose|position|pos|start|end"
    r"|northing|easting|cap|assets|usd|eur|of|x|y)\b"
)
_WIDE, _EDGE = 1000, 20  # columns
_FEWEST_ROWS = 8  # below this, 1, 2, 3 may well be measurements
_FEWEST_GROUPS = 13  # up to this, they may be months, or the points of a scale


def is_named_id(column: FileColumn) -> bool:
    return bool(_SURE.fullmatch(" ".join(column.words)))


def find_ids(
    grid: Grid, columns: Sequence[FileColumn], data: Converted, notices: list[str] | None
) -> list[FileColumn]:
    """The ids among these columns of numbers. Without `notices`, a doubt is passed over."""
    # In a table of genes or words, ids stand at the edges, and PID or "user" inside it is a count.
    judged = columns if len(columns) <= _WIDE else [*columns[:_EDGE], *columns[-_EDGE:]]
    whole = [column for column in judged if is_whole(data.first(column.index))]
    ids = [column for column in whole if _named_as_id(grid, column, data, columns)]
    rest = [column for column in columns if column not in ids]
    if len(rest) < 2 or data.rows < _FEWEST_ROWS:
        return ids
    if grid.named and len(rest) > 2 and rest[0] in whole and _numbers_groups(rest[0], data):
        ids.append(rest.pop(0))
    keys = [column for column in whole if column not in ids and _is_key(column, data)]
    counters = [c for c in keys if c in (rest[0], rest[-1]) and _counts_rows(c, data)]
    if len(keys) > 1:  # several such columns are ranks, or the axes of a design
        keys = counters[:1]
    for column in keys:
        if column not in counters and (
            _is_measure(column) or not (grid.named or column is rest[0])
        ):
            continue
        # With one other column, 1, 2, 3, ... may be the x of a curve.
        if len(rest) > 2 or (grid.named and len(column.name) > 2):
            return [*ids, column]
        if notices is not None:
            notices.append(
                f"{listed([column.name])} counts the rows, and is clustered; "
                f"if it is an id, use --ignore {column.index + 1}"
            )
        return ids
    return ids + _long_serials(grid, rest, data, stop=notices is not None)


def is_whole(values: NDArray[np.float64]) -> bool:
    return bool(
        ((values == np.round(values)) | np.isnan(values)).all() and not np.isinf(values).any()
    )


def _is_measure(column: FileColumn) -> bool:
    return bool(_MEASURE.search(" ".join(column.words)))


def _named_as_id(
    grid: Grid, column: FileColumn, data: Converted, others: Sequence[FileColumn]
) -> bool:
    name = " ".join(column.words)
    unnamed = grid.named and column.index == 0 and not grid.header[0].strip()
    padded = all(map(str.isdecimal, column.sample)) and any(
        len(cell) > 2 and cell.startswith("0") for cell in column.sample
    )
    if unnamed or padded or _INDEX.fullmatch(column.name):
        return True
    if name == "phone" or _THING.fullmatch(name):  # with two values it is a yes or a no
        return len(np.unique(data.column(column.index))) > 2
    if is_named_id(column):  # but a room_num of 3 or 4 is how many rooms there are
        values = data.first(column.index)
        small = values.max(initial=0) < 100 and 2 * len(np.unique(values)) < len(values)
        return not (small and re.search("num(ber)?$", name))
    if column.name == "X":  # R's name for row names that were written and read back
        likely = not any(re.fullmatch(r"[xy]\d*", " ".join(c.words)) for c in others[1:])
        return likely and column.index == 0 and _all_differ(column, data)
    if not _LIKELY.fullmatch(name) or _WORDS_IN_ID.fullmatch(name):
        return False
    if len(name) > 4 and name.endswith("id") and " " not in name:  # movieid, stationid
        return True
    if re.fullmatch(_PERHAPS, name) and _groups_in_order(column, data) >= _FEWEST_ROWS:
        return column.index == 0
    if _counts_within_groups(column, data) and not _is_measure(column):
        return True
    return (column.index == 0 or name in ("index", "key")) and _all_differ(column, data)


def _counts_within_groups(column: FileColumn, data: Converted) -> bool:
    """Whether it goes 1, 2, 3, ... and starts again, in runs too long to be months."""
    values = data.first(column.index)
    starts = np.flatnonzero(np.diff(values, prepend=-9) != 1)
    return 1 < len(starts) <= len(values) / _FEWEST_GROUPS and bool((values[starts] <= 1).all())


def _groups_in_order(column: FileColumn, data: Converted) -> int:
    """How many values the column runs through, if the rows are sorted by it; else 0."""
    if (np.diff(data.first(column.index)) < 0).any():
        return 0
    steps = np.diff(data.column(column.index))
    return 1 + int(np.count_nonzero(steps)) if (steps >= 0).all() else 0


def _numbers_groups(column: FileColumn, data: Converted) -> bool:
    """Whether it goes 1, 1, 2, 2, 2, 3, ..., as the id of a thing with several rows does."""
    if column.index or _is_measure(column) or data.first(0)[:1].tolist() != [1]:
        return False
    groups = _groups_in_order(column, data)
    return _FEWEST_GROUPS <= groups == data.column(0)[-1]


def _all_differ(column: FileColumn, data: Converted) -> bool:
    first = data.first(column.index)
    if len(set(first.tolist())) < len(first) or column.numbers < data.rows:
        return False
    values = data.column(column.index)
    return bool(np.diff(values).min(initial=1) > 0 or np.diff(np.sort(values)).all())


def _counts_rows(column: FileColumn, data: Converted) -> bool:
    first = data.first(column.index)
    if not len(first) or (np.diff(first) != 1).any() or 1800 <= first[0] <= 2200:
        return False
    counter = first[0] in (0, 1) or (column.index == 0 and first[0] > 100)
    return counter and bool((np.diff(data.column(column.index)) == 1).all())


def _is_key(column: FileColumn, data: Converted) -> bool:
    """Whether the values all differ, though they lie too close for that to be chance."""
    if "year" in column.words or not _all_differ(column, data):
        return False
    values = data.column(column.index)
    low, high = values.min(), values.max()
    if low < 0 or 1800 <= low <= high <= 2200 or not is_whole(values):
        return False
    # Among n measurements over a span, n^2 / (2 span) pairs or more are expected to be equal.
    # At 10, the chance of none is 1 in 22,000. A shuffle of 1..n is as unlikely from 12 rows on.
    span = high - low + 1
    shuffled = span == len(values) and low <= 1 and len(values) >= 12
    return bool(len(values) ** 2 / (2 * span) >= 10 or shuffled) or _counts_rows(column, data)


def _long_serials(
    grid: Grid, columns: Sequence[FileColumn], data: Converted, stop: bool
) -> list[FileColumn]:
    """Long numbers that are not round, beside nothing of their size, as account numbers are."""
    sizes = data.sizes([column.index for column in columns])
    long = [columns[at] for at in np.flatnonzero(sizes >= 1e4).tolist()]
    if len(long) != 1 or (grid.named and _is_measure(long[0])):
        return []
    column = long[0]
    values = data.first(column.index)
    if len(values) < _FEWEST_ROWS or values.min() < 1 or not is_whole(values):
        return []
    if len(np.unique(values)) < 0.9 * len(values) or (values % 10 == 0).mean() > 0.5:
        return []
    digits = np.floor(np.log10(values)) + 1
    leads = column.index == 0
    if digits.min() == digits.max() >= (7 if leads else 9):
        return [column]
    if stop and leads and not grid.named and np.median(digits) >= 6:
        raise CoveyError(
            f"{grid.name}, {grid.unit} {data.lines[0]}: is {quoted(column.sample[0])} an id, or a "
            f"measurement? Leave column 1 out with --ignore 1, or cluster it with "
            f"--columns {','.join(str(each.index + 1) for each in columns)}"
        )
    return []
