"""model.json, as docs/model-format.md describes it. Loading runs nothing, and checks everything."""

import base64
import json
import math
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from covey.distances import Distance
from covey.errors import CoveyError, one_of, whole_number
from covey.immutable import Immutable
from covey.linkages import LINKAGES
from covey.tables.preparing.blocks import Doubles
from covey.tables.preparing.preprocessor import Preprocessor, Shares
from covey.tables.reading.source import Source
from covey.tables.saving.fields import PACKED_TYPES, Fields, numbers, plain, unpacked
from covey.tables.saving.preprocessor_fields import fields_of, preprocessor_of, scaling_of
from covey.tables.saving.row_fields import rows_arrays, rows_of
from covey.tables.saving.staging import Outputs

if TYPE_CHECKING:
    from covey.points.center_rule import Rule

FORMAT = "covey-model"
VERSION = 2
_PACKED_BYTES = 3 * 2**20  # a multiple of 3, so that the pieces of base64 join up


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Saved(Immutable):
    """All that a model's file holds."""

    preprocessor: Preprocessor
    rule: "Rule"  # of prepared rows
    centers: Doubles  # in the table's columns and units, as are `low` and `high`
    shares: Shares
    sizes: NDArray[np.intp]
    low: Doubles | None  # the fitted rows' range in each column, if it is known
    high: Doubles | None


def write_model(model: Saved, path: str | os.PathLike[str]) -> None:
    rule: Any = model.rule
    fields: dict[str, object] = {
        "format": FORMAT,
        "version": VERSION,
        "algorithm": rule.algorithm,
        "metric": rule.distance.name,
        "p": "inf" if math.isinf(rule.distance.p) else rule.distance.p,
        **fields_of(model.preprocessor),
        **{key: getattr(model, key) for key in ("low", "high", "sizes", "centers", "shares")},
    }
    arrays = rows_arrays(rule.rows)
    if rule.algorithm == "hac":
        fields["linkage"] = rule.linkage
        arrays["labels"] = np.asarray(rule.labels, np.int32)
        if rule.weights is not None:
            arrays["row_weights"] = rule.weights
    if donors := model.preprocessor.donors:
        arrays["donor_rows"] = donors.rows
    with Outputs() as outputs, outputs.stage(path).open("wb") as file:
        lines = (
            f'  "{key}": {json.dumps(value, allow_nan=False, default=plain)}'
            for key, value in fields.items()
        )
        file.write(("{\n" + ",\n".join(lines)).encode())
        for key, array in arrays.items():
            _write_packed(file, key, array)
        file.write(b"\n}\n")


def _write_packed(file: BinaryIO, key: str, array: NDArray[Any]) -> None:
    if array.dtype == bool:
        kind, content = "bits", np.packbits(array)
    else:
        kind = array.dtype.str if array.dtype.str in PACKED_TYPES else "<f8"
        content = np.ascontiguousarray(array, kind).reshape(-1).view(np.uint8)
    opening = f',\n  "{key}": {{"type": "{kind}", "shape": {list(array.shape)}, "base64": "'
    file.write(opening.encode())
    for start in range(0, len(content), _PACKED_BYTES):
        file.write(base64.b64encode(content[start : start + _PACKED_BYTES].data))
    file.write(b'"}')


def read_model(path: str | os.PathLike[str]) -> Saved:
    source = Source.at(path)
    content = source.content()
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise CoveyError(f"{source.name} is not a covey model: not valid JSON ({error})") from None
    del content
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise CoveyError(f"{source.name} is not a covey model; --out writes one as model.json")
    if fields.get("version") not in (1, VERSION):
        raise CoveyError(
            f"{source.name} is a model of version {fields.get('version')!r:.20}, and this covey "
            f"reads versions 1 to {VERSION}; update covey, or fit again"
        )
    try:
        return _saved(_from_version_1(fields) if fields["version"] == 1 else fields)
    except KeyError as error:
        raise CoveyError(f"{source.name} is a damaged model: it lacks {error}") from None
    except (TypeError, ValueError, OverflowError, IndexError) as error:
        raise CoveyError(f"{source.name} is a damaged model: {error!s:.200}") from None


