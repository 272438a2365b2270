"""The words that set each cluster's texts apart from the other clusters'."""

import numpy as np
import polars as pl

from covey.points.arrays import Floats, Integers

MOST_WORDS = 10  # for each cluster
_READ_LETTERS = 2000  # of each text: an embedding model reads little more
_LEAST_EXCESS = 1.5  # how many times as common a word must be in its cluster as outside it
# By chance, a word's G statistic passes these once in 10,000 and once in 100 (chi-squared, with one
# degree of freedom). One word must pass the first, to show that the cluster has any of its own.
_SURE_G, _LEAST_G = 15.14, 6.63
_MARKUP = r"https?://\S+|www\.\S+|\S+@\S+\.\w+|&\w+;|</?\w[^<>]*>"
_WORD = r"\p{L}[\p{L}\p{M}\p{N}]+(?:['-]\p{L}+)*"
# These follow a text's style, and say nothing of its subject.
_FUNCTION_WORDS = """
    about after again all also am an and any are as at be because been before being but by can
    can't cannot could did didn't do does doesn't doing don't for from get got had has hasn't have
    haven't having he her here him his how i'd i'll i'm i've if in into is isn't it its just let me
    more most much must my no not now of off on once only or other our out over please really she
    should so some such than that the their them then there these they this those through to too
    until up us very was wasn't we we're were what when where which while who why will with won't
    would yet you you're your
""".split()  # noqa: SIM905


def telling_words(
    texts: pl.Series, labels: Integers, stands_for: Floats, k: int
) -> tuple[tuple[str, ...], ...]:
    """For each cluster, the most telling first. The texts are a sample, drawn by cluster.

    A word counts once in a text. It ranks by its term in the Kullback-Leibler divergence of the
    cluster from all the rows, which favours words that are both common in it and rare elsewhere.
    """
    counts = _counts(texts, labels, stands_for)
    cluster, found = counts["cluster"].to_numpy(), counts["texts"].to_numpy()
    masses = np.bincount(labels, stands_for, k)
    mass, everywhere = counts["mass"].to_numpy(), counts["everywhere"].to_numpy()
    inside, overall = mass / masses[cluster], everywhere / masses.sum()
    with np.errstate(divide="ignore", invalid="ignore"):
        outside = np.nan_to_num((everywhere - mass) / (masses.sum() - masses[cluster]))
    share = np.bincount(labels, minlength=k)[cluster] / len(labels)
    is_telling = (found > 1) & (inside >= _LEAST_EXCESS * outside)
    evidence = is_telling * _g_statistic(found, counts["all_texts"].to_numpy(), share)
    is_telling = (evidence >= _LEAST_G) & np.isin(cluster, cluster[evidence >= _SURE_G])
    ranked = (
        counts.with_columns(merit=(inside * np.log(inside / overall)).round(12))
        .filter(is_telling)
        .sort("merit", "word", descending=[True, False])
        .group_by("cluster")
        .agg(pl.col("word").head(3 * MOST_WORDS))
    )
    by_cluster = dict(ranked.iter_rows())
    return tuple(_one_of_each_form(by_cluster.get(cluster, [])) for cluster in range(k))


def _g_statistic(found: Integers, among: Integers, share: Floats) -> Floats:
    """Of `found` out of `among` texts lying in a cluster that has this share of all the texts."""
    counts = np.array([found, among - found], np.float64)
    expected = among * np.array([share, 1 - share])
    ratios = np.divide(counts, expected, out=np.ones_like(counts), where=counts > 0)
    return np.asarray(2 * (counts * np.log(ratios)).sum(axis=0))


def _counts(texts: pl.Series, labels: Integers, stands_for: Floats) -> pl.DataFrame:
    """For each word in each cluster: its texts, the rows that they stand for, and those of all."""
    words = (
        pl.col("text")
        .str.head(_READ_LETTERS)
        .str.to_lowercase()
        .str.replace_all("\u2019", "'", literal=True)
        .str.replace_all(rf"{_MARKUP}|'s\b", " ")
        .str.extract_all(_WORD)
        .list.unique()
    )
    return (
        pl.LazyFrame({"text": texts, "cluster": labels, "mass": stands_for})
        .select("cluster", "mass", word=words)
        .explode("word")
        .filter(pl.col("word").is_not_null() & ~pl.col("word").is_in(_FUNCTION_WORDS))
        .group_by("cluster", "word")
        .agg(pl.col("mass").sum(), texts=pl.len())
        .with_columns(
            everywhere=pl.sum("mass").over("word"), all_texts=pl.sum("texts").over("word")
        )
        .collect()
    )


def _one_of_each_form(words: list[str]) -> tuple[str, ...]:
    """Of "card" and "cards", or "charge" and "charged", only the first."""
    kept: list[str] = []
    for word in words:
        pairs = (sorted((word, other), key=len) for other in kept)
        if not any(len(a) >= max(3, len(b) - 3) and b.startswith(a) for a, b in pairs):
            kept.append(word)
    return tuple(kept[:MOST_WORDS])
