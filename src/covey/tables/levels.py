"""The distinct values of a column of categories, and each row's place among them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.tables.grid import as_text

# Fewer than the marks for a missing number: "none" and "-" are answers to many a question.
_GAPS = frozenset({"", "?", "na", "n/a", "nan", "#n/a", "<na>", "null", "\\n"})
# Each no with its yes. Only the first pair makes a column a feature unasked.
TRUTHS = (("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"), ("0", "1"))


def coded(
    cells: pl.Series, known: Sequence[str] | None = None, literal: bool = False
) -> tuple[tuple[str, ...], NDArray[np.intp]]:
    """The levels in order, and each cell's place among them, or -1 for a gap.

    `known` levels keep their places, and any others follow. With `literal`, only a null is a gap.
    """
    cells = cells if cells.dtype == pl.Categorical else as_text(cells).cast(pl.Categorical)
    distinct, counts = cells.drop_nulls().alias("level").value_counts()
    texts = [tidied(text) for text in distinct.cast(pl.String)]
    gaps = {""} if literal else _gaps_among(texts if known is None else [*texts, *known])
    # A level goes by its commonest spelling, which is the last to be put here.
    by_count = sorted(zip(-counts.cast(pl.Int64).to_numpy(), texts, strict=True), reverse=True)
    spellings = {_key(text): text for _, text in by_count if text not in gaps}
    new = spellings.keys() - set(map(_key, known or ()))
    levels = [*(known or ()), *in_order(spellings[key] for key in new)]
    places = {_key(level): place for place, level in enumerate(levels)}
    gaps -= set(known or ())
    numbers = distinct.to_physical().to_numpy()
    lookup = np.full(int(numbers.max(initial=0)) + 2, -1, np.intp)
    lookup[numbers] = [-1 if text in gaps else places[_key(text)] for text in texts]
    return tuple(levels), lookup[cells.to_physical().fill_null(len(lookup) - 1).to_numpy()]


def tidied(text: str) -> str:
    """Spellings that look the same, and 1 and 1.0, are one value."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", " ".join(unicodedata.normalize("NFC", text).split()))


def truths_of(levels: Iterable[str]) -> tuple[str, str] | None:
    """The no and the yes as they are spelled, if the levels are nothing else."""
    spelled = {level.casefold(): level for level in sorted(levels, reverse=True)}
    for no, yes in TRUTHS:
        if spelled and spelled.keys() <= {no, yes}:
            # Each format spells true and false in its own way.
            return (no, yes) if no == "false" else (spelled.get(no, no), spelled.get(yes, yes))
    return None


def _gaps_among(texts: Sequence[str]) -> set[str]:
    gaps = {text for text in texts if text.casefold() in _GAPS}
    codes = {text for text in texts if re.fullmatch("[A-Z]{2}", text)} - gaps
    # Beside EU and SA, NA is North America or Namibia.
    return gaps - {"NA"} if len(codes) > 1 else gaps


def _key(text: str) -> str:
    """Male, male and "male." are one level, but the genotypes Aa and AA are two."""
    text = unicodedata.normalize("NFKC", text).rstrip(".\0") or text
    return text.casefold() if len(text) > 2 else text


def in_order(texts: Iterable[str]) -> list[str]:
    """Whole numbers by their size, and then all other text."""
    return sorted(texts, key=lambda text: (len(text) if text.isdecimal() else np.inf, text))