def _from_version_1(old: Fields) -> Fields:
    """Version 1 knew only numbers, and either omitted gaps or gave them the unscaled `fill`."""
    width = len(old["columns"])
    scaling = None if old["scaling"] is None else scaling_of(old["scaling"], width)
    means = None if old["fill"] is None else numbers(old, "fill", width)
    return {
        **old,
        "kinds": ["number"] * width,
        "levels": [[]] * width,
        "source": {**old["source"], "day_first": None},
        "preparation": {
            "scale": scaling.method if scaling else "none",
            "missing": "omit" if means is None else "mean",
            "skew": None,
            "outliers": None,
        },
        "decisions": [],
        "logs": None,
        "fences": None,
        "categories": [],
        "means": scaling.apply(means) if scaling and means is not None else means,
        "donors": None,
        "shares": {},
    }


def _saved(fields: Fields) -> Saved:
    preprocessor = preprocessor_of(fields, Distance.of(fields["metric"], fields["p"]).takes_codes)
    schema, k = preprocessor.schema, len(fields["sizes"])
    sizes = np.array([whole_number("a size", size, least=0) for size in fields["sizes"]], np.intp)
    if not 0 < sum(fields["sizes"]) < 2**62:
        raise ValueError("sizes does not count any rows")
    width, ranged = len(schema.columns), fields["low"] is not None
    centers = numbers(fields, "centers", k, width, null=np.nan)
    if np.isnan(centers[:, preprocessor.numbers]).any():
        raise ValueError(f"centers is not {k} x {width} finite numbers")
    shares = {}
    for coding in preprocessor.codings:
        name, levels = schema.columns[coding.column], schema.levels[coding.column]
        given = fields["shares"][name]
        shares[name] = {levels[at]: numbers(given, levels[at], k) for at in coding.common}
        if len(coding.common) and not np.isin(centers[:, coding.column], coding.common).all():
            raise ValueError(f"a centre has no level of {name!r}")
    return Saved(
        preprocessor=preprocessor,
        rule=_rule(fields, sizes, preprocessor.width),
        centers=centers,
        shares=shares,
        sizes=sizes,
        low=numbers(fields, "low", width) if ranged else None,
        high=numbers(fields, "high", width) if ranged else None,
    )


def _rule(fields: Fields, sizes: NDArray[np.intp], width: int) -> "Rule":
    distance = Distance.of(fields["metric"], fields["p"])
    if distance.given:
        raise ValueError("its metric has no columns to place new rows by")
    distance.check_columns(width, None)
    rows = rows_of(fields, distance, width)
    if one_of("algorithm", fields["algorithm"], ("kmeans", "hac")) == "kmeans":
        from covey.partition import NearestCenter

        if len(rows) != len(sizes):
            raise ValueError("rows does not hold one centre for each cluster")
        if not distance.has_centers:
            raise ValueError(f"k-means has no centres under the {distance} distance")
        return NearestCenter(rows, distance)

    from covey.hierarchy import NearestCluster

    linkage = one_of("linkage", fields["linkage"], tuple(LINKAGES))
    labels = unpacked(fields, "labels")
    if labels.shape != (len(rows),) or not np.array_equal(np.unique(labels), np.arange(len(sizes))):
        raise ValueError("labels does not give each row one of the clusters")
    labels = labels.astype(np.intp)
    weights = unpacked(fields, "row_weights") if "row_weights" in fields else None
    counted = weights is None and not LINKAGES[linkage].euclidean  # else rows stand for others
    if not sizes.all() or (counted and (np.bincount(labels) != sizes).any()):
        raise ValueError("sizes does not agree with labels")
    return NearestCluster(rows, distance, labels, sizes, linkage, weights=weights)
