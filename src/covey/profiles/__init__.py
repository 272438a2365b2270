"""What the clusters are, in the terms of the table's own columns: figures, names and rules."""

from covey.profiles.columns import Column
from covey.profiles.conditions import Condition
from covey.profiles.description import Profiles, describe
from covey.profiles.rules import PlainRule
from covey.profiles.statistics import ColumnProfile, Statistic
from covey.profiles.topics import Topic

__all__ = [
    "Column",
    "ColumnProfile",
    "Condition",
    "PlainRule",
    "Profiles",
    "Statistic",
    "Topic",
    "describe",
]
