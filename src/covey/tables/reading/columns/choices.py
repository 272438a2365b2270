"""The roles that the user, or another file's schema, gave to columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from covey.errors import CoveyError
from covey.tables.grid import Grid
from covey.tables.matching import match_names
from covey.tables.names import folded, resolve, vector_of
from covey.tables.reading.columns.survey import FileColumn
from covey.tables.reading.options import ReadOptions
from covey.tables.schema import Kind, Schema
from covey.wording import counted, listed, quoted


@dataclass(frozen=True)
class Chosen:
    """Columns by their place from 0."""

    features: list[int] | None
    ignored: frozenset[int]
    label: int | None
    weights: int | None
    kinds: Mapping[int, Kind] = field(default_factory=dict)  # where they are laid down

    @classmethod
    def of(cls, file: str, names: Sequence[str], options: ReadOptions) -> "Chosen":
        def one(reference: str | int | None) -> int | None:
            if reference is None or reference is False:
                return None
            places = resolve(file, [reference], names)
            if len(places) > 1:
                raise CoveyError(f"the label and the weights are one column each, not {reference}")
            return places[0]

        label, weights = one(options.label), one(options.weights)
        ignored = frozenset(resolve(file, options.ignore, names))
        categories = resolve(file, options.categories, names)
        clustered = list(dict.fromkeys(resolve(file, options.columns or (), names) + categories))
        for role, place in (("label", label), ("weights", weights)):
            if place in clustered:
                raise CoveyError(
                    f"the column {quoted(names[place])} cannot be both clustered and the {role}"
                )
        features = None if options.columns is None else [c for c in clustered if c not in ignored]
        kinds: dict[int, Kind] = {at: "category" for at in categories if at not in ignored}
        return cls(features, ignored, label, weights, kinds)

    def like(self, schema: Schema, grid: Grid, columns: Sequence[FileColumn]) -> "Chosen":
        """With the schema's features and kinds, unless only the values can tell which they are."""
        features = self.features
        if features is None and grid.named:
            features = _by_name(schema, grid, columns)
        if features is None and set(schema.kinds) != {"number"}:
            free = [column.index for column in columns if self.is_free(column.index)]
            features = list(schema.positions) if len(columns) == schema.width else free
        if features is None:
            return self
        if any(columns[at].content == "vector" for at in features):
            sources = [vector_of(name) or name for name in schema.columns]
            kinds = list(dict(zip(sources, schema.kinds, strict=True)).values())
        else:
            kinds = list(schema.kinds)
        if len(kinds) != len(features):
            if set(kinds) == {"number"}:  # the values' count is checked once they are read
                return replace(self, features=features, kinds=dict.fromkeys(features, "number"))
            raise CoveyError(
                f"{grid.name} has {counted(len(features), 'column')}, where {len(kinds):,} are "
                f"needed: {listed(folded(schema.columns))}"
            )
        return replace(self, features=features, kinds=dict(zip(features, kinds, strict=True)))

    def is_free(self, index: int) -> bool:
        return index not in self._taken

    @cached_property
    def _taken(self) -> set[int | None]:
        return {*self.ignored, *(self.features or ()), *self.kinds, self.label, self.weights}


def _by_name(schema: Schema, grid: Grid, columns: Sequence[FileColumn]) -> list[int] | None:
    """An element such as emb[3] is in the column emb, unless the file has it on its own."""
    names = [column.name for column in columns]
    vectors = {column.name for column in columns if column.content == "vector"}
    sources = [
        vector if (vector := vector_of(name)) in vectors else name for name in schema.columns
    ]
    wanted = tuple(dict.fromkeys(map(str, sources)))
    return match_names(Schema(wanted, schema.named), grid.name, names)
