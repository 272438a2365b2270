"""Parquet files as the parts of one table, with the columns of all of them and of their paths."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import polars as pl

from covey.tables.grid import Block, Grid, as_text, numbered
from covey.tables.names import vector_of
from covey.tables.reading.assembling import grid_table
from covey.tables.reading.checks import check_weights
from covey.tables.reading.formats.columnar import content_of, declared_by_types, undamaged
from covey.tables.reading.formats.parquet import ParquetFile
from covey.tables.reading.options import ReadOptions
from covey.tables.reading.source import Source
from covey.tables.schema import Schema
from covey.tables.table import Table
from covey.wording import listed

# Roles are settled on all the rows up to these sizes, and beyond them on the tops of some files.
_SAMPLE_ROWS = 100_000
_SAMPLE_CELLS = 5_000_000
_SAMPLE_FILES = 50
_VECTOR_CELLS = 500  # what a list is taken to hold
_OPEN_ENDED = ("category", "boolean", "constant")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class PartFile:
    """One file, with the whole folder's columns. Those that it lacks are gaps."""

    path: Path
    footer: ParquetFile
    types: Mapping[str, pl.DataType]  # of all the folder's columns, in order
    keys: Mapping[str, str | None]  # the values that its path gives, as in year=2024

    @property
    def absent(self) -> list[str]:
        return [n for n in self.types if n not in self.footer.types and n not in self.keys]

    def scan(self) -> pl.LazyFrame:
        implied = (name for name in self.types if name not in self.footer.types)
        added = (pl.lit(self.keys.get(name)).cast(self.types[name]).alias(name) for name in implied)
        columns = self.footer.scan().with_columns(added)
        return columns.select(pl.selectors.by_name(*self.types))

    def read(self, options: ReadOptions, like: Schema) -> Table:
        return check_weights(grid_table(self.grid(), options, like))

    def grid(self) -> Grid:
        """Its clustered file gets the columns that it has itself, and so keeps the layout."""
        types = {name: self.footer.types.get(name, dtype) for name, dtype in self.types.items()}
        grid = self.footer.grid(types, self.scan)
        implied = {at for at, name in enumerate(types) if name not in self.footer.types}
        return replace(grid, unwritten=grid.unwritten | implied)


def part_files(paths: Sequence[Path]) -> list[PartFile]:
    """The files that have rows."""
    footers = {path: ParquetFile.at(Source.at(path)) for path in paths}
    keys = {path: _keys(path) for path, footer in footers.items() if footer.rows}
    types: dict[str, pl.DataType] = {}
    for path in keys:
        own = footers[path].types
        types |= {name: own[name] for name in own if types.get(name, pl.Null) == pl.Null}
    for name in dict.fromkeys(name for each in keys.values() for name in each):
        types.setdefault(name, _key_type([each.get(name) for each in keys.values()]))
    return [PartFile(path, footers[path], types, keys[path]) for path in keys]


def _keys(path: Path) -> dict[str, str | None]:
    folders = list(takewhile(lambda name: "=" in name[1:], reversed(path.parent.parts)))
    pairs = (unquote(folder).split("=", 1) for folder in reversed(folders))
    return {name: None if value in (_HIVE_NULL, "") else value for name, value in pairs}


def _key_type(values: Sequence[str | None]) -> pl.DataType:
    present = [value for value in values if value is not None]
    if all(re.fullmatch(r"-?(0?\d|[1-9]\d{1,17})", value, re.ASCII) for value in present):
        return pl.Int64()
    numbers = all(re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", value, re.ASCII) for value in present)
    return pl.Float64() if numbers else pl.String()


def read_sample(
    name: str, parts: Sequence[PartFile], options: ReadOptions, like: Schema | None
) -> Table:
    """Rows from across the folder, with the roles and levels that it would have as one file."""
    width = sum(_VECTOR_CELLS if dtype.is_nested() else 1 for dtype in parts[0].types.values())
    most = min(_SAMPLE_ROWS, _SAMPLE_CELLS // width)
    whole = sum(part.footer.rows for part in parts) <= most
    drawn = parts
    if not whole:
        places = np.linspace(0, len(parts) - 1, min(len(parts), _SAMPLE_FILES)).astype(int)
        drawn = [parts[at] for at in places]
    tops = (part.scan() if whole else part.scan().head(most // len(drawn) + 1) for part in drawn)
    with undamaged(name, "Parquet"):
        sample = _stacked(pl.collect_all(tops))
    table = grid_table(_sample_grid(name, parts, sample), options, like)
    if whole or like:
        return table
    # A level, or a second value of what seems a constant, may lie anywhere in the folder.
    roles = {**table.carried, **dict(zip(table.columns, table.schema.kinds, strict=True))}
    unsure = [at for at, column in enumerate(table.names) if roles.get(column) in _OPEN_ENDED]
    if not unsure:
        return table
    with undamaged(name, "Parquet"):
        seeded = sample.with_columns(_with_all_values(sample[:, at], parts) for at in unsure)
    judged = grid_table(_sample_grid(name, parts, seeded), options)
    true = grid_table(table.grid, pinned(judged, options), judged.schema)
    return replace(true, carried=judged.carried, notices=judged.notices)


def _stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """A column that holds one sort of value in one file and another in the next is text."""
    mixed = [
        name
        for name in frames[0].columns
        if len({content_of(frame[name].dtype) for frame in frames if frame[name].count()}) > 1
    ]
    alike = (frame.with_columns(as_text(frame[name]) for name in mixed) for frame in frames)
    return pl.concat(alike, how="vertical_relaxed")


def pinned(table: Table, options: ReadOptions) -> ReadOptions:
    """Options under which each part has this table's roles, given its schema as well."""
    sources = [table.names[at] for at in table.schema.positions]
    vectors = (name if name in table.names else vector_of(name) or name for name in table.columns)
    return replace(
        options,
        columns=sources or list(dict.fromkeys(vectors)),
        ignore=(),
        categories=(),
        label=table.label.name if table.label else False,
        weights=table.weights_column,
    )


def _with_all_values(cells: pl.Series, parts: Sequence[PartFile]) -> pl.Series:
    """The sample's column, whose first cells are now one of each value in the folder."""
    column = pl.selectors.by_name(cells.name).cast(cells.dtype).unique()
    values = pl.concat(part.scan().select(column) for part in parts).unique().collect().to_series()
    return pl.concat([values, cells]).head(len(cells))


def _sample_grid(name: str, parts: Sequence[PartFile], sample: pl.DataFrame) -> Grid:
    def blocks() -> Iterator[Block]:
        yield numbered(sample, 0)

    grid = parts[0].grid()
    lacking = [part for part in parts if part.absent]
    if lacking:
        absent = list(dict.fromkeys(name for part in lacking for name in part.absent))
        grid.notices[
            f"{len(lacking):,} of {len(parts):,} files, such as {lacking[0].path.name}, lack "
            f"{listed(absent)}; their rows have gaps there"
        ] = None
    declared = replace(grid.declared, contents=declared_by_types(sample.schema).contents)
    return replace(grid, name=name, blocks=blocks, declared=declared)
