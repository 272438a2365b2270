"""Each row's nearest centre, followed cheaply from one set of centres to the next."""

from covey.points.nearest.choice import is_large, label_unchecked, screen_of_centers, track
from covey.points.nearest.elkan import Elkan
from covey.points.nearest.tracker import Hamerly, Tracker

__all__ = [
    "Elkan",
    "Hamerly",
    "Tracker",
    "is_large",
    "label_unchecked",
    "screen_of_centers",
    "track",
]
