"""From a rule table to each basket's suggestions: the steps that `recommend` and `hit_rate` share."""

import numpy as np

from rulesql.baskets import Baskets
from rulesql.measures import COUNTS
from rulesql.mining.coded_rules import ANTECEDENT, CONSEQUENT, N_FACTS, CodedRules, concatenate
from rulesql.mining.collector import ranked_rows
from rulesql.operations.encoded import encode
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


class Recommender:
    """A rule table, ranked.

    Attributes:
        rules: The table's rules in its own order. With `fill`, there follow rules with no antecedent,
            which offer the popular items.
        scores: The score of each of `rules`, or NaN.
    """

    def __init__(self, table: RuleTable, wanted: Recommending) -> None:
        self.table = table.only([*COUNTS, *table.further, wanted.order_by])
        self._top = wanted.top
        score = self.table.score(wanted.order_by)
        self.vocabulary, self.rules = encode(self.table)
        self.scores = score.values
        self._order = ranked_rows(self.rules, score.merits(), self.table.counts)
        self._origins = np.arange(len(self.table))  # the row of the table that each rule comes from
        if wanted.fill and len(self.table):
            self._add_popular_items()

    def suggest(
        self, baskets: Baskets, segment_columns: list[str], shape: Shape, *, again: bool = False
    ) -> Suggestions:
        """The suggestions for baskets over our vocabulary. `again` allows the items that they hold."""
        shared = shared_segments(self.table, segment_columns, baskets)
        warn_of_unmatched(self.table, segment_columns, baskets, shared)
        suggestions = suggest(
            self.rules.take(self._order),
            SharedSegments(shared.of_rules[self._origins[self._order]], shared.of_baskets),
            baskets,
            _can_be_suggested(self.vocabulary, shape),
            self._top,
            allowance(self.table.con),
            again=again,
        )
        return suggestions._replace(rules=self._order[suggestions.rules])

    def _add_popular_items(self) -> None:
        """Offer each item that is a whole side, after all the rules, by the share of baskets that hold it."""
        self.table.require_counts()
        assert self.table.counts is not None
        n, n_a, n_b, _ = self.table.counts
        sides = [(CONSEQUENT, self.rules.consequents, n_b)]
        if self.table.span is None:  # or else an antecedent's count is not that of a window
            sides.append((ANTECEDENT, self.rules.antecedents, n_a))
        rows, items, shares = [], [], []
        for side, codes, count in sides:
            single = np.flatnonzero(np.diff(self.rules.offsets[side]) == 1)
            rows.append(single)
            items.append(codes[self.rules.offsets[side, single]])
            shares.append(count[single] / np.maximum(n[single], 1))
        item = np.concatenate(items)
        order = np.lexsort([item, -np.concatenate(shares)])

        self._order = np.append(self._order, self.rules.size + np.arange(len(order)))
        self._origins = np.append(self._origins, np.concatenate(rows)[order])
        self.scores = np.append(self.scores, np.full(len(order), np.nan))
        self.rules = concatenate([self.rules, unconditional(item[order])])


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
