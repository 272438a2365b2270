"""How the number of clusters was chosen, and how it carries over to a sample or another norm."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from covey.analysis import Analysis, HacAnalysis, number_text, threshold_text
from covey.cli.columns import aligned, wrapped

if TYPE_CHECKING:
    from covey.selection import Choice

_MOST_CANDIDATES = 12
_ALWAYS_SHOWN = 7  # the range of the lowest-error rule


def choice_lines(analysis: Analysis) -> Iterator[str]:
    if (choice := analysis.choice) is None:
        return
    tree = analysis.tree if isinstance(analysis, HacAnalysis) else None

    def cut_at(candidate: Any) -> list[str]:
        return [threshold_text(tree, candidate.threshold)] if tree else []

    def answer(clustering: Any) -> str:
        threshold = "".join(f", threshold {text}" for text in cut_at(clustering))
        return (
            f"k = {clustering.k}{threshold}, squared error {number_text(clustering.squared_error)}"
        )

    picks = {"recommended": choice.recommended.k, "lowest error": choice.lowest_error.k}
    shown = _worth_showing(choice)
    rows = [
        (
            *(row.k, *cut_at(row), number_text(row.squared_error), _score(row.silhouette, 3)),
            *(_score(row.calinski_harabasz, 1), _score(row.davies_bouldin, 3)),
        )
        for row in shown
    ]
    header = ["k", *["threshold"] * bool(tree), "squared error"]
    header += ["silhouette", "Calinski-H.", "Davies-B."]
    marks = [", ".join(name for name, k in picks.items() if k == row.k) for row in shown]
    yield from aligned(header, rows, marks)
    if hidden := len(choice.table) - len(shown):
        yield f"  ({hidden:,} more in --json and --out)"
    yield ""
    yield f"Recommended:  {answer(choice.recommended)}"
    yield from wrapped(choice.reason, "  ")
    yield f"Lowest error: {answer(choice.lowest_error)}"
    ks = analysis.data.options.ks or (None if tree else range(2, _ALWAYS_SHOWN + 1))
    among = f"k = {ks[0]}..{ks[-1]}" if ks else "all levels"
    yield f"  Over {among}. This rule always favours the most clusters."


def _worth_showing(choice: "Choice[Any]") -> list[Any]:
    """The fewest clusters, the recommendation with its neighbours, and the lowest error."""
    table = sorted(choice.table, key=lambda row: row.k)
    if len(table) <= _MOST_CANDIDATES:
        return table
    near = {
        at + step for at, row in enumerate(table) if row.k == choice.shown.k for step in (-1, 0, 1)
    }
    return [
        row
        for at, row in enumerate(table)
        if at < _ALWAYS_SHOWN or at in near or row.k == choice.lowest_error.k
    ]


def _score(value: float | None, decimals: int) -> str:
    if value is None or value != value:
        return "-"
    return f"{value:.{decimals}f}" if abs(value) < 1e9 else f"{value:.3g}"


def transfer_lines(analysis: HacAnalysis) -> Iterator[str]:
    transfers, tree, sample = analysis.transfers, analysis.tree, analysis.sample_tree
    if transfers is None or sample is None:
        return
    yield "Threshold (t), clusters (k) and squared error (e) of all the rows, cut at their own"
    yield f"best threshold (f) and at the best threshold of a sample of {sample.n:,} rows (s)"
    rules = {"recommended": transfers.recommended, "lowest error": transfers.lowest_error}
    rows = [
        (
            *(rule, threshold_text(tree, found.t_f), found.k_f, number_text(found.e_f)),
            *(threshold_text(tree, found.t_s), found.k_s, number_text(found.e_s)),
        )
        for rule, found in rules.items()
    ]
    yield from ("", *aligned(["rule", "t_f", "k_f", "e_f", "t_s", "k_s", "e_s"], rows))


def comparison_lines(analysis: Analysis) -> Iterator[str]:
    if (compared := analysis.comparison) is None:
        return
    yield "Clusters under each norm, and the adjusted Rand index between their partitions"
    ps = [f"{norm.p:g}" for norm in compared.norms]
    ks = zip(compared.recommended_ks, compared.lowest_error_ks, strict=True)
    rows = [
        (p, *both, *(f"{index:.3f}" for index in indices))
        for p, both, indices in zip(ps, ks, compared.agreement, strict=True)
    ]
    header = ["p", "recommended k", "lowest-error k", *(f"p={p}" for p in ps)]
    yield from ("", *aligned(header, rows, keep=len(header)))
