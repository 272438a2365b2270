"""A wide ARFF file in the sparse form, such as word counts, without filling in its zeros."""

from array import array
from importlib.util import find_spec
from itertools import islice

import numpy as np
import polars as pl

from covey.errors import import_extra
from covey.tables.grid import Grid
from covey.tables.reading.formats.arff import (
    Fault,
    declared_by_attributes,
    read_header,
    sparse_pairs,
    tokens_of,
)
from covey.tables.reading.source import Source
from covey.tables.reading.sparse import SparseCells

_FEWEST_NUMBERS = 1000  # with fewer attributes the dense matrix is small, and allows more


def read_sparse_arff(source: Source, encoding: str) -> tuple[Grid, SparseCells] | None:
    """None for any file with a gap, a weight, a dense row or a fault: `read_arff` takes those."""
    attributes, header_lines = read_header(source, encoding)
    words: dict[int, list[str | None]] = {
        at: [] for at, attribute in enumerate(attributes) if attribute.kind != "number"
    }
    if len(attributes) - len(words) < max(_FEWEST_NUMBERS, len(words)) or not find_spec("scipy"):
        return None
    values, columns, ends, lines = array("d"), array("i"), [0], []
    with source.text(encoding) as stream:
        for number, line in islice(enumerate(source.lines(stream), 1), header_lines, None):
            try:
                if not (tokens := tokens_of(line)):
                    continue
                row = sparse_pairs(tokens, len(attributes))
                for at, cells in words.items():
                    cells.append(row.pop(at, attributes[at].zero))
                values.extend(float(cell or "nan") for cell in row.values())
            except (Fault, ValueError):
                return None
            columns.extend(row)
            ends.append(len(columns))
            lines.append(number)
    if not lines or not np.isfinite(values).all():
        return None
    shape = len(lines), len(attributes)
    matrix = import_extra("scipy.sparse", "sparse").csr_array((values, columns, ends), shape)
    matrix.sort_indices()
    header = tuple(attribute.name for attribute in attributes)
    grid = Grid(
        source.name, "arff", header, unit="line", declared=declared_by_attributes(attributes)
    )
    series = {at: pl.Series(cells, dtype=pl.String) for at, cells in words.items()}
    return grid, SparseCells(matrix, series, np.array(lines))
