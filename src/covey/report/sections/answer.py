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
    is_plane = data.preprocessor.width == 2 and data.table.schema.numeric
    if not (scatter_leads := is_flat or is_plane or profiles.coordinates > 0):
        yield from (cards, profile_picture(outcome, profiles))
    elif profiles.k <= _MOST_ABOVE_A_SCATTER:
        yield from (cards, *scatter(outcome))
    else:
        yield from (*scatter(outcome), cards)
    fills_one_page = profiles.k <= (_MOST_ABOVE_A_SCATTER if scatter_leads else _MOST_ON_A_PAGE)
    yield Heading("How the clusters differ", new_page=fills_one_page)
    if not scatter_leads:
        yield from scatter(outcome, profiles.names)
    if data.table.sparse:
        yield Paragraph("The rows are sparse, so only each cluster's leading columns are shown.")
    yield from profile_tables(profiles)
    yield from heat_map(outcome)
