"""A short name for each cluster, from the few columns that tell it from the others."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from covey.points.arrays import Floats
from covey.profiles.statistics import ColumnProfile, Statistic
from covey.profiles.traits import DEGREES, MOST_TRAITS, NOTABLE, Trait, best_traits
from covey.wording import joined

_VERY = 1.2  # the least contrast that is called very high or very low
_LONGEST = 48  # letters, unless more are needed to tell two names apart
_MANY_COLUMNS, _NEARLY_ALL = 6, 0.9
NO_TRAITS = "Near the average"


class Name(NamedTuple):
    text: str
    evidence: tuple[Statistic, ...] = ()


def name_clusters(profiles: Sequence[ColumnProfile], shares: Floats) -> tuple[Name, ...]:
    """One name for each of the clusters, which hold these shares of the rows."""
    if len(shares) == 1:
        return (Name("All rows"),)
    traits = [best_traits(profiles, cluster, shares) for cluster in range(len(shares))]
    counts = [2 if len(_worded(each[:2])) <= _LONGEST else 1 for each in traits]
    for _ in range(MOST_TRAITS):
        used = [each[:count] for each, count in zip(traits, counts, strict=True)]
        uses = Counter(map(_meaning, used))
        counts = [
            count + (uses[_meaning(own)] > 1) for own, count in zip(used, counts, strict=True)
        ]
    used = [list(map(_stressed, own)) if uses[_meaning(own)] > 1 else own for own in used]
    uses, seen, names = Counter(map(_meaning, used)), Counter[object](), []
    for own in used:
        seen[meaning := _meaning(own)] += 1
        mark = f" ({seen[meaning]} of {uses[meaning]})" if uses[meaning] > 1 else ""
        names.append(Name(_worded(own) + mark, tuple(trait.statistic for trait in own)))
    return tuple(names)


def _meaning(traits: Sequence[Trait]) -> frozenset[tuple[str, str]]:
    """The same for two names that differ only in order."""
    return frozenset((trait.word, trait.subject) for trait in traits)


def _stressed(trait: Trait) -> Trait:
    is_far = trait.word in DEGREES and abs(trait.contrast) >= _VERY
    return trait._replace(word=f"very {trait.word}") if is_far else trait


def overall_levels(profiles: Sequence[ColumnProfile]) -> Floats | None:
    """Each cluster's mean contrast, if that one number tells nearly all about many columns."""
    if len(profiles) < _MANY_COLUMNS or any(each.column.kind != "number" for each in profiles):
        return None
    contrasts = np.array([each.statistics[0].contrasts for each in profiles])
    levels: Floats = contrasts.mean(axis=0)
    return levels if (levels**2).sum() > _NEARLY_ALL * (contrasts**2).mean(axis=0).sum() else None


def name_levels(levels: Floats) -> tuple[Name, ...]:
    """Such as "Very low throughout"; or where two would share a name, their ranks."""
    words = ("Very low", "Low", "Mid", "High", "Very high")
    steps = np.searchsorted([-_VERY, -NOTABLE, NOTABLE, _VERY], levels)
    if len(set(steps.tolist())) == len(levels):
        return tuple(Name(f"{words[step]} throughout") for step in steps)
    ranks = levels.argsort().argsort() + 1
    return tuple(
        Name(f"{words[step]} throughout (level {rank} of {len(levels)})")
        for step, rank in zip(steps, ranks, strict=True)
    )


def _worded(traits: Sequence[Trait]) -> str:
    """Such as "High income and rent, low age"."""
    parts: list[str] = []
    for word, run in groupby(sorted(traits, key=lambda t: t.word == "mid"), lambda t: t.word):
        subjects = [trait.subject for trait in run]
        parts += [f"{word} {joined(subjects)}"] if word else subjects
    name = ", ".join(parts) or NO_TRAITS
    return name[0].upper() + name[1:]
