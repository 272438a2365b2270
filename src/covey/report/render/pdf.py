"""PDF through Typst. Text reaches the fixed template as JSON strings, so none of it is markup."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from importlib.resources import files

import typst

from covey.abort import scratch_folder
from covey.report.blocks import Block, Picture, Tabular
from covey.report.render.paper import is_short, panels


def render(title: str, subtitle: str, blocks: Sequence[Block]) -> bytes:
    with scratch_folder() as folder:
        parts: list[dict[str, object]] = []
        for at, block in enumerate(blocks):
            kind = {"kind": type(block).__name__}
            if isinstance(block, Picture):
                (folder / f"{at}.png").write_bytes(block.png)
                parts.append({**kind, "caption": block.caption, "file": f"{at}.png"})
            elif isinstance(block, Tabular):
                for part, widths in panels(block):
                    parts.append({**kind, **vars(part), "widths": widths, "short": is_short(part)})
            else:
                parts.append({**kind, **asdict(block)})
        content = {"title": title, "subtitle": subtitle, "blocks": parts}
        (folder / "report.json").write_text(json.dumps(content))
        template = folder / "pages.typ"
        template.write_bytes(files(__package__).joinpath(template.name).read_bytes())
        return bytes(typst.compile(str(template)))
