"""What a report is to cover, and the same wish as keywords or as a command."""

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any

import numpy as np

from covey.analysis import HacOptions, KMeansOptions, Options
from covey.analysis.keywords import Keywords, changed, command_line, flag_for
from covey.analysis.kmeans import names_model, refit_defaults
from covey.distances import Distance
from covey.errors import CoveyError, one_of
from covey.tables import ReadOptions


@dataclass(frozen=True)
class Contents:
    """The options that only a report has."""

    only: str | None = None  # "kmeans", "hac" or "both"
    code: bool = False
    title: str | None = None

    def __post_init__(self) -> None:
        if self.only is not None:
            one_of("only", self.only, ("kmeans", "hac", "both"))


_GROUPS: dict[str, Any] = {
    "options": Options,
    "kmeans": KMeansOptions,
    "hac": HacOptions,
    "read": ReadOptions,
    "contents": Contents,
}

_METHOD_FLAGS = {"select", *(each.name for each in (*fields(KMeansOptions), *fields(HacOptions)))}


@dataclass(frozen=True)
class Request:
    file: str | None
    """None for a table, a frame or an array."""
    options: Options = field(default_factory=Options)
    kmeans: KMeansOptions = field(default_factory=KMeansOptions)
    hac: HacOptions = field(default_factory=HacOptions)
    read: ReadOptions = field(default_factory=ReadOptions)
    contents: Contents = field(default_factory=Contents)

    def __post_init__(self) -> None:
        for algorithm, asked in (("kmeans", self.kmeans), ("hac", self.hac)):
            if self.runs(algorithm):
                asked.method(self.options)  # refuses what it cannot do, before the work
            elif unused := changed(asked):
                metric = f"--metric {self.options.distance.name}"
                cause = "--only" if self.contents.only in ("kmeans", "hac") else metric
                flag = flag_for(next(iter(unused)))
                raise CoveyError(f"{flag} is for {algorithm}, which {cause} leaves out; drop one")
        if not self.runs("kmeans"):
            self.hac.check_one_cut(self.options)

    @classmethod
    def of(cls, data: object, **keywords: Any) -> "Request":
        """From keywords named as the command's flags are."""
        if not isinstance(init := keywords.get("init"), str | os.PathLike | None):
            raise CoveyError(
                f"a report takes init as the path of a file, not as {type(init).__name__}, "
                "so that it can be reproduced; save it as CSV, Parquet or .npy first"
            )
        if isinstance(ks := keywords.get("k"), range) and ks.step != 1:
            raise CoveyError(f"a report tries every k in its range, so it cannot take {ks}")
        given: dict[str, Any] = {
            name: os.fspath(value) if isinstance(value, os.PathLike) else value
            for name, value in keywords.items()
        }
        given = {**refit_defaults(given.get("init")), **given}
        p, metric = given.pop("p", 2), given.pop("metric", "lp")
        ps: Any = [p] if isinstance(p, Real | str) else p
        given["norms"] = tuple(dict.fromkeys(Distance.of(metric, each) for each in ps))
        if not given["norms"]:
            raise CoveyError("p is an empty list; give at least one number")
        groups = {
            name: group(**{at.name: given.pop(at.name) for at in fields(group) if at.name in given})
            for name, group in _GROUPS.items()
        }
        if given:
            raise CoveyError(f"a report has no option {next(iter(given))!r}; see docs/reports.md")
        file = os.fspath(data) if isinstance(data, str | os.PathLike) else None
        return cls(file, **groups).naming(keywords)

    def naming(self, flags: Iterable[str]) -> "Request":
        """Where `flags` were given. One of a method asks for a study, even at its default value."""
        if self.is_study or _METHOD_FLAGS.isdisjoint(flags):
            return self
        return replace(self, contents=replace(self.contents, only="both"))

    @property
    def is_study(self) -> bool:
        """Whether it asks for the methods as they are, and not for what `cluster` finds."""
        asked = (self.contents.only, self.contents.code, changed(self.kmeans), changed(self.hac))
        return any(asked) or len(self.options.norms) > 1 or self.options.select != "recommended"

    def runs(self, algorithm: str) -> bool:
        if self.contents.only in ("kmeans", "hac"):
            return algorithm == self.contents.only
        return algorithm == "hac" or self.options.distance.has_centers

    @property
    def files(self) -> list[str]:
        """The data, and any files of starts, of a sample and of column names."""
        named = (self.file, self.kmeans.init, self.hac.sample, self.read.column_names)
        return list(dict.fromkeys(each for each in named if isinstance(each, str)))

    def moved(self, place: Callable[[str], str]) -> "Request":
        """The same request, with each of its files at a new place."""
        init, sample, names = self.kmeans.init, self.hac.sample, self.read.column_names
        return replace(
            self,
            file=self.file and place(self.file),
            kmeans=replace(self.kmeans, init=init and place(init)),
            hac=replace(self.hac, sample=place(sample) if isinstance(sample, str) else sample),
            read=replace(self.read, column_names=place(names) if isinstance(names, str) else names),
        )

    @property
    def keywords(self) -> Keywords:
        """What `of` needs to give these results."""
        given = self.options.keywords
        for group in (self.kmeans, self.hac, self.read, self.contents):
            given |= changed(group)
        is_refit = names_model(self.kmeans.init)  # its defaults are the model's
        return given | self.options.distance_flags if is_refit else given

    def call(self, data: str) -> str:
        """The Python that builds this report from `data`, which is Python too."""
        keywords = (f"{name}={_literal(value)}" for name, value in self.keywords.items())
        return f"build_report({', '.join([data, *keywords])})"

    def command(self, output: str) -> str:
        """A line for a POSIX shell."""
        assert self.file is not None
        return command_line("report", [self.file], self.keywords | {"o": output})


def _literal(value: object) -> str:
    """As Python source. NumPy's numbers, and infinity, have no `repr` that stands alone."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    value = value.item() if isinstance(value, np.generic) else value
    return 'float("inf")' if value == math.inf else repr(value)
