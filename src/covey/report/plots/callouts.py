"""Names beside the points of a scatter, and arrows that show which way its columns grow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from covey.points.arrays import Floats
from covey.report.plots import style
from covey.report.plots.lettering import lettered

_MOST_ARROWS = 6
_SHORTEST_ARROW, _NEAREST_TIPS = 0.3, 0.12  # of the longest
_LETTER = 0.56  # the width of one, in font sizes
_TURNS = np.exp(2j * np.pi * np.arange(12) / 12)
_PLATE = {"boxstyle": "round,pad=0.15", "fc": "white", "alpha": 0.85, "lw": 0}
_HALO = withStroke(linewidth=2, foreground="white")


def _distinct(tips: Floats, most: int) -> list[int]:
    """The longest arrows, without those whose names would lie on a longer one's."""
    lengths = np.hypot(*tips.T)
    chosen: list[int] = []
    while len(chosen) < most and lengths.max() >= _SHORTEST_ARROW:
        chosen.append(int(lengths.argmax()))
        lengths[np.hypot(*(tips - tips[chosen[-1]]).T) < _NEAREST_TIPS] = 0
    return chosen


class Callouts:
    """Texts on one axes, each put where it hides least. Places are complex numbers, in points."""

    def __init__(self, ax: Axes, points: Floats, badges: Sequence[complex]) -> None:
        self._ax = ax
        self._low, self._high = np.transpose([ax.get_xlim(), ax.get_ylim()])
        self._extent = np.array(ax.bbox.size) * 72 / ax.figure.dpi
        self._dots = self._in_points(points[:: -(-len(points) // 500)])
        # Each box is its middle and its half size.
        self._boxes = [(badge, 9 + 9j) for badge in badges]

    def name_rows(self, points: Floats, names: Sequence[str]) -> None:
        texts, font = lettered(names, 18)
        look = {"size": 6, "color": "#52606D", "bbox": {"pad": 0, "visible": False}, **font}
        for point, text in zip(points, texts, strict=True):
            self._write(self._ax, point, text, look)

    def draw_loadings(self, axes: Floats, columns: Sequence[str]) -> None:
        """From the mean of the rows, the steps that the longest loadings make in the view."""
        lengths = np.hypot(*axes)
        longest = _distinct(axes.T / lengths.max(), 4 if style.on_phone() else _MOST_ARROWS)
        steps = axes.T[longest]
        with np.errstate(divide="ignore"):
            room = np.abs(np.where(steps > 0, self._high, self._low) / steps).min()
        # On axes of their own, which a caller can hide, and which leave the scatter's limits alone.
        layer = self._ax.inset_axes(
            (0, 0, 1, 1), xlim=self._ax.get_xlim(), ylim=self._ax.get_ylim()
        )
        layer.set_axis_off()
        layer.set_zorder(2.9)  # over the rows, and under the badges
        texts, font = lettered((columns[at] for at in longest), 28)
        arrow = {"arrowstyle": "-|>", "color": style.INK, "lw": 0.9, "alpha": 0.8, "shrinkB": 0}
        for tip, text in zip(0.9 * room * steps, texts, strict=True):
            layer.annotate("", tuple(tip), (0, 0), arrowprops=arrow | {"shrinkA": 0}, size=7)
            look = {"size": 7, "color": style.INK, "style": "italic", "bbox": _PLATE, **font}
            self._write(layer, tip, text, look, self._in_points(tip) - self._in_points(0 * tip))

    def _in_points(self, places: Floats) -> Any:
        return (places - self._low) / (self._high - self._low) * self._extent @ [1, 1j]

    def _write(
        self, ax: Axes, point: Floats, text: str, look: dict[str, Any], heading: complex = 1j
    ) -> None:
        anchor = self._in_points(point)
        half = look["size"] * (_LETTER * len(text) / 2 + 0.6j)
        reach = np.repeat([2.5, 9, 17], len(_TURNS))
        turns = np.tile(_TURNS, 3)
        sides = np.clip(1.8 * turns.real, -1, 1) * half.real + 1j * turns.imag * half.imag
        offsets = turns * reach + sides
        middles = anchor + offsets
        cost = 3 * reach - 4 * (turns * np.conj(heading)).real / abs(heading)
        for middle, size in self._boxes:
            gaps, both = middles - middle, half + size
            cost += (both.real - abs(gaps.real)).clip(0) * (both.imag - abs(gaps.imag)).clip(0)
        gaps = middles[:, None] - self._dots
        hidden = (abs(gaps.real) < half.real + 2) & (abs(gaps.imag) < half.imag + 2)
        cost += 15 * np.sqrt(hidden.sum(axis=1))
        for place, size, room in zip(
            (middles.real, middles.imag), (half.real, half.imag), self._extent, strict=True
        ):
            cost += 30 * (abs(place - room / 2) + size - room / 2).clip(0)
        best = int(cost.argmin())
        self._boxes.append((middles[best], half))
        leader = {"arrowstyle": "-", "lw": 0.4, "color": style.MUTED, "shrinkA": 0, "shrinkB": 2}
        ax.annotate(
            text,
            tuple(point),
            (offsets[best].real, offsets[best].imag),
            textcoords="offset points",
            ha="center",
            va="center",
            arrowprops=leader if reach[best] > 5 else None,
            path_effects=[_HALO],
            in_layout=False,
            **look,
        )
