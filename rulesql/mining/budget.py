"""The limits of a search."""

from dataclasses import dataclass

import duckdb

from rulesql.errors import LimitError
from rulesql.options.mining import MAX_RULES, Limit
from rulesql.runtime.limits import Allowance, allowance

FEWER_RULES = "raise min_count, min_support or min_confidence, or lower max_len"
_ITEMSET_BYTES = 40  # a node of the tree, which is copied once
_COUNTLESS = 2**60  # the kernels count in int64


@dataclass(frozen=True)
class Budget:
    """What a search may use: the connection's allowance, and `max_rules`."""

    allowance: Allowance
    max_rules: int

    @classmethod
    def of(cls, con: duckdb.DuckDBPyConnection, limit: Limit) -> "Budget":
        return cls(allowance(con), min(int(limit.max_rules), _COUNTLESS))

    @property
    def threads(self) -> int:
        return self.allowance.threads

    @property
    def most_itemsets(self) -> int:
        return max(self.max_rules, MAX_RULES)

    def check_rules(self, rules: int, size: int = 0) -> None:
        """Refuse a result of this many rules and bytes."""
        if rules > self.max_rules:
            raise LimitError(
                f"there are more than max_rules={self.max_rules:,} rules; {FEWER_RULES}, "
                "keep fewer with top or where, or raise max_rules"
            )
        self.allowance.require(size, FEWER_RULES)

    def check_itemsets(self, itemsets: int, *, held: bool = True) -> None:
        """Refuse a search that has to hold, or else to examine, this many itemsets."""
        if itemsets > self.most_itemsets:
            raise LimitError(
                f"the search has to {'hold' if held else 'examine'} more than {self.most_itemsets:,} "
                "frequent itemsets; raise min_count or min_support, lower max_len, "
                "or raise max_rules above that number"
            )
        if held:
            self.allowance.require(_ITEMSET_BYTES * itemsets, FEWER_RULES)
