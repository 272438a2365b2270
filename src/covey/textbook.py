"""k-means and single linkage exactly as a textbook states them, in plain NumPy.

Short, slow and quadratic in memory: for reading, and as the oracle that the fast code must match.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Clusters = dict[int, list[int]]  # a cluster's id, from 1, and its rows, from 0
Merged = tuple[tuple[int, list[int]], tuple[int, list[int]]]


def distance_matrix(rows: ArrayLike, others: ArrayLike, p: float = 2) -> Array:
    """The L_p distance from each of `rows` to each of `others`, summed in column order."""
    gaps = np.abs(np.asarray(rows, float)[:, None, :] - np.asarray(others, float)[None, :, :])
    if p == np.inf:
        return np.asarray(gaps.max(axis=2))
    if p == 2:
        return np.asarray(np.sqrt(np.cumsum(gaps * gaps, axis=2)[:, :, -1]))
    return np.asarray(np.float_power(np.cumsum(np.float_power(gaps, p), axis=2)[:, :, -1], 1 / p))


def assignCluster(rows: ArrayLike, k: int, centroids: ArrayLike, p: float = 2) -> Array:
    """Each row's closest centroid, from 0. A tie goes to the lower index."""
    return np.asarray(distance_matrix(rows, np.asarray(centroids)[:k], p).argmin(axis=1))


def getCentroid(rows: ArrayLike, k: int, labels: ArrayLike, p: float = 2) -> Array:
    """Each cluster's mean. An empty cluster restarts at the row farthest from its centroid."""
    rows, labels = np.asarray(rows, float), np.asarray(labels, int)
    sizes = np.bincount(labels, minlength=k)
    centroids = np.zeros((k, rows.shape[1]))
    np.add.at(centroids, labels, rows)
    centroids /= np.maximum(sizes, 1)[:, None]

    distances = distance_matrix(rows, centroids, p)[np.arange(len(rows)), labels]
    for empty in np.flatnonzero(sizes == 0):
        centroids[empty] = rows[distances.argmax()]
        distances = np.minimum(distances, distance_matrix(rows, centroids[[empty]], p)[:, 0])
    return centroids


def kmeans(
    rows: ArrayLike, centroids: ArrayLike, iterations: int, p: float = 2
) -> tuple[Array, Array]:
    """Assign, then average, `iterations` times. Returns the centroids and the last assignment."""
    centroids = np.asarray(centroids, float)
    k = len(centroids)
    labels = assignCluster(rows, k, centroids, p)
    for _ in range(iterations):
        labels = assignCluster(rows, k, centroids, p)
        centroids = getCentroid(rows, k, labels, p)
    return centroids, labels


def merge_cluster(distances: ArrayLike, clusters: Clusters, new_id: int) -> tuple[Clusters, Merged]:
    """Merge the clusters of the two closest rows that are still apart, as cluster `new_id`."""
    cluster_of = np.empty(len(np.asarray(distances)), int)
    for cluster, members in clusters.items():
        cluster_of[members] = cluster
    apart = np.where(cluster_of[:, None] == cluster_of[None, :], np.inf, distances)
    i, j = np.unravel_index(apart.argmin(), apart.shape)
    s, t = sorted((int(cluster_of[i]), int(cluster_of[j])))

    remaining = {cluster: rows for cluster, rows in clusters.items() if cluster not in (s, t)}
    remaining[new_id] = [*clusters[s], *clusters[t]]
    return remaining, ((s, clusters[s]), (t, clusters[t]))


def update_distance(distances: ArrayLike, clusters: Clusters, merged: Merged) -> Array:
    """Make the distances between the two merged clusters' rows infinite, so none is reused."""
    (_, left), (_, right) = merged
    updated = np.array(distances, float)
    updated[np.ix_(left, right)] = updated[np.ix_(right, left)] = np.inf
    return updated


def hac(rows: ArrayLike, p: float = 2) -> tuple[Array, Array]:
    """Single linkage. Returns the merges (a, b, new), with ids from 1, and their distances."""
    distances = distance_matrix(rows, rows, p)
    np.fill_diagonal(distances, np.inf)
    n = len(distances)
    clusters = {row + 1: [row] for row in range(n)}
    merges, heights = [], []
    for new_id in range(n + 1, 2 * n):
        heights.append(distances.min())
        clusters, merged = merge_cluster(distances, clusters, new_id)
        distances = update_distance(distances, clusters, merged)
        merges.append((merged[0][0], merged[1][0], new_id))
    return np.array(merges, int).reshape(-1, 3), np.array(heights)
