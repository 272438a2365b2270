"""How the number of clusters was chosen."""

from collections.abc import Iterator

from covey.analysis import HacAnalysis, threshold_text
from covey.report.document import Block, Heading, Paragraph, Tabular
from covey.report.sections.data import notes
from covey.report.sections.finding import lowest_error_pick
from covey.report.study import Outcome
from covey.report.wording import aligned, amount, number, sentence

_FEWEST_CLUSTERS_LISTED = 10


def choice_section(outcome: Outcome) -> Iterator[Block]:
    analysis, choice = outcome.analysis, outcome.analysis.choice
    if choice is None:
        return
    tree = analysis.tree if isinstance(analysis, HacAnalysis) else None
    lowest = choice.lowest_error
    level = f", at a threshold of {threshold_text(tree, lowest.threshold)}" if tree else ""
    yield Heading("Where to cut" if tree else "How many clusters", 2)
    yield Paragraph(
        f"{sentence(choice.reason)} The rule of lowest error gives {lowest_error_pick(outcome)}"
        f"{level}, with a squared error of {amount(lowest.squared_error)}."
    )
    yield from notes(choice.notices)
    if tree is None:
        yield outcome.picture(
            "errors",
            "The error falls whenever k grows, so what counts is a bend: a k after which one more "
            "cluster gains little.",
        )
    if any(row.silhouette is not None for row in choice.table):
        yield outcome.picture(
            "scores",
            "Three scores that weigh how tight the clusters are against how far apart. The ring "
            f"marks k = {choice.shown.k:,}. All three favour round clusters.",
        )

    every = sorted(choice.table, key=lambda row: row.k)
    rows = [
        row
        for at, row in enumerate(every)
        if at < _FEWEST_CLUSTERS_LISTED or abs(row.k - choice.shown.k) <= 1 or row.k == lowest.k
    ]
    columns: dict[str, list[str]] = {"k": [f"{row.k:,}" for row in rows]}
    if tree:
        columns["Threshold"] = [threshold_text(tree, row.threshold or 0.0) for row in rows]
    columns |= {
        "Squared error": aligned([row.squared_error for row in rows]),
        "Silhouette": [_fixed(row.silhouette) for row in rows],
        "Calinski-Harabasz": aligned([row.calinski_harabasz for row in rows], 4),
        "Davies-Bouldin": [_fixed(row.davies_bouldin) for row in rows],
    }
    part = f" ({len(rows)} of {len(every):,})" * (len(rows) < len(every))
    yield Tabular.of(
        f"The {'levels' if tree else 'values of k'} tried{part}. The result is in bold.",
        list(columns),
        zip(*columns.values(), strict=True),
        marked=(at for at, row in enumerate(rows) if row.k == analysis.clustering.k),
    )


def _fixed(score: float | None) -> str:
    return f"{score:.3f}" if score is not None and abs(score) < 1000 else number(score, 4)
