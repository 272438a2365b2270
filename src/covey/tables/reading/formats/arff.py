"""Weka's Attribute-Relation File Format, dense and sparse."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl

from covey.errors import CoveyError
from covey.tables.grid import Block, Content, Declared, Grid, block_of
from covey.tables.reading import limits
from covey.tables.reading.formats.splitting import Syntax
from covey.tables.reading.source import Source
from covey.wording import counted, quoted

_KINDS: dict[str, Content] = {
    "numeric": "number",
    "real": "number",
    "integer": "number",
    "string": "text",
    "date": "date",
    "{": "nominal",
}
# A comment, a quoted value, a bare value, or one other character. Spaces only separate.
_TOKEN = re.compile(
    r"""%.*|'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s,{}%'"][^\s,{}%]*|\S""", re.DOTALL
)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_WEIGHT = "instance weight"
_WEIGHTED = re.compile(r"(?m)^[^@%\n].*\{ *[\d.eE+-]+ *\}[ \t]*(%.*)?$")
_BLOCK_CELLS = 500_000


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: Content
    zero: str | None  # what a sparse row means by leaving it out


class Fault(Exception):
    """Something wrong on the line being read."""


def is_arff(source: Source, encoding: str) -> bool:
    with source.text(encoding) as stream:
        lines = (line.strip() for line in source.lines(stream))
        first = next((line for line in lines if line and not line.startswith("%")), "")
    return bool(re.match(r"@(relation|attribute)(\s|$)", first, re.IGNORECASE))


def read_arff(source: Source, encoding: str) -> Grid:
    attributes, header_lines = read_header(source, encoding)
    with source.text(encoding) as stream:
        weighted, rows = False, 0
        for text in source.passages(stream):
            rows += text.count("\n")
            weighted |= "}" in text and bool(_WEIGHTED.search(text))
    limits.check_shape(source.name, rows - header_lines, len(attributes))
    width = len(attributes) + weighted

    def blocks() -> Iterator[Block]:
        with source.text(encoding) as stream:
            done = sum(1 for _ in islice(source.lines(stream), header_lines))
            for text in source.passages(stream):
                plain = not weighted and not any(mark in text for mark in "%{'\" \t")
                block = Syntax(",").block(text, width, done) if plain else None
                if block is None or block[str(width - 1)].has_nulls():
                    yield from _blocks_by_row(source.name, text, done, attributes, weighted)
                elif "?" in text:
                    yield block.with_columns(pl.col(pl.String).replace("?", None))
                else:
                    yield block
                done += text.count("\n")

    header = [attribute.name for attribute in attributes]
    left_out, notices = {}, []
    if weighted:
        left_out[len(header)] = "weights"
        header.append(_WEIGHT)
        notices.append(f"the rows have weights, which count only with --weights '{_WEIGHT}'")
    return Grid(
        source.name,
        "arff",
        tuple(header),
        blocks,
        unit="line",
        declared=replace(declared_by_attributes(attributes), left_out=left_out),
        details=() if encoding.startswith("utf-8") else (encoding,),
        notices=dict.fromkeys(notices),
    )


def declared_by_attributes(attributes: Sequence[Attribute]) -> Declared:
    """By Weka's convention the last attribute is the class."""
    contents = {at: attribute.kind for at, attribute in enumerate(attributes)}
    label = len(attributes) - 1 if attributes[-1].kind == "nominal" else None
    return Declared(contents, label, literal=True)


def read_header(source: Source, encoding: str) -> tuple[list[Attribute], int]:
    """The attributes, and the number of the @data line."""
    attributes: list[Attribute] = []
    open_list = False  # a long list of nominal values may be wrapped
    with source.text(encoding) as stream:
        for number, line in enumerate(source.lines(stream), 1):
            try:
                tokens = tokens_of(line)
                keyword = tokens[0].lower() if tokens else ""
                if keyword == "@data":
                    if not attributes:
                        raise Fault("no @attribute comes before @data")
                    return attributes, number
                if keyword == "@attribute":
                    attributes.append(_attribute(tokens[1:]))
                    limits.check_shape(source.name, 0, len(attributes))
                    open_list = "{" in tokens
                elif keyword not in ("", "@relation") and not open_list:
                    raise Fault(f"expected @attribute or @data, not {quoted(tokens[0])}")
                open_list &= "}" not in tokens
            except Fault as fault:
                raise CoveyError(f"{source.name}, line {number}: {fault}") from None
    raise CoveyError(f"{source.name} has no @data line")


