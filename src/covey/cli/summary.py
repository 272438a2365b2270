"""Results as lines of text: short enough to read, with the rest left to --json and --out."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from covey.analysis import (
    Agreement,
    Analysis,
    HacAnalysis,
    KMeansAnalysis,
    coordinate_texts,
    number_text,
    threshold_text,
)
from covey.cli.choices import choice_lines, comparison_lines, transfer_lines
from covey.cli.columns import aligned, wrapped
from covey.tables import Model
from covey.tables.grid import counted

if TYPE_CHECKING:
    from covey.analysis.prediction import Predicted

_MOST_ROWS = 20
_MOST_COLUMNS = 60  # more than any terminal fits


def analysis_lines(analysis: Analysis) -> Iterator[str]:
    """Paragraphs from what was read, through how k was chosen, to the clusters."""
    tree = analysis if isinstance(analysis, HacAnalysis) else None
    yield from wrapped(analysis.data.description)
    for paragraph in (
        _merge_lines(tree) if tree else (),
        choice_lines(analysis),
        _cluster_lines(analysis),
        _agreement_lines(analysis.placement.agreement),
        transfer_lines(tree) if tree else (),
        comparison_lines(analysis),
    ):
        for at, line in enumerate(paragraph):
            yield from ("", line) if at == 0 else (line,)


def prediction_lines(model: Model, found: "Predicted") -> Iterator[str]:
    placement = found.placement
    kind = "k-means" if model.algorithm == "kmeans" else "hierarchical"
    yield from wrapped(found.description)
    yield ""
    yield f"Placed by a {kind} model, {model.norm} distance: {counted(model.k, 'cluster')}"
    yield f"Squared error {number_text(found.squared_error)}"
    if model.scaling:
        yield f"With {model.scaling.method} scaling: errors and distances are in scaled units."
    yield ""
    total, fitted = max(placement.sizes.sum(), 1), model.sizes.sum()
    rows = [
        (number, f"{size:,}", f"{size / total:.1%}", f"{before / fitted:.1%}")
        for number, size, before in zip(
            _numbers(model.k), placement.sizes, model.sizes, strict=False
        )
    ]
    yield from aligned(["cluster", "rows", "share", "when fitted"], rows)
    yield from _more(model.k, "cluster")
    if placement.labels is not None and found.distances is not None:
        first = [
            (number, label + 1, number_text(distance)) if label >= 0 else (number, "-", "-")
            for number, label, distance in zip(
                _numbers(found.count), placement.labels, found.distances, strict=False
            )
        ]
        yield ""
        yield from aligned(["row", "cluster", "distance"], first)
        yield from _more(found.count, "row")
    if placement.agreement:
        yield from ("", *_agreement_lines(placement.agreement))


def written_lines(folder: Path | None, paths: Sequence[Path]) -> Iterator[str]:
    if folder is None:
        return
    yield from ("", f"Wrote to {folder}:")
    for name, group in groupby(paths, lambda path: path.relative_to(folder).parts[0]):
        files = list(group)
        yield f"  {name}" + f"/ ({counted(len(files), 'file')})" * (files != [folder / name])


def _numbers(count: int) -> range:
    return range(1, min(count, _MOST_ROWS) + 1)


def _more(count: int, noun: str) -> Iterator[str]:
    if count > _MOST_ROWS:
        yield f"  ({counted(count - _MOST_ROWS, f'more {noun}')} in --json and --out)"


def _headline(analysis: Analysis) -> Iterator[str]:
    clustering, scaling = analysis.clustering, analysis.data.scaling
    clusters = counted(clustering.k, "cluster")
    if isinstance(analysis, KMeansAnalysis):
        fit = analysis.clustering
        method = "k-medians" if fit.center == "median" else "k-means"
        rounds = counted(fit.iterations, "round")
        if analysis.method.init or not fit.converged:
            clusters += f", {'converged in' if fit.converged else 'stopped after'} {rounds}"
    else:
        assert isinstance(analysis, HacAnalysis)
        method = f"{analysis.tree.linkage.capitalize()} linkage"
        clusters += f" at threshold {threshold_text(analysis.tree, analysis.clustering.threshold)}"
    yield f"{method}, {clustering.norm} distance: {clusters}"
    weighted = analysis.data.weights is not None and analysis.algorithm == "kmeans"
    yield f"Squared error {number_text(clustering.squared_error)}{', weighted' * weighted}"
    if scaling:
        what = "errors" if analysis.algorithm == "kmeans" else "errors and thresholds"
        yield f"With {scaling.method} scaling: {what} are in scaled units, centres in the file's."
    if analysis.arbitrary:
        yield "No clusters were found, so this is an arbitrary division."


def _cluster_lines(analysis: Analysis) -> Iterator[str]:
    clustering, centers = analysis.clustering, analysis.centers
    yield from (*_headline(analysis), "")
    header = ["cluster", "rows", "squared error"]
    table: list[Sequence[object]] = [
        _numbers(clustering.k),
        [f"{size:,}" for size in analysis.placement.sizes[:_MOST_ROWS]],
        [number_text(error) for error in clustering.cluster_errors[:_MOST_ROWS]],
    ]
    # A run from given starts is checked against a textbook's, so its centres are written that way.
    textbook = (
        isinstance(analysis, KMeansAnalysis)
        and analysis.method.init is not None
        and len(analysis.data.table.columns) <= _MOST_COLUMNS
    )
    if centers is not None and not textbook:
        header += analysis.data.table.columns
        table += [coordinate_texts(column) for column in centers[:_MOST_ROWS].T]
    yield from aligned(header, zip(*table, strict=True), keep=4)
    yield from _more(clustering.k, "cluster")
    if centers is not None and textbook:
        yield from ("", "Centroids")
        texts = [coordinate_texts(column, least=4) for column in centers.T]
        for number, center in enumerate(zip(*texts, strict=True), 1):
            yield f"Cluster {number}: {','.join(center)}"


def _agreement_lines(agreement: Agreement | None) -> Iterator[str]:
    if agreement is None:
        return
    yield f"Against {agreement.column}: adjusted Rand index {agreement.adjusted_rand:.4f}"
    if agreement.counts is not None and max(agreement.counts.shape) <= _MOST_ROWS:
        rows = [
            (number, *(f"{count:,}" for count in counts))
            for number, counts in enumerate(agreement.counts, 1)
        ]
        yield from ("", *aligned(["cluster", *agreement.classes], rows, keep=2))


def _merge_lines(analysis: HacAnalysis) -> Iterator[str]:
    if analysis.method.merges:
        yield f"Merges: two clusters, then the new one (1 to {analysis.data.count} are the rows)"
        yield from (f"{a} {b} {new}" for a, b, new in analysis.merges.tolist())
