"""What a report says, apart from how any format shows it. All text here is plain text."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from covey.errors import CoveyError
from covey.wording import printable, with_same_decimals

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PRINT_DPI = 200


@dataclass(frozen=True)
class Heading:
    text: str
    level: Literal[1, 2] = 1
    new_page: bool = False


@dataclass(frozen=True)
class Paragraph:
    text: str
    role: Literal["body", "finding", "warning", "note"] = "body"


@dataclass(frozen=True)
class Bullets:
    items: tuple[str, ...]


@dataclass(frozen=True)
class Card:
    """One cluster at a glance."""

    title: str
    detail: str
    lines: tuple[str, ...]
    color: str


@dataclass(frozen=True)
class Cards:
    items: tuple[Card, ...]


@dataclass(frozen=True)
class Code:
    text: str
    language: str = "python"


@dataclass(frozen=True)
class Picture:
    caption: str
    png: bytes
    for_phone: Callable[[], bytes] | None = field(default=None, compare=False)
    """What draws a narrow version, which a web page shows on a small screen."""

    @classmethod
    def of(cls, caption: str, figure: Figure) -> Picture:
        from covey.report.plots import save_png

        save_png(figure, image := io.BytesIO(), _PRINT_DPI)
        return cls(caption, image.getvalue())

    def __repr__(self) -> str:
        return f"Picture({self.caption!r})"


@dataclass(frozen=True)
class Tabular:
    caption: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    numeric: tuple[bool, ...]
    """Which columns are set flush right."""
    colors: tuple[str, ...] = ()
    """For a table of clusters, the colours that its first rows have in the plots."""
    marked: tuple[int, ...] = ()
    """The rows to stress."""
    note: str = ""
    """Shown below the table."""
    shades: tuple[tuple[str, ...], ...] = ()
    """If any, each cell's background colour or "", from the header down."""

    @classmethod
    def of(
        cls,
        caption: str,
        header: Sequence[str],
        rows: Iterable[Sequence[object]],
        *,
        colors: Iterable[str] = (),
        marked: Iterable[int] = (),
        note: str = "",
    ) -> Tabular:
        """From cells that are text, whole numbers, floats or None. Numbers are lined up."""
        cells = [tuple(row) for row in rows]
        if any(len(row) != len(header) for row in cells):
            raise CoveyError(
                f"each row of {caption!r} needs {len(header)} cells, as its header has"
            )
        columns = [_spelled([row[at] for row in cells]) for at in range(len(header))]
        numeric, colors = [all(map(_is_number, column)) for column in columns], tuple(colors)
        if colors:
            numeric[0] = False  # a cluster's number is a name
        texts = tuple(zip(*columns, strict=True))
        return cls(caption, tuple(header), texts, tuple(numeric), colors, tuple(marked), note)

    def beside(self, header: Sequence[str], columns: Sequence[Sequence[str]]) -> Tabular:
        """With more columns on its right."""
        rows = ((*row, *more) for row, *more in zip(self.rows, *columns, strict=True))
        wider = Tabular.of(self.caption, [*self.header, *header], rows)
        numeric = self.numeric + wider.numeric[len(self.header) :]
        return replace(self, header=wider.header, rows=wider.rows, numeric=numeric)


Block: TypeAlias = Heading | Paragraph | Bullets | Cards | Code | Picture | Tabular


def typeset(blocks: Iterable[Block]) -> tuple[Block, ...]:
    """What every file shows: tables and figures numbered, and no unprintable character."""
    seen: Counter[str] = Counter()

    def numbered(kind: str, caption: str) -> str:
        seen[kind] += 1
        return f"{kind} {seen[kind]}. {printable(caption)}"

    def plain(card: Card) -> Card:
        lines = tuple(map(printable, card.lines))
        return Card(printable(card.title), printable(card.detail), lines, card.color)

    def prepared(block: Block) -> Block:
        match block:
            case Picture():
                return replace(block, caption=numbered("Figure", block.caption))
            case Tabular():
                header, *rows = (tuple(map(printable, row)) for row in (block.header, *block.rows))
                caption, note = numbered("Table", block.caption), printable(block.note)
                return replace(block, caption=caption, header=header, rows=tuple(rows), note=note)
            case Bullets():
                return Bullets(tuple(map(printable, block.items)))
            case Cards():
                return Cards(tuple(map(plain, block.items)))
            case Code():
                lines = block.text.expandtabs(4).strip("\n").split("\n")
                return replace(block, text="\n".join(map(printable, lines)))
            case Heading() | Paragraph():
                return replace(block, text=printable(block.text))
        raise CoveyError(f"a document cannot hold a {type(block).__name__}")

    return tuple(map(prepared, blocks))


def _spelled(column: list[Any]) -> list[str]:
    texts = [f"{cell:,}" if isinstance(cell, Integral) else str(cell) for cell in column]
    places = [at for at, cell in enumerate(column) if cell is None or _is_float(cell)]
    for at, text in zip(places, with_same_decimals([column[at] for at in places]), strict=True):
        texts[at] = text
    return texts


def _is_float(cell: object) -> bool:
    return isinstance(cell, Real) and not isinstance(cell, Integral)


def _is_number(text: str) -> bool:
    return text in ("", "n/a", "inf", "blank") or not text.strip("0123456789.,e+-<>%∞")
