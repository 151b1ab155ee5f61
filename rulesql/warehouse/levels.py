"""The queries of level-wise mining: the files in sql/warehouse/, filled in for one job."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from rulesql.measures import Measure
from rulesql.options.mining import Thresholds
from rulesql.runtime.sqltext import fill
from rulesql.warehouse.dialects import SYNTAX, same_or_both_null
from rulesql.warehouse.engines import Column, Engine, Name
from rulesql.warehouse.scores import scored


class Step(NamedTuple):
    """A scratch table and the query that fills it."""

    table: str
    query: str


@dataclass(frozen=True, kw_only=True)
class Levels:
    """One job. Inside the scratch tables every column has a name of ours, so none can meet the user's.

    Attributes:
        prefix: What the names of the scratch tables start with.
        basket: The columns of the basket's key, by name.
        by: The columns of the segment, by name.
        counted: By length, a subquery for the frequent sets, if they were counted in another way.
    """

    engine: Engine
    prefix: str
    source: Name
    into: Name
    basket: Mapping[str, Column]
    item: Column
    by: Mapping[str, Column]
    thresholds: Thresholds
    max_consequent: int
    measures: Sequence[Measure]
    counted: Mapping[int, str] = field(default_factory=dict)

    def table(self, step: str) -> str:
        """The name of a scratch table."""
        return self.engine.quote(*self.engine.scratch_name(f"{self.prefix}_{step}", self.into))

    def itemsets(self, length: int) -> str:
        """The table of the frequent sets of this length."""
        return self.counted.get(length) or self.table(f"itemsets_{length}")

    @property
    def spare(self) -> str:
        """A name that no scratch table has."""
        return f"{self.prefix}_rules"

    def steps(self, length: int) -> list[Step]:
        """What must be computed to know the frequent sets of this length, once the shorter are known."""
        if length == 1:
            return [
                Step(self.table("lines"), self._lines()),
                Step(self.table("segments"), self._segments()),
                Step(self.itemsets(1), self._items()),
            ]
        holders = self._first_holders() if length == 2 else self._holders(length - 1)
        return [
            Step(self.table(f"holders_{length - 1}"), holders),
            Step(self.itemsets(length), self._itemsets(length)),
        ]

    def unnamed_rows(self) -> str:
        """A query for the number of rows that have no basket."""
        return f"select count(*) from {self.engine.quote(*self.source)} where not ({self.has_basket})"

    def counts(self, lengths: Iterable[int]) -> str:
        """The rules of these lengths, with their four counts."""
        return "\nunion all\n".join(
            self._counts(length - right, right) for length in lengths for right in self.consequents(length)
        )

    def consequents(self, length: int) -> range:
        """The sizes that the consequent of a rule of this length may have."""
        return range(1, min(self.max_consequent, length - 1) + 1)

    def all_counts(self, longest: int) -> Step:
        """Stored before they are scored, or an engine would copy the formulas into each arm of the union."""
        return Step(self.table("counts"), self.counts(range(2, longest + 1)))

    def rules(self) -> str:
        """The rule table."""
        engine = self.engine
        table = self.table("counts")
        if self.by:
            labels = _listed(["segment", *self._by])
            table += f" as c join (select {labels} from {self.table('segments')}) as s using (segment)"
        names = [*map(engine.quote, self.by), "antecedent", "consequent"]
        values = [*self._by, "antecedent", "consequent"]
        columns = [f"{engine.uncollated(value)} as {name}" for value, name in zip(values, names, strict=True)]
        return scored(table, columns, self.measures, engine.dialect)

    @property
    def _basket(self) -> list[str]:
        return _numbered("basket", len(self.basket))

    @property
    def _by(self) -> list[str]:
        return _numbered("by", len(self.by))

    @property
    def has_basket(self) -> str:
        """A condition on a row of the source."""
        return " and ".join(f"{self.engine.quote(name)} is not null" for name in self.basket)

    @property
    def _same_segment(self) -> str:
        tests = [same_or_both_null(f"l.{by}", f"s.{by}", self.engine.dialect) for by in self._by]
        return " and ".join(tests) or "true"

    @property
    def is_frequent(self) -> str:
        """A condition on the columns `baskets` and `n`."""
        share = f"cast(baskets as {SYNTAX[self.engine.dialect].double}) / n"
        return f"baskets >= {self.thresholds.count} and {share} >= {self._share(self.thresholds.support)}"

    def _share(self, share: float) -> str:
        return f"cast('{float(share)!r}' as {SYNTAX[self.engine.dialect].double})"

    def _lines(self) -> str:
        keys = [column.exact for column in (*self.basket.values(), *self.by.values())]
        return fill(
            "warehouse/lines",
            keys=_renamed(keys, self._basket + self._by),
            item=self.item.exact,
            source=self.engine.quote(*self.source),
            has_basket=self.has_basket,
        )

    def _segments(self) -> str:
        return fill(
            "warehouse/segments",
            columns=_listed(["count(*) as n", *self._by]),
            keys=_listed(self._basket + self._by),
            lines=self.table("lines"),
            group_by=f"group by {_listed(self._by)}" if self.by else "",
        )

    def _items(self) -> str:
        return fill(
            "warehouse/items",
            lines=self.table("lines"),
            segments=self.table("segments"),
            same_segment=self._same_segment,
            is_frequent=self.is_frequent,
        )

    def _itemsets(self, length: int) -> str:
        return fill(
            "warehouse/itemsets",
            codes=_listed(_numbered("code", length)),
            candidates=self._candidates(length),
            segments=self.table("segments"),
            is_frequent=self.is_frequent,
        )

    def _first_holders(self) -> str:
        return fill(
            "warehouse/first_holders",
            basket=_listed(self._basket),
            lines=self.table("lines"),
            segments=self.table("segments"),
            same_segment=self._same_segment,
            items=self.itemsets(1),
        )

    def _holders(self, length: int) -> str:
        codes = _numbered("code", length)
        return fill(
            "warehouse/holders",
            candidates=self._candidates(length),
            itemsets=self.itemsets(length),
            same_codes=_equal("frequent", codes, "candidates", codes),
        )

    def _candidates(self, length: int) -> str:
        *start, last, new = _numbered("code", length)
        shared = ["segment", *self._basket, *start]
        known_pair = ""
        if length > 2:
            known_pair = fill("warehouse/known_pair", pairs=self.itemsets(2), last=last)
        return fill(
            "warehouse/candidates",
            start=_listed(f"one.{column}" for column in shared),
            last=last,
            new=new,
            holders=self.table(f"holders_{length - 1}"),
            same_start=_equal("one", shared, "other", shared),
            known_pair=known_pair,
        )

    def _counts(self, left: int, right: int) -> str:
        """The rules with `left` items in the antecedent and `right` in the consequent."""
        codes = _numbered("code", left + right)
        a_codes = _numbered("a", left)
        b_codes = _numbered("b", right)
        splits = []
        for consequent in combinations(codes, right):
            antecedent = [code for code in codes if code not in consequent]
            columns = _renamed([*antecedent, *consequent], a_codes + b_codes)
            splits.append(f"select segment, n, baskets, {columns} from {self.itemsets(left + right)}")
        items = self.itemsets(1)
        return fill(
            "warehouse/counts",
            antecedent=self.engine.side([f"{code}.item" for code in a_codes]),
            consequent=self.engine.side([f"{code}.item" for code in b_codes]),
            splits="\nunion all\n".join(splits),
            antecedents=self.itemsets(left),
            consequents=self.itemsets(right),
            same_antecedent=_equal("a", codes[:left], "rule", a_codes),
            same_consequent=_equal("b", codes[:right], "rule", b_codes),
            item_joins="\n".join(
                f"join {items} as {code} on {code}.code_1 = rule.{code}" for code in a_codes + b_codes
            ),
            double=SYNTAX[self.engine.dialect].double,
            min_confidence=self._share(self.thresholds.min_confidence),
        )


def _numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}_{number}" for number in range(1, count + 1)]


def _listed(parts: Iterable[str]) -> str:
    return ", ".join(parts)


def _renamed(values: Sequence[str], names: Sequence[str]) -> str:
    return _listed(f"{value} as {name}" for value, name in zip(values, names, strict=True))


def _equal(one: str, columns: Sequence[str], other: str, others: Sequence[str]) -> str:
    return " and ".join(f"{one}.{x} = {other}.{y}" for x, y in zip(columns, others, strict=True))
