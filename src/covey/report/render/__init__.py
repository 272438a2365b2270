"""A document as the bytes of a file. Each format's library loads when that format is wanted."""

from collections.abc import Callable

from covey.errors import import_extra, one_of
from covey.report.document import Document

FORMATS = ("html", "pdf", "docx")


def renderer(format: str) -> Callable[[Document], bytes]:
    """The function that writes `format`. Ask before long work: a missing extra is refused here."""
    match one_of("a report's format", format, FORMATS):
        case "html":
            from covey.report.render.html import render
        case "pdf":
            import_extra("typst", "pdf")
            from covey.report.render.pdf import render
        case _:
            from covey.report.render.word import render
    return lambda document: render(document.typeset())
