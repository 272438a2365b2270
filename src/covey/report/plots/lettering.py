"""Users' names in a plot: never read as TeX, never too long, and in a font that has them."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from matplotlib import font_manager

from covey.report.plots.style import SMALL
from covey.wording import printable, shortened

_USUAL = "DejaVu Sans"  # comes with Matplotlib


def lettered(names: Iterable[object], most: int) -> tuple[list[str], dict[str, Any]]:
    """Names about `most` letters wide at most, and the text properties to draw them with."""
    texts = [_fitted(printable(str(name)), most) for name in names]
    families, absent = [_USUAL], set("".join(texts))
    absent -= _covered(_USUAL, absent)
    for family in _installed() if absent else ():
        if found := _covered(family, absent):
            families.append(family)
            absent -= found
            if not absent:
                break
    boxes = dict.fromkeys(map(ord, absent), "□")
    properties = {"fontfamily": families, "parse_math": False, "usetex": False}
    return [text.translate(boxes) for text in texts], properties


def legend_texts(names: Iterable[object], most: int) -> tuple[list[str], dict[str, Any]]:
    """As `lettered`, with a legend's `prop`. That holds only a font, so TeX's mark is escaped."""
    texts, properties = lettered(names, most)
    font = {"family": properties["fontfamily"], "size": SMALL}
    return [text.replace("$", r"\$") for text in texts], font


def _fitted(text: str, most: int) -> str:
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return shortened(text, max(4, most * len(text) // max(1, len(text) + wide)))


def _covered(family: str, letters: set[str]) -> set[str]:
    with suppress(OSError, RuntimeError):  # a font that was removed, or that FreeType cannot open
        font = font_manager.get_font(_installed()[family])
        return {letter for letter in letters if font.get_char_index(ord(letter))}
    return set()


@cache
def _installed() -> dict[str, str]:
    """Each family's regular face, sans-serif first, without the fonts that only draw symbols."""
    faces = sorted(
        font_manager.fontManager.ttflist, key=lambda face: ("Sans" not in face.name, face.name)
    )
    return {
        face.name: face.fname
        for face in faces
        if (face.style, face.weight, face.stretch) == ("normal", 400, "normal")
        and not face.name.startswith(("Last Resort", "cm", "STIX"))
    }
