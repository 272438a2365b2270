"""The commands put together, and what becomes of each way that a run can end."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

import typer

import covey
from covey.cli.hac import hac
from covey.cli.kmeans import kmeans
from covey.cli.predict import predict
from covey.cli.report import report
from covey.cli.terminal import inert, tell
from covey.errors import CoveyError
from covey.kernels import on_compile

_BAD_INPUT = 2
_INTERRUPTED = 130  # as a shell reports SIGINT and SIGPIPE
_PIPE_CLOSED = 141

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (kmeans, hac, report, predict):
    app.command()(command)


def _version(asked: bool) -> None:
    if asked:
        print(f"covey {covey.__version__}")
        raise typer.Exit


@app.callback()
def _covey(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print the version.")
    ] = False,
) -> None:
    """Exact k-means and hierarchical clustering under any L_p norm, from a file to a report."""


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    group = typer.main.get_command(app)
    try:
        try:
            # Typer's own `main` would report a closed pipe and Ctrl-C in its own ways.
            with group.make_context("covey", list(arguments) or ["--help"]) as context:
                group.invoke(context)
        finally:
            sys.stdout.flush()
    except typer.Exit as stop:
        return stop.exit_code
    except BrokenPipeError:
        return _PIPE_CLOSED
    except KeyboardInterrupt:
        return _fail("interrupted", _INTERRUPTED)
    except typer.TyperException as error:
        return _fail(f"{error.format_message()} (see --help)")
    except CoveyError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail(
            "out of memory; use fewer rows or columns, or save the data as .npy or as a folder "
            "of Parquet files, which need not fit"
        )
    except OSError as error:
        return _fail(f"{error.filename or 'cannot write the output'}: {error.strerror or error}")
    return 0


def _fail(message: str, status: int = _BAD_INPUT) -> int:
    with suppress(OSError):
        print(inert(f"covey: {message}"), file=sys.stderr, flush=True)
    return status


def main() -> None:
    """The `covey` program."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    on_compile(lambda: tell("Compiling for this processor. This happens once, and is then kept."))
    # Imports make a great many lasting objects, and the work itself very few.
    gc.set_threshold(200_000)
    status = run(sys.argv[1:])
    # What could not be written must not be tried again, with a traceback, at exit.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()
    sys.exit(status)
