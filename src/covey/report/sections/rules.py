"""Short conditions that pick out each cluster."""

from collections.abc import Iterator

import numpy as np

from covey.profiles import Profiles
from covey.report.blocks import Block, Heading, Paragraph
from covey.report.tabulate import by_cluster
from covey.wording import percent

_CLOSE, _USELESS = 0.75, 0.6  # the lesser of a rule's precision and recall


def rules_section(profiles: Profiles) -> Iterator[Block]:
    if not (rules := profiles.rules):
        return
    marks = [min(rule.precision, rule.recall) for rule in rules]
    yield Heading("Rules of thumb")
    if max(marks) < _USELESS:
        yield Paragraph(
            "No short rule picks out these clusters. To place new rows, write the model with --out "
            "and give it to covey predict."
        )
        return
    if min(marks) == 1 and len(rules) == profiles.k:
        verdict = "They give the very same clusters."
    elif min(marks) >= _CLOSE:
        verdict = "They come close, though some rows near a border go astray."
    else:
        verdict = "Some are rough, since no short rule can follow those clusters' borders."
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
