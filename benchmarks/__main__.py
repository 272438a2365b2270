"""python -m benchmarks [TABLE ...] measures tables, and rewrites them in docs/benchmarks.md."""

import compileall
import sys

from benchmarks import (
    commands,
    features,
    hierarchy,
    kmeans,
    linkages,
    page,
    plots,
    preparing,
    quality,
    reading,
    scaling_out,
    selection,
    sparse,
    streaming,
    trees,
    wide_kmeans,
)
from benchmarks.data import ROOT, SHARED

TABLES = {
    table.__name__: table
    for suite in (
        quality,
        kmeans,
        wide_kmeans,
        streaming,
        hierarchy,
        trees,
        linkages,
        sparse,
        selection,
        plots,
        commands,
        features,
        reading,
        preparing,
        scaling_out,
    )
    for table in suite.TABLES
}


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in TABLES]:
        sys.exit(f"There is no table {unknown[0]!r}. Choose from: {' '.join(TABLES)}")
    if not SHARED.is_dir():
        print("The public data in ../shared/data is absent, so its cases are left out.")
    # pip does this for every peer, but not for an editable install.
    compileall.compile_dir(ROOT / "src", quiet=1)
    for name in names or TABLES:
        page.update(name, TABLES[name](), list(TABLES))


if __name__ == "__main__":
    main(sys.argv[1:])
