"""Coded values in their columns' own terms: a category's name, and a date."""

from collections.abc import Iterable
from datetime import datetime, timedelta

import numpy as np

from covey.tables.preparing.blocks import Doubles
from covey.tables.schema import Schema

Term = float | str | None
_EPOCH = datetime(1970, 1, 1)
_FIRST_DAY, _LAST_DAY = (datetime.min - _EPOCH).days, (datetime.max - _EPOCH).days
_DAYS_FOR_TIMES = 7  # dates that lie closer than this are given with their time of day


def own_terms(
    schema: Schema, values: Doubles, places: Iterable[int] | None = None
) -> list[list[Term]]:
    """A list for each column of `values`, or for those at `places`. Yes/no is the share of yes."""
    places = range(len(schema.columns)) if places is None else places
    return [_column(schema, at, values[:, at]) for at in places]


def _column(schema: Schema, at: int, values: Doubles) -> list[Term]:
    if schema.kinds[at] == "category":
        return [None if np.isnan(code) else schema.levels[at][int(code)] for code in values]
    if schema.kinds[at] != "date":
        return list(values.tolist())
    days = values.clip(_FIRST_DAY, _LAST_DAY)
    if 0 < np.ptp(days) < _DAYS_FOR_TIMES:
        return [str(_EPOCH + timedelta(seconds=round(day * 86_400))) for day in days]
    return [str((_EPOCH + timedelta(days=round(day))).date()) for day in days]
