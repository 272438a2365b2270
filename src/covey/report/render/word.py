"""A Word file with real headings, captions and tables, so that it can be edited and restyled."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from covey.report.blocks import Block, Bullets, Cards, Code, Heading, Paragraph, Picture, Tabular
from covey.report.render.paper import TEXT_WIDTH, is_short, panels

_INK, _SOFT, _RULE, _WASH, _ACCENT = "1F2933", "52606D", "D5D9DE", "F2F6FA", "0B5C8E"
_STYLES = {  # size, colour, space before, space after
    "Normal": (10.5, _INK, 0, 7),
    "Title": (22, _INK, 0, 6),
    "Subtitle": (10.5, _SOFT, 0, 12),
    "Heading 1": (15, _ACCENT, 18, 6),
    "Heading 2": (12, _INK, 12, 4),
    "Caption": (9, _SOFT, 6, 4),
    "Finding": (10, _INK, 0, 7),
    "Warning": (10, _INK, 0, 12),
    "Card": (9, _INK, 0, 0),
    "Note": (9, _SOFT, 4, 7),
    "Code": (7.5, _INK, 2, 8),
    "Table Text": (8.5, _INK, 1.5, 1.5),
}
_ROLES = {"body": "Normal", "finding": "Finding", "warning": "Warning", "note": "Note"}
_WASHES = {"Finding": _WASH, "Code": _WASH, "Warning": "FDF4E3"}


def render(title: str, subtitle: str, blocks: Sequence[Block]) -> bytes:
    word = _blank(title)
    word.add_paragraph(title, "Title")
    word.add_paragraph(subtitle, "Subtitle")
    for block, following in pairwise([*blocks, None]):
        match block:
            case Heading():
                heading = word.add_heading(block.text, block.level)
                heading.paragraph_format.page_break_before = block.new_page or None
            case Paragraph():
                paragraph = word.add_paragraph(block.text, _ROLES[block.role])
                introduces = block.role == "body" and isinstance(following, Tabular | Code)
                paragraph.paragraph_format.keep_with_next = introduces or None
            case Bullets():
                for item in block.items:
                    word.add_paragraph(item, "List Bullet")
            case Cards():
                _add_cards(word, block)
            case Code():
                word.add_paragraph(block.text, "Code").paragraph_format.keep_together = True
            case Picture():
                _add_picture(word, block)
            case Tabular():
                for part, widths in panels(block):
                    _add_table(word, part, widths)
    word.save(file := io.BytesIO())
    return file.getvalue()


def _element(tag: str, *children: Any, **attributes: str) -> Any:
    element = OxmlElement(f"w:{tag}", {qn(f"w:{name}"): to for name, to in attributes.items()})
    element.extend(children)
    return element


def _shading(color: str) -> Any:
    return _element("shd", val="clear", color="auto", fill=color.lstrip("#"))


def _blank(title: str) -> Any:
    word: Any = docx.Document()
    about = word.core_properties
    about.title, about.author, about.comments = title[:255], "", ""  # Word's limit
    about.created = about.modified = datetime.now(UTC)
    # python-docx's template is of Word 2010, which later versions open in "Compatibility Mode".
    (mode,) = word.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']")
    mode.set(qn("w:val"), "15")
    page = word.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = Pt(65)
    page.top_margin = page.bottom_margin = Pt(54)
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(_element("fldSimple", _element("r"), instr="PAGE"))

    for name, (size, color, before, after) in _STYLES.items():
        if name not in word.styles:
            word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = word.styles["Normal"]
        style = word.styles[name]
        if wash := _WASHES.get(name):  # the schema wants borders and shading before spacing
            sides = ("top", "left", "bottom", "right")
            line = {"val": "single", "sz": "4", "space": "4", "color": wash}
            padding = (_element(side, **line) for side in sides)
            style.element.get_or_add_pPr().extend([_element("pBdr", *padding), _shading(wash)])
        style.element._remove_rPr()  # the template's fonts would outrank ours
        style.font.name = "Courier New" if name == "Code" else "Arial"
        style.font.bold = name.startswith(("Title", "Heading"))
        style.font.size, style.font.color.rgb = Pt(size), RGBColor.from_string(color)
        style.paragraph_format.space_before = Pt(before)
        style.paragraph_format.space_after = Pt(after)
        style.paragraph_format.line_spacing = 1.0 if name in ("Code", "Table Text", "Card") else 1.1
    return word


def _add_picture(word: Any, picture: Picture) -> None:
    paragraph = word.add_paragraph()
    paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
    paragraph.paragraph_format.keep_with_next = True
    shape = paragraph.add_run().add_picture(io.BytesIO(picture.png), width=Pt(0.94 * TEXT_WIDTH))
    shape._inline.docPr.set("descr", picture.caption)
    word.add_paragraph(picture.caption, "Caption").paragraph_format.space_after = Pt(12)


def _add_cards(word: Any, cards: Cards) -> None:
    """Two abreast, each with a bar of its colour."""
    table = word.add_table(-(-len(cards.items) // 2), 2)
    for row in table.rows:
        row._tr.get_or_add_trPr().append(_element("cantSplit"))
    for at, card in enumerate(cards.items):
        cell = table.cell(*divmod(at, 2))
        bar = _element("left", val="single", sz="24", color=card.color.lstrip("#"))
        cell._tc.get_or_add_tcPr().append(_element("tcBorders", bar))
        title = cell.paragraphs[0]
        title.style, title.paragraph_format.space_before = "Card", Pt(3)
        title.add_run(card.title).bold = True
        detail = cell.add_paragraph(style="Card").add_run(card.detail)
        detail.font.color.rgb = RGBColor.from_string(_SOFT)
        for line in card.lines:
            cell.add_paragraph(line, "Card")
        cell.paragraphs[-1].paragraph_format.space_after = Pt(7)
    word.add_paragraph(style="Card")


def _add_table(word: Any, part: Tabular, widths: list[float]) -> None:
    word.add_paragraph(part.caption, "Caption").paragraph_format.keep_with_next = True
    table = word.add_table(0, len(widths))
    table.autofit = False
    # Narrower than Word's own, so that a number keeps to one line if a wider font stands in.
    margins = (_element(side, w="60", type="dxa") for side in ("left", "right"))
    table._tbl.tblPr.find(qn("w:tblLook")).addprevious(_element("tblCellMar", *margins))
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Pt(width)
    style = word.styles["Table Text"].style_id  # looked up once: python-docx does it slowly
    together = len(part.rows) if is_short(part) else 1
    for at, texts in enumerate((part.header, *part.rows), -1):
        row = table.add_row()
        flags = ("cantSplit", "tblHeader") if at < 0 else ("cantSplit",)
        row._tr.get_or_add_trPr().extend(map(_element, flags))
        for place, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
            line = _element("bottom", val="single", sz="4", color=_INK if at < 0 else _RULE)
            look = cell._tc.get_or_add_tcPr()
            look.append(_element("tcBorders", line))
            shade = part.shades[at + 1][place] if part.shades else ""
            if shade or at in part.marked:
                look.append(_shading(shade or _WASH))
            if at < 0:
                look.append(_element("vAlign", val="bottom"))
            paragraph = cell.paragraphs[0]
            paragraph._p.style = style
            if at + 1 < together:
                paragraph.paragraph_format.keep_with_next = True
            if part.numeric[place]:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            elif place and part.numeric[place - 1]:  # else the text would run on from the number
                paragraph.paragraph_format.left_indent = Pt(4)
            if place == 0 and 0 <= at < len(part.colors):
                paragraph.add_run("● ").font.color.rgb = RGBColor.from_string(part.colors[at][1:])
            paragraph.add_run(text).bold = at < 0 or at in part.marked or None
    word.add_paragraph(part.note, "Note" if part.note else "Table Text")
