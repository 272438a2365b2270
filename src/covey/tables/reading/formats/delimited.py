"""CSV, TSV and space-aligned text."""

import io
import re
from collections.abc import Iterator, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import NamedTuple

from covey.errors import CoveyError
from covey.tables.grid import Block, Dialect, Grid, block_of
from covey.tables.reading import limits
from covey.tables.reading.formats.body import data_rows
from covey.tables.reading.formats.layout import HEAD_CELLS, HEAD_ROWS, find_layout
from covey.tables.reading.formats.rows import COMMENT, Row, TableLayout
from covey.tables.reading.formats.splitting import DELIMITERS, SNIFFED_LINES, Syntax
from covey.tables.reading.numbers import kind_of
from covey.tables.reading.options import ReadOptions
from covey.tables.reading.source import Source, passage_size
from covey.wording import counted


class SplitText(NamedTuple):
    syntax: Syntax
    rows: Iterator[Row]
    quotes_first: bool  # whether a row's first field is in quotes


def open_rows(source: Source, stream: io.TextIOWrapper, options: ReadOptions) -> SplitText:
    """The file's rows below the skipped lines, split as its first lines suggest."""
    skip = options.skip or 0
    lines = islice(source.lines(stream), skip, None)
    top = _top_lines(lines)
    if top and 4 * top[0].count("\0") > len(top[0]) > 4:
        raise CoveyError(
            f"{source.name} is not {stream.encoding} text, nor a format that covey reads; if it is "
            "text, name its encoding, as in --encoding utf-16-le"
        )
    stated = re.fullmatch(r'"?sep=([^"\n])"?[,;\s]*', top[0], re.IGNORECASE) if top else None
    if stated:
        top[0] = "\n"
    syntax = Syntax.of(top, options.delimiter or (stated[1] if stated else None))
    quotes_first = bool(top) and top[len(top) // 2].startswith('"')
    return SplitText(syntax, syntax.rows(source.name, chain(top, lines), skip), quotes_first)


def read_delimited(source: Source, encoding: str, options: ReadOptions) -> Grid:
    with source.text(encoding) as stream:
        syntax, rows, quotes_first = open_rows(source, stream, options)
        head = _head(rows)
        newline = "\r\n" if "\r\n" in (stream.newlines or "") else "\n"
    delimiter = syntax.delimiter
    limits.check_shape(source.name, 0, max((len(row.cells) for row in head), default=0))
    if delimiter == "\t" and _lined_up_by_tabs(head):
        head = [row._replace(cells=row.filled) for row in head]
    layout = find_layout(source.name, head, options, "line", quotes_first or delimiter == "\t")
    if delimiter == "," and options.skip is None and options.delimiter is None:
        _refuse_split_decimals(source.name, head, layout)
    notices = dict.fromkeys(layout.notices)
    large = source.size > passage_size(len(layout.header))

    def blocks(numbers: Set[int] = frozenset()) -> Iterator[Block]:
        cells = _blocks(source, encoding, syntax, layout, numbers)
        cells = _one_ahead(cells) if large else cells
        return data_rows(cells, layout, options.footer, "line", notices)

    details = [] if delimiter == "," else [DELIMITERS.get(delimiter, repr(delimiter))]
    details += [] if encoding.startswith("utf-8") else [encoding]
    # A header of numbers that is repeated further down is only known by its text.
    worded = large and all(kind_of(name) != "number" for name in layout.header)
    return Grid(
        source.name,
        "text",
        layout.header,
        blocks,
        typed_blocks=blocks if worded else None,
        dialect=Dialect(delimiter, ".", encoding, newline),
        unit="line",
        declared=layout.declared,
        details=(*details, *layout.details),
        notices=notices,
    )


def _top_lines(lines: Iterator[str]) -> list[str]:
    top: list[str] = []
    filled = size = 0
    for line in lines:
        top.append(line)
        filled += bool(line.strip()) and not re.match(COMMENT, line)
        size += len(line)
        if filled >= HEAD_ROWS or (filled >= SNIFFED_LINES and size > 10 * HEAD_CELLS):
            break
    return top


def _head(rows: Iterator[Row]) -> list[Row]:
    head: list[Row] = []
    count = cells = 0
    for row in rows:
        if row.filled:
            head.append(row)
            count += not row.is_comment
            cells += len(row.cells)
        if count >= HEAD_ROWS or (count >= SNIFFED_LINES and cells > HEAD_CELLS):
            break
    return head


def _lined_up_by_tabs(head: Sequence[Row]) -> bool:
    """Whether the rows all have as many values, but not as many tabs between them."""
    rows = [row for row in head if not row.is_comment]
    widths = {len(row.cells) for row in rows}
    return len({len(row.filled) for row in rows}) == 1 < len(widths)


def _refuse_split_decimals(name: str, head: Sequence[Row], layout: TableLayout) -> None:
    above = [row for row in head if row.line == layout.first_line - 1 and len(row.cells) == 1]
    data = [",".join(row.cells) for row in head if row.line >= layout.first_line]
    if above and len(layout.header) == 2 and all(re.fullmatch(r"-?[\d.]+(,\d+)?", r) for r in data):
        raise CoveyError(
            f"{name}, line {layout.first_line}: is {data[0]} one number or two? For one column "
            f"use --delimiter semicolon; for two below a title, --skip {above[0].line}"
        )


def _blocks(
    source: Source, encoding: str, syntax: Syntax, layout: TableLayout, numbers: Set[int]
) -> Iterator[Block]:
    width = len(layout.header)
    with source.text(encoding) as stream:
        done = sum(1 for _ in islice(source.lines(stream), layout.first_line - 1))
        for text in source.passages(stream, width):
            block = syntax.block(text, width, done, numbers)
            if block is None and numbers:  # such as an NA among them, which will recur
                numbers = frozenset()
                block = syntax.block(text, width, done)
            if block is not None:
                done += block.height
            else:
                # A quoted cell may run on past the passage, so the rest of the file follows it.
                lines = chain(io.StringIO(text), source.lines(stream))
                rows, end = [], done + text.count("\n")
                for row in syntax.rows(source.name, lines, done):
                    rows.append(_fitted(source.name, row, syntax.delimiter, layout))
                    done = row.line + sum(cell.count("\n") for cell in row.cells)
                    if done >= end:
                        break
                block = block_of([row.cells for row in rows], [row.line for row in rows], width)
            yield block


def _one_ahead(blocks: Iterator[Block]) -> Iterator[Block]:
    """Split the next block on another core while the caller works on this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = pool.submit(next, blocks, None)
            yield block


def _fitted(name: str, row: Row, delimiter: str, layout: TableLayout) -> Row:
    """The row, cut to the table's width; a comment or note becomes one cell."""
    width = len(layout.header)
    # Between spaces nothing shows which of a short row's values is the missing one.
    short = delimiter == " " and 0 < len(row.cells) < width
    if not short and not any(cell.strip() for cell in row.cells[width:]):
        return row._replace(cells=row.cells[:width])
    if delimiter == "\t" and len(row.filled) == width and not row.is_comment:
        return row._replace(cells=row.filled)  # a tab was doubled to line the columns up
    tally = layout.tally(row)
    # A row whose text holds the delimiter still ends in its numbers, as a note does not.
    shifted = layout.tally(row._replace(cells=row.cells[-width:]))
    split = not short and shifted["number"] == len(layout.numeric) and ":" not in row.cells[0]
    if row.is_comment or (tally["text"] > tally["number"] and not split):
        return row._replace(cells=[delimiter.join(row.cells)])
    advice = (
        "write NA for a missing value, and put quotes around text with spaces"
        if delimiter == " "
        else f"put quotes around a value that holds {delimiter!r}"
    )
    if row.line == layout.first_line:
        advice += ", or pass over a title with --skip"
        if len(row.cells) == width + 1:
            advice += "; if the first field names the row, give it a name in the header"
    raise CoveyError(
        f"{name}, line {row.line}: {counted(len(row.cells), 'field')} where the table has "
        f"{width:,}; {advice}"
    )
