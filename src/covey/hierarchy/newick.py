"""A tree as Newick text."""

import re
from collections.abc import Sequence

from covey.errors import CoveyError
from covey.points.arrays import Floats, Integers

_PLAIN = re.compile(r"[^\s()\[\]':;,_]+")


def newick(children: Integers, heights: Floats, names: Sequence[object] | None) -> str:
    """A branch is as long as the difference in height between its ends."""
    count = len(heights) + 1
    if names is None:
        tips = list(map(str, range(1, count + 1)))
    elif len(tips := [_quoted(str(name)) for name in names]) != count:
        raise CoveyError(f"{count:,} rows need {count:,} names, not {len(tips):,}")
    height = [0.0] * count + heights.tolist()
    lefts, rights = children[:, 0].tolist(), children[:, 1].tolist()
    text: list[str] = []
    pending: list[int | str] = [";", 2 * count - 2]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            text.append(node)
        elif node < count:
            text.append(tips[node])
        else:
            left, right, top = lefts[node - count], rights[node - count], height[node]
            text.append("(")
            pending += (f":{top - height[right]!r})", right, f":{top - height[left]!r},", left)
    return "".join(text)


def _quoted(name: str) -> str:
    return name if _PLAIN.fullmatch(name) else "'" + name.replace("'", "''") + "'"
