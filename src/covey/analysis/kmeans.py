"""k-means on a dataset: from given starts, with a given k, or with k chosen."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from covey.analysis.base import Analysis, Fields, selected
from covey.analysis.dataset import Dataset
from covey.analysis.keywords import Keywords
from covey.analysis.options import KMeansOptions
from covey.errors import CoveyError
from covey.progress import Progress
from covey.tables import Model, Schema, load_model
from covey.wording import counted

if TYPE_CHECKING:
    from covey.partition import Partition


@dataclass(frozen=True, eq=False, kw_only=True)
class KMeansAnalysis(Analysis):
    clustering: "Partition"
    method: KMeansOptions

    @property
    def from_given_starts(self) -> bool:
        return self.method.init is not None

    @property
    def ending(self) -> str:
        fit = self.clustering
        if fit.converged and not self.from_given_starts:
            return ""
        how = "converged in" if fit.converged else "stopped after"
        return f", {how} {counted(fit.iterations, 'round')}"

    @property
    def particulars(self) -> Fields:
        fit = self.clustering
        return {"center": fit.center, "iterations": fit.iterations, "converged": fit.converged}


def analyse_kmeans(
    data: Dataset, method: KMeansOptions | None = None, progress: Progress | None = None
) -> KMeansAnalysis:
    from covey.points import Workers

    options, asked = data.options, method or KMeansOptions()
    spec, workers = asked.method(options), Workers.of(options.threads, progress)
    starts = None if asked.init is None else _starts(data, asked.init)
    k = options.k if starts is None else len(starts)
    choice = comparison = None
    if len(options.norms) > 1:
        from covey.selection.comparison import compare_under

        ks = [k] if isinstance(k, int) else k
        comparison = compare_under(
            options.norms, spec, data.rows, ks, data.weights, spec.seed, workers
        )
    if starts is not None:
        fit = spec.from_starts(data.rows, starts, None, data.weights, workers)
    elif isinstance(k, int):
        fit = spec.sweep(data.rows, [k], data.weights, workers)[0]
    else:
        from covey.selection.choosing_k import choose_partition

        choice = (
            comparison.choices[0]
            if comparison
            else choose_partition(spec, data.rows, k, data.weights, workers)
        )
        fit = selected(choice, options.select)
    return KMeansAnalysis(
        data=data,
        method=asked,
        clustering=fit,
        choice=choice,
        comparison=comparison,
    )


def names_model(init: str | None) -> bool:
    return (init or "").lower().endswith(".json")


def saved_model(init: str | None) -> Model | None:
    """The model, if that is what --init names."""
    return load_model(init) if init and names_model(init) else None


def saved_schema(init: str | None) -> Schema | None:
    """A refit reads the columns that its model has."""
    return model.schema if (model := saved_model(init)) else None


def refit_defaults(init: str | None) -> Keywords:
    """A refit is under its model's distance and preparation, unless flags say otherwise."""
    if (model := saved_model(init)) is None:
        return {}
    return {**model.distance.keywords, **vars(model.preprocessor.preparation)}


def _starts(data: Dataset, path: str) -> NDArray[Any]:
    """Starting centres in scaled units."""
    name, k = Path(path).name, data.options.k
    if model := saved_model(path):
        starts, shares = model.centers_for(data.table), model.shares
    else:
        table = data.read_like(path)
        starts, shares = np.asarray(table.values), None
        if len(gaps := np.argwhere(np.isnan(starts))):
            row, column = gaps[0]
            raise CoveyError(
                f"{name}, {table.where(row)}: a starting centre has no value for "
                f"{table.columns[column]!r}; fill it in"
            )
    if k not in (None, len(starts)):
        raise CoveyError(f"-k is {k}, but {name} holds {len(starts)} centres; drop -k")
    return data.preprocessor.placed(starts, shares)
