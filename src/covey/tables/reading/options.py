"""The reader's decisions that a user can take instead."""

import codecs
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from covey.errors import CoveyError, one_of, whole_number

_DELIMITER_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
_DECIMAL_NAMES = {"point": ".", "comma": ","}
_SWITCHES = {
    "all_columns": "all_columns=True",
    "day_first": "day_first=True",
    "month_first": "day_first=False",
}


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a decision to the reader. A column is a name, or a number counted from 1."""

    header: bool | None = None
    skip: int | None = None  # lines above the table
    footer: int | None = None  # non-blank rows below the table
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    label: str | int | Literal[False] | None = None  # False: no column is the label
    columns: Sequence[str | int] | None = None
    ignore: Sequence[str | int] = ()
    weights: str | int | None = None
    all_columns: bool = False  # cluster categories, yes/no columns and dates as well as numbers
    categories: Sequence[str | int] = ()  # cluster these as categories, even if they are numbers
    day_first: bool | None = None  # whether 04/09/2012 is in September
    transpose: bool = False  # cluster the columns of numbers, and not the rows
    # For data without any: the names, or the path of a text file that has one on each line.
    column_names: Sequence[str] | str | None = None

    def __post_init__(self) -> None:
        for name in ("skip", "footer"):
            if getattr(self, name) is not None:
                whole_number(name, getattr(self, name), least=0)
        for name in ("columns", "ignore", "categories"):
            chosen = getattr(self, name)
            if chosen is not None:
                listed = (chosen,) if isinstance(chosen, str | int) else tuple(chosen)
                object.__setattr__(self, name, listed)
        if isinstance(names := self.column_names, str | os.PathLike):
            object.__setattr__(self, "column_names", os.fspath(names))
        elif names is not None:
            object.__setattr__(self, "column_names", tuple(map(str, names)))
        if self.transpose and (self.categories or self.label or self.weights is not None):
            raise CoveyError(
                "--transpose turns the columns of numbers into rows, so it cannot be used with "
                "--label, --weights or --categories"
            )
        if self.delimiter is not None:
            delimiter = _DELIMITER_NAMES.get(self.delimiter, self.delimiter)
            if len(delimiter) != 1 or delimiter in '"\r\n':
                raise CoveyError(
                    f"the delimiter must be one character, tab or space; not {self.delimiter!r}"
                )
            object.__setattr__(self, "delimiter", delimiter)
        if self.decimal is not None:
            decimal = _DECIMAL_NAMES.get(self.decimal, self.decimal)
            one_of("the decimal mark", decimal, (".", ",", *_DECIMAL_NAMES))
            object.__setattr__(self, "decimal", decimal)
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError):
                raise CoveyError(
                    f"{self.encoding!r} is not an encoding; examples are utf-8, cp1251 and gbk"
                ) from None
            object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name)


def in_python(advice: str) -> str:
    """Advice that names the command line's flags, for someone who has a frame instead."""

    def call(flag: re.Match[str]) -> str:
        name, value = flag[1].replace("-", "_"), flag[2]
        if name in _SWITCHES:
            return f"read_table(..., {_SWITCHES[name]})"
        if name not in ReadOptions.__dataclass_fields__:
            return flag[0]
        if value:
            value = f"[{value}]" if "," in value else value if value.isdecimal() else repr(value)
        return f"read_table(..., {name}={value or '...'})"

    return re.sub(r"--([a-z]+(?:-[a-z]+)?)(?: (\d+(?:,\d+)*|point|comma)\b)?", call, advice)
