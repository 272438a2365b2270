"""Who is in each cluster: every name in a small table, and otherwise a few telling rows."""

from collections.abc import Callable, Iterator

import numpy as np

from covey.points.arrays import Integers
from covey.profiles.topics import excerpt
from covey.report.blocks import Block, Heading, Paragraph, Tabular
from covey.report.palette import color
from covey.report.render.paper import fits_page
from covey.report.study import Outcome
from covey.report.tabulate import by_cluster, listed_clusters
from covey.wording import counted, padded, shortened

_MOST_NAMED = 200  # rows
_MOST_OUTLYING_COLUMNS = 12
_SHOWN_COLUMNS = 5


def members_section(outcome: Outcome) -> Iterator[Block]:
    data, scores = outcome.analysis.data, outcome.analysis.row_scores
    names, table = data.row_names, data.table
    if _is_named_by_texts(outcome):
        names = None  # the texts get a column of their own

    def name(row: int) -> str:
        if names and names[row]:
            return shortened(names[row], 48)
        return table.where(row) if data.whole else f"row {row + 1}"

    yield Heading("Who is in each cluster")
    if names and data.count <= _MOST_NAMED:
        listed, members = listed_clusters(outcome.sizes), scores.exemplars(data.count)
        caption = "Every row, from the most typical of its cluster to the least."
        if table.carried[table.id_column or ""] != "name":  # an id is looked up, and not read
            members, caption = list(map(np.sort, members)), "Every row, in the order of the file."
        every = [", ".join(name(row) for row in members[label]) for label in listed]
        yield by_cluster(caption, listed, len(members), {"Members": every})
    yield _telling_rows(outcome, name)
    if data.outliers is not None and data.outliers.any():
        yield from _outliers(outcome, np.flatnonzero(data.outliers), name)


def _telling_rows(outcome: Outcome, name: Callable[[int], str]) -> Tabular:
    scores, profiles = outcome.analysis.row_scores, outcome.profiles
    leading = [each.column for each in profiles.distinct_columns] if profiles else []
    most = 0 if outcome.analysis.data.table.sparse else _SHOWN_COLUMNS  # they would all be 0
    columns = [column for column in leading if column.clustered][:most]
    kinds = {
        "typical": scores.exemplars(2 if len(outcome.sizes) <= 6 else 1),
        "borderline": scores.borderline(1),
        "outlying": scores.outlying(1),
    }
    if len(outcome.sizes) == 1:
        del kinds["borderline"]
    picks: dict[int, str] = {}
    for label in (listed := listed_clusters(outcome.sizes, 30)):
        for kind, members in kinds.items():
            for row in members[label].tolist():
                near = f", near {scores.neighbors[row] + 1}" if kind == "borderline" else ""
                picks.setdefault(row, kind + near)
    id_column = outcome.analysis.data.table.id_column
    heading = shortened(id_column, 24) if id_column and _is_named(outcome, id_column) else "Row"
    table = Tabular.of(
        "Typical rows are nearest to their cluster's centre, and an outlying one is farthest "
        "from it. A borderline row comes nearest to belonging to another cluster.",
        ["Cluster", "Kind", heading],
        ([str(outcome.labels[row] + 1), kind, name(row)] for row, kind in picks.items()),
        colors=(color(outcome.labels[row]) for row in picks),
        note=f"These are the {len(listed)} largest clusters."
        if len(listed) < len(outcome.sizes)
        else "",
    )
    if profiles and profiles.texts is not None:
        texts = [excerpt(profiles.texts[row] or "") for row in picks]
        return table.beside(["Text"], [texts])
    for column in columns:
        cells = [column.cell(row) for row in picks]
        wider = table.beside(
            [shortened(column.heading, 30)],
            [padded(cells) if column.kind == "number" else cells],
        )
        table = wider if fits_page(wider) else table
    return table


def _is_named_by_texts(outcome: Outcome) -> bool:
    table, profiles = outcome.analysis.data.table, outcome.profiles
    has_texts = profiles is not None and profiles.texts is not None
    return has_texts and table.carried.get(table.id_column or "") == "name"


def _is_named(outcome: Outcome, column: str) -> bool:
    table = outcome.analysis.data.table
    if _is_named_by_texts(outcome):
        return False
    return bool(table.grid.header[table.names.index(column)].strip())


def _outliers(outcome: Outcome, flagged: Integers, name: Callable[[int], str]) -> Iterator[Block]:
    """Each with the value that lies farthest out, in units of its column's spread."""
    assert outcome.profiles is not None
    described = (each.column for each in outcome.profiles.columns)
    columns = [each for each in described if each.clustered and not each.is_share]
    if not columns:
        return
    beyond = np.nan_to_num([each.remoteness(flagged) for each in columns])
    causes, reaches = beyond.argmax(axis=0), beyond.max(axis=0)
    farthest_first = np.argsort(-reaches, kind="stable")
    rows = []
    for cause in list(dict.fromkeys(causes[farthest_first].tolist()))[:_MOST_OUTLYING_COLUMNS]:
        column, own = columns[cause], flagged[farthest_first[causes[farthest_first] == cause]]
        ends = np.quantile(column.glance, [0.05, 0.95], method="nearest").tolist()
        usual = " to ".join(map(column.typed, ends))
        extremes = (
            f"{column.cell(row)} ({_called(outcome, name(row))}, cluster {outcome.labels[row] + 1})"
            for row in own[:3]
        )
        rows.append([shortened(column.name, 30), usual, len(own), "; ".join(extremes)])
    yield Heading("Outliers", 2)
    yield Paragraph(
        f"{counted(len(flagged), 'row has', 'rows have')} a value far from the rest. Such a row "
        "still has a cluster, but the value was capped so that it could not drag a centre. It may "
        "be a special case, or a typing error."
    )
    yield Tabular.of(
        "The outliers, by the column in which each lies farthest out. Nine rows in ten lie in the "
        "usual range.",
        ["Column", "Usual range", "Rows", "The farthest out"],
        rows,
    )


def _called(outcome: Outcome, name: str) -> str:
    """An id of digits would pass for one more value."""
    return f"{outcome.analysis.data.table.id_column} {name}" if name.isdecimal() else name
