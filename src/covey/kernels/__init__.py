"""All compiled code. Importing this package is free; importing one of its modules loads Numba."""

from collections.abc import Callable

compile_listeners: list[Callable[[], None]] = []


def on_compile(callback: Callable[[], None]) -> None:
    """Call `callback` once, before this process first compiles rather than loads a kernel."""
    compile_listeners.append(callback)
