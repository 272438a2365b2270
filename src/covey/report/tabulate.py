"""The tables of an analysis, which the terminal and the reports share. None draws anything."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from covey.analysis import Agreement, Analysis, threshold_text
from covey.points.arrays import Integers
from covey.report.blocks import Block, Paragraph, Tabular
from covey.report.palette import color
from covey.tables.preparing.terms import own_terms
from covey.wording import (
    coordinate_texts,
    counted,
    index_text,
    joined,
    percent,
    percents,
    shortened,
    with_same_decimals,
)

_MOST_CANDIDATES, _FIRST_CANDIDATES = 12, 7
_MOST_CLASSES_ACROSS = 12


def listed_clusters(sizes: Integers, most: int = 60) -> Integers:
    """All the clusters if they are at most `most`, or else the largest, in their own order."""
    shown = most if len(sizes) <= most else most // 3
    return np.sort(np.argsort(-sizes, kind="stable")[:shown])


def left_off(count: int, noun: str) -> str:
    return f"({counted(count, f'more {noun}')} in --json and --out)" if count else ""


def by_cluster(
    caption: str, listed: Integers, k: int, columns: Mapping[str, Sequence[object]]
) -> Tabular:
    """A row for each listed cluster of the `k`, under its number and colour."""
    return Tabular.of(
        caption,
        ["Cluster", *columns],
        zip((str(label + 1) for label in listed), *columns.values(), strict=True),
        colors=map(color, listed),
        note=left_off(k - len(listed), "cluster"),
    )


def size_columns(sizes: Integers, listed: Integers) -> dict[str, Sequence[object]]:
    shares = percents(sizes.tolist())
    return {"Rows": list(sizes[listed]), "Share": [shares[label] for label in listed]}


def errors_column(errors: Any) -> list[str]:
    """To the digits by which two programs' results are compared."""
    values = list(errors)
    largest = max(values, default=0)
    return with_same_decimals(values, 9 if largest >= 100 else 8 if largest >= 10 else 7)


def center_texts(
    analysis: Analysis, clusters: Integers | slice, most: int, least: int = 0
) -> list[list[str]]:
    """For each of the first `most` columns, the centres as people read them: "north (60%)"."""
    schema, shares, centers = analysis.data.table.schema, analysis.shares, analysis.centers
    assert centers is not None
    texts = []
    for at, (name, kind) in enumerate(zip(schema.columns[:most], schema.kinds, strict=False)):
        values = centers[clusters, at]
        if kind == "number" or (kind == "boolean" and least):
            texts.append(coordinate_texts(values, least))
        elif kind == "boolean":
            texts.append([f"{share:.0%} {schema.levels[at][1]}" for share in values])
        else:
            texts.append(
                [str(term or "") for term in own_terms(schema, centers[clusters], [at])[0]]
            )
            if shares.get(name):
                commonest = np.max(list(shares[name].values()), axis=0)[clusters]
                pairs = zip(texts[-1], commonest, strict=True)
                texts[-1] = [f"{level} ({share:.0%})" for level, share in pairs]
    return texts


def division(analysis: Analysis) -> str:
    """What the clusters are, where the rows have no gaps."""
    is_stable = analysis.choice is not None and analysis.choice.verdict == "stable"
    return "a stable division" if is_stable else "an arbitrary division"


def lowest_error_range(analysis: Analysis) -> str:
    """Where the rule of lowest error looked."""
    from covey.selection.choice import SPEC_KS

    usual = None if analysis.tree else SPEC_KS
    ks = analysis.data.options.ks or usual
    return f"k = {ks[0]:,} to {ks[-1]:,}" if ks else "all levels"


def candidates_table(analysis: Analysis) -> Tabular:
    """Of many candidates: the fewest clusters, the pick with its neighbours, the lowest error."""
    choice = analysis.choice
    assert choice is not None
    rows = every = sorted(choice.table, key=lambda row: row.k)
    if len(every) > _MOST_CANDIDATES:
        pick = next((at for at, row in enumerate(every) if row.k == choice.shown.k), 0)
        rows = [
            row
            for at, row in enumerate(every)
            if at < _FIRST_CANDIDATES or abs(at - pick) <= 1 or row.k == choice.lowest_error.k
        ]
    columns: dict[str, Sequence[object]] = {"k": [row.k for row in rows]}
    if analysis.tree:
        columns["Threshold"] = [threshold_text(analysis.tree, row.threshold or 0.0) for row in rows]
    picks = {"recommended": choice.recommended.k, "lowest error": choice.lowest_error.k}
    columns |= {
        "Squared error": errors_column(row.squared_error for row in rows),
        "Silhouette": [_score(row.silhouette, 3) for row in rows],
        "Calinski-H.": [_score(row.calinski_harabasz, 1) for row in rows],
        "Davies-B.": [_score(row.davies_bouldin, 3) for row in rows],
        "Pick": [", ".join(name for name, k in picks.items() if k == row.k) for row in rows],
    }
    noun = "level" if analysis.tree else "candidate"
    return Tabular.of(
        f"The {noun}s that were tried.",
        list(columns),
        zip(*columns.values(), strict=True),
        marked=(at for at, row in enumerate(rows) if row.k == analysis.clustering.k),
        note=left_off(len(every) - len(rows), noun),
    )


