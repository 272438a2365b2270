"""Numbers and names as a reader wants to see them."""

import math
import re
from collections.abc import Iterable, Sequence

# Controls, bidirectional overrides and non-characters: XML refuses some, and others reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def inert(text: str) -> str:
    """One line of text that a terminal only shows: such characters are spelled as escapes."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def printable(text: str) -> str:
    """`text` on one line, with a space for each character that cannot be shown."""
    return _UNPRINTABLE.sub(" ", text)


def shortened(text: str, most: int) -> str:
    """At most `most` characters. The middle goes, since long names often differ at the end."""
    if len(text) <= most:
        return text
    tail = most // 3
    return f"{text[: most - tail - 1]}…{text[-tail:]}"


def number(value: float | None, digits: int = 6) -> str:
    """`digits` significant digits, but no exponent for a number that people would write out."""
    if value is None or math.isnan(value):
        return "n/a"
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if 1e-4 <= abs(value) < 1e15:
        decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
        return _trimmed(f"{value:,.{decimals}f}")
    return f"{value + 0.0:.{digits}g}"


def amount(value: float, mark: str = ",") -> str:
    """An error or a distance, to the digits by which two programs' results are compared.

    `mark` groups the thousands. Lines that a program may read have none.
    """
    if value and not 1e-4 <= abs(value) < 1e15:
        return f"{value:.6g}"
    whole_digits = math.floor(math.log10(abs(value))) + 1 if value else 1
    decimals = 6 - whole_digits if whole_digits < 0 else min(6, max(0, 9 - whole_digits))
    return _trimmed(f"{value:{mark}.{decimals}f}")


def coordinate_texts(column: Iterable[float], least: int = 0) -> list[str]:
    """One column of centres, with the decimals that tell them apart: usually four."""
    values = [float(value) for value in column]
    largest = max(map(abs, values))
    spread = max(values) - min(values) or largest or 1.0
    if largest >= 1e15 or 0 < largest < 1e-6:
        return [f"{value:.6g}" for value in values]
    order = math.floor(math.log10(max(spread, largest * 1e-12)))
    decimals = max(least, 2 - order, min(4, 5 - order))
    return [_trimmed(f"{value:.{decimals}f}") for value in values]


def with_same_decimals(values: Sequence[float | None], digits: int = 7) -> list[str]:
    """A column with one number of decimals: `digits` for its largest entry, 3 for its smallest."""
    sizes = [abs(value) for value in values if value and math.isfinite(value)]
    if not sizes or min(sizes) < 1e-4 or max(sizes) >= 1e15:
        return [number(value, digits) for value in values]
    largest, smallest = (math.floor(math.log10(size)) for size in (max(sizes), min(sizes)))
    decimals = max(0, digits - 1 - largest, 2 - smallest)
    return padded([number(value and round(float(value), decimals), 15) for value in values])


def padded(texts: Sequence[str]) -> list[str]:
    """Decimal numbers with zeros added to line their points up, and their thousands grouped."""
    plain = [re.fullmatch(r"(-?)(\d[\d,]*)\.?(\d*)", text) for text in texts]
    decimals = max((len(match[3]) for match in plain if match), default=0)
    return [
        f"{match[1]}{int(match[2].replace(',', '')):,}.{match[3]:0<{decimals}}".rstrip(".")
        if match
        else text
        for text, match in zip(texts, plain, strict=True)
    ]


def percent(share: float) -> str:
    """A whole percentage that never rounds some to none, or most to all."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 - 1e-12 else f"{share:.0%}"


def percents(parts: Iterable[float]) -> list[str]:
    """The shares of a whole, with a decimal if whole percentages would not add up."""
    sizes = list(parts)
    total = sum(sizes) or 1
    shares = [size / total for size in sizes]
    if len(shares) <= 20 and abs(sum(round(100 * share) for share in shares) - 100) > 1:
        return [f"{share:.1%}" if share >= 0.001 else percent(share) for share in shares]
    return [percent(share) for share in shares]


def index_text(adjusted_rand: float) -> str:
    """Two decimals, which show 1 only for exact agreement."""
    return f"{round(adjusted_rand if adjusted_rand == 1 else min(adjusted_rand, 0.99), 2) + 0:.2f}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def joined(items: Iterable[str], most: int = 8) -> str:
    """ "a, b and c", with a count in place of those past `most`."""
    words = list(items)
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def quoted(text: str, most: int = 40) -> str:
    """A user's text for a message: short, on one line, and with no control characters."""
    return repr(text if len(text) <= most else text[: most - 1] + "…")


def listed(names: Sequence[str], most: int = 6) -> str:
    """Users' names for a message, with a count in place of those past `most`."""
    shown = [name if name.isprintable() and len(name) <= 40 else quoted(name) for name in names]
    if len(shown) > most + 1:
        return f"{', '.join(shown[:most])} and {len(shown) - most:,} more"
    return ", ".join(shown)


def sentence(text: str) -> str:
    """With a capital, unless it starts with k or k-means, and with a full stop."""
    start = text[:1] if re.match(r"k\b|\S*[_\d]", text) else text[:1].upper()
    return start + text[1:] + ("" if text.endswith((".", "?", "!")) else ".")


def natural_order(text: str) -> str:
    """A sort key under which part.2 comes before part.10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text)


def _trimmed(text: str) -> str:
    text = text.rstrip("0").rstrip(".") if "." in text else text
    return "0" if text == "-0" else text
