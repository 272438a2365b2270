"""Writing several files so that none appears before all are whole."""

import os
import shutil
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from types import TracebackType
from typing import NamedTuple

from covey.abort import cleaning_up, scratch_folder
from covey.errors import CoveyError
from covey.tables.saving.claim import Claim

Target = str | os.PathLike[str]


class _Staged(NamedTuple):
    given: Path  # as the caller spelled it
    content: Path


class Outputs:
    """Files written in a hidden folder, and moved into place together at the end.

        with Outputs(inputs=[table.path]) as outputs:
            figure.savefig(outputs.stage("out/plot.png"))

    An error or Ctrl-C leaves the folder as it was. No input is ever replaced, and with a `claim`
    nor is any file that is not the claimant's own.
    """

    def __init__(self, inputs: Iterable[Target | None] = (), claim: Claim | None = None) -> None:
        self._inputs = [Path(path) for path in inputs if path is not None]
        self._claim = claim
        self._staged: dict[Path, _Staged] = {}  # by the real path of the target
        self._hidden: dict[Path, Path] = {}  # the hidden folder in each folder that is written to
        self._new_folders: list[Path] = []
        self._moving = False
        self._undo = ExitStack()
        self._current: Path | None = None
        self.paths: list[Path] = []  # as they were given to `stage`

    def check(self, *targets: Target) -> None:
        """Refuse a target that cannot be written. Call it early, to fail before long work."""
        try:
            for target in targets:
                self._check_place(Path(target))
            if self._claim:
                self._claim.check(map(Path, targets))
        except OSError as error:
            raise self._failure(error) from None

    def stage(self, target: Target) -> Path:
        """The path to write `target`'s content to. It has the same extension."""
        path = Path(os.path.realpath(target))
        self._check_place(Path(target))
        if path not in self._staged:
            self._stage(path, Path(target))
            self.paths.append(Path(target))
        return self._staged[path].content

    def _check_place(self, path: Path) -> None:
        self._current = path
        real = Path(os.path.realpath(path))
        if real.exists():
            if any(source.exists() and real.samefile(source) for source in self._inputs):
                raise CoveyError(f"{path} is an input, and is not written over; choose another")
            if not real.is_file():
                raise CoveyError(f"cannot write {path}: it is a folder or a device")
        folder = next(parent for parent in real.parents if parent.exists())
        if not folder.is_dir():
            raise CoveyError(f"cannot write {path}: {folder} is a file, not a folder")
        if not os.access(folder, os.W_OK | os.X_OK):
            raise CoveyError(f"cannot write {path}: no permission to write in {folder}")

    def _stage(self, path: Path, given: Path) -> Path:
        if path.parent not in self._hidden:
            for folder in reversed(path.parents):
                if not folder.exists():
                    self._new_folders.append(folder)
                    folder.mkdir(exist_ok=True)
            self._hidden[path.parent] = self._undo.enter_context(scratch_folder(path.parent))
            # Clean-ups run last to first, so this one runs while the staged files still exist.
            self._undo.enter_context(cleaning_up(self._finish_moving))
        content = self._hidden[path.parent] / f"{len(self._staged)}{path.suffix}"
        content.touch()
        if path.exists():  # a private file stays private
            shutil.copymode(path, content)
        self._staged[path] = _Staged(given, content)
        return content

    def __enter__(self) -> "Outputs":
        self._undo.enter_context(cleaning_up(self._remove_new_folders))
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            with self._undo:
                if error is None:
                    self._commit()
        except OSError as failure:
            error = failure
        if isinstance(error, CoveyError) and isinstance(error.__cause__, OSError):
            error = error.__cause__  # of a file that was staged twice, under its hidden name
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            raise self._failure(error) from error

    def _commit(self) -> None:
        if self._claim and self._staged:
            self._claim.check(self.paths)  # another run may have written there meanwhile
            record = self._claim.recorded(dict(self._staged.values()))
            ledger = self._claim.ledger
            self._stage(ledger.parent.resolve() / ledger.name, ledger).write_text(record, "ascii")
        # Some file systems report a full disk only here, so all are synced before any is moved.
        for given, content in self._staged.values():
            self._current = given
            with content.open("rb+") as file:
                os.fsync(file.fileno())
        self._moving = True
        self._finish_moving()
        self._new_folders = []

    def _finish_moving(self) -> None:
        """Once one file has moved, the rest follow, even after Ctrl-C."""
        if not self._moving:
            return
        for path, staged in self._staged.items():
            if staged.content.exists():
                self._current = staged.given
                staged.content.replace(path)
        self._moving = False

    def _remove_new_folders(self) -> None:
        for folder in reversed(self._new_folders):
            with suppress(OSError):
                folder.rmdir()

    def _failure(self, error: OSError) -> CoveyError:
        return CoveyError(
            f"cannot write {self._current or 'the output'}: {error.strerror or error}"
        )
