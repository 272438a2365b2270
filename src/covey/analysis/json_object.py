"""The object of `--json`."""

import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from covey.analysis.base import Analysis, Fields
from covey.analysis.placement import Agreement, Placement
from covey.tables import Preprocessor
from covey.tables.preparing.terms import own_terms


def to_json(fields: Mapping[str, object]) -> str:
    """Valid JSON, one field a line. It has no infinity or NaN: those become "inf" and null."""
    lines = (f'  "{key}": {json.dumps(_plain(value))}' for key, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}"


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        sound = value.dtype.kind != "f" or np.isfinite(value).all()
        return value.tolist() if sound else _plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def summarize(analysis: Analysis) -> Fields:
    """The fields that docs/command-line.md lists. Clusters count from 1."""
    data, options, clustering = analysis.data, analysis.data.options, analysis.clustering
    fields: Fields = {
        "algorithm": analysis.algorithm,
        "rows": data.count,
        "fitted_rows": data.count if data.kept is None else len(data.kept),
        "columns": data.table.columns,
        "left_out": dict(data.table.carried),
        **options.distance.keywords,
        **preparation_fields(data.preprocessor, analysis.placement),
        **clustering.outline,
        "sizes": analysis.placement.sizes,
        "cluster_errors": clustering.cluster_errors,
        "centers": analysis.centers,
    }
    if analysis.centers is not None and not data.table.schema.numeric:
        columns = own_terms(data.table.schema, analysis.centers)
        fields |= {"centers": list(zip(*columns, strict=True)), "shares": analysis.shares}
    if analysis.centers is not None and data.table.sparse:
        names = data.table.columns
        fields["leading_columns"] = [
            [names[at] for at in own] for own in clustering.leading_columns()
        ]
    fields |= analysis.particulars
    if choice := analysis.choice:
        table = analysis.candidates
        fields |= {
            "select": options.select,
            "arbitrary": analysis.arbitrary,
            "lowest_error": choice.lowest_error.outline,
            "recommended": choice.recommended.outline | {"reason": choice.reason},
            "errors": [
                dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)
            ],
        }
    if compared := analysis.comparison:
        fields["norms"] = [
            {
                "p": norm.p,
                "recommended": own.recommended.outline,
                "lowest_error": own.lowest_error.outline,
                "adjusted_rand": agreement,
            }
            for norm, own, agreement in zip(
                compared.norms, compared.choices, compared.agreement, strict=True
            )
        ]
    return fields | agreement_fields(analysis.placement.agreement) | {"notices": analysis.notices}


def preparation_fields(preprocessor: Preprocessor, placement: Placement) -> Fields:
    decisions = [decision._asdict() for decision in preprocessor.decisions]
    fields: Fields = {"scale": preprocessor.scale, "decisions": decisions}
    return fields | {"outliers": placement.outliers} if preprocessor.fences else fields


def agreement_fields(agreement: Agreement | None) -> Fields:
    if agreement is None:
        return {}
    return {
        "label": {
            "column": agreement.column,
            "classes": agreement.classes,
            "cross_table": agreement.counts,
            "adjusted_rand": agreement.adjusted_rand,
        }
    }
