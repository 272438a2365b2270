"""What every format is read into: named columns of cells, a block of rows at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import polars as pl

LINE = "line"
STANDARD_INPUT = "standard input"

# A block is a frame with the columns "0", "1", ... and LINE, each row's place in the file.
Block = pl.DataFrame

Format = Literal["text", "arff", "workbook", "parquet", "arrow", "json", "npy", "npz", "frame"]
# What a column holds. Text is "nominal" where the file says that its values are categories.
Content = Literal["number", "boolean", "nominal", "text", "date", "vector", "other"]
# A cell that a message may point to: its line, and its text.
Cell = tuple[int, str]


@dataclass(frozen=True)
class Dialect:
    """How a CSV file is spelled."""

    delimiter: str = ","
    decimal: str = "."
    encoding: str = "utf-8"
    newline: str = "\n"


@dataclass(frozen=True)
class Declared:
    """What a file itself says of its columns, each by its place from 0."""

    contents: Mapping[int, Content] = field(default_factory=dict)
    label: int | None = None
    left_out: Mapping[int, str] = field(default_factory=dict)  # with the reason, such as "id"
    decimals: Mapping[int, str] = field(default_factory=dict)  # where the format settles the mark
    doubts: Mapping[int, Cell] = field(default_factory=dict)  # a cell such as 25.938, where not
    literal: bool = False  # only a null is missing, and text such as NA is a value


@dataclass(frozen=True)
class Grid:
    """A file's table. `blocks` reads it anew each time, so no copy of a large file is kept."""

    name: str
    format: Format
    header: tuple[str, ...]  # as typed; "" where a column has no name
    blocks: Callable[[], Iterator[Block]] = lambda: iter(())
    # The same blocks sooner: where their cells allow it, these columns come as numbers.
    typed_blocks: Callable[[Set[int]], Iterator[Block]] | None = None
    path: Path | None = None  # None for a pipe, a frame or an array
    dialect: Dialect = Dialect()
    unit: Literal["line", "row"] = "row"
    declared: Declared = field(default_factory=Declared)
    details: tuple[str, ...] = ()  # for the description
    notices: dict[str, None] = field(default_factory=dict)  # an ordered set, which reading adds to
    unwritten: frozenset[int] = frozenset()  # columns that the clustered file does not get
    metadata: Mapping[str, str] = field(default_factory=dict)  # and what a Parquet one does

    @property
    def named(self) -> bool:
        return any(name.strip() for name in self.header)

    def cells(self, index: int) -> pl.Series:
        """One whole column. This reads the file again."""
        return pl.concat(block[str(index)] for block in self.blocks())


def block_of(rows: Sequence[Sequence[str | None]], lines: Sequence[int], width: int) -> Block:
    """A block of text cells from rows of at most `width` cells."""
    flat: list[str | None] = []
    for row in rows:
        flat += row
        flat += [None] * (width - len(row))
    cells = pl.Series(flat, dtype=pl.String).replace("", None)
    columns = {str(index): cells.gather_every(width, index) for index in range(width)}
    return pl.DataFrame({**columns, LINE: pl.Series(lines, dtype=pl.Int64)})


def numbered(frame: pl.DataFrame, above: int) -> Block:
    """A frame as a block, given how many rows or lines lie above it."""
    block = frame.clone()
    block.columns = [str(at) for at in range(frame.width)]
    lines = pl.int_range(above + 1, above + 1 + frame.height, eager=True)
    return block.hstack([lines.alias(LINE)])


def stored(cells: pl.Series) -> pl.Series:
    """A column of one of Arrow's extension types, such as a tensor, as the values that it holds."""
    return cells.ext.storage() if hasattr(cells.dtype, "ext_storage") else cells


def as_text(cells: pl.Series) -> pl.Series:
    """A column of any type as text."""
    if cells.dtype == pl.String:
        return cells
    cells = stored(cells)
    if isinstance(cells.dtype, pl.Datetime) and (cells.dtype.time_zone or "")[:1] in ("+", "-"):
        # Polars cannot spell a time in a zone such as +05:30.
        cells = cells.to_physical().cast(pl.Datetime(cells.dtype.time_unit, "UTC"))
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration, pl.Object):
        texts = [None if cell is None else str(cell) for cell in cells.to_list()]
        return pl.Series(cells.name, texts, dtype=pl.String)
    return cells.cast(pl.String)
