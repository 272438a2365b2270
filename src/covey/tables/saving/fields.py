"""Reading a model's JSON fields. Each function raises ValueError unless its field is as it says."""

import base64
import dataclasses
import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from covey.errors import one_of, whole_number

Fields: TypeAlias = Mapping[str, Any]
PACKED_TYPES = ("<f8", "<f4", "<i4", "bits")


def numbers(
    fields: Fields, key: str, *shape: int, null: float | None = None, positive: bool = False
) -> NDArray[np.float64]:
    """Finite numbers of this shape. JSON's null is allowed if `null` says what it stands for."""
    values = np.array(fields[key], np.float64)
    absent = np.isnan(values) & (null is not None)
    if values.shape != shape or not (np.isfinite(values) | absent).all():
        raise ValueError(f"{key} is not {' x '.join(map(str, shape))} finite numbers")
    if positive and not (values > 0).all():
        raise ValueError(f"a value of {key} is not above 0")
    return values if null is None else np.where(absent, null, values)


def places(fields: Fields, key: str, below: int) -> NDArray[np.intp]:
    """Distinct whole numbers from 0."""
    found = [whole_number(f"each of {key}", at, least=0) for at in fields[key]]
    if len(set(found)) < len(found) or any(at >= below for at in found):
        raise ValueError(f"{key} is not a list of distinct places below {below}")
    return np.array(found, np.intp)


def texts(values: object, what: str) -> tuple[str, ...]:
    if not isinstance(values, list) or not all(isinstance(text, str) for text in values):
        raise ValueError(f"{what} is not a list of texts")
    for text in values:
        text.encode()  # JSON can spell half a surrogate pair, which nothing can print
    return tuple(values)


def unpacked(fields: Fields, key: str) -> NDArray[Any]:
    packed = fields[key]
    kind = one_of(f"the type of {key}", packed["type"], PACKED_TYPES)
    content = base64.b64decode(packed["base64"], validate=True)
    if kind == "bits":
        count = math.prod(packed["shape"])
        if len(content) != -(-count // 8):
            raise ValueError(f"{key} does not have the bits of its shape")
        bits = np.unpackbits(np.frombuffer(content, np.uint8), count=count)
        return bits.view(bool).reshape(packed["shape"])
    return np.frombuffer(content, kind).reshape(packed["shape"])


def matrix(fields: Fields, key: str, width: int) -> NDArray[Any]:
    """Packed rows of finite numbers."""
    rows = unpacked(fields, key)
    if rows.dtype.kind not in "fb" or rows.shape[1:] != (width,) or not np.isfinite(rows).all():
        raise ValueError(f"{key} is not a matrix of finite numbers with {width} columns")
    return rows


def plain(value: Any) -> Any:
    """For json.dumps, with null for a number that is not finite."""
    if isinstance(value, np.ndarray):
        return np.where(np.isfinite(value), value.astype(object), np.array(None)).tolist()
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
