"""Results as lines of text: short enough to read, with the rest left to --json and --out."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from covey.analysis import Agreement, Analysis, Placement, threshold_text
from covey.analysis.cluster import Answer
from covey.points.arrays import Integers
from covey.report import tabulate
from covey.report.blocks import Block, Bullets, Code, Heading, Paragraph, Tabular
from covey.report.render.terminal import fits, lines
from covey.tables import Model
from covey.wording import amount, counted, inert, percent, shortened

if TYPE_CHECKING:
    from covey.analysis.predict import Predicted
    from covey.clustering import Clustering

_MOST_ROWS, _FIRST_ROWS = 30, 10  # a longer list is cut short
_MOST_COLUMNS = 60  # of a centre written on one line
_MOST_LEADING = 6
_MOST_NAMED, _MOST_SCORED = 200, 5000  # rows


def analysis_lines(analysis: Analysis) -> Iterator[str]:
    """From what was read, through how k was chosen, to the clusters."""
    blocks: list[Block] = [_verbatim(analysis.data.description)]
    if (merges := analysis.listed_merges) is not None:
        heading = (
            f"Merges: two clusters, then the new one (1 to {analysis.data.count} are the rows)"
        )
        blocks.append(_verbatim(heading, *(f"{a} {b} {c}" for a, b, c in merges.tolist())))
    blocks += [*_choice(analysis), _verbatim(*_headline(analysis)), *_clusters(analysis)]
    blocks += _members(analysis)
    blocks += _agreement(analysis.placement.agreement)
    blocks += tabulate.transfer_blocks(analysis)
    if analysis.comparison:
        blocks.append(tabulate.norms_table(analysis, analysis.clustering.method.name))
    return lines(blocks)


def cluster_lines(found: Answer) -> Iterator[str]:
    """The report's first page in brief, and then what was decided."""
    from covey.report.brief import opening

    blocks = list(opening(found, examples=found.analysis.data.count <= _MOST_SCORED))
    warnings = len(found.warnings)
    blocks.insert(warnings, _verbatim(found.analysis.data.description))
    if found.decisions:
        decided = tuple(map(str, found.decisions))
        blocks += [Heading("Decided, each with the flag that overrides it:"), Bullets(decided)]
    if found.command:
        blocks += [Heading("The same clusters:"), _verbatim(f"  {found.command}")]
    return lines(blocks)


def prediction_lines(model: Model, found: "Predicted") -> Iterator[str]:
    placement = found.placement
    kind = "k-means" if model.algorithm == "kmeans" else "hierarchical"
    headline = [
        f"Placed by a {kind} model, {model.distance} distance: {counted(model.k, 'cluster')}",
        f"Squared error {_plain(found.squared_error)}",
    ]
    if model.preprocessor.rescales:
        headline.append("Errors and distances are in the model's scaled units.")
    headline += _flagged(placement)
    listed = tabulate.listed_clusters(placement.sizes, _MOST_ROWS)
    columns = tabulate.size_columns(placement.sizes, listed)
    columns["When fitted"] = [percent(size / model.sizes.sum()) for size in model.sizes[listed]]
    blocks: list[Block] = [_verbatim(found.description), _verbatim(*headline)]
    blocks.append(tabulate.by_cluster("", listed, model.k, columns))
    if placement.labels is not None and found.distances is not None:
        shown = _shown(found.count)
        rows = (
            (row + 1, label + 1, _plain(distance)) if label >= 0 else (row + 1, "-", "-")
            for row, label, distance in zip(
                range(shown), placement.labels, found.distances, strict=False
            )
        )
        note = tabulate.left_off(found.count - shown, "row")
        blocks.append(Tabular.of("", ["Row", "Cluster", "Distance"], rows, note=note))
    return lines([*blocks, *_agreement(placement.agreement)])


def written_lines(folder: Path | None, paths: Sequence[Path]) -> Iterator[str]:
    if folder is None:
        return
    yield from ("", f"Wrote to {folder}:")
    for name, group in groupby(paths, lambda path: path.relative_to(folder).parts[0]):
        files = list(group)
        yield (
            f"  {name}"
            if files == [folder / name]
            else f"  {name}/ ({counted(len(files), 'file')})"
        )


def _verbatim(*texts: str) -> Code:
    """Lines that are never wrapped, so that a program can find them."""
    return Code("\n".join(map(inert, texts)), "text")


def _plain(value: float) -> str:
    return amount(value, mark="")


def _shown(count: int) -> int:
    return count if count <= _MOST_ROWS else _FIRST_ROWS


def _choice(analysis: Analysis) -> Iterator[Block]:
    if (choice := analysis.choice) is None:
        return

    def answer(clustering: "Clustering") -> str:
        parts = [f"k = {clustering.k}", f"squared error {_plain(clustering.squared_error)}"]
        if analysis.tree and clustering.threshold is not None:
            parts.insert(1, f"threshold {threshold_text(analysis.tree, clustering.threshold)}")
        return ", ".join(parts)

    yield tabulate.candidates_table(analysis)
    yield _verbatim(f"Recommended:  {answer(choice.recommended)}")
    yield Paragraph(choice.reason, "note")
    yield _verbatim(f"Lowest error: {answer(choice.lowest_error)}")
    among = tabulate.lowest_error_range(analysis)
    yield Paragraph(f"Over {among}. This rule always favours the most clusters.", "note")


