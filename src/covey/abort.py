"""What must be undone if the process ends on the spot, as the command line does on a signal."""

import os
import platform
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

_SCRATCH = ".covey-" + "[0-9a-f]" * 12
_OWNER = ".owner"  # in a scratch folder: locked while its process lives, and naming its machine
_TRUSTED_AFTER = 24 * 3600  # seconds; some shared disks do not show another machine's locks

# Each removes the temporary files of some work in progress, which adds it here for that time.
clean_ups: list[Callable[[], None]] = []


@contextmanager
def cleaning_up(clean_up: Callable[[], None]) -> Iterator[None]:
    """Call `clean_up` at the end of the block, or earlier if a signal ends the process."""
    clean_ups.append(clean_up)
    try:
        yield
    finally:
        try:
            clean_up()
        finally:
            clean_ups.remove(clean_up)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A hidden folder that Ctrl-C does not leave behind; by default in the temporary folder.

    One that a killed process left is removed when the next is made beside it.
    """
    import tempfile

    folder = Path(parent or tempfile.gettempdir(), f".covey-{os.urandom(6).hex()}")
    _remove_abandoned(folder.parent)
    opened = ExitStack()

    def remove() -> None:
        opened.close()  # some systems cannot remove an open file
        _remove(folder)

    with cleaning_up(remove):
        # Beside a result it is as open as the result's folder, since workers write there too.
        folder.mkdir(0o777 if parent else 0o700)
        owner = opened.enter_context((folder / _OWNER).open("wb", buffering=0))
        if _lock(owner):
            owner.write(platform.node().encode() + b"\n")
        yield folder


def _remove_abandoned(parent: Path) -> None:
    for path in parent.glob(f"{_SCRATCH}/{_OWNER}"):
        with suppress(OSError):
            old = time.time() - path.stat().st_mtime > _TRUSTED_AFTER
            with path.open("rb+") as owner:
                machine = owner.read(300)  # empty until the lock is held, and where it cannot be
                here = machine == platform.node().encode() + b"\n"
                abandoned = machine and (here or old) and _lock(owner)
            if abandoned:
                _remove(path.parent)
    for path in parent.glob(f"{_SCRATCH}-gone"):
        shutil.rmtree(path, ignore_errors=True)


def _lock(file: IO[bytes]) -> bool:
    """Whether the file's lock was to be had. The system frees it however the process ends."""
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False


def _remove(folder: Path) -> None:
    doomed = folder.with_name(f"{folder.name}-gone")
    with suppress(OSError):
        folder.rename(doomed)  # so that a thread or a worker cannot start another file in it
    for path in (doomed, folder):
        shutil.rmtree(path, ignore_errors=True)
