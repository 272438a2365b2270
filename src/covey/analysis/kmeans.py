"""k-means on a dataset: from given starts, with a given k, or with k chosen."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from covey.analysis.dataset import Dataset
from covey.analysis.options import KMeansOptions
from covey.analysis.result import KMeansAnalysis, selected
from covey.errors import CoveyError
from covey.tables import load_model

if TYPE_CHECKING:
    from covey.points import Progress


def analyse_kmeans(
    data: Dataset, method: KMeansOptions | None = None, progress: "Progress | None" = None
) -> KMeansAnalysis:
    from covey.partition import kmeans

    options, method = data.options, method or KMeansOptions()
    if options.precomputed:
        raise CoveyError("k-means needs the rows themselves; for given distances, use covey hac")
    search: dict[str, Any] = {
        "center": method.center,
        "iterations": method.iterations,
        "weights": data.weights,
        "effort": method.effort,
        "seed": options.seed,
        "threads": options.threads,
        "progress": progress,
    }
    k, starts, remarks, choice, comparison = options.k, None, (), None, None
    if method.init is not None:
        starts, remarks = _starts(data, method.init)
        k = len(starts)
    if len(options.norms) > 1:
        from covey.selection import compare_norms

        ps, ks = [norm.p for norm in options.norms], [k] if isinstance(k, int) else k
        comparison = compare_norms(data.rows, ps, "kmeans", ks=ks, **search)
    if isinstance(k, int):
        fit = kmeans(data.rows, k, init=starts, **options.distance, **search)
    else:
        from covey.selection import choose_k

        choice = (
            comparison.choices[0]
            if comparison
            else choose_k(data.rows, k, **options.distance, **search)
        )
        fit = selected(choice, options.select)
    return KMeansAnalysis(
        data=data,
        method=method,
        clustering=fit,
        choice=choice,
        comparison=comparison,
        remarks=remarks,
    )


def _starts(data: Dataset, path: str) -> tuple[NDArray[Any], Any]:
    """Starting centres in scaled units, and any notices on them."""
    name, options, remarks = Path(path).name, data.options, []
    if isinstance(options.k, range):
        raise CoveyError("--init fixes the number of clusters, so -k cannot be a range; drop one")
    if name.lower().endswith(".json"):
        model = load_model(path)
        starts = model.centers_for(data.table)
        scale = model.scaling.method if model.scaling else None
        if (model.norm, scale) != (options.norm, options.scale):
            remarks.append(
                f"{name} was fitted with the {model.norm} distance and {scale or 'no'} scaling, "
                f"and this run has the {options.norm} distance and {options.scale or 'no'} "
                "scaling; --init takes only the centres"
            )
    else:
        table = data.read_like(path)
        starts = np.asarray(table.values)
        if len(gaps := np.argwhere(np.isnan(starts))):
            row, column = gaps[0]
            raise CoveyError(
                f"{name}, {table.where(row)}: a starting centre has no value for "
                f"{table.columns[column]!r}; fill it in"
            )
    if options.k not in (None, len(starts)):
        raise CoveyError(f"-k is {options.k}, but {name} holds {len(starts)} centres; drop -k")
    return data.scaled(starts), tuple(remarks)