def _headline(analysis: Analysis) -> Iterator[str]:
    clustering, prepared = analysis.clustering, analysis.data.preprocessor
    method = clustering.method.name.capitalize() if analysis.tree else clustering.method.name
    clusters = counted(clustering.k, "cluster") + analysis.ending
    error = _plain(clustering.squared_error)
    if analysis.data.weights is not None:
        error += ", weighted"
    yield f"{method}, {clustering.distance} distance: {clusters}"
    yield f"Squared error {error}"
    yield from map(str, prepared.decisions)
    if prepared.rescales:
        what = "Errors" if analysis.algorithm == "kmeans" else "Errors and thresholds"
        yield f"{what} are in scaled units, centres in the file's."
    yield from _flagged(analysis.placement)
    if analysis.arbitrary and analysis.clustering.k > 1:
        yield f"No gaps were found, so this is {tabulate.division(analysis)}."


def _flagged(placement: Placement) -> list[str]:
    count = placement.outliers
    return [f"{counted(count, 'row')} with outlying values; --out flags them."] if count else []


def _clusters(analysis: Analysis) -> Iterator[Block]:
    """Each cluster's size and error, with its centre beside them where that fits."""
    clustering, centers, names = analysis.clustering, analysis.centers, analysis.data.table.columns
    listed = tabulate.listed_clusters(analysis.placement.sizes, _MOST_ROWS)
    columns = tabulate.size_columns(analysis.placement.sizes, listed)
    columns["Squared error"] = tabulate.errors_column(clustering.cluster_errors[listed])
    table = tabulate.by_cluster("", listed, clustering.k, columns)
    if centers is None:
        yield table
        return
    if analysis.data.table.sparse:
        leading = clustering.leading_columns(_MOST_LEADING)
        lists = (f"Cluster {at + 1}: {', '.join(names[i] for i in leading[at])}" for at in listed)
        yield from (table, _verbatim("Leading columns", *lists))
        return
    narrow = len(names) <= _MOST_COLUMNS
    if not narrow and (topics := _topics(analysis, listed)):
        yield from (table, _verbatim("What each is about", *topics))
        return
    if narrow and analysis.from_given_starts:
        # A run from given starts is checked against a textbook's, so it is written that way.
        texts = tabulate.center_texts(analysis, slice(None), _MOST_COLUMNS, least=4)
        rows = (
            f"Cluster {at}: {','.join(row)}" for at, row in enumerate(zip(*texts, strict=True), 1)
        )
        yield from (table, _verbatim("Centroids", *rows))
        return
    texts = tabulate.center_texts(analysis, listed, _MOST_COLUMNS)
    wide = table.beside(names[:_MOST_COLUMNS], texts)
    yield from (
        [wide] if narrow and fits(wide) else [table, _centers_by_column(names, listed, texts)]
    )


def _topics(analysis: Analysis, listed: Integers) -> list[str]:
    """Of embeddings, whose centres tell a reader less than the texts or ids beside them."""
    from covey.profiles import describe
    from covey.profiles.topics import coordinates

    table, labels = analysis.data.table, analysis.placement.labels
    if labels is None or not analysis.data.whole or not (table.carried and coordinates(table)):
        return []
    names = describe(table, labels, analysis.clustering.k).names
    return [f"Cluster {at + 1}: {names[at]}" for at in listed]


def _centers_by_column(names: Sequence[str], listed: Integers, texts: list[list[str]]) -> Tabular:
    shown = _shown(len(names))
    return Tabular.of(
        "",
        ["Centre of", *(str(label + 1) for label in listed)],
        ([names[at], *texts[at]] for at in range(shown)),
        note=tabulate.left_off(len(names) - shown, "row"),
    )


def _members(analysis: Analysis) -> Iterator[Block]:
    """Every name, in a small table whose rows have names."""
    data, labels = analysis.data, analysis.placement.labels
    is_named = data.table.carried.get(data.table.id_column or "") == "name"
    is_small = data.count <= _MOST_NAMED and analysis.clustering.k <= _MOST_ROWS
    if is_named and is_small and labels is not None and (names := data.row_names):
        members: list[list[str]] = [[] for _ in analysis.placement.sizes]
        for name, label in zip(names, labels.tolist(), strict=True):
            if label >= 0:
                members[label].append(shortened(name, 40))
        lists = (f"{label}: {', '.join(own)}" for label, own in enumerate(members, 1))
        yield from (Heading("Who is in each cluster"), Bullets(tuple(lists)))


def _agreement(agreement: Agreement | None) -> Iterator[Block]:
    if agreement is not None:
        index = f"{agreement.adjusted_rand:.4f}"
        yield _verbatim(f"Against {agreement.column}: adjusted Rand index {index}")
        yield from tabulate.cross_table(agreement, agreement.column)
