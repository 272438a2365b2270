"""The constants that decide an answer.

They were set on generated rows and public labelled sets. `make bench ONLY=calibration` moves
each one both ways, and lists the false alarms and the power that result.
"""

from dataclasses import dataclass

from covey.selection.borders import Bar, Texture


@dataclass(frozen=True)
class Calibration:
    base: float = -0.5
    """The bar in many dimensions. It is below 0 because a needless cut goes through a lump's
    densest part, and so meets more ties than the inner cuts do."""
    corners: float = 0.9
    """Added over the dimension, since a flat shape can narrow without ending."""
    chance: float = 1.0
    """In standard errors."""
    seeking: float = 0.65
    """Added to both of those for a spanning tree, which cuts at the thinnest place of all that
    chance offers."""
    doubt: float = 0.4
    """Borders are faint from this far below the bar, and clear from this far above."""
    softness: float = 1.7
    """The margin at which a border earns three quarters of its credit."""
    caution: float = 4.0
    """What a needless cut costs, against what a real one earns."""
    cut_cost: float = 0.2
    """However few rows it splits off, a needless cut is charged this share of an average cut."""
    tree_cost: float = 0.03
    """What a tree must gain to be worth more than centres, which are the simpler account."""
    stable: float = 0.8
    """The least mean adjusted Rand index with refits on half the rows."""
    firmness: float = 1.4
    """What that index counts for in a choice of segments, where their modularity counts for 1."""
    gaps: float = 0.5
    """What the merit of their borders counts for there."""
    segment_cost: float = 2.5
    """In rows. Each segment is charged that share of the table, as a few rows agree by chance."""
    valley: float = 0.1
    """The merit, under k-means' bar, from which a tree's cut may serve as segments."""
    outweighing: float = 1.2
    """How many times the merit of a few groups that of many faint ones must be, to replace them."""
    faceted: float = 0.6
    """How far above the bar for a plane many borders must be, unless they are stable. Flat noise of
    5 to 10 columns reaches 0.4."""

    def bar(self, texture: Texture, seeking: bool) -> Bar:
        extra = self.seeking if seeking else 0.0
        fixed = self.base + self.corners / texture.dimension + extra * texture.roughness**2
        return Bar(fixed, self.chance + extra)


CALIBRATED = Calibration()
