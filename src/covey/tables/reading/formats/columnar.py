"""Arrow, JSON and frames, whose columns are typed already."""

import io
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import polars as pl

from covey.errors import CoveyError
from covey.tables.grid import Block, Content, Declared, Format, Grid, numbered
from covey.tables.names import distinct
from covey.tables.reading import limits
from covey.tables.reading.columns.vectors import holds_vectors
from covey.tables.reading.source import Source

_BLOCK_CELLS = 2_000_000
MOST_DIGITS = 38  # of a decimal that Polars can read


def read_arrow(source: Source) -> Grid:
    content = source.content()
    with undamaged(source.name, "Arrow"):
        file = io.BytesIO(content)
        frame = pl.read_ipc(file) if content.startswith(b"ARROW1") else pl.read_ipc_stream(file)
    return frame_grid(source.name, "arrow", frame)


def read_json(source: Source, encoding: str) -> Grid | None:
    """JSON Lines, or one list of records. None if the text is neither."""
    with source.text(encoding) as stream:
        start = re.match(r'\s*(\[\s*)?\{\s*"(?:[^"\\]|\\.)*"\s*:', stream.read(1000))
    if not start:
        return None
    content = source.content()
    if encoding != "utf-8":
        content = content.decode(encoding, errors="replace").encode()
    try:
        read = pl.read_json if start[1] else pl.read_ndjson
        frame = read(io.BytesIO(content), infer_schema_length=None)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise CoveyError(
            f"{source.name} is not a list of JSON records, nor one record on each line "
            f"({str(error).splitlines()[0]:.100})"
        ) from None
    columns = [leaf for cells in frame for leaf in _leaves(cells)]
    names = distinct(cells.name for cells in columns)
    return frame_grid(source.name, "json", pl.DataFrame(dict(zip(names, columns, strict=True))))


def _leaves(cells: pl.Series) -> Iterator[pl.Series]:
    """The fields of nested records as columns, with names such as address.city."""
    if not isinstance(cells.dtype, pl.Struct):
        yield cells
        return
    for field in cells.struct.unnest():
        yield from _leaves(field.alias(f"{cells.name}.{field.name}"))


def frame_grid(name: str, format: Format, frame: pl.DataFrame) -> Grid:
    limits.check_shape(name, frame.height, frame.width)
    if not frame.width:
        raise CoveyError(f"{name} has no columns")
    declared, rows = declared_by_types(frame.schema), block_rows(frame.width)
    if "vector" in declared.contents.values():  # one block, so that they need no copy
        rows = max(1, frame.height)

    def blocks() -> Iterator[Block]:
        return (numbered(frame.slice(at, rows), at) for at in range(0, frame.height, rows))

    return Grid(name, format, tuple(frame.columns), blocks, declared=declared)


def block_rows(width: int) -> int:
    return max(1, _BLOCK_CELLS // max(width, 1))


def declared_by_types(schema: Mapping[str, pl.DataType]) -> Declared:
    return Declared(dict(enumerate(map(content_of, schema.values()))))


def content_of(dtype: pl.DataType) -> Content:
    if holds_vectors(dtype):
        return "vector"
    if dtype == pl.Null or (dtype.is_numeric() and not is_unreadable(dtype)):
        return "number"
    contents: dict[type[pl.DataType], Content] = {
        pl.Boolean: "boolean",
        pl.String: "text",
        pl.Categorical: "nominal",
        pl.Enum: "nominal",
        pl.Date: "date",
        pl.Datetime: "date",
    }
    return contents.get(type(dtype), "other")


def is_unreadable(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.Decimal) and dtype.precision > MOST_DIGITS


@contextmanager
def undamaged(name: str, format: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise CoveyError(f"{name} is a damaged or incomplete {format} file") from None