def _attribute(tokens: Sequence[str]) -> Attribute:
    if len(tokens) < 2:
        raise Fault("@attribute needs a name and a type")
    name, kind = _value(tokens[0]), _KINDS.get(tokens[1].lower())
    if tokens[1].lower() == "relational":
        raise Fault(f"{quoted(name)} is relational, a table in each row; flatten it in Weka first")
    if kind is None:
        raise Fault(
            f"{quoted(tokens[1])} is not a type (numeric, string, date or a {{list}}); "
            "a name with spaces needs quotes"
        )
    first_value = _value(tokens[2]) if kind == "nominal" and len(tokens) > 2 else None
    return Attribute(name, kind, "0" if kind == "number" else first_value)


def tokens_of(line: str) -> list[str]:
    tokens: list[str] = _TOKEN.findall(line)
    if tokens and tokens[-1].startswith("%"):
        tokens.pop()
    if "'" in tokens or '"' in tokens:
        raise Fault("a quote is never closed")
    return tokens


def _value(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _cell(token: str) -> str | None:
    """Only a bare ? is missing. In quotes it is a value like any other."""
    return None if token == "?" else _value(token)


def _blocks_by_row(
    name: str, text: str, above: int, attributes: Sequence[Attribute], weighted: bool
) -> Iterator[Block]:
    width = len(attributes) + weighted
    zeros = [attribute.zero for attribute in attributes]
    rows: list[list[str | None]] = []
    lines: list[int] = []
    for number, line in enumerate(text.split("\n"), above + 1):
        try:
            tokens = tokens_of(line)
            if not tokens:
                continue
            weight = "1"
            if weighted and len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}"):
                tokens, weight = tokens[: -4 if tokens[-4] == "," else -3] or [","], tokens[-2]
            row = _sparse(tokens, zeros) if tokens[0] == "{" else _dense(tokens, len(zeros))
        except Fault as fault:
            raise CoveyError(f"{name}, line {number}: {fault}") from None
        rows.append([*row, weight] if weighted else row)
        lines.append(number)
        if len(rows) * width >= _BLOCK_CELLS:
            yield block_of(rows, lines, width)
            rows, lines = [], []
    yield block_of(rows, lines, width)


def _dense(tokens: Sequence[str], width: int) -> list[str | None]:
    row: list[str | None] = [_cell(token) for token in tokens if token != ","]
    if len(row) != width:
        raise Fault(
            f"{counted(len(row), 'value')} for {counted(width, 'attribute')}; "
            "write ? for a missing value, and put quotes around text with spaces"
        )
    return row


def _sparse(tokens: Sequence[str], zeros: Sequence[str | None]) -> list[str | None]:
    row = list(zeros)
    for index, cell in sparse_pairs(tokens, len(row)).items():
        row[index] = cell
    return row


def sparse_pairs(tokens: Sequence[str], width: int) -> dict[int, str | None]:
    """The cells that a sparse row gives, by their attribute's index."""
    pairs = [token for token in tokens[1:-1] if token != ","]
    if (tokens[0], tokens[-1]) != ("{", "}") or len(pairs) % 2:
        raise Fault("a sparse row is written {index value, index value}")
    for index in pairs[::2]:
        if not (index.isdecimal() and len(index) < 10 and int(index) < width):
            raise Fault(f"{quoted(index)} is not an attribute's index, from 0 to {width - 1}")
    return dict(zip(map(int, pairs[::2]), map(_cell, pairs[1::2]), strict=True))
