"""A table and options to results in the file's terms, for the command line and the report alike.

`cluster`, `kmeans`, `hac` and `predict` each do the work of the command of that name.
"""

from covey.analysis.base import Analysis
from covey.analysis.dataset import Dataset
from covey.analysis.hac import HacAnalysis, analyse_hac, threshold_text
from covey.analysis.inputs import Input, open_dataset
from covey.analysis.json_object import summarize, to_json
from covey.analysis.kmeans import KMeansAnalysis, analyse_kmeans
from covey.analysis.options import HacOptions, KMeansOptions, Options
from covey.analysis.placement import Agreement, Placement
from covey.analysis.result_files import named, result_paths, write_results

__all__ = [
    "Agreement",
    "Analysis",
    "Dataset",
    "HacAnalysis",
    "HacOptions",
    "Input",
    "KMeansAnalysis",
    "KMeansOptions",
    "Options",
    "Placement",
    "analyse_hac",
    "analyse_kmeans",
    "named",
    "open_dataset",
    "result_paths",
    "summarize",
    "threshold_text",
    "to_json",
    "write_results",
]
