"""What is said of new rows that are unlike any that a model was fitted on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey.tables.preparing.blocks import row_blocks
from covey.tables.preparing.spread import extremes
from covey.tables.preparing.terms import own_terms
from covey.tables.saving.model_file import Saved
from covey.wording import counted, listed, quoted

# A value is far if it lies this many times the fitted range beyond that range.
_FAR = 2.0
_SHRUNKEN = 20.0


def unseen_notices(model: Saved, values: NDArray[Any]) -> list[str]:
    schema = model.preprocessor.schema
    return [
        f"{counted(count, 'row')} had a value of {quoted(schema.columns[at])} that the model "
        "never saw, which counts as a rare one"
        for at in (coding.column for coding in model.preprocessor.codings)
        if (count := int(np.count_nonzero(values[:, at] >= len(schema.levels[at]))))
    ]


def range_notices(model: Saved, values: NDArray[Any]) -> list[str]:
    """Other units show as values far outside the fitted range, or all shrunk toward 0."""
    if model.rule.distance.squared or not len(values) or model.low is None or model.high is None:
        return []
    schema = model.preprocessor.schema
    low, high = extremes(values)
    measured = np.array([kind in ("number", "date") for kind in schema.kinds])
    span = model.high - model.low
    reach = _FAR * np.where(span > 0, span, np.abs(model.high))
    reach[~measured] = np.inf
    below, above = model.low - reach, model.high + reach
    notices = []
    if (far := np.flatnonzero((low < below) | (high > above))).size:
        blocks = row_blocks(values)
        count = sum(int(((rows < below) | (rows > above)).any(axis=1).sum()) for rows in blocks)
        notices.append(
            f"{count:,} of {counted(len(values), 'row')} {'lies' if count == 1 else 'lie'} far "
            f"outside the model: {_compared(model, far, low, high)}; are the units the same?"
        )
    largest, fitted = np.maximum(-low, high), np.maximum(-model.low, model.high)
    outside = measured & ((high < model.low) | (low > model.high))
    shrunken = np.flatnonzero(outside & (largest > 0) & (_SHRUNKEN * largest < fitted))
    if shrunken.size and not far.size:
        notices.append(
            f"the rows lie far outside the model: {_compared(model, shrunken, low, high)}; "
            "are the units the same?"
        )
    return notices


def _compared(model: Saved, places: NDArray[np.intp], low: NDArray[Any], high: NDArray[Any]) -> str:
    schema = model.preprocessor.schema
    at, others = places[0], [schema.columns[place] for place in places[1:]]
    ends = own_terms(schema, np.array([low, high, model.low, model.high]), [at])[0]
    least, most, before, after = (end if isinstance(end, str) else f"{end:.6g}" for end in ends)
    likewise = f" (likewise {listed(others)})" if others else ""
    return (
        f"{quoted(schema.columns[at])} runs from {least} to {most}, where the model saw "
        f"{before} to {after}{likewise}"
    )
