"""The part of model.json that says how rows are prepared."""

from dataclasses import replace
from typing import Any

import numpy as np

from covey.errors import one_of, whole_number
from covey.preparation import Decision, Preparation
from covey.tables.preparing.categories import Coding
from covey.tables.preparing.donors import Donors
from covey.tables.preparing.preprocessor import Preprocessor
from covey.tables.preparing.scaling import SCALINGS, Scaling
from covey.tables.preparing.tails import Fences, Logs
from covey.tables.saving.fields import Fields, matrix, numbers, places, texts
from covey.tables.schema import KINDS, Schema


def fields_of(preprocessor: Preprocessor) -> dict[str, object]:
    """All but the donors' rows, which are packed."""
    schema, donors = preprocessor.schema, preprocessor.donors
    return {
        "columns": schema.columns,
        "kinds": schema.kinds,
        "levels": schema.levels,
        "source": {
            key: getattr(schema, key) for key in ("named", "positions", "width", "day_first")
        },
        "preparation": preprocessor.preparation,
        "decisions": [decision._asdict() for decision in preprocessor.decisions],
        "logs": preprocessor.logs,
        "fences": preprocessor.fences,
        "scaling": preprocessor.scaling,
        "categories": preprocessor.codings,
        "means": preprocessor.means,
        "donors": donors and {key: getattr(donors, key) for key in ("center", "unit", "voters")},
    }


def preprocessor_of(fields: Fields, keeps_codes: bool) -> Preprocessor:
    schema, asked = _schema(fields), fields["preparation"]
    categories = [at for at, kind in enumerate(schema.kinds) if kind == "category"]
    categories = [] if keeps_codes else categories
    count = len(schema.columns) - len(categories)
    if [each["column"] for each in fields["categories"]] != categories:
        raise ValueError("categories does not code each category column")
    made = Preprocessor(
        schema,
        Preparation(**{key: asked[key] for key in ("scale", "missing", "skew", "outliers")}),
        logs=None if fields["logs"] is None else _logs(fields["logs"], count),
        fences=None if fields["fences"] is None else _fences(fields["fences"], count),
        scaling=None if fields["scaling"] is None else scaling_of(fields["scaling"], count),
        codings=tuple(
            _coding(each, at, len(schema.levels[at]))
            for at, each in zip(categories, fields["categories"], strict=True)
        ),
        decisions=tuple(
            Decision(*texts([each["what"], each["flag"]], "a decision"))
            for each in fields["decisions"]
        ),
        keeps_codes=keeps_codes,
    )
    if fields["means"] is not None:
        return replace(made, means=numbers(fields, "means", made.width))
    return made if fields["donors"] is None else replace(made, donors=_donors(fields, made.width))


def scaling_of(fields: Fields, count: int) -> Scaling:
    return Scaling(
        one_of("method", fields["method"], (*SCALINGS, "auto")),
        numbers(fields, "offset", count),
        numbers(fields, "divisor", count, positive=True),
    )


def _schema(fields: Fields) -> Schema:
    columns, source = texts(fields["columns"], "columns"), fields["source"]
    if not columns or len(set(columns)) != len(columns):
        raise ValueError("columns is empty, or repeats a name")
    width = whole_number("width", source["width"], least=0)
    positions = places(source, "positions", width)
    if len(positions) != (len(columns) if width else 0):
        raise ValueError("the positions do not fit the columns")
    kinds: Any = tuple(one_of("a kind", kind, KINDS) for kind in fields["kinds"])
    levels = tuple(texts(each, "levels") for each in fields["levels"])
    if not len(kinds) == len(levels) == len(columns):
        raise ValueError("kinds and levels do not have one entry for each column")
    for kind, names in zip(kinds, levels, strict=True):
        if len(set(names)) != {"category": len(names), "boolean": 2}.get(kind, 0):
            raise ValueError(f"levels does not fit a {kind} column")
    day_first = None if source["day_first"] is None else bool(source["day_first"])
    named = bool(source["named"])
    return Schema(columns, named, tuple(positions.tolist()), width, kinds, levels, day_first)


def _logs(fields: Fields, count: int) -> Logs:
    columns = places(fields, "columns", count)
    origin = numbers(fields, "origin", len(columns))
    return Logs(columns, origin, numbers(fields, "knee", len(columns), positive=True))


def _fences(fields: Fields, count: int) -> Fences:
    return Fences(
        below=numbers(fields, "below", count, null=-np.inf),
        above=numbers(fields, "above", count, null=np.inf),
        least=numbers(fields, "least", count, null=-np.inf),
        greatest=numbers(fields, "greatest", count, null=np.inf),
    )


def _coding(fields: Fields, column: int, levels: int) -> Coding:
    common, width = places(fields, "common", levels), len(fields["codes"][0])
    if width not in (max(1, len(common)), 1 if len(common) == 2 else None):
        raise ValueError("codes does not have a column for each common level")
    return Coding(column, common, numbers(fields, "codes", len(common) + 1, width))


def _donors(fields: Fields, width: int) -> Donors:
    donors, rows = fields["donors"], matrix(fields, "donor_rows", width).astype(np.float64)
    if (voters := whole_number("voters", donors["voters"])) > len(rows):
        raise ValueError("there are more voters than donors")
    center = numbers(donors, "center", width)
    return Donors(rows, center, numbers(donors, "unit", width, positive=True), voters)
