"""Telling the rows of data from the blank rows, comments and footers among and below them."""

import re
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from covey.tables.grid import LINE, Block
from covey.tables.reading.formats.layout import JUDGED_COLUMNS
from covey.tables.reading.formats.rows import COMMENT, Row, TableLayout, parted, shown

_FOOTER_ROWS = 30
_COMMENTED = "left out rows of numbers that are marked as comments"
_END = re.compile(r"(?i)\W*(eof|(\w+_)?end(_\w+| of \w+)?)\W*")
_TOTALS = frozenset(
    {"total", "totals", "grand total", "subtotal", "totale", "sum", "summe", "gesamt", "somme"}
    | {"suma", "average", "avg", "mean", "mittelwert"}
)
# One of these alone may be a name (Max); two of them make a summary.
_STATISTICS = frozenset({"min", "max", "minimum", "maximum", "median", "std", "stdev", "count"})


def data_rows(
    blocks: Iterable[Block],
    layout: TableLayout,
    footer: int | None,
    unit: str,
    notices: dict[str, None],
) -> Iterator[Block]:
    """The blocks without blank rows, comments, repeated headers and the footer."""
    held_rows = _FOOTER_ROWS + (footer or 0)
    held = None
    for block in blocks:
        block = _without_filler(block, layout, unit, notices)
        if held is not None:
            if block.height > held_rows:
                yield held
            else:
                block = pl.concat([_as_text(held), _as_text(block)])
        held = block
    if held is None:
        return
    if footer is None:
        judged = held.select(*held.columns[:-1][:JUDGED_COLUMNS], LINE)
        tail = [_row(cells) for cells in _as_text(judged.tail(_FOOTER_ROWS)).iter_rows()]
        footer = _footer_length(tail, layout)
        if footer:
            more = f" and the {footer - 1} below it" if footer > 1 else ""
            row = tail[-footer]
            notice = f"left out {unit} {row.line} ({shown(row)}){more} as a footer"
            notices[f"{notice}; to keep it, use --footer 0"] = None
    yield held.head(max(0, held.height - footer)) if footer else held


def _as_text(block: Block) -> Block:
    return block.with_columns(pl.exclude(LINE).cast(pl.String))


def _row(cells: Sequence[object]) -> Row:
    return Row(int(str(cells[-1])), [str(cell or "") for cell in cells[:-1]])


def _without_filler(
    block: Block, layout: TableLayout, unit: str, notices: dict[str, None]
) -> Block:
    # The first cell rules out nearly every row, which spares a look at the others.
    first = block["0"]
    suspect = first.is_null()
    if not first.dtype.is_numeric():
        starts = rf"^\s*(?:[#!]|```|(?:{pl.escape_regex(layout.header[0].strip())})?\s*$)"
        suspect |= first.cast(pl.String).str.contains(starts).fill_null(False)
    if not suspect.any():
        return block
    suspects = _as_text(block.filter(suspect))
    cells = pl.exclude(LINE).fill_null("")
    joined = suspects.select(pl.concat_str(cells, separator="\x1f")).to_series()
    filler = joined.str.contains(r"^[\s\x1f]*$") | (joined == "\x1f".join(layout.header))
    marked = suspects.filter(joined.str.contains(rf"^\s*(?:{COMMENT}|#[^\x1f]*[\s\x1f]*$)"))
    comments = [row for row in map(_row, marked.iter_rows()) if row.is_comment]
    for row in comments:
        if layout.tally(row)["number"] and not any(_COMMENTED in each for each in notices):
            notices[f"{_COMMENTED}, the first on {unit} {row.line} ({shown(row)})"] = None
    lines = [*suspects[LINE].filter(filler), *(row.line for row in comments)]
    return block.filter(~pl.col(LINE).is_in(lines))


def _footer_length(tail: Sequence[Row], layout: TableLayout) -> int:
    """How many of the last rows are totals or notes."""
    usual_words = max((len(row.cells[0].split()) for row in tail[: len(tail) // 2 + 1]), default=0)
    titles = ["".join(row.filled[:1]).rstrip(":").lower() for row in tail]
    summaries = _TOTALS | (_STATISTICS if len(_STATISTICS.intersection(titles)) > 1 else set())
    length = 0
    for at in range(len(tail) - 1, 0, -1):
        row = tail[at]
        tally, words = layout.tally(row), row.filled
        if not words:
            continue
        if len(words) == 1 and _END.fullmatch(words[0]) and len(row.cells) > 1:
            length = len(tail) - at
        elif not layout.numeric and 2 * len(words) > len(row.cells):
            break
        elif titles[at] in summaries and tally["number"]:
            if titles.count(titles[at]) > 1:  # then it is a class of rows
                break
            length = len(tail) - at
        elif tally["typo"] or 2 * tally["number"] > len(layout.numeric):
            break
        elif tally["number"] and not words[0].endswith(":"):
            if len(words) > 2 or not (tally["text"] and parted(tail[at - 1 : at + 1])):
                break
            length = len(tail) - at
        elif tally["missing"] or (len(words) > 2 and not tally["text"] and not tally["number"]):
            break
        elif (
            tally["text"]
            or ":" in words[0]
            or len(words[0].split()) > usual_words + 1
            or (len(words) == 1 and parted(tail[at - 1 : at + 1]))
        ):
            length = len(tail) - at
    return length
