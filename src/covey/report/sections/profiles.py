"""The clusters against all the rows, column by column, and the rules that pick them out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from covey.points.arrays import Integers
from covey.profiles import Profiles, Statistic
from covey.report.blocks import Block, Paragraph, Tabular
from covey.report.palette import color, shade, tint
from covey.report.render.paper import fits_page
from covey.report.tabulate import by_cluster, listed_clusters
from covey.wording import joined, shortened

_MOST_COLUMNS, _LEADING_COLUMNS = 45, 20
_MOST_CATEGORIES = 6
_REASONS = {
    "text": "text with too many values",
    "date": "a date that was not clustered",
    "ignored": "left out as asked",
    "not chosen": "left out as asked",
    "coordinates": "coordinates that mean little one by one",
    "constant": "the same in every row",
}


def profile_tables(profiles: Profiles, method: str = "") -> Iterator[Block]:
    """A shaded table that fits the page; for many clusters, several."""
    if profiles.k > 1 and any(topic.words for topic in profiles.topics):
        yield _words_table(profiles)
    if not profiles.columns or profiles.k == 1:
        return
    listed = listed_clusters(profiles.sizes, 30)
    statistics, echoes = _shown_statistics(profiles)
    caption = _caption(profiles, method)
    tables = [_profile_table(profiles, statistics, listed, caption)]
    if not fits_page(tables[0]) and fits_page(turned := _turned(tables[0], listed)):
        tables = [turned]
    while not all(map(fits_page, tables)) and len(tables) < len(listed):
        parts = np.array_split(listed, len(tables) + 1)
        tables = [_profile_table(profiles, statistics, some, caption) for some in parts]
    yield from tables
    largest = [f"These are the {len(listed)} largest clusters."] if len(listed) < profiles.k else []
    yield Paragraph(" ".join([*largest, *_notes(profiles, statistics, echoes)]), "note")


def _words_table(profiles: Profiles) -> Tabular:
    listed = listed_clusters(profiles.sizes)
    words = [", ".join(shortened(word, 24) for word in profiles.topics[at].words) for at in listed]
    what = "words" if profiles.coordinates else "columns"
    caption = f"The {what} that set each cluster apart, the most telling first."
    return by_cluster(caption, listed, profiles.k, {what.capitalize(): words})


def _shown_statistics(profiles: Profiles) -> tuple[list[Statistic], list[Statistic]]:
    """The table's lines, and the echoes: categories that would only repeat one of those."""
    many = len(profiles.columns) > _MOST_COLUMNS
    every = [
        each
        for profile in (profiles.columns[:_LEADING_COLUMNS] if many else profiles.columns)
        # Of two categories, one's share tells the other's.
        for each in profile.statistics[: 1 if len(profile.statistics) == 2 else _MOST_CATEGORIES]
    ]
    firsts: dict[object, Statistic] = {}
    shown: list[Statistic] = []
    echoes: list[Statistic] = []
    for each in every:
        # A column of two values has only the one line, so it keeps that.
        may_echo = len(each.column.levels) > 2 and each.level is not None
        first = firsts.setdefault((each.level, each.values.tobytes()), each) if may_echo else each
        (shown if first is each else echoes).append(each)
    return shown, echoes


def _caption(profiles: Profiles, method: str) -> str:
    by, count = f" by {method}" if method else "", len(profiles.columns)
    order = "The columns that differ most come first."
    if count > _MOST_COLUMNS:
        order = f"These are the {_LEADING_COLUMNS} of {count:,} columns that differ most."
    return f"Each cluster{by} against all the rows. {order}"


def _profile_table(
    profiles: Profiles, statistics: list[Statistic], listed: Integers, caption: str
) -> Tabular:
    rows = [["Rows", *(f"{size:,}" for size in (*profiles.sizes[listed], len(profiles.labels)))]]
    rows += [
        [each.label + ("" if each.column.clustered else " *"), *map(each.text, listed), each.text()]
        for each in statistics
    ]
    shades = [("", *(tint(color(label), 0.35) for label in listed), ""), ("",) * len(rows[0])]
    shades += [("", *map(shade, each.contrasts[listed]), "") for each in statistics]
    header = ["Cluster", *(str(label + 1) for label in listed), "All rows"]
    return replace(Tabular.of(caption, header, rows), shades=tuple(shades))


def _turned(table: Tabular, listed: Integers) -> Tabular:
    """With a line for each cluster, for many clusters in few columns."""
    header, *rows = zip(table.header, *table.rows, strict=True)
    shades = tuple(("", *row[1:]) for row in zip(*table.shades, strict=True))
    return replace(
        Tabular.of(table.caption, header, rows, colors=map(color, listed)), shades=shades
    )


def _notes(profiles: Profiles, shown: list[Statistic], echoes: list[Statistic]) -> Iterator[str]:
    kinds = {each.kind for each in shown}
    yield "Red is above the figure for all the rows, and blue is below it."
    if "mean" in kinds:
        medians = (
            ", or a median where a few large values would decide it" if "median" in kinds else ""
        )
        yield f"A number is the average{medians}."
    if "share" in kinds:
        yield "A percentage is the share of the rows that have that value, or a yes."
    if not all(each.column.clustered for each in shown):
        yield "A column marked * played no part in the clustering."
    for level in dict.fromkeys(each.level or "" for each in echoes):
        names = joined(shortened(each.column.name, 40) for each in echoes if each.level == level)
        yield f"“{shortened(level, 32)}” has the same shares in {names}, and is shown once."
    long = [
        f"{shortened(each.column.name, 40)} ({len(each.statistics):,} values)"
        for each in profiles.columns
        if len(each.statistics) > _MOST_CATEGORIES
    ]
    if long:
        yield f"Of {joined(long)}, only the {_MOST_CATEGORIES} values that differ most are shown."
    if len(profiles.columns) > _MOST_COLUMNS:
        rest = profiles.columns[_LEADING_COLUMNS:]
        shares = [each.column.name for each in rest if each.statistics[0].kind == "share"]
        if shares:
            yield f"Among those that differ less are {joined(shares, 40)}."
    by_reason: dict[str, list[str]] = {}
    for name, why in profiles.left_out.items():
        if why not in ("id", "name"):
            by_reason.setdefault(_REASONS.get(why, why), []).append(shortened(name, 40))
    if by_reason:
        parts = (f"{joined(names, 20)} ({why})" for why, names in by_reason.items())
        yield f"Not described: {'; '.join(parts)}."
