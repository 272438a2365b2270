"""Everything that reaches the terminal: results on stdout; notices and progress on stderr."""

import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from covey.abort import clean_ups
from covey.progress import Progress
from covey.wording import inert

_QUIET_SECONDS = 0.5


def show(lines: Iterable[str]) -> None:
    sys.stdout.writelines(inert(line) + "\n" for line in lines)


def tell(message: str) -> None:
    """One line on stderr, after whatever stdout has had."""
    sys.stdout.flush()
    print(inert(message), file=sys.stderr, flush=True)


def tell_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        tell(f"Note: {notice}")


class _Bar:
    """One line that follows the current stage, once the work has proved long."""

    def __init__(self) -> None:
        self.start = time.monotonic()
        self.lock = threading.Lock()
        self.display: Any = None
        self.stage: str | None = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() - self.start < _QUIET_SECONDS:
            return
        with self.lock:
            if self.display is None:
                self.display = _display()
                self.display.start()
            if stage != self.stage:
                for task in self.display.task_ids:
                    self.display.remove_task(task)
                self.display.add_task(stage[:1].upper() + stage[1:], total=total or None)
                self.stage = stage
            self.display.update(self.display.task_ids[0], completed=done, total=total or None)

    def wipe(self) -> None:
        """Erase the line and show the cursor, with no lock that a signal could find taken."""
        if self.display is not None:
            os.write(sys.stderr.fileno(), b"\r\x1b[2K\x1b[?25h")


def _display() -> Any:
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.SpinnerColumn(finished_text=" "),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        console=Console(file=sys.stderr),
        transient=True,
        redirect_stdout=False,
    )


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """A `progress` callback for the library, or None where stderr is not a terminal."""
    bar = _Bar()
    clean_ups.append(bar.wipe)
    try:
        yield bar if sys.stderr.isatty() else None
    finally:
        if bar.display is not None:
            bar.display.stop()
        clean_ups.remove(bar.wipe)
