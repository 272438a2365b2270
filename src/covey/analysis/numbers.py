"""Numbers as people read them, and as they may type them back."""

import math
import re
from collections.abc import Iterable
from decimal import ROUND_CEILING, Context
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from covey.hierarchy import Hierarchy


def number_text(value: float) -> str:
    """An error or a distance, to about eight digits."""
    if value and not 1e-4 <= abs(value) < 1e15:
        return f"{value:.6g}"
    whole_digits = math.floor(math.log10(abs(value))) + 1 if value else 1
    decimals = 6 - whole_digits if whole_digits < 0 else min(6, max(0, 9 - whole_digits))
    return _trimmed(f"{value:.{decimals}f}")


def coordinate_texts(column: Iterable[float], least: int = 0) -> list[str]:
    """One column of centres, with the decimals that tell them apart: usually four."""
    values = [float(value) for value in column]
    largest = max(map(abs, values))
    spread = max(values) - min(values) or largest or 1.0
    if largest >= 1e15 or 0 < largest < 1e-6:
        return [f"{value:.6g}" for value in values]
    order = math.floor(math.log10(max(spread, largest * 1e-12)))
    decimals = max(least, 2 - order, min(4, 5 - order))
    return [_trimmed(f"{value:.{decimals}f}") for value in values]


def threshold_text(tree: "Hierarchy", threshold: float) -> str:
    """A short decimal that, given as a threshold, makes the same cut as `threshold`."""
    levels = tree.levels.thresholds
    above = int(np.searchsorted(levels, threshold, side="right"))
    limit = (threshold + levels[above]) / 2 if above < len(levels) else math.inf
    for digits in range(7 if threshold >= 1 else 6, 17):
        nearest = float(f"{threshold:.{digits}g}")
        upward = float(Context(digits, ROUND_CEILING).create_decimal(threshold))
        # A height of 0.30000000000000004 is cut by 0.3 too, but only the tree knows its tolerance.
        close = threshold * (1 - 1e-13) <= nearest < threshold
        if close and tree.cut(threshold=nearest).k == tree.cut(threshold=threshold).k:
            return f"{nearest:.{digits}g}"
        if nearest == threshold or upward < limit:
            return f"{nearest if nearest == threshold else upward:.{digits}g}"
    return repr(float(threshold))


def natural_order(text: str) -> str:
    """A sort key under which part.2 comes before part.10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text)


def _trimmed(text: str) -> str:
    text = text.rstrip("0").rstrip(".") if "." in text else text
    return "0" if text == "-0" else text
