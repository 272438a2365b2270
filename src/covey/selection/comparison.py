"""The same rows clustered under several norms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from covey.display import html_table
from covey.distances import Distance, Lp
from covey.errors import CoveyError, as_seed, one_of
from covey.hierarchy import TreeMethod
from covey.partition import KMeansMethod
from covey.points import Progress, Workers
from covey.points.arrays import Data, Floats, is_dask
from covey.scores.agreement import adjusted_rand, adjusted_rand_of_counts
from covey.selection.choice import Choice
from covey.selection.choosing_k import choose_partition
from covey.selection.choosing_level import choose_level


@dataclass(frozen=True, eq=False, repr=False)
class NormComparison:
    norms: tuple[Distance, ...]
    choices: tuple[Choice[Any], ...]
    """One for each norm."""
    agreement: Floats
    """The adjusted Rand index between the `shown` clusterings of each two norms."""

    @property
    def recommended_ks(self) -> tuple[int, ...]:
        return tuple(choice.recommended.k for choice in self.choices)

    @property
    def lowest_error_ks(self) -> tuple[int, ...]:
        return tuple(choice.lowest_error.k for choice in self.choices)

    @property
    def notices(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(note for choice in self.choices for note in choice.notices))

    def __repr__(self) -> str:
        return (
            f"NormComparison(p=({', '.join(f'{norm.p:g}' for norm in self.norms)}), "
            f"recommended_ks={self.recommended_ks}, lowest_error_ks={self.lowest_error_ks})"
        )

    def _repr_html_(self) -> str:
        header = ["norm", "recommended k", "lowest-error k", *map(str, self.norms)]
        rows = zip(
            self.norms, self.recommended_ks, self.lowest_error_ks, *self.agreement, strict=True
        )
        caption = "Clusters under each norm, and the adjusted Rand index between them"
        return html_table(caption, header, rows, self.notices)


def compare_norms(
    X: Data,
    ps: Iterable[float],
    method: str = "kmeans",
    *,
    ks: Iterable[int] | None = None,
    seed: int = 0,
    weights: ArrayLike | None = None,
    threads: int | None = None,
    progress: Progress | bool | None = None,
    **options: Any,
) -> NormComparison:
    """`covey.compare_norms` on rows that are ready."""
    one_of("method", method, ("kmeans", "hac"))
    if isinstance(ps, str) or not isinstance(ps, Iterable):
        raise CoveyError(f"ps must be several values of p, such as [1, 2, 3]; not {ps!r}")
    if not (norms := tuple(dict.fromkeys(Lp(p) for p in ps))):
        raise CoveyError("there is no p to compare: the list is empty")
    first, seed = norms[0], as_seed(seed)
    spec = (
        KMeansMethod(first, seed=seed, **options)
        if method == "kmeans"
        else TreeMethod(first, **options)
    )
    return compare_under(norms, spec, X, ks, weights, seed, Workers.of(threads, progress))


def compare_under(
    norms: Sequence[Distance],
    method: KMeansMethod | TreeMethod,
    X: Data,
    ks: Iterable[int] | None,
    weights: ArrayLike | None,
    seed: int,
    workers: Workers,
) -> NormComparison:
    """The choice that `method` makes under each norm in turn."""
    ks = repeatable(ks)

    def chosen(spec: KMeansMethod | TreeMethod) -> Choice[Any]:
        if isinstance(spec, KMeansMethod):
            return choose_partition(spec, X, ks, weights, workers)
        tree, threads = spec.tree(X, workers, weights), workers.threads
        return choose_level(
            tree, ks, spec.min_size, seed=seed, threads=threads, progress=workers.progress
        )

    choices = tuple(chosen(method.but(distance=norm)) for norm in norms)
    agreement = np.ones((len(norms), len(norms)))
    for a, b in combinations(range(len(norms)), 2):
        agreement[a, b] = agreement[b, a] = _agreement(choices[a].shown, choices[b].shown)
    return NormComparison(tuple(norms), choices, agreement)


def repeatable(values: Any) -> Any:
    """A generator as a list, since it would be spent after one reading."""
    return list(values) if isinstance(values, Iterable) and iter(values) is values else values


def _agreement(a: Any, b: Any) -> float:
    if not is_dask(a.labels):
        return adjusted_rand(a.labels, b.labels)
    cells = np.bincount(a.labels.astype(np.int64) * b.k + b.labels, minlength=a.k * b.k)
    return adjusted_rand_of_counts(np.asarray(cells).reshape(a.k, b.k))
