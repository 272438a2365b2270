"""A report's text. Each section is a function from results to blocks.

`answer.py` puts the default report together, and `study/` the study of both methods.
"""

from collections.abc import Iterator

from covey.report.blocks import Block
from covey.report.document import Document
from covey.report.request import Request
from covey.report.sections.answer import answer_blocks
from covey.report.sections.method import code_section, reproduction
from covey.report.sections.study import study_blocks
from covey.report.study import Study
from covey.version import __version__
from covey.wording import counted


def compose(study: Study, request: Request, output: str) -> Document:
    data = study.data
    facts = [counted(data.count, "row")]
    if not data.options.precomputed:
        facts.append(counted(len(data.table.columns), "column"))
    if not study.found:
        facts.append(f"{data.options.distance} distance")
    return Document(
        request.contents.title or f"Clusters in {data.table.name}",
        (*_body(study, request, output), *(code_section() if request.contents.code else ())),
        " · ".join([*facts, f"covey {__version__}"]),
    )


def _body(study: Study, request: Request, output: str) -> Iterator[Block]:
    if study.found:
        yield from answer_blocks(study.found, *study.outcomes)
        yield from reproduction(request, output)
    else:
        yield from study_blocks(study, request, output)
