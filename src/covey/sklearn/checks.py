"""Parameters, rows and weights, taken in the forms that scikit-learn takes them."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import validate_data

from covey.distances import Distance
from covey.errors import CoveyError, whole_number
from covey.points.arrays import Floats, as_numbers, as_weights, require_counted

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def checked_rows(
    estimator: Any, X: Any, *, reset: bool = False, sparse: bool = False, **options: Any
) -> Any:
    """`X` as floats, with the columns of the fit; or with `reset`, as the columns of a new fit.

    covey finds NaN and infinity in its own first pass, and says where they are.
    """
    known = vars(estimator)
    if (
        (type(X) is np.ndarray or (sparse and issparse(X) and X.format == "csr"))
        and not (options or "feature_names_in_" in known)
        and X.ndim == 2
        and (reset or X.shape[1] == known.get("n_features_in_"))
        and X.dtype in _FLOATS
        and all(X.shape)
    ):
        estimator.n_features_in_ = X.shape[1]
        return X  # scikit-learn's check would take longer than the work on a small batch
    if np.ma.is_masked(X):
        X = as_numbers(X, "X")
    options = {"ensure_all_finite": False, "dtype": list(_FLOATS), **options}
    return validate_data(estimator, X, reset=reset, accept_sparse=sparse and "csr", **options)


def checked_weights(sample_weight: Any, count: int) -> Floats | None:
    """scikit-learn also takes one number for all the rows."""
    if sample_weight is None:
        return None
    each = np.full(count, sample_weight) if isinstance(sample_weight, Real) else sample_weight
    return as_weights(each, count)


def require_enough(count: int, k: int | None, weights: Floats | None = None) -> None:
    if k is not None and count < k:
        raise CoveyError(f"n_samples={count} should be >= n_clusters={k}; ask for fewer clusters")
    if weights is not None:
        require_counted(int(np.count_nonzero(weights)))


def count_or_auto(name: str, value: Any) -> int | None:
    """A whole number of at least 1, or None for "auto"."""
    if isinstance(value, str) and value == "auto":
        return None
    if not isinstance(value, Integral):
        raise CoveyError(f"{name} must be a whole number or 'auto', not {value!r}")
    return whole_number(name, value)


def at_least_zero(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not float(value) >= 0:
        raise CoveyError(f"{name} must be a number of at least 0, not {value!r}")
    return float(value)


def named_distance(metric: str, p: float) -> Distance:
    """The default, "euclidean", follows `p`."""
    if metric == "haversine":
        raise CoveyError(
            "scikit-learn's haversine is in radians, and covey's in degrees and kilometres; "
            'use covey.kmeans(degrees, k, metric="haversine")'
        )
    return Distance.of("lp" if metric == "euclidean" else metric, p)
