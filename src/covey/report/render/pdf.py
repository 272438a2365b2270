"""PDF through Typst. Text reaches the fixed template as JSON strings, so none of it is markup."""

import json
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import typst

from covey.report.document import Document, Picture, Tabular
from covey.report.render.paper import panels


def render(document: Document) -> bytes:
    with TemporaryDirectory(prefix="covey-") as name:
        folder = Path(name)
        blocks: list[dict[str, object]] = []
        for at, block in enumerate(document.blocks):
            kind = {"kind": type(block).__name__}
            if isinstance(block, Picture):
                (folder / f"{at}.png").write_bytes(block.png)
                blocks.append({**kind, "caption": block.caption, "file": f"{at}.png"})
            elif isinstance(block, Tabular):
                blocks += [{**kind, **vars(part), "widths": each} for part, each in panels(block)]
            else:
                blocks.append({**kind, **vars(block)})
        content = {"title": document.title, "subtitle": document.subtitle, "blocks": blocks}
        (folder / "report.json").write_text(json.dumps(content))
        template = folder / "pages.typ"
        template.write_bytes(files(__package__).joinpath(template.name).read_bytes())
        return bytes(typst.compile(str(template)))
