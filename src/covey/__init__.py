"""Exact k-means and hierarchical clustering under any L_p norm, from a file to a report."""

import importlib
from typing import TYPE_CHECKING, Any

from covey.errors import CoveyError

if TYPE_CHECKING:
    from covey.hierarchy import Cut, Hierarchy, hac
    from covey.partition import Partition, kmeans

__version__ = "0.1.0"
__all__ = ["CoveyError", "Cut", "Hierarchy", "Partition", "hac", "kmeans"]

# Each name loads its subpackage on first use, which keeps `import covey` and `--help` quick.
_HOMES = {
    "partition": ("kmeans", "Partition"),
    "hierarchy": ("hac", "Hierarchy", "Cut"),
}
_MODULES = ("report", "sklearn", "textbook")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"covey.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"covey.{home}"), name)
    raise AttributeError(f"module 'covey' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_MODULES])
