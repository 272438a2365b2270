"""Which columns are features, and why each of the others is only carried along."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from covey.errors import CoveyError
from covey.tables.grid import Grid
from covey.tables.matching import match_order
from covey.tables.reading.columns.choices import Chosen
from covey.tables.reading.columns.converting import Converted
from covey.tables.reading.columns.dates import read_dates
from covey.tables.reading.columns.ids import find_ids, is_named_id, is_whole
from covey.tables.reading.columns.kinds import holds_codes, is_named_code, is_named_date
from covey.tables.reading.columns.labels import class_notices, is_named_label
from covey.tables.reading.columns.survey import FileColumn
from covey.tables.reading.options import ReadOptions
from covey.tables.schema import Schema
from covey.wording import listed

# Text of these names tells one row from another, and is no category even where it recurs.
_PERSONAL = re.compile(
    r"((first|last|full|given|family|customer|client|patient|user|employee) ?)?name|surname"
    r"|customer|client|patient|user|employee|participant|respondent"
    r"|(.* )?(e ?mail|address|street|url|comments?|notes?|remarks?|description|text)"
)
# These say when or how a row was recorded, or how a tool should treat it.
_RECORDING = re.compile(r"(survey |study )?(year|yr|wave)|batch|fold|split|version")
_MOST_RECORDINGS = 5  # with more values, a year may be when a thing was built or born
_COMMONEST_LEVELS = 30
_MOST_WORDS = 8  # in a level, on average; more is free text


@dataclass
class Roles:
    """Settles the features of one grid. `reasons` has why each column so far was left out."""

    grid: Grid
    columns: Sequence[FileColumn]
    data: Converted
    options: ReadOptions
    reasons: dict[int, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    def features(self, chosen: Chosen, like: Schema | None) -> list[int]:
        free = [column for column in self.columns if chosen.is_free(column.index)]
        self.reasons |= dict.fromkeys(chosen.ignored, "ignored")
        self.reasons |= {c.index: why for c in free if (why := self._why_not_numbers(c))}
        if chosen.features is not None:
            return chosen.features
        numeric = [c for c in free if c.index not in self.reasons and c.content == "number"]
        self._set_aside(numeric, asking=like is None)
        if like:
            needed = len(like.columns)
            places = [c.index for c in numeric if c.numbers or len(numeric) <= needed]
            measured = [c.index for c in numeric if c.index not in self.reasons]
            return match_order(like, self.grid.name, len(self.columns), places, measured)
        if self.options.all_columns:
            self._admit(free)
        self._leave_out_labels_and_blanks(free)
        self._choose_vectors(free)
        self._tell_of_numerals(free)
        return sorted([*chosen.kinds, *(c.index for c in free if c.index not in self.reasons)])

    def _why_not_numbers(self, column: FileColumn) -> str | None:
        if why := self.grid.declared.left_out.get(column.index):
            return why
        if column.content in ("date", "vector", "other"):
            return column.content
        if column.content == "boolean":
            return None
        declared = column.index in self.grid.declared.contents
        if column.content == "number" and (declared or column.numbers >= column.faults):
            return None
        if is_named_id(column):
            return "id"
        return "name" if 1 < len(column.sample) == len(set(column.sample)) else "text"

    def _set_aside(self, columns: Sequence[FileColumn], asking: bool) -> None:
        """Leave out those of the columns of numbers that are not measurements."""
        self.reasons |= {c.index: "empty" for c in columns if not c.numbers + c.faults}
        filled = [column for column in columns if column.index not in self.reasons]
        named = {c.index: "date" for c in filled if is_named_date(c)}
        if self.options.label is not False:
            named |= {c.index: "named as a label" for c in filled if is_named_label(c)}
        rivals = self.columns if self.options.all_columns else filled
        if len(named) < len(rivals):  # else the names mislead, or there is nothing else to use
            self.reasons |= named
        filled = [column for column in filled if column.index not in self.reasons]
        ids = find_ids(self.grid, filled, self.data, self.notices if asking else None)
        self.reasons |= {column.index: "id" for column in ids}
        last = self.columns[-1]
        unnamed = asking and not self.grid.named and len(filled) > 1 and self.data.rows >= 8
        if unnamed and last in filled and last not in ids:
            self.notices += class_notices(last, self.data)

    def _admit(self, columns: Sequence[FileColumn]) -> None:
        """Take in the categories and dates, and leave out what only keeps the books."""
        for column in columns:
            if column.index in self.grid.declared.left_out:
                continue
            why = self.reasons.get(column.index)
            if why == "date":
                why = self._why_no_date(column)
            elif column.content == "number":
                why = None if why == "id" and holds_codes(column, self.data) else why
            elif why == "text" or (why == "id" and is_named_code(column)):
                why = self._why_no_category(column)
            why = why or self._why_bookkeeping(column)
            if why:
                self.reasons[column.index] = why
            else:
                self.reasons.pop(column.index, None)
        if all(column.index in self.reasons for column in columns):  # as a single row would be
            self.reasons = {at: why for at, why in self.reasons.items() if why != "constant"}

    def _why_no_date(self, column: FileColumn) -> str | None:
        if column.index not in self.data.cells:
            return "date"
        dates = read_dates(self.data.cells[column.index], self.options.day_first)
        self.data.dates[column.index] = dates
        if dates.doubt is not None:
            self.notices.append(
                f"left out {listed([column.name])}: its dates do not show whether the day or the "
                "month comes first; to cluster on it, use --day-first or --month-first"
            )
        elif dates.fault is not None and 2 * np.isnan(dates.days).sum() < self.data.rows:
            self.notices.append(
                f"left out {listed([column.name])}: {self.grid.unit} "
                f"{self.data.lines[dates.fault]} does not hold a date"
            )
        return None if dates.doubt is None and dates.fault is None else "date"

    def _why_no_category(self, column: FileColumn) -> str | None:
        if column.index not in self.data.cells:
            return "text"
        levels, codes = self.data.coded(column.index)
        flag = len(levels) == 2 and self.data.rows >= 30  # a street that is paved, or not
        if _PERSONAL.fullmatch(" ".join(column.words)) and not flag:
            return "text"
        counts = np.sort(np.bincount(codes + 1, minlength=1)[1:])
        if not levels:
            return "empty"
        if len(levels) > max(2, int(counts.sum()) // 2):
            return "text"
        if 2 * counts[-_COMMONEST_LEVELS:].sum() < counts.sum():
            return "too many values"
        wordy = sum(len(level.split()) for level in levels) > _MOST_WORDS * len(levels)
        return "text" if wordy and len(levels) > 10 else None

    def _why_bookkeeping(self, column: FileColumn) -> str | None:
        recording = _RECORDING.fullmatch(" ".join(column.words))
        if column.index in self.data.dates:
            values = self.data.dates[column.index].days
        elif column.index in self.data.order:
            first = self.data.first(column.index)
            if not recording and (first != first[:1]).any():
                return None
            values = self.data.column(column.index)
        else:
            codes = self.data.coded(column.index)[1]
            values = np.where(codes < 0, np.nan, codes)
        if not np.fmin.reduce(values) < np.fmax.reduce(values) and not column.faults:
            return "constant"
        few = recording and is_whole(values) and len(np.unique(values)) <= _MOST_RECORDINGS
        return "bookkeeping" if few else None

    def _leave_out_labels_and_blanks(self, columns: Sequence[FileColumn]) -> None:
        usable = [column for column in columns if column.index not in self.reasons]
        if self.options.label is not False:
            labels = [c for c in usable if c.content != "number" and is_named_label(c)]
            self.reasons |= {column.index: "named as a label" for column in labels}
            usable = [column for column in usable if column not in labels]
        sparse = [column for column in usable if 2 * self._present(column) < self.data.rows]
        if 0 < len(sparse) < len(usable):
            self.reasons |= {column.index: "mostly blank" for column in sparse}
            self.notices.append(
                f"left out {listed([column.name for column in sparse])}: blank in most rows; "
                "to cluster on such a column, list it in --columns"
            )

    def _present(self, column: FileColumn) -> int:
        if column.index in self.data.dates:
            return int(np.isfinite(self.data.dates[column.index].days).sum())
        if column.index in self.data.order:
            return column.numbers + column.faults
        return int(np.count_nonzero(self.data.coded(column.index)[1] >= 0))

    def _choose_vectors(self, columns: Sequence[FileColumn]) -> None:
        """A long vector is what the file is about, and the columns beside it only describe it."""
        found = {c: self.data.vectors(c.index) for c in columns if c.content == "vector"}
        # Lists of whole numbers are tags or tokens, unless they are even and nothing else is there.
        real = [c for c, vectors in found.items() if not (vectors.whole or vectors.ragged)]
        usable = real or [c for c, vectors in found.items() if vectors.length]
        self.reasons |= {column.index: "list" for column in found}
        others = [column for column in columns if column.index not in self.reasons]
        long = [c for c in usable if found[c].length > max(len(others), 3) or found[c].fault]
        if self.grid.format == "npz":
            long = usable
        if len(long) > 1:
            raise CoveyError(
                f"{self.grid.name} has several columns of vectors: "
                f"{listed([c.name for c in long])}; choose with --columns"
            )
        for column in long or usable:
            del self.reasons[column.index]
        if long:
            self.reasons |= {column.index: "beside the vectors" for column in others}

    def _tell_of_numerals(self, columns: Sequence[FileColumn]) -> None:
        """Numbers that the file calls text may be measurements that a tool mistook."""
        left = [c for c in columns if self.reasons.get(c.index) in ("text", "name") and c.sample]
        declared = [c for c in left if c.numerals and c.index in self.grid.declared.contents]
        if declared:
            self.notices.append(
                f"left out {listed([column.name for column in declared])}: all numbers, but "
                "declared nominal or text; to cluster on such a column, list it in --columns"
            )
