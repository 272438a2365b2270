"""Text in aligned columns, cut to fit the terminal."""

import shutil
import textwrap
from collections.abc import Iterable, Sequence

from covey.cli.terminal import inert

_GAP = 2
_LONGEST_CELL = 24
_WIDEST_PROSE = 100


def fits(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bool:
    return sum(_widths(_cells(header, rows))) <= _room()


def aligned(
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    marks: Sequence[str] = (),
    keep: int = 8,
) -> list[str]:
    """An indented table, with a mark after some rows. Columns past `keep` go if they do not fit."""
    cells = _cells(header, rows)
    widths = _widths(cells)
    shown, total, room = len(widths), sum(widths), _room()
    while shown > keep and total > room:
        shown -= 1
        total -= widths[shown]
    lines = [
        "".join(
            " " * (width - _width(cell)) + cell
            for cell, width in zip(row[:shown], widths, strict=False)
        )
        for row in cells
    ]
    for at, mark in enumerate(marks, 1):
        lines[at] += f"  <- {mark}" * bool(mark)
    if hidden := len(widths) - shown:
        lines.append(f"  ({hidden:,} more column{'s' * (hidden > 1)} in --json and --out)")
    return [line.rstrip() for line in lines]


def wrapped(text: str, indent: str = "") -> list[str]:
    width = min(_WIDEST_PROSE, _room())
    return textwrap.wrap(
        inert(text),
        max(width, 40),
        initial_indent=indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _room() -> int:
    return shutil.get_terminal_size((120, 24)).columns


def _cells(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[list[str]]:
    return [[_shortened(inert(str(cell))) for cell in row] for row in (header, *rows)]


def _widths(cells: list[list[str]]) -> list[int]:
    return [max(map(_width, column)) + _GAP for column in zip(*cells, strict=True)]


def _shortened(text: str) -> str:
    """The middle goes, since long names often differ at the end."""
    return text if len(text) <= _LONGEST_CELL else f"{text[:14]}..{text[-8:]}"


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
