"""Average linkage of sparse rows under cosine, in rounds until a small matrix can take over.

The mean squared length between two clusters' rows is the squared gap between their centroids, plus
both squared radii. So a cluster can stand as one unit row: its centroid, and its radius in a column
of its own. The distances between such rows are the linkages between the clusters.
"""

import numpy as np

from covey.errors import import_extra
from covey.hierarchy.agglomeration import agglomerate_matrix
from covey.hierarchy.edges import Edges, joined, pairs_of
from covey.linkages import Linkage
from covey.points import Workers
from covey.points.arrays import Floats, Integers
from covey.points.sparse import Sparse
from covey.points.sparse_centers import means, own_squares
from covey.rows import SparseRows

_MOST_STORED = 4000  # clusters, whose matrix takes 128 MB
# Where one cluster takes in rows one by one, or all tie, rounds would search again and again.
_MOST_SEARCHES_A_MERGE = 100


def agglomerate_sparse(
    rows: SparseRows, linkage: Linkage, workers: Workers, weights: Floats | None
) -> Edges:
    """The merges in order. A round merges all the clusters that are each other's nearest."""
    count = len(rows)
    weights = masses = np.ones(count) if weights is None else weights
    clusters, found = rows, []
    labels = firsts = stale = np.arange(count)
    nearest, distances = np.empty(count, np.int64), np.empty(count)
    while len(clusters) > _MOST_STORED:
        for some, block in clusters.take(stale).blocks_to(clusters, workers):
            picks, lines = stale[some], np.arange(len(block))
            block[lines, picks] = np.inf
            nearest[picks] = block.argmin(axis=1)
            distances[picks] = block[lines, nearest[picks]]

        # Equal rows all join the first of them at once, before a mean can round their gap.
        own = np.arange(len(clusters))
        going = (nearest < own) & ((nearest[nearest] == own) | (distances == 0))
        if _MOST_SEARCHES_A_MERGE * np.count_nonzero(going) <= len(stale):
            break
        pairs = pairs_of(firsts[going], firsts[nearest[going]])
        found.append(Edges(pairs, rows.distance.to_lengths(distances[going])))

        changed, hosts = going.copy(), np.where(going, nearest, own)
        changed[hosts[going]] = True
        while going[hosts].any():
            hosts = hosts[hosts]
        renamed, kept = (np.cumsum(~going) - 1)[hosts], ~going
        stale = np.flatnonzero((changed | changed[nearest])[kept])
        labels, firsts = renamed[labels], firsts[kept]
        nearest, distances = renamed[nearest[kept]], distances[kept]
        clusters, masses = _as_rows(rows, labels, weights, workers)
        workers.report("Merging", count - len(clusters), count - 1)
    last = agglomerate_matrix(clusters, linkage, workers, masses)
    return joined([*found, last.renumbered(firsts)]).by_length()


def _as_rows(
    rows: SparseRows, labels: Integers, weights: Floats, workers: Workers
) -> tuple[SparseRows, Floats]:
    """The row that stands for each cluster, and its mass."""
    centroids, masses = means(rows.values, labels, int(labels.max()) + 1, weights, workers)
    errors = np.bincount(labels, weights * own_squares(rows.values, centroids, labels, workers))
    sparse = import_extra("scipy.sparse", "sparse")
    both = sparse.hstack([centroids.to_scipy(), sparse.diags(np.sqrt(errors / masses))], "csr")
    return SparseRows(Sparse.prepared(both, rows.distance, "the centroids"), rows.distance), masses
