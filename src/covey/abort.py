"""What must be undone if the process ends on the spot, as the command line does on a signal."""

from collections.abc import Callable

# Each removes the temporary files of some work in progress, which adds it here for that time.
clean_ups: list[Callable[[], None]] = []
