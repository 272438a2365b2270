"""What is true of most of a cluster's rows, and which few such traits tell it from the others."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covey.points.arrays import Floats
from covey.profiles.statistics import ColumnProfile, Statistic
from covey.wording import shortened

NOTABLE = 0.35  # the least contrast that is called high or low
MOST_TRAITS = 3
_FAR = 3.0  # deviations within a cluster: two that lie this far apart barely overlap
_MOSTLY = 0.6  # the least share of its rows that a cluster is named after
_DIVIDING = 0.3  # the least strength of a column in which the middle is worth naming
_MOST_RIVALS = 100
_ECHO = 0.9  # from this correlation, one trait says little that another has not
_COMPARED_ROWS, _MOST_ECHOED = 500, 5
_MARKER_COLUMNS = 100  # from this width, as of genes or words, a cluster is known by what it has
_UNSAID = ("sex", "gender", "marital", "marital status")  # "female" needs no more
_QUALITY = re.compile(
    r"(?i)is .+|\w*(\w\w[^e]ed|ive|vate|ous|[ai]ble|ful|less|male)"
)  # "not", not "no"
_COMPARATIVES = {
    "low": "lower", "high": "higher", "few": "fewer", "many": "more", "early": "earlier",
    "late": "later",
}  # fmt: skip
DEGREES = frozenset(_COMPARATIVES)


class Trait(NamedTuple):
    statistic: Statistic
    contrast: float
    word: str  # such as "high", or "" for a category
    subject: str


def best_traits(profiles: Sequence[ColumnProfile], cluster: int, shares: Floats) -> list[Trait]:
    """Each next trait is what most sets it apart from the clusters that are still like it."""
    found = {profile: trait for profile in profiles if (trait := _trait(profile, cluster))}
    if is_wide := len(profiles) >= _MARKER_COLUMNS:
        found = {profile: trait for profile, trait in found.items() if trait.word != "mid"}
    if not found and shares[cluster] > 0.5:
        # Such a cluster is near the overall figures because it makes them, so it faces the rest.
        rest = max(1 - shares[cluster], 0.05)
        found = {each: trait for each in profiles if (trait := _against_rest(each, cluster, rest))}
    # Of traits that pick the very same rows, the shortest says it.
    wordiest_first = sorted(found, key=lambda profile: -len(found[profile].subject))
    kept = {found[profile].statistic.signature: profile for profile in wordiest_first}
    distinct = set(kept.values())
    found = {profile: trait for profile, trait in found.items() if profile in distinct}
    if not (traits := list(found.values())):
        return []
    within = np.sqrt([max(1 - profile.strength, 0.01) for profile in found])
    rivals = np.argsort(-shares, kind="stable")[:_MOST_RIVALS]
    own = np.array([trait.contrast for trait in traits])
    theirs = np.array([trait.statistic.contrasts[rivals] for trait in traits])
    apart = np.minimum(np.abs(theirs - own[:, None]) / (_FAR * within[:, None]), 1) ** 2
    worth = np.where(is_wide & (own < 0), 0.25, 1.0)
    alike = shares[rivals]
    chosen: list[Trait] = []
    while len(chosen) < MOST_TRAITS and worth.any():
        best = int((worth * (apart @ alike + 0.05 * np.abs(own) + 1e-9)).argmax())
        if not is_wide:  # of columns that go together, every name uses the strongest
            stronger = (at for at in range(min(best, _MOST_ECHOED)) if worth[at])
            best = next((at for at in stronger if _echoes(traits[at], traits[best])), best)
        worth[best] = 0
        if is_wide or not any(_echoes(traits[best], earlier) for earlier in chosen):
            chosen.append(traits[best])
            alike = alike * (1 - apart[best])
    return chosen


def _trait(profile: ColumnProfile, cluster: int) -> Trait | None:
    statistic, column = profile.telling(cluster), profile.column
    value, contrast = statistic.values[cluster], statistic.contrasts[cluster]
    if column.is_share:
        if contrast >= NOTABLE and value >= _MOSTLY:
            return Trait(
                statistic, contrast, "", _with_level(column.words, statistic.level or "yes")
            )
        if column.kind == "boolean" and contrast <= -NOTABLE and 1 - value >= _MOSTLY:
            return Trait(statistic, contrast, "", _with_level(column.words, "no"))
        return None
    lowest, highest = statistic.contrasts.min(), statistic.contrasts.max()
    # A little above the mean is still the middle, if another cluster is far above that.
    beyond = highest - contrast if contrast > 0 else contrast - lowest
    is_between = lowest <= -NOTABLE and highest >= NOTABLE and profile.strength >= _DIVIDING
    is_middling = abs(contrast) < NOTABLE or (abs(contrast) < 2 * NOTABLE <= beyond)
    if is_between and is_middling and not np.isnan(value):
        return Trait(statistic, contrast, "mid", column.words)
    return _of_degree(statistic, contrast) if abs(contrast) >= NOTABLE else None


def _against_rest(profile: ColumnProfile, cluster: int, rest: float) -> Trait | None:
    """`rest` is the other clusters' share of the rows."""
    statistic, column = profile.telling(cluster), profile.column
    contrast = statistic.contrasts[cluster]
    if column.is_share or abs(contrast) / rest < 2 * NOTABLE:
        return None
    trait = _of_degree(statistic, contrast)
    return trait._replace(word=_COMPARATIVES.get(trait.word, trait.word))


def _of_degree(statistic: Statistic, contrast: float) -> Trait:
    column = statistic.column
    if column.words.casefold() == "age":
        return Trait(statistic, contrast, "", "older" if contrast > 0 else "younger")
    low, high = ("low", "high") if column.kind == "number" else ("early", "late")
    if column.is_count:
        low, high = "few", "many"
    return Trait(statistic, contrast, high if contrast > 0 else low, column.words)


def _with_level(column: str, level: str) -> str:
    """Such as "Biscoe island", "region 3", "not married" or "no internet service"."""
    level = shortened(level.replace("_", " "), 24)
    subject = re.sub(r"(?i)^(is|has) (?=.)", "", column)
    if level.casefold() == "yes":
        return subject
    if level.casefold() in ("no", "none"):
        is_quality = level.casefold() == "no" and _QUALITY.fullmatch(column)
        return f"{'not' if is_quality else 'no'} {subject}"
    if column.casefold() in _UNSAID and len(level) > 2 and level[0].isalpha():
        return level
    if column.casefold() in level.casefold() or level.casefold().startswith(("no ", "not ")):
        return level
    return f"{column} {level}" if len(level) <= 2 or level.isdecimal() else f"{level} {column}"


def _echoes(trait: Trait, other: Trait) -> bool:
    """Whether the two go together from row to row, as a date and its number do."""
    pair = np.array([_measured(trait.statistic), _measured(other.statistic)])
    pair = pair[:, np.isfinite(pair).all(axis=0)]
    ranks = np.array([np.searchsorted(np.sort(values), values) for values in pair])
    if ranks.shape[1] < 2 or not np.ptp(ranks, axis=1).all():
        return False
    return bool(abs(np.corrcoef(ranks)[0, 1]) >= _ECHO)


def _measured(statistic: Statistic) -> Floats:
    """What it averages, in an even spread of the rows."""
    column = statistic.column
    values = column.values[:: -(-len(column.values) // _COMPARED_ROWS)].astype(np.float64)
    return (
        values
        if statistic.level is None
        else 1.0 * (values == column.levels.index(statistic.level))
    )