def _score(value: float | None, decimals: int) -> str:
    if value is None or np.isnan(value):
        return "-"
    return f"{value:.{decimals}f}" if abs(value) < 1e9 else f"{value:.3g}"


def cross_table(agreement: Agreement, what: str, method: str = "") -> Iterator[Block]:
    """Counts by cluster and class; or, of too many classes for that, each cluster's commonest."""
    if (counts := agreement.counts) is None:
        return
    listed, cluster = listed_clusters(counts.sum(axis=1), 30), f"{method} cluster".lstrip()
    names = [shortened(name, 30) for name in agreement.classes]
    if len(names) <= _MOST_CLASSES_ACROSS:
        caption, header = f"Rows by {cluster} (down) and {what} (across).", names
        cells = counts[listed].tolist()
    else:
        caption, header = f"The commonest {what} in each {cluster}.", ["Rows", "Commonest"]
        cells = [[counts[label].sum(), _commonest(counts[label], names)] for label in listed]
    yield Tabular.of(
        caption,
        ["Cluster", *header],
        ([str(label + 1), *row] for label, row in zip(listed, cells, strict=True)),
        colors=map(color, listed),
        note=left_off(len(counts) - len(listed), "cluster"),
    )


def purity(counts: Integers) -> str:
    """Of a table of clusters by classes, a clause on how many rows lie with their own kind."""
    right, every = int(counts.max(axis=1).sum()), int(counts.sum())
    share = percent(right / every)
    return f"{right:,} of {every:,} rows ({share}) are of their cluster's commonest class"


def _commonest(counts: Integers, names: Sequence[str]) -> str:
    """Such as "north (60%) and south (40%)"."""
    top = [at for at in np.argsort(-counts, kind="stable")[:3] if counts[at]]
    return joined(f"{names[at]} ({percent(counts[at] / counts.sum())})" for at in top)


def transfer_blocks(analysis: Analysis) -> Iterator[Block]:
    transfers, tree, sample = analysis.transfers, analysis.tree, analysis.sample_tree
    if transfers is None or tree is None or sample is None:
        return
    rules = {"Recommended": transfers.recommended, "Lowest error": transfers.lowest_error}
    yield Paragraph(
        f"Each rule chose a threshold t_f on all {tree.n:,} rows, which gives k_f clusters with "
        f"error e_f. It then chose t_s on a sample of {sample.n:,} rows; on all the rows, t_s "
        "gives k_s clusters with error e_s."
    )
    found = rules.values()
    columns: dict[str, Sequence[object]] = {
        "Rule": list(rules),
        "t_f": [threshold_text(tree, each.t_f) for each in found],
        "k_f": [each.k_f for each in found],
        "e_f": errors_column(each.e_f for each in found),
        "t_s": [threshold_text(tree, each.t_s) for each in found],
        "k_s": [each.k_s for each in found],
        "e_s": errors_column(each.e_s for each in found),
    }
    rows = zip(*columns.values(), strict=True)
    yield Tabular.of("Threshold transfer under both rules.", list(columns), rows)


def norms_table(analysis: Analysis, method: str) -> Tabular:
    comparison = analysis.comparison
    assert comparison is not None
    names = [f"p = {norm.p:g}" for norm in comparison.norms]
    return Tabular.of(
        f"The recommended and the lowest-error k of {method} under each norm, and the adjusted "
        "Rand index between the clusterings that each two norms give.",
        ["Norm", "Recommended k", "Lowest-error k", *names],
        zip(
            names,
            comparison.recommended_ks,
            comparison.lowest_error_ks,
            *(map(index_text, column) for column in comparison.agreement),
            strict=True,
        ),
    )
