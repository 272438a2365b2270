"""The process: how it starts, and what becomes of each way that a run can end."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from types import FrameType
from typing import Any

from covey.abort import clean_ups
from covey.cli.terminal import tell
from covey.errors import CoveyError
from covey.kernels import on_compile
from covey.resources import spare_address_space
from covey.wording import inert

_BAD_INPUT = 2
_PIPE_CLOSED = 141  # as a shell reports SIGPIPE
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")


def main() -> None:
    """The `covey` program."""
    for number in signal.Signals:
        if number.name in _STOP_SIGNALS and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    nowhere = open(os.devnull, "w")  # noqa: PTH123, SIM115
    sys.stdout, sys.stderr = sys.stdout or nowhere, sys.stderr or nowhere
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    on_compile(
        lambda: tell("Compiling this work for your processor. That happens once, and is then kept.")
    )
    # Imports make a great many lasting objects, and the work itself very few.
    gc.set_threshold(200_000)
    spare_address_space()
    status = run(sys.argv[1:])
    # What could not be written must not be tried again, with a traceback, at exit.
    for stream in (sys.stdout, sys.stderr):
        os.dup2(nowhere.fileno(), stream.fileno())
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    import typer

    from covey.cli.app import app

    group = typer.main.get_command(app)
    # Typer gives this class no name of its own, and its home differs between versions.
    usage_error: Any = typer.BadParameter.__base__
    try:
        try:
            # Typer's own `main` would report a closed pipe and a wrong flag in its own ways.
            with group.make_context("covey", list(arguments) or ["--help"]) as context:
                group.invoke(context)
        finally:
            sys.stdout.flush()
    except typer.Exit as stop:
        return stop.exit_code
    except BrokenPipeError:
        return _PIPE_CLOSED
    except usage_error as error:
        return _fail(f"{error.format_message()} (see --help)")
    except CoveyError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail(
            "out of memory; use fewer rows or columns, or for k-means save the data as .npy or "
            "as a folder of Parquet files, which need not fit"
        )
    except OSError as error:
        if error.errno is None:  # not a file's: a library that could not be loaded, say
            return _fail(str(error))
        return _fail(f"{error.filename or 'cannot write the output'}: {error.strerror or error}")
    return 0


def _fail(message: str) -> int:
    with suppress(OSError):
        print(inert(f"covey: {message}"), file=sys.stderr, flush=True)
    return _BAD_INPUT


def _stop(number: int, frame: FrameType | None) -> None:
    """End here and now. An exception would be lost in LLVM's callbacks, or wait long for Dask."""
    for clean_up in reversed(clean_ups):
        with suppress(OSError, RuntimeError):
            clean_up()
    # Ending by the signal itself lets a shell's loop stop too.
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process outlives that
