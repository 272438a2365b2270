"""What every format is read into: named columns of cells, a block of rows at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

LINE = "line"

# A block is a frame with the columns "0", "1", ... and LINE, each row's place in the file.
Block = pl.DataFrame


@dataclass(frozen=True)
class Dialect:
    """How a CSV file is spelled."""

    delimiter: str = ","
    decimal: str = "."
    encoding: str = "utf-8"
    newline: str = "\n"


@dataclass(frozen=True)
class Grid:
    """A file's table. `blocks` reads it anew each time, so no copy of a large file is kept."""

    name: str
    format: str
    header: tuple[str, ...]  # as typed; "" where a column has no name
    blocks: Callable[[], Iterator[Block]]
    dialect: Dialect = Dialect()
    unit: Literal["line", "row"] = "row"
    decimal: str | None = None  # where the format settles it
    declared: Mapping[int, Literal["number", "nominal", "text", "date"]] = field(
        default_factory=dict
    )
    details: tuple[str, ...] = ()  # for the description
    notices: dict[str, None] = field(default_factory=dict)  # an ordered set, which reading adds to

    @property
    def named(self) -> bool:
        return any(name.strip() for name in self.header)


def block_of(rows: Sequence[Sequence[str | None]], lines: Sequence[int], width: int) -> Block:
    """A block of text cells from rows of at most `width` cells."""
    flat: list[str | None] = []
    for row in rows:
        flat += row
        flat += [None] * (width - len(row))
    cells = pl.Series(flat, dtype=pl.String).replace("", None)
    columns = {str(index): cells.gather_every(width, index) for index in range(width)}
    return pl.DataFrame({**columns, LINE: pl.Series(lines, dtype=pl.Int64)})


def quoted(text: str, most: int = 40) -> str:
    """A user's text for a message: short, on one line, and with no control characters."""
    return repr(text if len(text) <= most else text[: most - 1] + "…")


def listed(names: Sequence[str], most: int = 6) -> str:
    shown = [name if name.isprintable() and len(name) <= 40 else quoted(name) for name in names]
    if len(shown) > most + 1:
        return f"{', '.join(shown[:most])} and {len(shown) - most:,} more"
    return ", ".join(shown)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
