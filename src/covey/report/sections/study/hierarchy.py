"""The tree itself: its picture, its merges, and a sample's threshold."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from covey.analysis import HacAnalysis
from covey.errors import TooLarge
from covey.report.blocks import Block, Heading, Paragraph, Tabular
from covey.report.sections.pictures import heat_map
from covey.report.study import Outcome
from covey.report.tabulate import transfer_blocks
from covey.wording import counted, number, shortened

_MOST_MERGES, _MOST_MERGES_ASKED_FOR, _LAST_MERGES = 200, 2000, 25


def tree_section(outcome: Outcome) -> Iterator[Block]:
    yield Heading("The tree", 2)
    yield outcome.picture(
        "dendrogram.png",
        "The dendrogram. Two branches join at the distance at which they merged, and the numbered "
        "bars are the clusters of the cut.",
    )
    yield from heat_map(outcome)
    yield outcome.picture(
        "merge_errors.png",
        "The squared error as the tree is built. A jump is a merge of two groups that lie apart.",
    )


def merges_section(analysis: HacAnalysis) -> Iterator[Block]:
    tree, count, names = analysis.tree, analysis.data.count, analysis.data.row_names
    if (total := tree.n - 1) == 0:
        return
    most = _MOST_MERGES_ASKED_FOR if analysis.method.merges else _MOST_MERGES
    first = 0 if total <= most else total - (most if analysis.method.merges else _LAST_MERGES)
    a, b, new = analysis.merges[first:].T.tolist()

    def named(cluster: int) -> str:
        name = names[cluster - 1] if names and cluster <= count else str(cluster)
        return name if name == str(cluster) else f"{cluster} ({shortened(name, 22)})"

    columns: dict[str, Iterable[object]] = {
        "Step": [f"{step + 1:,}" for step in range(first, total)],
        "Cluster": map(named, a),
        "With": map(named, b),
        "Becomes": map(str, new),
        "Distance": tree.heights[first:],
        "Rows": tree.merge_sizes[first:],
    }
    with suppress(TooLarge):
        columns["Squared error"] = tree.squared_errors[first + 1 :]
    yield Heading("The order of merging")
    fitted = f" Only the {tree.n:,} rows that were fitted take part." if tree.n < count else ""
    yield Paragraph(
        f"The rows are clusters 1 to {count:,}, in the file's order, and each merge makes a "
        "cluster with the next number. The error is that of all the clusters after the merge."
        + fitted
    )
    caption = f"All {counted(total, 'merge')}."
    if first:
        caption = f"The last {total - first:,} of {total:,} merges; --out writes them all."
    yield Tabular.of(caption, list(columns), zip(*columns.values(), strict=True))


def transfer_section(analysis: HacAnalysis) -> Iterator[Block]:
    transfers, tree, sample = analysis.transfers, analysis.tree, analysis.sample_tree
    if transfers is None or sample is None:
        return
    rules = {"Recommended": transfers.recommended, "Lowest error": transfers.lowest_error}
    yield Heading("A sample's threshold on all the rows")
    yield from transfer_blocks(analysis)
    verdicts = [
        f"Under the {rule.lower()} rule the sample's threshold gives "
        + (
            f"the same {counted(each.k_f, 'cluster')}."
            if each.k_s == each.k_f
            else f"{counted(each.k_s, 'cluster')} in place of {each.k_f:,}."
        )
        for rule, each in rules.items()
    ]
    medians = (number(float(np.median(each.heights)), 3) for each in (sample, tree))
    if min(sample.n, tree.n) > 1:
        verdicts.append(
            "The median merge distance is {} in the sample and {} in all the rows.".format(*medians)
        )
    yield Paragraph(" ".join([*verdicts, *transfers.notices]))
