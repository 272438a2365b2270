"""From the columns' statistics to a preprocessor, with each decision put in words."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from covey.distances import EUCLIDEAN, Distance
from covey.errors import CoveyError
from covey.preparation import Decision, Preparation
from covey.tables.preparing.automatic import balance, shared_unit
from covey.tables.preparing.blocks import Doubles
from covey.tables.preparing.categories import Coding, impurity
from covey.tables.preparing.donors import Donors
from covey.tables.preparing.ordered import Ordered
from covey.tables.preparing.preprocessor import Preprocessor
from covey.tables.preparing.scaling import SCALINGS, Scaling
from covey.tables.preparing.spread import Spread
from covey.tables.preparing.statistics import Statistics
from covey.tables.preparing.tails import FAR_REACH, NEAR_REACH, Fences, Logs
from covey.tables.schema import Schema
from covey.wording import counted, listed

_SCALED = {
    "standard": "to mean 0 and standard deviation 1",
    "range": "to run from 0 to 1",
    "robust": "to median 0 and interquartile range 1",
}


def plan(
    schema: Schema, statistics: Statistics, preparation: Preparation, distance: Distance = EUCLIDEAN
) -> Preprocessor:
    """The preprocessor that does what `preparation` asks, for rows with these statistics."""
    distance.check_columns(len(schema.columns), schema.columns)
    if not distance.scalable:
        if "category" in schema.kinds and not distance.takes_codes:
            name = schema.columns[schema.kinds.index("category")]
            raise CoveyError(
                f"the {distance} distance cannot measure the categories of {name!r}; leave that "
                "column out, or use the hamming distance"
            )
        return Preprocessor(schema, preparation.under(distance), keeps_codes=True)
    if preparation.scale is None:  # a category or a date has no unit to be left in
        preparation = replace(preparation, scale="none" if schema.numeric else "auto")
    planner = _Planner(Preprocessor(schema, preparation), statistics)
    planner.tame_tails()
    planner.code_categories()
    if preparation.scale == "auto":
        planner.balance()
    elif preparation.scale in SCALINGS:
        planner.scale(preparation.scale)
    planner.fill_gaps()
    return planner.made


def with_donors(preprocessor: Preprocessor, sample: Doubles) -> Preprocessor:
    """Able to estimate gaps from the rows of `sample`, which are not yet prepared."""
    return replace(preprocessor, donors=Donors.of(preprocessor.coded(sample), preprocessor.owners))


class _Planner:
    """Each step adds one stage to `made`, and sees the numbers as the stages before leave them."""

    def __init__(self, made: Preprocessor, statistics: Statistics) -> None:
        self.made, self.statistics, self.asked = made, statistics, made.preparation
        self.names = [made.schema.columns[at] for at in made.numbers]
        self.sample = np.ascontiguousarray(statistics.sample[:, made.numbers])
        self.bounds = np.array([statistics.low, statistics.high])[:, made.numbers].copy()
        self.varied = np.count_nonzero(self.bounds[0] < self.bounds[1])
        self.shared = np.zeros(len(self.names), bool)  # the columns that share a unit

    def decide(self, what: str, flag: str) -> None:
        self.made = replace(self.made, decisions=(*self.made.decisions, Decision(what, flag)))

    def named(self, places: Iterable[int]) -> str:
        return listed([self.names[at] for at in places])

    def tame_tails(self) -> None:
        automatic, asked = self.asked.scale == "auto", self.asked
        caps = asked.outliers == "cap" or (automatic and asked.outliers is None)
        if not self.names or not (automatic or caps or asked.skew == "log"):
            return
        kinds = np.array(self.made.schema.kinds)[self.made.numbers]
        ordered = Ordered.of(self.sample)
        logs = Logs.of(ordered, kinds == "number")
        if automatic:
            self.shared, why = shared_unit(self.made, ordered, logs)
            if why:
                alone = self.shared.sum() == self.varied and self.made.schema.numeric
                which = "The columns" if alone else self.named(np.flatnonzero(self.shared))
                self.decide(f"{which} {why}, so they keep their proportions.", "--scale standard")
            else:
                self.decide("The columns show no common unit, so each is scaled.", "--scale none")
        if logs and (asked.skew == "log" or (automatic and not asked.skew and not why)):
            self.made = replace(self.made, logs=logs)
            logs.apply(self.sample)
            logs.apply(self.bounds)
            ordered = Ordered.of(self.sample)
            self.decide(
                f"Long tails are put on a log scale: {self.named(logs.columns)}.", "--skew keep"
            )
        if caps:
            self.cap_outliers(ordered)

    def cap_outliers(self, ordered: Ordered) -> None:
        widths = ordered.middle_width()  # 0 for a rare flag
        if self.shared.any():
            widths[self.shared] = widths[self.shared].max()
        fences = Fences.of(ordered, widths, FAR_REACH if self.shared.any() else NEAR_REACH)
        self.made = replace(self.made, fences=fences)
        strays = fences.crossed(*self.bounds)
        fences.apply(self.sample)
        fences.apply(self.bounds)
        if strays.any():
            names = self.named(np.flatnonzero(strays))
            self.decide(f"Outliers are capped and flagged: {names}.", "--outliers keep")

    def code_categories(self) -> None:
        levels, columns = self.statistics.levels, self.made.schema.columns
        codings = tuple(Coding.of(at, masses) for at, masses in levels.items())
        pooled = [
            columns[each.column]
            for each in codings
            if len(each.common) < np.count_nonzero(levels[each.column])
        ]
        if self.asked.scale not in ("auto", "range"):  # to variance 1
            variances = [impurity(masses) / 2 or 1 for masses in levels.values()]
            codings = tuple(map(Coding.times, codings, np.power(variances, -0.5)))
        self.made = replace(self.made, codings=codings)
        if codings:
            names = listed([columns[at] for at in levels])
            self.decide(f"Each category counts as one number: {names}.", "--ignore COLUMN")
        if pooled:
            self.decide(f"Rare values are pooled: {listed(pooled)}.", "--ignore COLUMN")

    @property
    def spread(self) -> Spread:
        """Exact if it can be; once tails are tamed, the moments are those of the sample."""
        if self.statistics.spread and not (self.made.logs or self.made.fences):
            return self.statistics.spread[self.made.numbers]
        spread = Spread.of(self.sample, self.statistics.sample_weights)
        return replace(spread, low=self.bounds[0], high=self.bounds[1])

    def scale(self, method: str) -> None:
        spread, statistics = self.spread, self.statistics
        if self.asked.missing == "mean" and statistics.spread:  # the means add no variance
            present = statistics.spread.mass[self.made.numbers] / (statistics.mass or 1)
            spread = replace(spread, deviation=spread.deviation * np.sqrt(present))
        scaling = Scaling.of(method, spread, self.sample, statistics.sample_weights)
        self.made = replace(self.made, scaling=scaling)
        self.decide(f"Each column of numbers is scaled {_SCALED[method]}.", "--scale none")

    def balance(self) -> None:
        if self.shared.sum() == self.varied and not self.made.codings:
            return
        found = balance(self.made, self.statistics, self.sample, self.spread, self.shared)
        self.made = replace(self.made, scaling=found.scaling, codings=found.codings)
        if found.echoing:
            what = f"What several columns repeat counts once: {listed(found.echoing)}."
            self.decide(what, "--scale standard")
        if found.loose:
            what = f"Columns that hardly go with any other count for less: {listed(found.loose)}."
            self.decide(what, "--scale standard")

    def fill_gaps(self) -> None:
        made, statistics = self.made, self.statistics
        if self.asked.missing == "mean":
            means = made.scaling.apply(self.spread.mean) if made.scaling else self.spread.mean
            blocks = (each.mean(statistics.levels[each.column]) for each in made.codings)
            self.made = replace(made, means=np.concatenate([means, *blocks]))
        elif self.asked.missing == "estimate" and len(statistics.sample):
            self.made = with_donors(made, statistics.sample)
            if gapped := statistics.gapped - len(statistics.unfitted):
                self.decide(
                    f"The gaps in {counted(gapped, 'row')} are estimated from similar rows.",
                    "--missing omit",
                )
