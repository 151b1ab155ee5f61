"""Put the page of a rule table together."""

from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np
from markupsafe import Markup

from rulesql.errors import counted
from rulesql.reporting.page import Page, Section
from rulesql.reporting.rules.cards import Card, make_cards
from rulesql.reporting.rules.fields import Field, list_fields
from rulesql.reporting.rules.graph import Graph, draw_graphs
from rulesql.reporting.rules.holding import Held, Queue
from rulesql.reporting.rules.items import NamedItem, name_items
from rulesql.reporting.rules.leads import choose_leads
from rulesql.reporting.rules.packing import pack
from rulesql.reporting.rules.ranked import EXPECTED, Ranked, is_comparison, rank
from rulesql.reporting.rules.segments import Segments
from rulesql.ruletable.table import RuleTable
from rulesql.runtime.limits import within_memory

_TITLE = "Association rules"
_MOST_BYTES = 9_000_000  # for rules, in words and packed; the page around them takes the rest of 10 MB
_CARD_BYTES = 700  # of markup and words, without the names
_OVERVIEW_CARDS = 6
_ROWS_WITHOUT_SCRIPT = 50


@dataclass(frozen=True)
class Explorer:
    """What templates/rules.html shows.

    Attributes:
        within: For rules about what is bought next, the time that was allowed.
        overview: The first rules of the largest segments.
        leads: The rules to put in words, by segment.
        first_rules: The start of the list, for a reader whose browser runs no script.
        data: The rules that the page holds, packed for its script.
        contents: How many those are, as the end of a sentence about the page.
    """

    is_tested: bool
    is_comparison: bool
    within: str | None
    order_by: str | None
    top: int
    segments: Segments
    overview: list[Card]
    leads: dict[int, list[Card]]
    graphs: dict[int, Graph]
    first_rules: list[Card]
    fields: list[Field]
    data: Markup
    is_complete: bool
    contents: str


def rules_page(table: RuleTable, order_by: str | None, top: int) -> Page:
    """A few rules in words, and then each item's best rules in each segment."""
    table.require_counts()
    with within_memory("hand in fewer rules"):
        if len(table) == 0:
            return _empty_page(table, order_by)
        rules = rank(table, order_by)
        explorer = _explorer(rules, top)
    facts = {rules.noun + "{s}": len(table), "item{s}": len(rules.vocabulary.values)}
    if len(rules.segments.names) > 1:
        facts[f"segment{{s}} by {rules.segments.heading}"] = len(rules.segments.names)
    elif np.ptp(rules.counts[0]) == 0:
        facts["basket{s}"] = int(rules.segments.baskets[0])
    glossary = {field.heading: field.meaning for field in explorer.fields if not field.is_technical}
    glossary = {heading: meaning for heading, meaning in glossary.items() if meaning}
    settings: dict[str, object] = {"ranked by": explorer.order_by or "evidence"}
    return Page(_TITLE, facts, [], glossary, settings, explorer=explorer)


def _empty_page(table: RuleTable, order_by: str | None) -> Page:
    if order_by is not None:
        table.score(order_by)  # a misspelt name is a mistake with any number of rules
    if EXPECTED in table.columns:
        nothing = Section("Findings", "Nothing was found that chance would not explain.")
    elif is_comparison(table):
        nothing = Section(
            "What differs", "No rule differs between the groups by more than chance would give."
        )
    else:
        nothing = Section("Rules", "No rule passed. Lower the thresholds to find some.")
    return Page(_TITLE, {"rule{s}": 0}, [nothing], {})


def _explorer(rules: Ranked, top: int) -> Explorer:
    items = name_items(rules)
    fields = list_fields(rules)
    lead_rows = choose_leads(rules)
    all_lead_rows = [row for rows in lead_rows.values() for row in rows]
    first_rows = rules.order[: min(top, _ROWS_WITHOUT_SCRIPT)].tolist()
    cards = make_cards(rules, items, all_lead_rows + first_rows)
    leads = {segment: [cards[row] for row in rows if row in cards] for segment, rows in lead_rows.items()}
    room = _MOST_BYTES - sum(map(_card_bytes, cards.values()))
    held, data = _pack_what_fits(rules, Queue(rules, top, all_lead_rows), items, fields, room)
    return Explorer(
        is_tested=rules.is_tested,
        is_comparison=rules.is_comparison,
        within=rules.table.span,
        order_by=None if rules.score is None else rules.score.name,
        top=top,
        segments=rules.segments,
        overview=_overview(leads),
        leads=leads,
        graphs={} if rules.is_tested or rules.is_comparison else draw_graphs(rules, items),
        first_rules=[cards[row] for row in first_rows if row in cards],
        fields=fields,
        data=data,
        is_complete=held.depth is None,
        contents=_contents(rules, held),
    )


def _overview(leads: dict[int, list[Card]]) -> list[Card]:
    """The first rule of each segment, then the second of each, and so on, with no set of items twice."""
    cards: dict[frozenset[NamedItem], Card] = {}
    for card in chain.from_iterable(zip_longest(*leads.values())):
        if card is not None:
            cards.setdefault(frozenset(card.antecedent + card.consequent), card)
    return list(cards.values())[:_OVERVIEW_CARDS]


def _card_bytes(card: Card) -> int:
    """A card has each name four times: in its sentence, and on, in and over its button."""
    names = "".join(item.name for item in card.antecedent + card.consequent) + card.segment
    return _CARD_BYTES + 4 * len(names.encode(errors="replace")) + sum(map(_card_bytes, card.groups))


def _pack_what_fits(
    rules: Ranked, queue: Queue, items: list[NamedItem], fields: list[Field], room: int
) -> tuple[Held, Markup]:
    held = queue.first(queue.wanted_size)
    while True:
        data = pack(rules, held.rows, items, fields)
        size = len(data.encode(errors="replace"))
        if size <= room or len(held.rows) == 1:
            return held, data
        held = queue.first(max(1, int(0.95 * len(held.rows) * room / size)))


def _contents(rules: Ranked, held: Held) -> str:
    total = counted(len(rules.order), rules.noun)
    if held.depth is None:
        return f"holds all {total}" if len(rules.order) > 1 else f"holds {total}"
    part = f"holds {len(held.rows):,} of the {total}"
    if held.depth == 0:
        return f"{part}: there is no room for the best rule of every item"
    best = "best rule" if held.depth == 1 else f"best {held.depth:,} rules"
    scope = " in each segment" if len(rules.segments.names) > 1 else ""
    return f"{part}: for every item{scope}, at least the {best} from it and the {best} to it"
