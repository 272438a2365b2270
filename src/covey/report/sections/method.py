"""How the results were computed, and how to compute them again."""

import inspect
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from covey import textbook
from covey.analysis.cluster import Answer
from covey.report.blocks import Block, Bullets, Code, Heading, Paragraph, Tabular
from covey.report.request import Request
from covey.report.study import Study
from covey.version import __version__

_NAMES_FILE, _MOST_SPELLED = "column_names.txt", 40


def method_section(study: Study, request: Request, output: str) -> Iterator[Block]:
    options, table = study.data.options, study.data.table
    steps = [options.distance.description]
    if not options.precomputed:
        scaling = "were scaled first" if study.data.preprocessor.rescales else "were not scaled"
        steps[0] += f" The columns {scaling}."
    steps.append(
        "The squared error is the sum, over the fitted rows, of the squared distance from each "
        "row to its cluster's centre."
        if options.distance.has_centers
        else "A cluster's squared error is the sum of its pairs' squared distances, over its size."
    )
    if table.weights_column:
        steps[-1] += f" Each row counts as its value of “{table.weights_column}”."
    steps += [outcome.analysis.clustering.method.description for outcome in study.outcomes]
    if repeats := [outcome.stability.repeats for outcome in study.outcomes if outcome.stability]:
        steps.append(
            "Stability is a cluster's mean Jaccard overlap with its best match, over "
            f"{repeats[0]} fresh clusterings of a random part of the rows."
        )
    if len(study.outcomes) > 1 or table.label or len(options.norms) > 1:
        steps.append(
            "The adjusted Rand index compares two groupings pair by pair: it is 1 where they are "
            "the same, and near 0 where they agree only by chance."
        )
    yield Heading("Method")
    yield Bullets(tuple(steps))
    yield from reproduction(request, output)


def reproduction(request: Request, output: str) -> Iterator[Block]:
    """With the files' names, since a path may tell too much."""
    by_name, name = request.moved(lambda file: Path(file).name), Path(output).name
    if are_many := _are_many(request.read.column_names):
        by_name = replace(by_name, read=replace(by_name.read, column_names=_NAMES_FILE))
    how = "Python" if request.file is None else "command, in the data's folder,"
    yield Paragraph(
        f"With covey {__version__}, this {how} reproduces the report. Its random choices "
        f"follow from the seed {request.options.seed}."
    )
    if request.file is None:
        yield Code(f"covey.{by_name.call('data')}.save({name!r})")
    else:
        yield Code(by_name.command(name), "console")
    if are_many:
        yield Paragraph(f"{_NAMES_FILE} stands for a file of the columns' names.", "note")


def _are_many(names: object) -> bool:
    """Whether they are a list that would fill pages, as a vocabulary does."""
    return isinstance(names, tuple) and len(names) > _MOST_SPELLED


def code_section() -> Iterator[Block]:
    """The four steps of `covey.textbook`, and the distance that they call."""
    yield Heading("The code")
    yield Paragraph(
        "k-means repeats assignCluster and getCentroid. Single linkage repeats merge_cluster and "
        "update_distance. They are shown as covey.textbook has them, in plain NumPy (np)."
    )
    steps = (textbook.assignCluster, textbook.getCentroid)
    merging = (textbook.merge_cluster, textbook.update_distance)
    for function in (*steps, *merging, textbook.distance_matrix):
        yield Code(inspect.getsource(function))


def decisions_section(found: Answer) -> Iterator[Block]:
    method = found.analysis.clustering.method
    yield Heading("Method")
    if found.decisions:
        rows = ([decision.what, decision.flag] for decision in found.decisions)
        yield Tabular.of("What covey decided.", ["Decision", "To decide otherwise"], rows)
    yield Paragraph(f"{method.distance.description} {method.description}")
    if found.files:
        if _are_many(found.keywords.get("column_names")):
            found = replace(found, keywords=found.keywords | {"column_names": _NAMES_FILE})
        yield Paragraph("This command gives the same clusters, with every decision spelled out.")
        yield Code(found.command_with(lambda file: Path(file).name), "console")
