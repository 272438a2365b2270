"""What was read."""

from collections.abc import Iterator

import numpy as np

from covey.analysis import Dataset
from covey.profiles import Column
from covey.profiles.columns import clustered_columns
from covey.profiles.topics import coordinates
from covey.report.blocks import Block, Bullets, Heading, Paragraph, Tabular
from covey.wording import joined, sentence, shortened

MOST_COLUMNS = 40
_FIRST_COLUMNS = 10


def data_section(data: Dataset) -> Iterator[Block]:
    yield Heading("The data")
    yield Paragraph(data.description.rstrip(".") + ".")
    if data.options.precomputed:
        return
    if data.table.sparse:
        usual = data.rows.entries / data.count
        yield Paragraph(
            f"The rows are sparse: on average, {usual:,.1f} of a row's values are not 0."
        )
        return
    if len(coordinates(data.table)) == (count := len(data.table.columns)):
        return
    shown = count if count <= MOST_COLUMNS else _FIRST_COLUMNS
    columns = clustered_columns(data.table)
    rows = [_outline(next(columns)) for _ in range(shown)]
    header = ["Column", "Values", "Blanks"][: 3 if any(row[2] for row in rows) else 2]
    part = f": the first {shown} of {count:,}" if shown < count else ""
    yield Tabular.of(f"The clustered columns{part}.", header, (row[: len(header)] for row in rows))


def _outline(column: Column) -> list[object]:
    gaps = np.isnan(column.values)
    if column.kind == "category":
        levels = joined((shortened(level, 32) for level in column.levels), 6)
        values = f"{len(column.levels):,} categories: {levels}"
    elif column.kind == "boolean":
        values = "yes or no"
    else:
        ends = np.nanargmin(column.values), np.nanargmax(column.values)
        values = " to ".join(dict.fromkeys(column.cell(int(row)) for row in ends))
    return [shortened(column.name, 120), values, int(gaps.sum()) or ""]


def notes(notices: tuple[str, ...]) -> Iterator[Block]:
    if notices:
        yield Bullets(tuple(map(sentence, notices)))
