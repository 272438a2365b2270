"""Excel and OpenDocument sheets."""

import datetime
import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import polars as pl
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from covey.errors import CoveyError
from covey.tables.grid import LINE, Block, Cell, Dialect, Grid, block_of
from covey.tables.reading import limits
from covey.tables.reading.decimals import settle_decimals
from covey.tables.reading.formats.body import data_rows
from covey.tables.reading.formats.formatting import Formatting, read_formatting
from covey.tables.reading.formats.layout import HEAD_CELLS, HEAD_ROWS, find_layout
from covey.tables.reading.formats.rows import Row
from covey.tables.reading.numbers import kind_of
from covey.tables.reading.options import ReadOptions
from covey.tables.reading.source import Source
from covey.wording import counted, listed, quoted

_Cells = list[list[object]]


def read_workbook(source: Source, options: ReadOptions) -> Grid:
    content = source.content()
    try:
        archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        if archive:
            unpacked = sum(part.file_size for part in archive.infolist())
            limits.check_size(source.name, unpacked, source.size)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet, cells, others = _choose_sheet(source.name, book, options.sheet)
        formatting = read_formatting(archive, sheet) if archive else Formatting()
    except (CalamineError, zipfile.BadZipFile, OSError) as error:
        raise CoveyError(
            f"{source.name} is damaged, locked with a password, or not a workbook ({error})"
        ) from None
    limits.check_shape(source.name, len(cells), len(cells[0]) if cells else 0)
    formatting.pad_codes(cells)
    margin = _margin(cells)
    layout = find_layout(source.name, _head(cells, margin, options.skip or 0), options, "row")
    formatting.fill_merged(cells, layout.first_line - 1)
    body = [row[margin:] for row in cells[layout.first_line - 1 :]]
    lines = range(layout.first_line, len(cells) + 1)
    marks, doubts = _decimals(body, lines, options.decimal)
    rows = [[_spelled(cell, marks[at]) for at, cell in enumerate(row)] for row in body]
    block = block_of(rows, lines, len(marks))
    notices = dict.fromkeys(layout.notices)
    if others:
        notices[f"read the sheet {quoted(sheet)}; for {listed(others)}, use --sheet"] = None
    if hidden := [line for line in lines if line - 1 in formatting.hidden_rows]:
        notice = (
            f"{counted(len(hidden), 'hidden row')} (from row {hidden[0]}) counted like the rest"
        )
        notices[f"{notice}; to leave them out, copy the visible rows to another sheet"] = None

    def blocks() -> Iterator[Block]:
        return data_rows([block], layout, options.footer, "row", notices)

    reasons = dict.fromkeys(formatting.code_columns, "id")
    reasons |= dict.fromkeys(formatting.hidden_columns, "hidden")
    left_out = {**layout.declared.left_out, **{at - margin: why for at, why in reasons.items()}}
    return Grid(
        source.name,
        "workbook",
        layout.header,
        blocks,
        # Without the byte-order mark, Excel takes a CSV file for the local code page.
        dialect=Dialect(encoding="utf-8-sig"),
        declared=replace(
            layout.declared, left_out=left_out, decimals=dict(enumerate(marks)), doubts=doubts
        ),
        details=(f"sheet {quoted(sheet)}", *layout.details),
        notices=notices,
    )


def _margin(cells: _Cells) -> int:
    """How many empty columns lie to the left of the table."""
    width = len(cells[0]) if cells else 0
    return next((at for at in range(width) if any(row[at] != "" for row in cells)), 0)


def _head(cells: _Cells, margin: int, skip: int) -> Iterator[Row]:
    rows = (
        Row(line, [_spelled(cell, ".") for cell in row[margin:]])
        for line, row in enumerate(cells[skip:], skip + 1)
    )
    most = min(HEAD_ROWS, max(20, HEAD_CELLS // max(len(cells[0]) if cells else 0, 1)))
    return islice((row for row in rows if row.filled), most)


def _decimals(
    body: _Cells, lines: Sequence[int], given: str | None
) -> tuple[list[str], Mapping[int, Cell]]:
    """Each column's decimal mark, which only numbers stored as text can show or leave in doubt."""
    columns = list(zip(*body, strict=True))
    if given:
        return [given] * len(columns), {}
    texts = {}
    for at, column in enumerate(columns):
        worded = [cell if isinstance(cell, str) and cell else None for cell in column]
        numerals = sum(1 for cell in worded if cell and kind_of(cell) == "number")
        real = sum(1 for cell in column if isinstance(cell, int | float))
        if numerals and 2 * (numerals + real) > len(column):  # so not a remark such as "1,2"
            texts[at] = pl.Series(str(at), worded, dtype=pl.String)
    block = pl.DataFrame([*texts.values(), pl.Series(LINE, lines)])
    samples = [cells.drop_nulls().to_list() for cells in texts.values()]
    marks, doubts = settle_decimals(samples, [block])
    own = dict(zip(texts, marks, strict=True))
    places = list(texts)
    every = [own.get(at, ".") for at in range(len(columns))]
    return every, {places[at]: cell for at, cell in doubts.items()}


def _choose_sheet(
    name: str, book: CalamineWorkbook, wanted: str | int | None
) -> tuple[str, _Cells, list[str]]:
    """The sheet asked for, or the first with a table of numbers; its cells; and the others."""

    def cells_of(sheet: str) -> _Cells:
        cells = book.get_sheet_by_name(sheet, load_merged_cells=False)
        return [list(row) for row in cells.to_python(skip_empty_area=False, preserve_errors=True)]

    names = book.sheet_names
    if wanted is not None:
        known = {str(at + 1): sheet for at, sheet in enumerate(names)}
        known |= {sheet.casefold(): sheet for sheet in names}
        sheet = known.get(str(wanted).casefold())
        if sheet is None:
            raise CoveyError(f"{name} has no sheet {quoted(str(wanted))}; it has {listed(names)}")
        return sheet, cells_of(sheet), []
    shown = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if not shown:
        raise CoveyError(f"{name} has no visible sheet of cells; choose one with --sheet")
    best: tuple[int, str, _Cells] = (-1, "", [])
    for sheet in shown:
        cells = cells_of(sheet)
        top = (cell for row in cells[:HEAD_ROWS] for cell in row[:100])
        numbers = sum(kind_of(_spelled(cell, ".")) == "number" for cell in top)
        if numbers > best[0]:
            best = numbers, sheet, cells
        if numbers >= 10:  # more than a cover or a page of notes holds
            break
    return best[1], best[2], [sheet for sheet in shown if sheet != best[1]]


def _spelled(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return str(cell)
