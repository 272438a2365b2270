"""Every name that the manual and the examples of 0.1.0 show is still where they show it."""

from functools import reduce
from importlib import import_module

import pytest

SHOWN = {
    "covey": "CoveyError __version__ adjusted_rand calinski_harabasz choose_k choose_level "
    "compare_norms cross_table davies_bouldin hac kmeans load_model read_table silhouette "
    "stability textbook.kmeans transfer_threshold",
    "covey.report": "Bullets Code Document Heading Paragraph Picture.of Tabular.of build_report "
    "code_section",
    "covey.report.plots": "all_plots plot_clusters plot_dendrogram plot_errors plot_merge_errors "
    "plot_scores save_png",
    "covey.selection": "adjusted_rand compare_norms transfer_threshold",
    "covey.sklearn": "AgglomerativeClustering KMeans",
    "covey.tables": "Model.of Outputs Scaling complete_rows read_table write_clustered",
    "covey.textbook": "assignCluster getCentroid hac kmeans merge_cluster update_distance",
}


@pytest.mark.parametrize("module", SHOWN)
def test_the_names_of_the_first_release_resolve(module):
    for name in SHOWN[module].split():
        assert reduce(getattr, name.split("."), import_module(module)) is not None
