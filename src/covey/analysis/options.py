"""What a user can ask of an analysis, beyond how the file is read."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from covey.analysis.keywords import Keywords, changed
from covey.distances import EUCLIDEAN, Distance, Lp
from covey.errors import CoveyError, as_seed, one_of, whole_number
from covey.preparation import Missing, Outliers, Preparation, Scale, Skew
from covey.resources import thread_count

if TYPE_CHECKING:
    from covey.hierarchy import TreeMethod
    from covey.partition import KMeansMethod

RULES = ("recommended", "lowest-error")


@dataclass(frozen=True)
class Options:
    """What both algorithms take."""

    k: int | range | None = None  # fixed, chosen within a range, or chosen freely
    norms: tuple[Distance, ...] = (EUCLIDEAN,)  # the first is used; several are compared
    select: str = "recommended"
    scale: Scale | None = None
    missing: Missing = "estimate"
    seed: int = 0
    threads: int | None = None
    skew: Skew | None = None
    outliers: Outliers | None = None

    def __post_init__(self) -> None:
        if isinstance(self.k, range):
            if not self.k or self.k[0] < 1:
                raise CoveyError("a range of k must rise from 1 or more, as in 2..7")
        elif self.k is not None:
            whole_number("k", self.k)
        one_of("select", self.select, RULES)
        object.__setattr__(self, "seed", as_seed(self.seed))
        thread_count(self.threads)
        self._asked.under(self.distance)

    @property
    def preparation(self) -> Preparation:
        return self._asked.under(self.distance)

    @property
    def _asked(self) -> Preparation:
        return Preparation(self.scale, self.missing, self.skew, self.outliers)

    @property
    def distance(self) -> Distance:
        return self.norms[0]

    @property
    def precomputed(self) -> bool:
        return self.distance.given

    @property
    def keywords(self) -> Keywords:
        """Those that are not the defaults. The number of threads changes no result."""
        given = changed(replace(self, threads=None))
        return given | self.distance_flags if given.pop("norms", None) else given

    @property
    def distance_flags(self) -> Keywords:
        """The one flag that asks for `norms`."""
        if not isinstance(self.distance, Lp):
            return {"metric": self.distance.name}
        return {"p": [each.p for each in self.norms]}

    @property
    def ks(self) -> range | None:
        """The numbers of clusters that are allowed, if the user said."""
        return range(self.k, self.k + 1) if isinstance(self.k, int) else self.k


@dataclass(frozen=True)
class KMeansOptions:
    init: str | None = None  # a file of starting centres in the original units, or a model.json
    iterations: int | None = None
    center: str = "mean"
    effort: int = 1

    def method(self, options: Options) -> "KMeansMethod":
        """Under the first norm. It refuses what k-means cannot do under any of them."""
        from covey.partition import KMeansMethod

        if self.init is not None and isinstance(options.k, range):
            raise CoveyError("--init fixes the number of clusters, so -k cannot be a range")
        first, *_ = (
            KMeansMethod(norm, self.center, self.iterations, self.effort, options.seed)
            for norm in options.norms
        )
        return first


@dataclass(frozen=True)
class HacOptions:
    linkage: str = "single"
    threshold: float | None = None  # in scaled units; it takes the place of `Options.k`
    min_size: int | None = None
    sample: str | float | None = None  # a file, or a fraction of the rows
    merges: bool = False  # whether to list every merge
    neighbors: int | None = None
    noise: bool = False

    def __post_init__(self) -> None:
        if self.threshold is not None and (math.isnan(self.threshold) or self.threshold < 0):
            raise CoveyError(f"the threshold must be 0 or more, not {self.threshold:g}")
        if self.noise and self.min_size is None:
            raise CoveyError("--noise marks the rows of groups under --min-size; give that too")
        if isinstance(self.sample, float) and not 0 < self.sample <= 1:
            raise CoveyError(
                f"--sample takes a file, or a fraction above 0 and at most 1; not {self.sample:g}"
            )

    def check_one_cut(self, options: Options) -> None:
        """Where `options.k` has no k-means to apply to."""
        if options.k is not None and self.threshold is not None:
            raise CoveyError("-k and --threshold each decide the cut; give only one")

    def method(self, options: Options) -> "TreeMethod":
        """Under the first norm. It refuses what the linkage cannot do under any of them."""
        from covey.hierarchy import TreeMethod

        size = 1 if self.min_size is None else self.min_size
        first, *_ = (
            TreeMethod(norm, self.linkage, size, self.noise, self.neighbors)
            for norm in options.norms
        )
        return first
