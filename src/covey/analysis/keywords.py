"""Options as keywords, and as the words of a command that asks for them."""

import csv
import io
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any, TypeAlias

Keywords: TypeAlias = dict[str, object]
"""Options by the names of their flags."""


def changed(group: Any) -> Keywords:
    """The fields of a dataclass of options that differ from their defaults."""
    values = {each.name: (getattr(group, each.name), each.default) for each in fields(group)}
    return {name: value for name, (value, default) in values.items() if value != default}


def command_line(command: str, files: Sequence[str], keywords: Keywords) -> str:
    """A line for a POSIX shell, from keywords named as the flags are."""
    named = (f"./{file}" if file.startswith("-") and file != "-" else file for file in files)
    words = ["covey", command, *named]
    for name, value in keywords.items():
        if isinstance(value, bool):
            opposite = "month_first" if name == "day_first" else f"no_{name}"
            words.append(flag_for(name if value else opposite))
        else:
            words += [flag_for(name), _typed(value)]
    return shlex.join(words)


def flag_for(name: str) -> str:
    return f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"


def _typed(value: object) -> str:
    if isinstance(value, range):
        return f"{value[0]}..{value[-1]}"
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, Iterable) and not isinstance(value, str):
        csv.writer(line := io.StringIO(), lineterminator="").writerow(map(_typed, value))
        return line.getvalue()
    return "tab" if value == "\t" else str(value)
