"""The figures of a rule that a page puts in words. The sentences are in templates/cards.html."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from rulesql.findings.wording import percentage
from rulesql.mining.coded_rules import ANTECEDENT, CONSEQUENT
from rulesql.reporting.rules.items import NamedItem
from rulesql.reporting.rules.ranked import CHANGE, Ranked

CUSTOMERS = "n_customers"
WORTH = "excess_value"


@dataclass(frozen=True)
class Share:
    """A part of some baskets, from 0 to 1."""

    value: float

    def __str__(self) -> str:
        return percentage(self.value)


@dataclass(frozen=True)
class Card:
    """One rule.

    Attributes:
        segment: The name of its segment, or nothing.
        usual: The consequent's share among all baskets or, for a finding, among comparable ones.
        groups: In a comparison, the same rule in each of the groups.
    """

    antecedent: list[NamedItem]
    consequent: list[NamedItem]
    segment: str
    n_a: int
    n_ab: int
    usual: Share
    customers: int | None
    worth: float | None
    groups: tuple["Card", ...] = ()

    @property
    def share(self) -> Share:
        return Share(self.n_ab / self.n_a)

    @property
    def is_apart(self) -> bool:
        return self.share.value < self.usual.value


def make_cards(rules: Ranked, items: list[NamedItem], rows: list[int]) -> dict[int, Card]:
    """A card for each of `rows` whose counts are known, and whose antecedent occurs."""
    return _comparison_cards(rules, items, rows) if rules.is_comparison else _plain_cards(rules, items, rows)


def _comparison_cards(rules: Ranked, items: list[NamedItem], rows: list[int]) -> dict[int, Card]:
    """The rows of one rule in its two groups have the same sides and the same change."""
    changes = rules.table.score(CHANGE).values
    alike = np.flatnonzero(np.isin(changes, changes[rows]))
    cards = _plain_cards(rules, items, alike[np.argsort(rules.segments.codes[alike])].tolist())
    same_rule = defaultdict(list)
    for row, card in cards.items():
        same_rule[tuple(card.antecedent), tuple(card.consequent), changes[row]].append(row)
    return {
        row: replace(cards[row], groups=tuple(cards[each] for each in together))
        for together in same_rule.values()
        for row in together
    }


def _plain_cards(rules: Ranked, items: list[NamedItem], rows: list[int]) -> dict[int, Card]:
    n, n_a, n_b, n_ab = rules.counts
    customers = _known_values(rules, CUSTOMERS, rows)
    worth = _known_values(rules, WORTH, rows)
    starts = rules.coded.offsets
    cards = {}
    for row in rows:
        if not (n_a[row] > 0 and math.isfinite(n[row] + n_b[row] + n_ab[row])):
            continue
        antecedent = rules.coded.antecedents[starts[ANTECEDENT, row] : starts[ANTECEDENT, row + 1]]
        consequent = rules.coded.consequents[starts[CONSEQUENT, row] : starts[CONSEQUENT, row + 1]]
        usual = n_b[row] / n[row] if rules.expected is None else rules.expected[row] / n_a[row]
        cards[row] = Card(
            antecedent=[items[code] for code in antecedent],
            consequent=[items[code] for code in consequent],
            segment=rules.segments.names[rules.segments.codes[row]],
            n_a=int(n_a[row]),
            n_ab=int(n_ab[row]),
            usual=Share(float(usual)),
            customers=int(customers[row]) if row in customers else None,
            worth=worth.get(row),
        )
    return cards


def _known_values(rules: Ranked, name: str, rows: list[int]) -> dict[int, float]:
    """The values of one of the columns that only some findings have."""
    if not rules.is_tested or name not in rules.table.columns:
        return {}
    values = rules.table.score(name).values[rows].tolist()
    return {row: value for row, value in zip(rows, values, strict=True) if math.isfinite(value)}
