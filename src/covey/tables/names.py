"""Naming columns, and finding them by what a user typed or another file calls them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby

from covey.errors import CoveyError
from covey.wording import listed, quoted

_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2}|No$|Nr$)")
_WORD = re.compile(r"[^\W_]+|#")


def tidy_names(header: Sequence[str]) -> tuple[str, ...]:
    """A distinct, tidy name for each column."""
    tidy = (
        " ".join(unicodedata.normalize("NFC", name).lstrip("\ufeff").split()) for name in header
    )
    return distinct(name or f"column{at + 1}" for at, name in enumerate(tidy))


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> tuple[str, ...]:
    """The names, with _2, _3, ... after those that are taken."""
    counts = dict.fromkeys(taken, 1)
    result = []
    for name in names:
        free = name
        while free in counts:
            counts[name] += 1
            free = f"{name}_{counts[name]}"
        counts[free] = 1
        result.append(free)
    return tuple(result)


def words_of(name: str) -> list[str]:
    """["customer", "id"], from customerID, Customer Id or customer_id."""
    return _WORD.findall(_HUMP.sub(" ", unicodedata.normalize("NFKC", name)).casefold())


def element_names(vector: str, length: int) -> list[str]:
    """The names of the features that a column of vectors gives."""
    return [f"{vector}[{at}]" for at in range(length)]


def vector_of(name: str) -> str | None:
    """The column of vectors that a feature of this name would come from."""
    element = re.fullmatch(r"(.*)\[\d+\]", name)
    return element[1] if element else None


def folded(names: Iterable[str]) -> list[str]:
    """The names, with a vector's elements as one: emb[0..383]."""
    shown = []
    for vector, run in groupby(names, vector_of):
        members = list(run)
        whole = vector and len(members) > 2 and members == element_names(vector, len(members))
        shown += [f"{vector}[0..{len(members) - 1}]"] if whole else members
    return shown


def find_names(wanted: Iterable[str], names: Sequence[str]) -> list[int | None]:
    """Each wanted name's place: the same name, or else the only one that is spelled alike."""
    wanted = list(wanted)
    exact = {name: at for at, name in enumerate(names)}
    alike: dict[str, list[int]] = {}
    for name in exact.keys() - set(wanted):
        alike.setdefault(_spelling(name), []).append(exact[name])
    places: list[int | None] = []
    for name in wanted:
        near = [exact[name]] if name in exact else alike.pop(_spelling(name), [])
        places.append(near[0] if len(near) == 1 else None)
    return places


def _spelling(name: str) -> str:
    # The apostrophe is what covey's own files put before a name that looks like a formula.
    return re.sub(r"^'|[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def resolve(file: str, references: Iterable[str | int], names: Sequence[str]) -> list[int]:
    """The places of columns given by name, by number from 1, or as a range such as 2..5."""
    if not (references := list(references)):
        return []
    texts = [str(reference).strip() for reference in references]
    places: list[int] = []
    for reference, text, place in zip(references, texts, find_names(texts, names), strict=True):
        span = re.fullmatch(r"(\d{1,9})(?:(?:\.\.|-)(\d{1,9}))?", text)
        if place is not None and isinstance(reference, str):
            places.append(place)
        elif span and 1 <= int(span[1]) <= int(span[2] or span[1]) <= len(names):
            places += range(int(span[1]) - 1, int(span[2] or span[1]))
        elif text == "last":
            places.append(len(names) - 1)
        else:
            raise CoveyError(
                f"{file} has no column {quoted(text)}; its columns are {listed(names, 12)}, "
                f"or by number 1 to {len(names)}"
            )
    return list(dict.fromkeys(places))
