"""Exact k-means and hierarchical clustering under any L_p norm, from a file to a report."""

import importlib
from typing import TYPE_CHECKING, Any

from covey.errors import CoveyError
from covey.version import __version__ as __version__

if TYPE_CHECKING:
    from covey import report as report
    from covey import selection as selection
    from covey import tables as tables
    from covey import textbook as textbook
    from covey.clustering import Clustering
    from covey.discovery import Found, cluster
    from covey.fitting import hac, kmeans
    from covey.fitting.choosing import choose_k, compare_norms
    from covey.fitting.scoring import (
        calinski_harabasz,
        davies_bouldin,
        row_scores,
        silhouette,
        stability,
    )
    from covey.hierarchy import Cut, Hierarchy
    from covey.partition import Partition
    from covey.profiles import Profiles, describe
    from covey.report.build import Report, build_report
    from covey.scores.agreement import adjusted_rand, cross_table
    from covey.scores.row_scores import RowScores
    from covey.selection import Choice, choose_level, transfer_threshold
    from covey.tables import Model, Scaling, Table, load_model, read_table

__all__ = [
    "Choice",
    "Clustering",
    "CoveyError",
    "Cut",
    "Found",
    "Hierarchy",
    "Model",
    "Partition",
    "Profiles",
    "Report",
    "RowScores",
    "Scaling",
    "Table",
    "adjusted_rand",
    "build_report",
    "calinski_harabasz",
    "choose_k",
    "choose_level",
    "cluster",
    "compare_norms",
    "cross_table",
    "davies_bouldin",
    "describe",
    "hac",
    "kmeans",
    "load_model",
    "read_table",
    "row_scores",
    "silhouette",
    "stability",
    "transfer_threshold",
]

# Each name loads its subpackage on first use, which keeps `import covey` and `--help` quick.
_HOMES = {
    "clustering": "Clustering",
    "partition": "Partition",
    "hierarchy": "Hierarchy Cut",
    "discovery": "cluster Found",
    "fitting": "kmeans hac",
    "fitting.choosing": "choose_k compare_norms",
    "fitting.scoring": "silhouette calinski_harabasz davies_bouldin row_scores stability",
    "selection": "choose_level Choice transfer_threshold",
    "scores.agreement": "adjusted_rand cross_table",
    "tables": "read_table Table load_model Model Scaling",
    "scores.row_scores": "RowScores",
    "profiles": "describe Profiles",
    "report.build": "build_report Report",
}
_MODULES = ("report", "scipy", "selection", "sklearn", "tables", "textbook")


def _load(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"covey.{name}")
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(importlib.import_module(f"covey.{home}"), name)
    raise AttributeError(f"module 'covey' has no attribute {name!r}")


if not TYPE_CHECKING:  # a type checker that saw this would accept any name
    __getattr__ = _load


def __dir__() -> list[str]:
    return sorted([*__all__, *_MODULES])
