"""The write-up of `cluster`'s answer: what the clusters are, who is in them, and how firm."""

from collections.abc import Iterator

from covey.analysis.cluster import Answer
from covey.profiles import Profiles
from covey.report import brief
from covey.report.blocks import Block, Heading, Paragraph
from covey.report.sections.data import data_section, notes
from covey.report.sections.firmness import firmness_section
from covey.report.sections.members import members_section
from covey.report.sections.method import decisions_section
from covey.report.sections.pictures import heat_map, profile_picture, scatter
from covey.report.sections.profiles import profile_tables
from covey.report.sections.rules import rules_section
from covey.report.study import Outcome

_DIFFER = "How the clusters differ"
_FLAT = 0.05  # the strength below which no column's averages tell the clusters apart
_MOST_ABOVE_A_SCATTER, _MOST_ON_A_PAGE = 8, 12  # cards


def answer_blocks(found: Answer, outcome: Outcome) -> Iterator[Block]:
    *verdict, cards = brief.opening(found)
    yield from verdict
    if found.profiles and found.k > 1:
        yield from _portraits(outcome, found.profiles, cards)
    else:
        yield cards
    yield from members_section(outcome)
    if found.profiles:
        yield from rules_section(found.profiles)
    if found.k > 1:
        yield from firmness_section(found, outcome)
    yield from data_section(found.analysis.data)
    yield from notes(tuple(each for each in found.notices if each not in found.warnings))
    yield from decisions_section(found)


def _portraits(outcome: Outcome, profiles: Profiles, cards: Block) -> Iterator[Block]:
    """The rest of the first page, and then how the clusters differ."""
    data = outcome.analysis.data
    is_flat = max((each.strength for each in profiles.columns), default=0) < _FLAT
    is_drawing = data.table.schema.numeric and data.preprocessor.width in (2, 3)
    has_shapes = is_drawing and (data.preprocessor.width == 2 or outcome.analysis.tree is not None)
    if profiles.coordinates:  # their cards quote typical rows, and say more than any picture
        yield from (cards, Heading(_DIFFER), *scatter(outcome, profiles.names))
    elif not (is_flat or has_shapes):
        yield from (cards, profile_picture(outcome, profiles))
        yield Heading(_DIFFER, new_page=profiles.k <= _MOST_ON_A_PAGE)
        yield from scatter(outcome, profiles.names)
    elif profiles.k <= _MOST_ABOVE_A_SCATTER:
        yield from (cards, *scatter(outcome), Heading(_DIFFER, new_page=True))
    else:
        yield from (*scatter(outcome), cards, Heading(_DIFFER))
    if data.table.sparse:
        yield Paragraph("The rows are sparse, so only each cluster's leading columns are shown.")
    yield from profile_tables(profiles)
    yield from heat_map(outcome)
