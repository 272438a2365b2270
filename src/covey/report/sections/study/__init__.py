"""The study of k-means and a hierarchy on the numbers as they are."""

from collections.abc import Iterator

from covey.report.blocks import Block, Heading, Paragraph
from covey.report.request import Request
from covey.report.sections.data import data_section, notes
from covey.report.sections.method import method_section
from covey.report.sections.study.choice import choice_section
from covey.report.sections.study.clusters import clusters_section
from covey.report.sections.study.comparison import comparison_section, norms_section
from covey.report.sections.study.finding import finding
from covey.report.sections.study.hierarchy import merges_section, transfer_section, tree_section
from covey.report.study import Study


def study_blocks(study: Study, request: Request, output: str) -> Iterator[Block]:
    yield from (Paragraph(text, "finding") for text in finding(study))
    yield from data_section(study.data)
    told = [decision.what for decision in study.data.preprocessor.decisions]
    if study.data.preprocessor.rescales:
        told.append("Centres are in the original units, and errors and distances in scaled ones")
    yield from notes((*told, *study.data.notices))
    for outcome in study.outcomes:
        is_tree = outcome.analysis is study.hac
        yield Heading(f"Hierarchical clustering, by {outcome.name}" if is_tree else "k-means")
        yield from clusters_section(study, outcome)
        if is_tree:
            yield from tree_section(outcome)
        yield from choice_section(outcome)
    yield from comparison_section(study)
    yield from norms_section(study)
    if study.hac:
        yield from transfer_section(study.hac)
    yield from method_section(study, request, output)
    if study.hac:
        yield from merges_section(study.hac)
