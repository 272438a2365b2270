"""A hierarchy of a dataset, its cut, and the transfer of a sample's threshold."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from decimal import ROUND_CEILING, Context
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covey.analysis.base import Analysis, Columns, Fields, selected
from covey.analysis.dataset import Dataset
from covey.analysis.options import HacOptions
from covey.errors import CoveyError, TooLarge
from covey.progress import Progress
from covey.tables import write_csv
from covey.tables.preparing.blocks import gapped_rows

if TYPE_CHECKING:
    from covey.hierarchy import Cut, Hierarchy


@dataclass(frozen=True, eq=False, kw_only=True)
class HacAnalysis(Analysis):
    clustering: "Cut"
    method: HacOptions
    tree: "Hierarchy" = field()

    @property
    def merges(self) -> NDArray[Any]:
        """Rows (a, b, new). Up to `data.count`, a number is that row of the file, from 1."""
        kept, count = self.data.kept, self.data.count
        if kept is None:
            return self.tree.merges
        numbers = np.concatenate([[0], kept + 1, np.arange(count + 1, count + len(kept))])
        return np.asarray(numbers[self.tree.merges])

    @property
    def listed_merges(self) -> NDArray[Any] | None:
        return self.merges if self.method.merges else None

    @property
    def ending(self) -> str:
        """Only a height that gives this cut again is called its threshold."""
        tree, cut, given = self.tree, self.clustering, self.method.threshold
        highest = threshold_text(tree, cut.threshold)
        if tree.levels.k_at(cut.threshold) != cut.k:
            return f", with merges up to {highest}"
        if given is None or given == float(highest):
            return f" at threshold {highest}"
        return f" at threshold {repr(given).removesuffix('.0')} (the highest merge is at {highest})"

    @property
    def particulars(self) -> Fields:
        fields: Fields = {"linkage": self.tree.linkage}
        if self.method.noise:
            fields["noise"] = int(np.count_nonzero(self.clustering.labels < 0))
        if self.transfers:
            both = {
                "recommended": asdict(self.transfers.recommended),
                "lowest_error": asdict(self.transfers.lowest_error),
            }
            fields |= {
                "transfer": both[self.data.options.select.replace("-", "_")],
                "transfers": both,
            }
        if self.method.merges:
            fields |= {"merges": self.merges, "heights": self.tree.heights}
        return fields

    @property
    def errors(self) -> Columns:
        """Unless it is given a range, a tree tries all its levels."""
        if isinstance(self.data.options.k, range):
            return super().errors
        ks, errors = self.tree.error_curve()
        levels = pl.DataFrame({"k": self.tree.levels.ks, "threshold": self.tree.levels.thresholds})
        table = levels.join(pl.DataFrame({"k": ks, "squared_error": errors}), "k")
        if self.choice:
            tried = pl.DataFrame(self.candidates, strict=False)
            table = pl.concat([tried, table.join(tried, "k", "anti")], how="diagonal_relaxed")
        return {column.name: column.to_numpy() for column in table.sort("k")}

    def write_own(self, stage: Callable[[str], Path]) -> None:
        write_csv(stage("merges.csv"), self._merge_columns(), self.data.table.dialect)
        newick = self.tree.to_newick(self.data.leaf_names())
        stage("tree.nwk").write_text(newick.rstrip() + "\n", encoding="utf-8")

    def _merge_columns(self) -> Columns:
        tree, data, (a, b, new) = self.tree, self.data, self.merges.T.copy()
        columns: Columns = {"a": a, "b": b, "new": new}
        columns |= {"height": tree.heights, "size": tree.merge_sizes}
        try:
            columns["squared_error"] = tree.squared_errors[1:]
        except TooLarge:  # errors.csv still holds a spread of them
            columns["squared_error"] = np.full(len(new), np.nan)
        if not data.whole:
            return columns
        names = np.array([*data.row_names, None], object) if data.row_names else None
        for side, numbers in (("a", a), ("b", b)):
            is_merged = numbers > data.count
            rows = np.where(is_merged, -1, numbers - 1)
            lines = np.ma.array(data.table.lines[rows], mask=is_merged)
            columns[f"{side}_{data.table.grid.unit}"] = lines
            if names is not None:
                columns[f"{side}_name"] = names[rows]
        return columns


def analyse_hac(
    data: Dataset, method: HacOptions | None = None, progress: Progress | None = None
) -> HacAnalysis:
    from covey.points import Workers

    options, asked, threads = data.options, method or HacOptions(), data.options.threads
    spec, workers = asked.method(options), Workers.of(threads, progress)
    sample, sample_weights = (None, None) if asked.sample is None else _sample(data, asked.sample)
    tree = spec.tree(data.rows, workers, data.weights)
    remarks = list(tree.notices)

    choice = transfers = sample_tree = comparison = None
    if asked.threshold is not None:
        cut = tree.cut(None, asked.threshold, spec.min_size, spec.noise)
    elif isinstance(options.k, int):
        cut = tree.cut(options.k, None, spec.min_size, spec.noise)
    else:
        from covey.selection import choose_level

        choice = choose_level(
            tree, options.k, spec.min_size, seed=options.seed, threads=threads, progress=progress
        )
        cut = selected(choice, options.select)
        cut = tree.cut(cut.k, None, spec.min_size, noise=True) if spec.noise else cut
    if sample is not None:
        from covey.selection import transfer_threshold

        sample_tree = spec.tree(sample, workers, sample_weights)
        transfers = transfer_threshold(tree, sample_tree, choice=choice)
        remarks += transfers.notices
    if len(options.norms) > 1:
        from covey.selection.comparison import compare_under

        whole = spec.but(min_size=1, noise=False)
        comparison = compare_under(
            options.norms, whole, data.rows, options.ks, data.weights, options.seed, workers
        )
    return HacAnalysis(
        data=data,
        method=asked,
        tree=tree,
        clustering=cut,
        choice=choice,
        comparison=comparison,
        transfers=transfers,
        sample_tree=sample_tree,
        remarks=tuple(remarks),
    )


def _sample(data: Dataset, source: str | float) -> tuple[Any, Any]:
    """The sample's rows, on the full data's scale so that thresholds carry over, and weights."""
    if isinstance(source, str):
        if data.options.precomputed:
            raise CoveyError("with given distances, --sample takes a fraction, such as 0.2")
        table = data.read_like(source)
        rows = data.preprocessor.apply(table.values, data.options.threads).rows
        whole = ~gapped_rows(rows)
        return rows[whole], None if table.weights is None else table.weights[whole]
    count = data.count if data.options.precomputed else len(data.rows)
    if (size := round(source * count)) < 2:
        raise CoveyError(f"--sample {source:g} of {count:,} rows is under 2 rows; take more")
    chosen = np.sort(np.random.default_rng(data.options.seed).choice(count, size, replace=False))
    weights = None if data.weights is None else np.asarray(data.weights)[chosen]
    if not data.options.precomputed:
        return data.rows[chosen], weights
    if data.rows.ndim == 2:
        return data.rows[np.ix_(chosen, chosen)], weights
    low, high = (chosen[places] for places in np.triu_indices(size, 1))
    return data.rows[count * low - low * (low + 1) // 2 + high - low - 1], weights


def threshold_text(tree: "Hierarchy", threshold: float) -> str:
    """A short decimal that, given as a threshold, makes the same cut as `threshold`."""
    levels = tree.levels.thresholds
    above = int(np.searchsorted(levels, threshold, side="right"))
    limit = (threshold + levels[above]) / 2 if above < len(levels) else math.inf
    for digits in range(7 if threshold >= 1 else 6, 17):
        nearest = float(f"{threshold:.{digits}g}")
        upward = float(Context(digits, ROUND_CEILING).create_decimal(threshold))
        # A height of 0.30000000000000004 is cut by 0.3 too, but only the tree knows its tolerance.
        close = threshold * (1 - 1e-13) <= nearest < threshold
        if close and tree.cut(threshold=nearest).k == tree.cut(threshold=threshold).k:
            return f"{nearest:.{digits}g}"
        if nearest == threshold or upward < limit:
            return f"{nearest if nearest == threshold else upward:.{digits}g}"
    return repr(float(threshold))
