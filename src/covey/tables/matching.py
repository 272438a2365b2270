"""Finding one table's columns in another file: starts, a sample, or new rows for a model."""

from collections.abc import Sequence

from covey.errors import CoveyError
from covey.tables.names import find_names
from covey.tables.schema import Schema
from covey.wording import counted, listed


def match_names(schema: Schema, file: str, names: Sequence[str]) -> list[int] | None:
    """The places of the schema's columns among `names`; None if only their order can tell."""
    places = find_names(schema.columns, names)
    absent = [name for name, place in zip(schema.columns, places, strict=True) if place is None]
    if not absent:
        return [place for place in places if place is not None]
    if not schema.named:
        return None
    raise CoveyError(
        f"{file} lacks the {'column' if len(absent) == 1 else 'columns'} {listed(absent)}; "
        f"it has {listed(names, 12)}. Rename one to match, or fit again without what is lacking"
    )


def match_order(
    schema: Schema, file: str, width: int, numeric: Sequence[int], measured: Sequence[int]
) -> list[int]:
    """The same without names, given the columns of numbers and those that seem measurements."""
    wanted = len(schema.columns)
    if width == schema.width and width > wanted and set(schema.positions) <= set(numeric):
        return list(schema.positions)
    for places in (numeric, measured):
        if len(places) == wanted:
            return list(places)
    raise CoveyError(
        f"{file} has {counted(len(numeric), 'column')} of numbers, where {wanted:,} "
        f"{'is' if wanted == 1 else 'are'} needed: {listed(schema.columns)}"
    )
