"""The choice of k, of a hierarchy's level and of a method, and the verdict on it."""

from covey.scores.agreement import adjusted_rand
from covey.selection.choice import Candidate, Choice
from covey.selection.choosing_level import choose_level
from covey.selection.comparison import NormComparison, compare_norms
from covey.selection.transfer import Transfer, Transfers, transfer_threshold

__all__ = [
    "Candidate",
    "Choice",
    "NormComparison",
    "Transfer",
    "Transfers",
    "adjusted_rand",
    "choose_level",
    "compare_norms",
    "transfer_threshold",
]
