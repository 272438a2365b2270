"""Which files a command may replace: only those that it wrote itself, from the same input.

A hidden ledger in the output folder notes who wrote each file. It holds no paths and no data.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from covey.errors import CoveyError

LEDGER = ".covey.json"
_MOST_HASHED = 2**22  # bytes; a larger file is known by its size and the time of its last change


class _Entry(NamedTuple):
    command: str
    input: str
    content: str


@dataclass(frozen=True)
class Claim:
    """One command's right to write in `folder`, and below it."""

    folder: Path
    command: str
    input: str  # a fingerprint of what was read
    force: bool = False

    @classmethod
    def of(
        cls,
        folder: Path,
        command: str,
        inputs: Iterable[str | os.PathLike[str] | None],
        force: bool = False,
    ) -> "Claim":
        """None among the `inputs` is a pipe, which never counts as the same input twice."""
        marks = [_fingerprint(Path(path)) if path else os.urandom(16).hex() for path in inputs]
        return cls(folder, command, _digest(" ".join(marks).encode()), force)

    @property
    def ledger(self) -> Path:
        return self.folder / LEDGER

    def check(self, paths: Iterable[Path]) -> None:
        """Refuse to replace a file that this command could not make again."""
        if self.force:
            return
        entries = self._entries()
        for path in filter(Path.exists, paths):
            entry = entries.get(self._name(path))
            if entry is None:
                whose = "is already there, and covey has no record of writing it"
            elif entry.content != _fingerprint(path):
                whose = "was changed after covey wrote it"
            elif entry.command != self.command:
                whose = f"is a result of covey {entry.command:.20}"
            elif entry.input != self.input:
                whose = "was made from another input"
            else:
                continue
            raise CoveyError(f"{path} {whose}; write elsewhere, or replace it with --force")

    def recorded(self, contents: Mapping[Path, Path]) -> str:
        """The ledger's text once each path has been replaced by the file that it maps to."""
        entries = {
            name: entry
            for name, entry in self._entries().items()
            if os.path.lexists(self.folder / name)
        }
        for path, content in contents.items():
            entries[self._name(path)] = _Entry(self.command, self.input, _fingerprint(content))
        return json.dumps({name: entry._asdict() for name, entry in entries.items()}, indent=1)

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.folder)).as_posix()

    def _entries(self) -> dict[str, _Entry]:
        if not self.ledger.exists():
            return {}
        try:
            noted = json.loads(self.ledger.read_bytes())
            return {
                name: _Entry(*(str(entry[field]) for field in _Entry._fields))
                for name, entry in noted.items()
            }
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            return {}  # a damaged ledger vouches for nothing


def _fingerprint(path: Path) -> str:
    if not path.is_file():
        return os.urandom(16).hex()
    status = path.stat()
    if status.st_size > _MOST_HASHED:
        return f"{status.st_size}@{status.st_mtime_ns}"
    return _digest(path.read_bytes())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
