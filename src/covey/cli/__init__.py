"""The command line: one file a command, which parses, calls and prints."""

from covey.cli.program import main, run

__all__ = ["main", "run"]
