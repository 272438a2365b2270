"""How results show themselves in a notebook."""

from collections.abc import Iterable, Sequence
from html import escape
from itertools import islice
from typing import Any

_MOST_ROWS = 60
_MOST_COLUMNS = 24


def short_list(numbers: Any) -> str:
    """An array of whole numbers for a repr, cut short if it is long."""
    return f"[{', '.join(map(str, numbers[:10]))}{', ...' if len(numbers) > 10 else ''}]"


def html_table(
    caption: str, header: Sequence[str], rows: Iterable[Sequence[object]], notes: Sequence[str] = ()
) -> str:
    """A table cut to notebook size, with every cell escaped."""

    def line(cells: Sequence[object], tag: str) -> str:
        texts = [f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in cells]
        if len(texts) > _MOST_COLUMNS:
            texts[_MOST_COLUMNS:] = ["…"]
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"

    shown = list(islice(rows, _MOST_ROWS + 1))
    if len(shown) > _MOST_ROWS:
        shown[-1] = ["…"] * len(header)
    body = "".join(line(row, "td") for row in shown)
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<table><caption>{escape(caption)}</caption>{line(header, 'th')}{body}</table>"
        + "".join(f"<p>{escape(note)}</p>" for note in notes)
        + "</div>"
    )


def clusters_table(
    caption: str,
    columns: Sequence[str] | None,
    sizes: Any,
    errors: Any,
    centers: Any,
    notices: Sequence[str],
) -> str:
    """One line for each cluster, from arrays of their sizes, errors and centres."""
    names = columns or [f"column {column}" for column in range(centers.shape[1])]
    rows = ((label, size, errors[label], *centers[label]) for label, size in enumerate(sizes))
    return html_table(caption, ["cluster", "rows", "squared error", *names], rows, notices)
