"""A tree as Newick text."""

import re
from collections.abc import Sequence

import numpy as np

from covey.errors import CoveyError
from covey.hierarchy.dendrogram import Dendrogram
from covey.points.arrays import Floats

_PLAIN = re.compile(r"""[^\s()\[\]{}'"\\=:;,_]+""")


def newick(tree: Dendrogram, heights: Floats, names: Sequence[object] | None) -> str:
    """Two tips are as far apart along the branches as the height at which they merge.

    So a node stands at half its height, as in R's ape.
    """
    heights = heights / 2
    count = tree.count
    if names is None:
        tips = list(map(str, (tree.order + 1).tolist()))
    elif len(quoted := [_quoted(str(name)) for name in names]) == count:
        tips = [quoted[row] for row in tree.order.tolist()]
    else:
        raise CoveyError(f"{count:,} rows need {count:,} names, not {len(quoted):,}")
    # The text names each node after its last row, and after its own children.
    nodes = np.argsort(tree.starts + tree.sizes, kind="stable")
    opened = np.bincount(tree.starts[count:], minlength=count).tolist()
    heads = np.full(2 * count - 1, "", object)
    heads[nodes < count] = ["(" * depth + tip for depth, tip in zip(opened, tips, strict=True)]
    lengths, ends = np.append(np.zeros(count), heights), np.full(2 * count - 1, ")", object)
    lengths[tree.children[:, :2]] = heights[:, None] - lengths[tree.children[:, :2]]
    ends[tree.children[:, 0]] = ","
    parts = zip(heads[:-1], lengths[nodes[:-1]].tolist(), ends[nodes[:-1]], strict=True)
    return "".join([f"{head}:{length!r}{end}" for head, length, end in parts]) + f"{heads[-1]};"


def _quoted(name: str) -> str:
    return name if _PLAIN.fullmatch(name) else "'" + name.replace("'", "''") + "'"
