"""Where a table's bytes come from, and their text."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from typing import IO, cast

from covey.errors import CoveyError, TooLarge
from covey.tables.grid import STANDARD_INPUT
from covey.tables.reading import limits

BLOCK_SIZE = 4 * 2**20
_READ_SIZE = 2**16
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


@dataclass(frozen=True)
class Source:
    """A file that can be read more than once. What a pipe gave is kept in `piped`."""

    name: str
    path: Path | None
    piped: bytes | None
    size: int
    modified: int = 0

    @classmethod
    def at(cls, place: str | os.PathLike[str]) -> "Source":
        if str(place) == "-":
            return cls._drain(STANDARD_INPUT, sys.stdin.buffer)
        path = Path(place)
        with _explained(str(path)):
            if not path.is_file():
                with path.open("rb") as pipe:
                    return cls._drain(path.name, pipe)
            status = path.stat()
        return cls(path.name, path.absolute(), None, status.st_size, status.st_mtime_ns)

    @classmethod
    def _drain(cls, name: str, pipe: IO[bytes]) -> "Source":
        piped = _read_all(name, pipe, limits.LARGEST_FILE)
        return cls(name, None, piped, len(piped))

    def check_unchanged(self) -> None:
        if self.path is not None:
            with _explained(self.name):
                status = self.path.stat()
            if (status.st_size, status.st_mtime_ns) != (self.size, self.modified):
                raise CoveyError(f"{self.name} changed while covey was at work; run again")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The bytes, unpacked if they are gzipped."""
        self.check_unchanged()
        with (
            _explained(self.name),
            self.path.open("rb") if self.path else io.BytesIO(self.piped or b"") as stream,
        ):
            packed = stream.read(2) == b"\x1f\x8b"
            stream.seek(0)
            yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if packed else stream

    def content(self) -> bytes:
        limits.check_size(self.name, self.size, self.size)
        with self.open() as stream:
            return _read_all(self.name, stream, self.size)

    def find_encoding(self) -> str:
        from charset_normalizer import from_bytes

        limits.check_size(self.name, self.size, self.size)
        with self.open() as stream:  # ASCII is the same in each of them, and tells nothing
            telling = b"".join(p for p in _parts(self.name, stream, self.size) if not p.isascii())
        # The library scores text by how much it looks like prose. Columns of numbers never do,
        # and that made it take valid UTF-8 for cp1252, so these settings turn the score off.
        match = from_bytes(
            telling or b" ", steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS
        ).best()
        if match is None:
            raise CoveyError(
                f"{self.name} is not a table in a format that covey reads, or is text in an "
                "unusual encoding; name that with --encoding"
            )
        encoding = match.encoding.replace("_", "-")
        return "utf-8-sig" if match.bom and encoding == "utf-8" else encoding

    @contextmanager
    def text(self, encoding: str) -> Iterator[io.TextIOWrapper]:
        """The text, with every kind of line end as a line feed."""
        with self.open() as stream:
            try:
                yield io.TextIOWrapper(stream, encoding)
            except UnicodeError:
                raise CoveyError(
                    f"{self.name} is not {encoding} text; name its encoding with --encoding"
                ) from None

    def lines(self, stream: io.TextIOWrapper) -> Iterator[str]:
        while line := stream.readline(limits.LONGEST_LINE + 1):
            if len(line) > limits.LONGEST_LINE:
                raise TooLarge(
                    f"{self.name} has a line of over {limits.LONGEST_LINE >> 20} MB, which is "
                    "the limit; is it a table, with one row on each line?"
                )
            yield line

    def passages(self, stream: io.TextIOWrapper, columns: int = 1) -> Iterator[str]:
        """Runs of whole lines."""
        size = passage_size(columns)
        # The first are short, for the sake of those who want only the top of the table.
        sizes = chain([size // 16] * 3 if self.size > size else [], repeat(size))
        while text := stream.read(next(sizes)):
            text += next(self.lines(stream), "")
            yield text if text.endswith("\n") else text + "\n"


def passage_size(columns: int) -> int:
    """A passage costs a call for each column, so wide tables get long ones."""
    return BLOCK_SIZE * (1 + columns // 1000)


def _parts(name: str, stream: IO[bytes], packed: int) -> Iterator[bytes]:
    size = 0
    while part := stream.read(_READ_SIZE):
        size += len(part)
        limits.check_size(name, size, packed)
        yield part


def _read_all(name: str, stream: IO[bytes], packed: int) -> bytes:
    content = io.BytesIO()
    content.writelines(_parts(name, stream, packed))
    return content.getvalue()


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise CoveyError(f"there is no file {name}") from None
    except IsADirectoryError:
        raise CoveyError(f"{name} is a folder; name a file in it") from None
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise CoveyError(f"{name} is a damaged or incomplete gzip file") from None
    except OSError as error:
        raise CoveyError(f"cannot read {name}: {error.strerror or error}") from None
