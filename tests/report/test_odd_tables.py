"""Tables with rows or columns that give a picture nothing to draw."""

import numpy as np
import pandas as pd
import pytest

import covey
from covey.report.plots import plot_clusters, plot_silhouettes
from covey.report.sections.pictures import heat_map


@pytest.mark.parametrize(("missing", "drawn"), [("omit", " (18 drawn)"), ("estimate", "")])
def test_a_fit_that_left_rows_out_is_plotted(missing, drawn):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=[*"abc"])
    frame.iloc[3] = frame.iloc[5, 1] = np.nan
    fit = covey.kmeans(frame, 2, missing=missing)
    assert plot_clusters(frame, fit).axes[0].get_title("left") == f"19 rows{drawn} in 2 clusters"
    assert len(plot_silhouettes(frame, fit).axes[0].get_yticks()) == 2


def test_many_constant_columns_get_no_heat_map():
    frame = pd.DataFrame(np.ones((6, 201))).add_prefix("gene")
    (outcome,) = covey.build_report(frame, only="hac").study.outcomes
    assert list(heat_map(outcome)) == []
