"""The clusters against all the rows, column by column, and the rules that pick them out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from covey.points.arrays import Integers
from covey.profiles import Profiles
from covey.report.blocks import Block, Heading, Paragraph, Tabular
from covey.report.palette import color, shade, tint
from covey.report.render.paper import fits_page
from covey.report.tabulate import by_cluster, listed_clusters
from covey.wording import joined, percent, shortened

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
    listed, by = listed_clusters(profiles.sizes, 30), f" by {method}" if method else ""
    for parts in range(1, len(listed) + 1):
        tables = [_profile_table(profiles, some, by) for some in np.array_split(listed, parts)]
        if all(map(fits_page, tables)):
            break
    yield from tables
    largest = [f"These are the {len(listed)} largest clusters."] if len(listed) < profiles.k else []
    yield Paragraph(" ".join([*largest, *_notes(profiles)]), "note")


def _words_table(profiles: Profiles) -> Tabular:
    listed = listed_clusters(profiles.sizes)
    words = [", ".join(shortened(word, 24) for word in profiles.topics[at].words) for at in listed]
    what = "words" if profiles.coordinates else "columns"
    caption = f"The {what} that set each cluster apart, the most telling first."
    return by_cluster(caption, listed, profiles.k, {what.capitalize(): words})


def _profile_table(profiles: Profiles, listed: Integers, by: str) -> Tabular:
    many = len(profiles.columns) > _MOST_COLUMNS
    shown = profiles.columns[:_LEADING_COLUMNS] if many else profiles.columns
    statistics = [
        each
        for profile in shown
        # Of two categories, one's share tells the other's.
        for each in profile.statistics[: 1 if len(profile.statistics) == 2 else _MOST_CATEGORIES]
    ]
    rows = [["Rows", *(f"{size:,}" for size in (*profiles.sizes[listed], len(profiles.labels)))]]
    rows += [
        [each.label + ("" if each.column.clustered else " *"), *map(each.text, listed), each.text()]
        for each in statistics
    ]
    shades = [("", *(tint(color(label), 0.35) for label in listed), ""), ("",) * len(rows[0])]
    shades += [("", *map(shade, each.contrasts[listed]), "") for each in statistics]
    order = "The columns that differ most come first."
    if many:
        order = f"These are the {len(shown)} of {len(profiles.columns):,} columns that differ most."
    table = Tabular.of(
        f"Each cluster{by} against all the rows. {order}",
        ["Cluster", *(str(label + 1) for label in listed), "All rows"],
        rows,
    )
    return replace(table, shades=tuple(shades))


def _notes(profiles: Profiles) -> Iterator[str]:
    kinds = {each.statistics[0].kind for each in profiles.columns}
    yield "Red is above the figure for all the rows, and blue is below it."
    if "mean" in kinds:
        medians = (
            ", or a median where a few large values would decide it" if "median" in kinds else ""
        )
        yield f"A number is the average{medians}."
    if "share" in kinds:
        yield "A percentage is the share of the rows that have that value, or a yes."
    if not all(each.column.clustered for each in profiles.columns):
        yield "A column marked * played no part in the clustering."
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


def rules_section(profiles: Profiles) -> Iterator[Block]:
    if not (rules := profiles.rules):
        return
    worst = min(min(rule.precision, rule.recall) for rule in rules)
    verdict = (
        "These rules give the very same clusters."
        if worst == 1 and len(rules) == profiles.k
        else "They come close, though some rows near a border go astray."
        if worst >= 0.75
        else "Some are rough, since no short rule can follow those clusters' borders."
    )
    yield Heading("Rules of thumb")
    yield Paragraph(f"Use these to pick out a cluster by hand or in a database query. {verdict}")
    columns = {
        "Rule": [str(rule) for rule in rules],
        "Right": [percent(rule.precision) for rule in rules],
        "Finds": [percent(rule.recall) for rule in rules],
    }
    listed = np.array([rule.cluster for rule in rules])
    caption = (
        "“Right” is the share of the rows that a rule picks that are in its cluster. “Finds” is "
        "the share of the cluster that it picks."
    )
    yield by_cluster(caption, listed, len(rules), columns)
