"""The first page of a report, without its picture. The terminal prints the same blocks."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from covey.analysis import Agreement
from covey.analysis.cluster import Answer
from covey.profiles import Profiles, Statistic
from covey.report.blocks import Block, Card, Cards, Paragraph
from covey.report.palette import color
from covey.report.tabulate import by_cluster, listed_clusters, size_columns
from covey.wording import counted, index_text, joined, percents, sentence, shortened

_WORTH_SAYING = 0.05  # the least strength of a column that is said to differ
_MOST_SHARES = 2
_MEANINGS = {
    "separate": "So they are real groups, and not just a convenient division.",
    "stable": "So they are a dependable division, though a row near a border could go either way.",
}


def opening(found: Answer, examples: bool = True) -> Iterator[Block]:
    """Any warning, the verdict, what divides the clusters, and a card for each.

    `examples` names typical rows, for which every row must be scored.
    """
    yield from (Paragraph(sentence(warning), "warning") for warning in found.warnings)
    yield from (Paragraph(text, "finding") for text in finding(found))
    if found.profiles:
        yield cards(found.profiles, _typical_names(found) if examples else {})
    else:
        listed = listed_clusters(found.sizes)
        yield by_cluster("The clusters.", listed, found.k, size_columns(found.sizes, listed))


def finding(found: Answer) -> Iterator[str]:
    """The opening paragraphs."""
    rows = counted(len(found.labels), "row")
    lead = f"The {rows} fall into " if found.reason[0].isdigit() else ""
    yield f"{lead}{found.reason} {_MEANINGS.get(found.verdict, '') if found.k > 1 else ''}".rstrip()
    if found.profiles and found.k > 1:
        for sentences in (_differences(found.profiles), _outcomes(found)):
            if text := " ".join(sentences):
                yield text


def _typical_names(found: Answer) -> dict[int, str]:
    """Two for each cluster, where the rows have names and not just ids or addresses."""
    data = found.analysis.data
    if found.profiles and found.profiles.coordinates:  # their figures are typical rows
        return {}
    names, column = data.row_names, data.table.id_column
    if not (names and column) or data.table.carried[column] != "name" or "@" in names[0]:
        return {}
    return {
        label: joined(_example(names[row]) for row in rows if names[row])
        for label, rows in enumerate(found.row_scores.exemplars(2))
    }


def _example(name: str) -> str:
    """A sentence needs quotes."""
    return f"“{shortened(name, 40)}”" if name.count(" ") > 2 else shortened(name, 30)


def cards(profiles: Profiles, examples: Mapping[int, str]) -> Cards:
    """Every cluster of up to 60, with fewer figures each where there are many."""
    figures = 4 if profiles.k <= 4 else 3 if profiles.k <= 12 else 2
    shares = percents(profiles.sizes.tolist())

    def card(label: int) -> Card:
        size = f"{counted(profiles.sizes[label], 'row')} ({shares[label]})"
        return Card(
            f"{label + 1}. {profiles.names[label]}",
            f"{size}, such as {examples[label]}" if examples.get(label) else size,
            tuple(profiles.key_figures(label, figures)) if profiles.k > 1 else (),
            color(label),
        )

    return Cards(tuple(map(card, listed_clusters(profiles.sizes).tolist())))


def _differences(profiles: Profiles) -> Iterator[str]:
    if profiles.topics:
        yield _naming(profiles)
        return
    if profiles.levels is not None:
        yield (
            "The clusters differ in level, and hardly in pattern: one that is high in some column "
            "is high in nearly all. To group the rows by their pattern, use --metric correlation; "
            "to group the columns, use --transpose."
        )
        return
    telling = [
        each
        for each in profiles.distinct_columns
        if each.strength >= _WORTH_SAYING and each.column.role != "label"
    ]
    if leading := [shortened(each.column.name, 40) for each in telling if each.column.clustered]:
        most = "most " if len(profiles.columns) > len(leading[:3]) else ""
        yield f"The clusters differ {most}in {joined(leading[:3])}."
    elif profiles.columns:
        yield "No one column sets them apart on average, so look to their shapes."
    shares = [
        f"{shortened(first.column.name, 40)} is {_quoted(first.level)} for {_gap(first)}"
        for each in telling
        if (first := each.statistics[0]).kind == "share" and not each.column.is_outcome
    ]
    if shares:
        yield f"Among the categories, {', and '.join(shares[:_MOST_SHARES])}."


def _naming(profiles: Profiles) -> str:
    """How the clusters of embeddings or sparse rows come by their names."""
    if not profiles.coordinates:
        is_unnamed = all(re.fullmatch(r"column\d+", each.column.name) for each in profiles.columns)
        hint = " To see words in place of numbers, give --column-names." if is_unnamed else ""
        return f"Each is named by the columns that it has most in excess.{hint}"
    if profiles.texts is not None:
        return "Each is named by the words that set its texts apart, and shown by typical texts."
    return (
        "The columns are coordinates that mean little one by one, so each cluster is shown by its "
        "most typical rows. With a column of text beside them, it would be named by its words."
    )


def _outcomes(found: Answer) -> Iterator[str]:
    """What the clusters have to do with an outcome such as churn, or with known classes."""
    assert found.profiles is not None
    outcomes = [each for each in found.profiles.columns if each.column.is_outcome][:2]
    for outcome in outcomes:
        name, share = shortened(outcome.column.name, 40), outcome.statistics[0]
        unused = "" if outcome.column.clustered else ", which played no part in the clustering,"
        yield f"The rate of “{name}”{unused} is {_gap(share, 'in')} ({share.text()} overall)."
    known = found.analysis.placement.agreement
    if known and not any(each.column.role == "label" for each in outcomes):
        yield against_classes([("the clusters agree", known)])


def _quoted(level: str | None) -> str:
    return f"“{shortened(level or 'yes', 32)}”"


def _gap(statistic: Statistic, link: str = "of") -> str:
    """Such as "89% of cluster 1 against 4% of cluster 2"."""
    ends = int(np.nanargmax(statistic.values)), int(np.nanargmin(statistic.values))
    if statistic.text(ends[0]) == statistic.text(ends[1]):
        return f"{statistic.text(ends[0])} {link} every cluster"
    return " against ".join(f"{statistic.text(at)} {link} cluster {at + 1}" for at in ends)


def likeness(adjusted_rand: float) -> str:
    """An adjusted Rand index in words, to follow "agree"."""
    steps = {1: "exactly", 0.9: "almost exactly", 0.65: "well", 0.3: "in part", 0.05: "only weakly"}
    words = (word for least, word in steps.items() if adjusted_rand >= least)
    return next(words, "no better than chance")


def against_classes(agreements: Sequence[tuple[str, Agreement]]) -> str:
    """Each comes after its subject and verb, such as "k-means agrees"."""
    if not agreements:
        return ""
    known = agreements[0][1]
    verdicts = (
        f"{subject} {likeness(each.adjusted_rand)} "
        f"({'adjusted Rand index ' if each is known else ''}{index_text(each.adjusted_rand)})"
        for subject, each in agreements
    )
    return sentence(
        f"{joined(verdicts)} with the {counted(len(known.classes), 'class', 'classes')} in the "
        f"column “{shortened(known.column, 40)}”, which played no part in the clustering"
    )
