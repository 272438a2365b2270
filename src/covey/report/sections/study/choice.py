"""How the number of clusters was chosen."""

from collections.abc import Iterator

from covey.analysis import threshold_text
from covey.report.blocks import Block, Heading, Paragraph
from covey.report.sections.data import notes
from covey.report.sections.study.finding import lowest_error_pick
from covey.report.study import Outcome
from covey.report.tabulate import candidates_table
from covey.wording import amount, sentence


def choice_section(outcome: Outcome) -> Iterator[Block]:
    analysis, choice = outcome.analysis, outcome.analysis.choice
    if choice is None:
        return
    tree = analysis.tree
    lowest = choice.lowest_error
    level = f", at a threshold of {threshold_text(tree, lowest.threshold)}" if tree else ""
    yield Heading("Where to cut" if tree else "How many clusters", 2)
    lead = "The recommendation is " if choice.reason[0].isdigit() else ""
    yield Paragraph(
        f"{sentence(lead + choice.reason)} The rule of lowest error gives "
        f"{lowest_error_pick(outcome)}{level}, with a squared error of "
        f"{amount(lowest.squared_error)}."
    )
    yield from notes(choice.notices)
    if tree is None:
        yield outcome.picture(
            "errors.png",
            "The error falls whenever k grows, so what counts is a bend: a k after which one more "
            "cluster gains little.",
        )
    if any(row.silhouette is not None for row in choice.table):
        yield outcome.picture(
            "scores.png",
            "Three scores that weigh how tight the clusters are against how far apart. The ring "
            f"marks k = {choice.shown.k:,}. All three favour round clusters.",
        )
    yield candidates_table(analysis)
