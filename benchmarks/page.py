"""Tables of results, printed as they grow and kept in docs/benchmarks.md."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from llvmlite import binding

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"
_PACKAGES = "numba numpy scikit-learn faiss-cpu superkmeans bkmeans fastcluster quitefastmst"

_METHOD = """# Benchmarks

`make bench` measures everything here and rewrites this page; `make bench ONLY="lloyd single"`
redoes some tables. The code is in [benchmarks/](../benchmarks).

- Each ratio is of whole calls, timed in one run, with every core given to each tool. A time is the
  best of up to five calls, as many as fit in three seconds. covey's kernels are compiled first.
- A run stops with an error if the answers differ. Each table says what is compared.
- Times move by up to 2x between runs and machines. Trust the ratios, and those to about 20%.
- "Blobs" are overlapping Gaussian groups. letter, skin, pla85900 and the best-known problems are
  public data (UCI, TSPLIB, Späth, Ruspini), read from `../shared/data` where that exists.
"""


class Table:
    def __init__(self, title: str, method: str, *header: str) -> None:
        self.lines = [f"## {title}", "", method, ""]
        self.verdicts: list[str] = []
        print(f"\n{title}")
        self.row(*header)
        self.lines.append("|---" * len(header) + "|")

    def row(self, *cells: object) -> None:
        self.lines.append(f"| {' | '.join(map(str, cells))} |")
        print(self.lines[-1], flush=True)

    def target(self, aim: str, measured: str, met: bool) -> None:
        self.verdicts.append(f"- {aim}: {measured}, {'met' if met else '**missed**'}.")
        print(self.verdicts[-1], flush=True)

    def at_least(self, aim: str, ratio: float, least: float) -> None:
        self.target(f"{aim}, at least {least:g}x", times(ratio), ratio >= least)

    def at_most(self, aim: str, ratio: float, most: float) -> None:
        self.target(f"{aim}, at most {most:g}x", times(ratio), ratio <= most)

    def __str__(self) -> str:
        return "\n".join([*self.lines, "", *self.verdicts])


def seconds(value: float) -> str:
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def times(ratio: float) -> str:
    return f"{ratio:.0f}x" if ratio >= 20 else f"{ratio:.1f}x" if ratio >= 2.1 else f"{ratio:.2f}x"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def update(name: str, table: Table, order: list[str]) -> None:
    """Replace one table of the page, and keep the others."""
    parts = re.split(r"^<!-- (\w+) -->\n", PAGE.read_text() if PAGE.exists() else "", flags=re.M)
    sections = dict(zip(parts[1::2], map(str.strip, parts[2::2]), strict=True)) | {name: str(table)}
    machine = (
        f"Measured on {os.cpu_count()} cores ({binding.get_host_cpu_name()}), "
        f"Python {platform.python_version()}, "
        + ", ".join(f"{package} {version(package)}" for package in _PACKAGES.split())
    )
    body = "".join(f"\n<!-- {each} -->\n{sections[each]}\n" for each in order if each in sections)
    PAGE.write_text(f"{_METHOD}\n{machine}.\n{body}")
