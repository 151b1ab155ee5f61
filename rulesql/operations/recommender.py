"""From a rule table to each basket's suggestions: the steps that `recommend` and `hit_rate` share."""

from typing import NamedTuple

import numpy as np

from rulesql.baskets import Baskets
from rulesql.baskets.numbering import number_pairs
from rulesql.measures import COUNTS
from rulesql.mining.coded_rules import ANTECEDENT, CONSEQUENT, N_FACTS, CodedRules, concatenate
from rulesql.mining.collector import ranked_rows
from rulesql.operations.encoded import encode
from rulesql.operations.matching import Matched, in_terms_of, with_items_of
from rulesql.operations.segments import SharedSegments, shared_segments, warn_of_unmatched
from rulesql.operations.suggestions import Suggestions, suggest
from rulesql.options.checks import as_list
from rulesql.options.operations import Recommending
from rulesql.options.shape import Shape
from rulesql.ruletable.items import presence, unsigned
from rulesql.ruletable.table import RuleTable
from rulesql.runtime.limits import allowance
from rulesql.runtime.typed import Typed
from rulesql.sources.columns import matching_names

# A few carts make no best seller, so a share of the source counts this many more baskets that lack the item.
_DOUBTING_BASKETS = 100


class Popularity(NamedTuple):
    """The share of the baskets of some segments that hold some items."""

    segments: np.ndarray
    items: np.ndarray
    shares: np.ndarray

    @classmethod
    def among(cls, baskets: Baskets, segment_of_basket: np.ndarray) -> "Popularity":
        segment = baskets.spread(segment_of_basket)
        codes, firsts = number_pairs(segment, baskets.items)
        sizes = np.bincount(segment_of_basket)[segment[firsts]]
        return cls(segment[firsts], baskets.items[firsts], np.bincount(codes) / (sizes + _DOUBTING_BASKETS))

    def commonest_first(self) -> "Popularity":
        order = np.lexsort([self.items, -self.shares])
        return Popularity(*(column[order] for column in self))


class Recommender:
    """A rule table, ranked.

    Attributes:
        rules: The table's rules in its own order, over `vocabulary`.
        scores: The score of each of `rules`, or NaN.
    """

    def __init__(self, table: RuleTable, wanted: Recommending) -> None:
        self.table = table.only([*COUNTS, *table.further, wanted.order_by])
        self._wanted = wanted
        if wanted.fill:
            self.table.require_counts()
        score = self.table.score(wanted.order_by)
        self.vocabulary, self.rules = encode(self.table)
        self.scores = score.values
        self._order = ranked_rows(self.rules, score.merits(), self.table.counts)

    def match(self, whole: Baskets) -> Matched:
        """Recode baskets for `suggest`. With `fill`, their own items can be suggested too."""
        vocabulary = with_items_of(self.vocabulary, whole) if self._wanted.fill else self.vocabulary
        return in_terms_of(self.table.con, vocabulary, whole)

    def suggest(
        self, baskets: Baskets, segment_columns: list[str], shape: Shape, *, again: bool = False
    ) -> Suggestions:
        """The suggestions for matched baskets. `again` allows the items that they hold.

        A popular item has the number of the rule after the table's last.
        """
        shared = shared_segments(self.table, segment_columns, baskets)
        warn_of_unmatched(self.table, segment_columns, baskets, shared)
        rules, segments, numbers = self.rules.take(self._order), shared.of_rules[self._order], self._order
        if self._wanted.fill:
            popular = self._popularity(baskets, shared)
            rules = concatenate([rules, unconditional(popular.items)])
            segments = np.append(segments, popular.segments)
            numbers = np.append(numbers, np.full(len(popular.items), len(self.table)))
        suggestions = suggest(
            rules,
            SharedSegments(segments, shared.of_baskets),
            baskets,
            _can_be_suggested(baskets.vocabulary, shape),
            self._wanted.top,
            allowance(self.table.con),
            again=again,
        )
        return suggestions._replace(rules=numbers[suggestions.rules])

    def _popularity(self, baskets: Baskets, shared: SharedSegments) -> Popularity:
        """What the baskets show, and what the rules say of each item that is a whole side."""
        assert self.table.counts is not None
        n, n_a, n_b, _ = self.table.counts
        sides = [(CONSEQUENT, self.rules.consequents, n_b)]
        if self.table.span is None:  # or else an antecedent's count is not that of a window
            sides.append((ANTECEDENT, self.rules.antecedents, n_a))
        parts = [Popularity.among(baskets, shared.of_baskets)]
        for side, codes, count in sides:
            single = np.flatnonzero(np.diff(self.rules.offsets[side]) == 1)
            items = codes[self.rules.offsets[side, single]]
            parts.append(Popularity(shared.of_rules[single], items, count[single] / np.maximum(n[single], 1)))
        return Popularity(*map(np.concatenate, zip(*parts, strict=True))).commonest_first()


def unconditional(items: np.ndarray) -> CodedRules:
    """For each item, a rule with no antecedent, which applies to every basket."""
    offsets = np.array([np.zeros(len(items) + 1), np.arange(len(items) + 1)], np.int32)
    facts = np.zeros((N_FACTS, len(items)), np.int32)
    return CodedRules(offsets, np.empty(0, np.int32), items.astype(np.int32), facts)


def _can_be_suggested(vocabulary: Typed, shape: Shape) -> np.ndarray:
    """An absence, or a category above the items, can be a condition, but is nothing to offer."""
    offered = presence(vocabulary)
    if levels := as_list(shape.hierarchy):
        columns = [str(label).partition("=")[0] for label in unsigned(vocabulary).values.to_pylist()]
        categories = {match for level in levels for match in matching_names(list(set(columns)), level)}
        offered &= np.array([column not in categories for column in columns], bool)
    return offered
