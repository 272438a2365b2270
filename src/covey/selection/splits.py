"""The cuts of a spanning tree that are worth a trial."""

from collections.abc import Sequence

from covey.hierarchy import Hierarchy
from covey.points.arrays import Integers
from covey.rows.base import Picks
from covey.selection.trials import Trial, Trials

# A large least size passes over knots of stray rows, and a small one finds small groups.
_SHARES = (1 / 8, 1 / 24, 1 / 72, 1 / 216)
_KNOT = 10  # chance ties smaller knots than this
_PATIENCE = 4
_MOST = 120


def least_sizes(count: float, k: int | None = None) -> list[int]:
    """Falling values of `min_size` to try on so many rows, for any k or for one."""
    shares = _SHARES if k is None else [4 * share / k for share in _SHARES]
    fewest = max(min(_KNOT, int(count * shares[0])), 2)
    return sorted({max(int(count * share), fewest) for share in shares}, reverse=True)


def try_splits(
    trials: Trials,
    tree: Hierarchy,
    picks: Picks,
    min_sizes: Sequence[int],
    ks: Sequence[int] | None = None,
) -> list[Trial]:
    """Make ever more cuts under each least size, until some in a row have gained nothing.

    The sample is the tree's rows `picks`.
    """
    known: dict[bytes, Trial] = {}
    for min_size in min_sizes:
        splits: Integers = tree.nodes.splits(min_size)
        best, failures = 0.0, 0
        for k in (k for k in ks or range(_MOST + 1) if 1 < k <= len(splits) + 1):
            if (key := splits[1 - k :].tobytes()) not in known:
                labels = tree.cut(k=k, min_size=min_size).labels[picks]
                method = tree.method.but(min_size=min_size)
                known[key] = trials.add(method, k, labels, seeking=True)
            failures = 0 if known[key].merit() > best else failures + 1
            best = max(best, known[key].merit())
            if failures == _PATIENCE:
                break
    return list(known.values())
