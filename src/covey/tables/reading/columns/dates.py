"""Dates as people and programs write them, as days since 1970-01-01."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.tables.grid import as_text
from covey.tables.reading.numbers import MISSING_MARKS

# The start of a date, or of a time of day.
DATE = re.compile(
    r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}(?![\d.,])|\d{4}-\d\d$|\d{1,2}:\d\d"
    r"|\d{1,2}[- ][A-Z][A-Za-z]{2,8}[- ]\d+|[A-Z][a-z]{2,8} \d{1,2}, \d{4}"
)
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?:(?P<gap>[T ])\d\d:\d\d:\d\d(?P<fraction>\.\d+)?(?P<zone>Z|[-+]\d\d:\d\d|))?"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PARTS = (
    r"^(?<a>\d{1,4}|[a-z]{3,9})[-/. ](?<b>\d{1,2}|[a-z]{3,9})(?:,?[-/. ](?<c>\d{1,4}))?"
    r"(?:,?[t ] *(?<hour>[01]?\d|2[0-4]):(?<minute>[0-5]\d)"
    r"(?::(?<second>[0-6]\d(?:\.\d+)?))? ?(?<half>[ap]m)?"
    r" ?(?:z|utc|(?<sign>[-+])(?<hours>\d\d):?(?<minutes>\d\d)?)?)?$"
)
_SECONDS_A_DAY = 86_400
# Tables record the past, births included, so 12/03/65 is not in 2065 as it is for strptime.
_PIVOT_YEAR = 40
# A spreadsheet's date is a count of days, which shows once its format is lost: 1927 to 2064.
SERIALS = 10_000, 60_000
_SERIAL_OF_1970 = 25_569


@dataclass(frozen=True)
class Dates:
    days: NDArray[np.float64]
    day_first: bool | None = None  # the order, where the cells have one that could be mistaken
    fault: int | None = None  # the first row that is not a date
    doubt: int | None = None  # a row such as 04/09/2012, if no other shows the order


def read_dates(cells: pl.Series, day_first: bool | None) -> Dates:
    """A time with a zone counts as in UTC. `day_first` holds unless the cells rule it out."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return Dates(_days(cells))
    texts = as_text(cells)
    if (plain := _read_iso(texts)) is not None:
        return Dates(_days(plain))
    distinct = texts.drop_nulls().unique()
    tidy = distinct.str.strip_chars().str.to_lowercase()
    parts = tidy.str.replace(r"^(\d{4})(\d\d)(\d\d)(?:\.0)?$", "$1-$2-$3").str.extract_groups(
        _PARTS
    )
    by_order = {order: _assembled(parts.struct.unnest(), order) for order in (True, False)}
    gaps = {order: days.null_count() for order, days in by_order.items()}
    differ = (by_order[True] != by_order[False]).fill_null(False)
    doubt = None
    if gaps[True] != gaps[False]:
        day_first = gaps[True] < gaps[False]
    elif not differ.any():
        day_first = None
    elif day_first is None:
        day_first = _usual_order(parts.struct.unnest(), tidy)
        doubt = _first_row(texts, distinct.filter(differ)) if day_first is None else None
    days = by_order[bool(day_first)].fill_null(_from_epoch(tidy))
    fault = _first_row(texts, distinct.filter(days.is_null() & ~tidy.is_in(MISSING_MARKS)))
    values = texts.replace_strict(distinct, days, default=None, return_dtype=pl.Float64)
    return Dates(values.to_numpy(), day_first, fault, doubt)


def _read_iso(texts: pl.Series) -> pl.Series | None:
    """The quick way, for a column that is in one of ISO 8601's usual forms throughout."""
    iso = _ISO.fullmatch(str(texts.head(100).drop_nulls().first()))
    if iso is None:
        return None
    if iso["gap"]:
        zone = {"": "", "Z": "Z"}.get(iso["zone"], "%:z")
        form = f"%Y-%m-%d{iso['gap']}%H:%M:%S{'%.f' if iso['fraction'] else ''}{zone}"
        moments = texts.str.to_datetime(form, time_unit="us", strict=False, cache=False)
    else:
        moments = texts.str.to_date("%Y-%m-%d", strict=False, cache=False)
    return moments if moments.null_count() == texts.null_count() else None


def _days(moments: pl.Series) -> NDArray[np.float64]:
    return np.asarray(moments.dt.epoch("us").to_numpy() / (1e6 * _SECONDS_A_DAY))


def _assembled(parts: pl.DataFrame, day_first: bool) -> pl.Series:
    """Each row's days, or null where its parts make no date in this order."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64, strict=False)

    def month_in(name: str) -> pl.Expr:
        names = pl.col(name).str.head(3)
        return names.replace_strict(_MONTHS, range(1, 13), default=None, return_dtype=pl.Float64)

    a, b, c = number("a"), number("b"), number("c")
    year_first = pl.col("a").str.contains(r"^\d{4}$")
    century = pl.when(pl.col("c").str.len_bytes() > 2).then(0.0).when(c < _PIVOT_YEAR).then(2000.0)
    day_leads = month_in("b").is_not_null() | (month_in("a").is_null() & day_first)
    year = pl.when(year_first).then(a).otherwise(c + century.otherwise(1900.0))
    month = pl.when(year_first | day_leads).then(b).otherwise(a)
    month = pl.coalesce(month_in("a"), month_in("b"), month)
    day = pl.when(year_first).then(c.fill_null(1)).when(day_leads).then(a).otherwise(b)
    spelled = pl.concat_str([part.cast(pl.Int32) for part in (year, month, day)], separator="-")
    afternoon = 12 * (pl.col("half") == "pm").cast(pl.Float64)
    hour = (number("hour") % 12 + afternoon).fill_null(number("hour"))
    ahead = 60 * number("hours") + number("minutes").fill_null(0)
    ahead = pl.when(pl.col("sign") == "-").then(-ahead).otherwise(ahead).fill_null(0)
    minutes = (60 * hour + number("minute") - ahead).fill_null(0)
    seconds = 60 * minutes + number("second").fill_null(0)
    whole_days = spelled.str.to_date("%Y-%m-%d", strict=False).cast(pl.Float64)
    return parts.select((whole_days * _SECONDS_A_DAY + seconds) / _SECONDS_A_DAY).to_series()


def _usual_order(parts: pl.DataFrame, texts: pl.Series) -> bool | None:
    """Points follow the day; and a part that is 1 throughout is the first of each month."""
    if texts.str.contains(r"^\d+\.\d+\.").any():
        return True
    firsts = [(parts[name].cast(pl.Int32, strict=False) == 1).all() for name in "ab"]
    return firsts[0] if any(firsts) and parts["c"].n_unique() > 1 else None


def _from_epoch(texts: pl.Series) -> pl.Series:
    """A spreadsheet's days, and Unix times, whose size shows in what unit they count."""
    numbers = texts.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()
    with np.errstate(all="ignore"):
        seconds = numbers / 1000.0 ** ((np.log10(numbers) - 8) // 3)
        unix = (numbers >= 1e8) & (seconds < 5e9)  # from 1973 to 2128
    serial = (numbers >= 1) & (numbers < SERIALS[1]) & (numbers >= SERIALS[0]).any()
    days = np.select([unix, serial], [seconds / _SECONDS_A_DAY, numbers - _SERIAL_OF_1970], np.nan)
    return pl.Series(days, nan_to_null=True)


def _first_row(texts: pl.Series, among: pl.Series) -> int | None:
    return int(texts.is_in(among.implode()).arg_true()[0]) if len(among) else None
