"""The mean silhouette, of all the rows or of a sample."""

import numpy as np

from covey.points import Workers
from covey.points.arrays import Floats, Integers
from covey.scores.sample import Sample, per_cluster
from covey.scores.widths import silhouette_widths


def sampled_silhouette(
    sample: Sample, labels: Integers, size: int, random: np.random.Generator, workers: Workers
) -> float:
    """The mean silhouette, from about `size` rows if there are more."""
    if len(labels) <= size:
        return mean_silhouette(sample, labels, workers)
    picks, stands_for = per_cluster(labels, size, random)
    # With very many clusters, two rows from each are too many to score, but must all be neighbours.
    scored = np.sort(random.permutation(len(picks))[: 2 * size])
    drawn = sample.subset(picks, stands_for)
    return mean_silhouette(drawn, labels[picks], workers, scored, drawn.shares)


def mean_silhouette(
    sample: Sample,
    labels: Integers,
    workers: Workers,
    scored: Integers | None = None,
    selves: Floats | None = None,
) -> float:
    """Over the rows `scored`, each of which leaves the weight `selves` out of its own cluster."""
    shares = sample.shares
    scored = np.arange(len(labels)) if scored is None else scored
    if selves is None:
        selves = shares / sample.weights if sample.repeats else shares
    widths = silhouette_widths(sample.held, labels, shares, selves, scored, workers).values
    return float((widths * shares[scored]).sum() / shares[scored].sum())
