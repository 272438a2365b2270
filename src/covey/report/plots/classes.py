"""Known classes in a plot, in colours that no cluster has."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.patches import Patch

from covey.points.arrays import Integers
from covey.report.plots import style
from covey.report.plots.lettering import legend_texts
from covey.scores.agreement import encode

# Paul Tol's muted scheme, which colour-blind readers can tell apart too.
_COLORS = (
    *("#332288", "#DDCC77", "#882255", "#88CCEE", "#117733"),
    *("#CC6677", "#44AA99", "#999933", "#AA4499"),
)


@dataclass(frozen=True, eq=False)
class Classes:
    names: list[str]
    colors: list[str]
    codes: Integers

    @classmethod
    def of(cls, classes: Any) -> "Classes":
        """From each row's class, or a Table's `label`. The rarest of many share one colour."""
        names, codes = encode(getattr(classes, "values", classes))
        kept = np.sort(np.argsort(-np.bincount(codes), kind="stable")[: len(_COLORS)])
        places = np.full(len(names), len(kept))
        places[kept] = np.arange(len(kept))
        shown = [str(names[at]) or "blank" for at in kept]
        if len(kept) < len(names):
            shown.append(f"{len(names) - len(kept):,} others")
        return cls(shown, [*_COLORS[: len(kept)], style.FAINT][: len(shown)], places[codes])

    @property
    def legend(self) -> dict[str, Any]:
        """The arguments of a legend."""
        texts, font = legend_texts(self.names, 18)
        across = (5 if max(map(len, texts)) < 13 else 4) - (2 if style.on_phone() else 0)
        return {
            "handles": [Patch(color=color) for color in self.colors],
            "labels": texts,
            "prop": font,
            **style.legend_look(min(len(texts), across)),
        }
