"""One row of cells as text, and what is known of the table that it lies in."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from covey.tables.grid import Declared
from covey.tables.reading.numbers import CellKind, kind_of
from covey.wording import quoted

# The start of a line that is a comment, however many fields it seems to have.
COMMENT = r"#+\s|```|![A-Za-z]\w*_"


class Row(NamedTuple):
    line: int
    cells: Sequence[str]

    @property
    def filled(self) -> list[str]:
        return list(filter(None, map(str.strip, self.cells)))

    @property
    def is_comment(self) -> bool:
        first = self.cells[0].strip() if self.cells else ""
        if not first.startswith(("#", "`", "!")) or re.match(r"# (of |\d+$)", first):
            return False
        alone = first.startswith("#") and len(self.filled) == 1
        return kind_of(first) == "text" and bool(alone or re.match(COMMENT, first))


@dataclass(frozen=True)
class TableLayout:
    header: tuple[str, ...] = ()  # one name a column; all "" without a header row
    first_line: int = 0  # of the data
    numeric: frozenset[int] = frozenset()  # the columns that hold numbers near the top
    scores: frozenset[str] = frozenset()  # cells such as "1 - never" that recur, so are no names
    declared: Declared = field(default_factory=Declared)
    details: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()

    def kind(self, cell: str) -> CellKind:
        kind = kind_of(cell)
        if kind == "score":
            return "number" if cell in self.scores else "text"
        return kind

    def tally(self, row: Row) -> Counter[str]:
        """The kinds of cell that a row has in the columns of numbers."""
        return Counter(self.kind(row.cells[at]) for at in self.numeric if at < len(row.cells))

    def is_setting(self, row: Row) -> bool:
        """Whether it is a line such as DIMENSION : 12, which programs write above a table."""
        first, *rest = row.filled
        marked = first.endswith(":") or rest[:1] in ([":"], ["="])
        return marked and not row.filled[-1].endswith(":") and bool(self.tally(row)["text"])


def parted(rows: Sequence[Row]) -> bool:
    """Whether a blank line lies among the rows."""
    return any(below.line > above.line + 1 for above, below in pairwise(rows))


def shown(row: Row) -> str:
    return quoted(" ".join(row.filled))
