"""Parquet files."""

import io
import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import polars as pl

from covey.tables.grid import Block, Grid, numbered
from covey.tables.reading import limits
from covey.tables.reading.formats.columnar import (
    MOST_DIGITS,
    block_rows,
    declared_by_types,
    is_unreadable,
    undamaged,
)
from covey.tables.reading.source import Source
from covey.wording import listed


@dataclass(frozen=True)
class ParquetFile:
    """What a file's footer says."""

    source: Source
    types: Mapping[str, pl.DataType]
    rows: int
    pandas: str | None  # what pandas or Dask noted of the frame, such as its index

    @classmethod
    def at(cls, source: Source) -> "ParquetFile":
        with undamaged(source.name, "Parquet"):
            scan = _scan(source)
            types, rows = dict(scan.collect_schema()), scan.select(pl.len()).collect().item()
            metadata = pl.read_parquet_metadata(source.path or io.BytesIO(source.content()))
        limits.check_shape(source.name, rows, len(types))
        return cls(source, types, rows, metadata.get("pandas"))

    def scan(self) -> pl.LazyFrame:
        unreadable = (name for name, dtype in self.types.items() if is_unreadable(dtype))
        return _scan(self.source).with_columns(pl.lit(None).alias(name) for name in unreadable)

    def grid(
        self,
        types: Mapping[str, pl.DataType] | None = None,
        scan: Callable[[], pl.LazyFrame] | None = None,
    ) -> Grid:
        """Its cells; or as part of a folder, those of a `scan` that has more columns."""
        header = tuple(types or self.types)

        def blocks() -> Iterator[Block]:
            done = 0
            with undamaged(self.source.name, "Parquet"):
                rows = scan() if scan else self.scan()
                for frame in rows.collect_batches(chunk_size=block_rows(len(header))):
                    yield numbered(frame, done)
                    done += frame.height

        unreadable = [name for name, dtype in self.types.items() if is_unreadable(dtype)]
        notice = (
            f"cannot read {listed(unreadable)}, of over {MOST_DIGITS} digits, so the clustered "
            "file will lack such a column"
        )
        ids = {header.index(name): "id" for name in self._index() if name in header}
        return Grid(
            self.source.name,
            "parquet",
            header,
            blocks,
            path=self.source.path,
            declared=replace(declared_by_types(types or self.types), left_out=ids),
            notices={notice: None} if unreadable else {},
            unwritten=frozenset(map(header.index, unreadable)),
            metadata={"pandas": self.pandas} if self.pandas else {},
        )

    def _index(self) -> list[object]:
        try:
            return list(json.loads(self.pandas or "")["index_columns"])
        except (ValueError, KeyError, TypeError):
            return []


def _scan(source: Source) -> pl.LazyFrame:
    # Without this, Polars cannot open a file whose times are in a zone such as +05:30.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    source.check_unchanged()
    return pl.scan_parquet(source.path or source.content(), glob=False, hive_partitioning=False)
