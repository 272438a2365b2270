"""The look that all plots share."""

import io
import os
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import IO, Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator

from covey.report.palette import COLORS, FAINT, INK, MUTED, color
from covey.wording import number

__all__ = ["COLORS", "FAINT", "INK", "MUTED", "color"]

# Their number shares no factor with that of the colours, so the first 84 clusters all differ.
SHAPES = ("o", "s", "^", "D", "v", "P", "X")
LOOKS = len(COLORS) * len(SHAPES)
SMALL, NORMAL, LARGE = 8, 9.5, 11
WIDTH, HEIGHT = 6.4, 3.3  # inches: the text width of a page, so that type prints at its own size
PHONE_WIDTH = 3.6  # inches, which a phone shows at about that size

_on_phone = ContextVar("on_phone", default=False)


@contextmanager
def for_phone() -> Iterator[None]:
    """Plots that are made meanwhile are narrow, so that their type need not shrink."""
    token = _on_phone.set(True)
    try:
        yield
    finally:
        _on_phone.reset(token)


def on_phone() -> bool:
    return _on_phone.get()


def shape(label: int) -> str:
    return SHAPES[label % len(SHAPES)]


class Plot(Figure):
    """A figure that a notebook can show, even before pyplot has set one up."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        save_png(self, image := io.BytesIO(), dpi=200)
        return image.getvalue(), {"width": round(100 * self.get_figwidth())}


def new_figure(height: float = HEIGHT) -> Figure:
    width = PHONE_WIDTH if on_phone() else WIDTH
    return Plot(figsize=(width, height), layout="constrained", facecolor="white")


def canvas(ax: Axes | None, height: float = HEIGHT) -> tuple[Figure, Axes]:
    """The caller's axes or new ones, in the house style, and the figure that they belong to."""
    if ax is None:
        ax = new_figure(height).add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(which="both", color=MUTED, labelcolor=INK, labelsize=SMALL)
    ax.set_axisbelow(True)
    for axis in (ax.xaxis, ax.yaxis):
        axis.get_offset_text().set_fontsize(SMALL)
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure, ax


def set_title(ax: Axes, title: str, size: float = LARGE) -> None:
    if on_phone():
        title, size = "\n".join(textwrap.fill(line, 36) for line in title.split("\n")), NORMAL
    # A given height spares Matplotlib from measuring every tick; the gap holds a "1e12".
    ax.set_title(title, loc="left", fontsize=size, color=INK, y=1.0, pad=14)


def set_labels(ax: Axes, x: str, y: str, **text: Any) -> None:
    size = SMALL if on_phone() else NORMAL
    for axis, name in ((ax.xaxis, x), (ax.yaxis, y)):
        scale = " (log scale)" if axis.get_scale() == "log" else ""
        axis.set_label_text(name + scale, fontsize=size, color=INK, **text)


def count_ticks(axis: Axis, most: int = 10) -> None:
    """At most about `most` whole numbers."""
    axis.set_major_locator(MaxNLocator(most, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    plain_ticks(axis)


def logarithmic_ticks(axis: Axis, span: float) -> None:
    """For a logarithmic axis whose ends differ by the factor `span`."""
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if span < 500 else (1,)))
    plain_ticks(axis)


def legend_look(columns: int) -> dict[str, Any]:
    """For a legend in rows, above or below a plot."""
    return {"ncols": columns, "frameon": False, "handlelength": 1.0, "columnspacing": 1.2}


def plain_ticks(axis: Axis) -> None:
    """Each number in full, with no factor or offset in the corner."""

    def spelled(value: float, _: int) -> str:
        return f"{value:g}" if max(axis.get_view_interval()) >= 1e9 else number(value, 9)

    axis.set_major_formatter(FuncFormatter(spelled))
    axis.set_minor_formatter("")


def say(ax: Axes, message: str) -> None:
    """In place of a curve that cannot be drawn."""
    ax.text(0.5, 0.5, message, ha="center", color=MUTED, size=NORMAL, transform=ax.transAxes)
    ax.set_yticks([])


def save_png(figure: Figure, target: str | os.PathLike[str] | IO[bytes], dpi: int = 150) -> None:
    """Write a figure as PNG. The same figure gives the same bytes."""
    png: dict[str, Any] = {"metadata": {"Software": None}, "pil_kwargs": {"compress_level": 3}}
    if not isinstance(figure, Plot):
        figure.savefig(target, format="png", dpi=dpi, **png)
        return
    own_dpi, figure.dpi = figure.dpi, dpi
    try:  # `savefig` would go through the whole drawing twice, once only for the layout
        FigureCanvasAgg(figure).print_png(target, **png)  # type: ignore[no-untyped-call]
    finally:
        figure.dpi = own_dpi
