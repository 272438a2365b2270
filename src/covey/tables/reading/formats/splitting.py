"""Splitting lines of text into cells: the delimiter, quotes, and the ways of misusing them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

import polars as pl

from covey.errors import CoveyError
from covey.tables.grid import LINE, Block
from covey.tables.reading.formats.rows import COMMENT, Row
from covey.tables.reading.numbers import kind_of

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
SNIFFED_LINES = 20
_SNIFFED_CHARACTERS = 4_000
_SPACED_DECIMALS = re.compile(r"-?\d++(?:,\d++)?(?: +-?\d++(?:,\d++)?)+")  # 1,5 2,25
_WRAPPED = re.compile(r'(?m)^"((?:[^"\n]|"")*)"$')


@dataclass(frozen=True)
class Syntax:
    delimiter: str
    wrapped: bool = False  # each whole line is in quotes, as when Excel saves a file as one column

    @classmethod
    def of(cls, top: Sequence[str], delimiter: str | None) -> "Syntax":
        """Judged by a file's first lines."""
        lines = [line.strip(" \n") for line in top if line.strip() and not re.match(COMMENT, line)]
        # Titles come first and footers last, so the middle shows the table's own dialect.
        lines = lines[max(0, len(lines) - SNIFFED_LINES) // 2 :][:SNIFFED_LINES]
        if len(lines) > 1 and all(map(_WRAPPED.fullmatch, lines)):
            inner = [_unwrapped(line) for line in lines]
            mark = delimiter or _sniff(inner)
            counts = {line.count(mark) for line in inner}
            if mark != " " and 0 not in counts and {*map(kind_of, inner)} != {"number"}:
                return cls(mark, wrapped=True)
        return cls(delimiter or _sniff(lines))

    def standard(self, text: str) -> str:
        """The same lines, with their quotes as CSV has them."""
        if "\x1a" in text:  # how DOS marked the end of a file
            text = text.replace("\x1a", "")
        if self.wrapped:
            text = _unwrapped(text)
        if "\\" in text and '\\"' in text:
            text = re.sub(r'(?m)^.*\\".*$', lambda line: self._unescaped(line[0]), text)
        return text

    def _unescaped(self, line: str) -> str:
        r"""A line that makes sense only if \" is a quote is written again with "" for it."""
        mark = re.escape(self.delimiter)

        def fits(in_quotes: str) -> bool:
            field = rf'(?: *"(?:{in_quotes})*+"|[^"{mark}]*+)'
            return bool(re.fullmatch(rf"{field}(?:{mark}{field})*+", line))

        if fits('[^"]|""') or not fits(r'[^"\\]|\\.'):
            return line
        return re.sub(r'\\(["\\])', lambda escape: '""' if escape[1] == '"' else "\\", line)

    def rows(self, name: str, lines: Iterable[str], above: int) -> Iterator[Row]:
        """Rows with the line that each starts on, given how many lines lie above."""
        lines = map(self.standard, lines)
        if self.delimiter == " ":
            lines = map(_space_aligned, lines)
        start, ended = above + 1, False

        def without_open_comments() -> Iterator[str]:
            """A comment's lone quote would open a cell. Inside a cell, # starts no comment."""
            nonlocal ended
            for number, line in enumerate(lines, above + 1):
                is_comment = number == start and line.startswith("#")
                yield "\n" if is_comment and line.count('"') % 2 else line
            ended = True

        reader = csv.reader(
            without_open_comments(), delimiter=self.delimiter, skipinitialspace=True
        )
        try:
            for cells in reader:
                if ended:  # only an open quote makes the reader look past the last line
                    raise csv.Error
                yield Row(start, cells)
                start = above + reader.line_num + 1
        except csv.Error:
            raise CoveyError(
                f"{name}, line {start}: a quote is never closed, or a cell is longer than "
                f"{csv.field_size_limit():,} characters"
            ) from None

    def block(
        self, text: str, width: int, above: int, numbers: Set[int] = frozenset()
    ) -> Block | None:
        """The cells, if each line is one row that fits. If not, the text must go row by row."""
        delimiter, text = self.delimiter, self.standard(text)
        has_quotes = '"' in text
        if not delimiter.isascii():
            return None
        if has_quotes and (delimiter == " " or f'{delimiter} "' in text or text.count('"') % 2):
            return None
        if delimiter == " ":
            aligned = pl.Series([text]).str.replace_all(r"[ \t]+", " ")
            text = aligned.str.replace_all(r"(?m)^ | $", "").item()
        schema = {str(at): pl.Float64 if at in numbers else pl.String for at in range(width)}
        # The header fixes the width, and keeps Polars from passing over leading blank lines.
        content = delimiter.join(f'"{name}"' for name in schema) + "\n" + text
        try:
            block = pl.read_csv(content.encode(), separator=delimiter, schema=schema)
        except pl.exceptions.PolarsError:
            return None
        if has_quotes and block.height != text.count("\n"):
            return None
        if delimiter == " " and block[str(width - 1)].has_nulls():
            return None
        lines = pl.int_range(above + 1, above + 1 + block.height, eager=True)
        return block.hstack([lines.alias(LINE)])


def _unwrapped(text: str) -> str:
    return _WRAPPED.sub(lambda line: line[1].replace('""', '"'), text)


def _sniff(lines: Sequence[str]) -> str:
    marks = [mark for mark in ",;\t|" if any(mark in line for line in lines)]
    if len(marks) == 1 and _splits_evenly(lines, marks[0]) and not _splits_evenly(lines, " "):
        return marks[0]  # there is nothing to choose from, and CleverCSV is slow to import
    from clevercsv import Detector

    sample = "\n".join(map(_plain_numbers, lines))[:_SNIFFED_CHARACTERS].replace("\0", "")
    sample = re.sub(r" *([,;\t|]) *| +", lambda gap: gap[1] or " ", sample)
    dialect = Detector().detect(sample, delimiters=list(DELIMITERS))
    delimiter = str(dialect.delimiter or ",") if dialect else ","
    if delimiter == " " and not _splits_evenly(lines, " "):  # as sentences in a cell would not
        return next((mark for mark in "\t;," if _splits_evenly(lines, mark)), delimiter)
    return delimiter


def _splits_evenly(lines: Sequence[str], delimiter: str) -> bool:
    unquoted = (re.sub(r'"[^"]*"', "_", line) for line in lines)
    counts = {
        len(re.findall(" +", line)) if delimiter == " " else line.count(delimiter)
        for line in unquoted
    }
    return len(counts) == 1 and counts != {0}


def _plain_numbers(line: str) -> str:
    """The marks inside 1 234,5 or a list would pass for delimiters, so such a field becomes 0."""
    line = re.sub(r'"\[[^"]*\]"', "0", line)
    fields = re.split(r"([;\t|])", line[:_SNIFFED_CHARACTERS])
    if len(fields) == 1:
        return fields[0].replace(",", ".") if _SPACED_DECIMALS.fullmatch(line) else fields[0]
    return "".join("0" if kind_of(field) == "number" else field for field in fields)


def _space_aligned(line: str) -> str:
    line = line.replace("\t", " ").strip()
    if mark := re.match("#+ ", line):  # keep it with the first word, as other delimiters do
        first, *rest = line[mark.end() :].replace('"', "").split() or [""]
        line = " ".join([f'"{mark[0]}{first}"', *rest])
    return line + "\n"
