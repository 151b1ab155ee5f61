"""The queries of level-wise mining: the files in sql/warehouse/, filled in for one job."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

from rulesql.measures import COUNTS, Measure
from rulesql.measures.calls import functions_in
from rulesql.measures.plain import trusted_sql
from rulesql.options.mining import Thresholds
from rulesql.runtime import sqltext
from rulesql.warehouse.dialects import SYNTAX
from rulesql.warehouse.engines import Engine, Name

Step = tuple[str, str]  # a scratch table and its query


@dataclass(frozen=True)
class Levels:
    """One job. `source`, `basket`, `item` and `by` are SQL, with the user's names already quoted.

    Inside the scratch tables every column has a name of ours, so none can clash with the user's.
    """

    engine: Engine
    prefix: str
    into: Name
    source: str
    basket: Sequence[str]
    item: str
    by: Sequence[str]
    thresholds: Thresholds
    max_consequent: int
    measures: Sequence[Measure]

    def table(self, step: str) -> str:
        """The name of a scratch table."""
        return self.engine.scratch_name(f"{self.prefix}_{step}", self.into)

    def itemsets(self, length: int) -> str:
        return self.table(f"itemsets_{length}")

    def steps(self, length: int) -> list[Step]:
        """What must be computed to know the frequent sets of this length, once the shorter are known."""
        if length == 1:
            return self._first_steps()
        holders = self._first_holders() if length == 2 else self._holders(length - 1)
        itemsets = self._fill(
            "itemsets",
            length=str(length),
            codes=_listed(_numbered("code", length)),
            candidates=self._candidates(length),
        )
        return [(self.table(f"holders_{length - 1}"), holders), (self.itemsets(length), itemsets)]

    def unnamed_rows(self) -> str:
        """A query for the number of rows that have no basket."""
        return f"select count(*) from {self.source} where not ({self._has_basket})"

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
        return self.table("counts"), self.counts(range(2, longest + 1))

    def rules(self) -> str:
        """The rule table. A measure that holds others, as IP3E does, is written over their columns."""
        syntax = SYNTAX[self.engine.dialect]
        counts = [f"cast({name} as {syntax.double})" for name in COUNTS]
        formulas = {each.name: trusted_sql(each, counts, syntax) for each in self.measures}
        called = {step.__name__ for each in self.measures for step in functions_in(each.formula)[1:]}
        shared = {name: formula for name, formula in formulas.items() if name in called}
        for name, formula in shared.items():
            formulas = {other: text.replace(formula, name) for other, text in formulas.items()}
        formulas |= {name: name for name in shared}
        labels = _listed(["segment", *self._by])
        join = f"join (select {labels} from {self.table('segments')}) as s using (segment)"
        return self._fill(
            "rules",
            by="".join(f"{ours} as {theirs}, " for ours, theirs in zip(self._by, self.by, strict=True)),
            scores="".join(f",\n    {text} as {name}" for name, text in formulas.items()),
            shared="".join(f",\n        {text} as {name}" for name, text in shared.items()),
            counts=self.table("counts"),
            fence=self.engine.fence,
            segment_join=join * bool(self.by),
        )

    @property
    def _basket(self) -> list[str]:
        return _numbered("basket", len(self.basket))

    @property
    def _by(self) -> list[str]:
        return _numbered("by", len(self.by))

    @property
    def _has_basket(self) -> str:
        return " and ".join(f"{column} is not null" for column in self.basket)

    @property
    def _same_segment(self) -> str:
        return " and ".join(self.engine.same.format(f"l.{by}", f"s.{by}") for by in self._by) or "true"

    def _first_steps(self) -> list[Step]:
        renamed = map("{} as {}".format, [*self.basket, *self.by], [*self._basket, *self._by])
        lines = self._fill(
            "lines", renamed=_listed(renamed), item=self.item, source=self.source, has_basket=self._has_basket
        )
        segments = self._fill(
            "segments",
            basket=_listed(self._basket),
            by="".join(f", {by}" for by in self._by),
            group_by=f"group by {_listed(self._by)}" * bool(self.by),
        )
        items = self._fill("items", same_segment=self._same_segment)
        return [(self.table("lines"), lines), (self.table("segments"), segments), (self.itemsets(1), items)]

    def _first_holders(self) -> str:
        return self._fill("first_holders", basket=_listed(self._basket), same_segment=self._same_segment)

    def _holders(self, length: int) -> str:
        codes = _numbered("code", length)
        return self._fill(
            "holders",
            length=str(length),
            candidates=self._candidates(length),
            itemsets=self.itemsets(length),
            same_codes=_equal("frequent", codes, "candidates", codes),
        )

    def _candidates(self, length: int) -> str:
        *start, last, new = _numbered("code", length)
        basket = ["segment", *self._basket]
        # Probing the pairs is cheaper than counting a set that cannot be frequent.
        known_pair = (
            f"where exists (select 1 from {self.itemsets(2)} as pair "
            f"where pair.code_1 = one.{last} and pair.code_2 = other.{last})"
        )
        return self._fill(
            "candidates",
            one_basket=_listed(f"one.{column}" for column in basket),
            one_codes=_listed(f"one.{code}" for code in [*start, last]),
            last=last,
            new=new,
            holders=self.table(f"holders_{length - 1}"),
            same_start=_equal("one", basket + start, "other", basket + start),
            known_pair=known_pair * (length > 2),
        )

    def _counts(self, left: int, right: int) -> str:
        codes, a, b = _numbered("code", left + right), _numbered("a", left), _numbered("b", right)
        splits = []
        for chosen in combinations(codes, right):
            columns = map("{} as {}".format, [*(c for c in codes if c not in chosen), *chosen], a + b)
            splits.append(
                f"select segment, n, baskets, {_listed(columns)} from {self.itemsets(left + right)}"
            )
        return self._fill(
            "counts",
            left=str(left),
            right=str(right),
            antecedent=self.engine.side([f"{each}.item" for each in a]),
            consequent=self.engine.side([f"{each}.item" for each in b]),
            splits="\nunion all\n".join(splits),
            antecedents=self.itemsets(left),
            consequents=self.itemsets(right),
            same_antecedent=_equal("a", codes[:left], "rule", a),
            same_consequent=_equal("b", codes[:right], "rule", b),
            item_joins="\n".join(f"join {self.itemsets(1)} as {c} on {c}.code_1 = rule.{c}" for c in a + b),
            min_confidence=self._share(self.thresholds.min_confidence),
        )

    def _share(self, share: float) -> str:
        return f"cast('{float(share)!r}' as {SYNTAX[self.engine.dialect].double})"

    def _fill(self, name: str, **values: str) -> str:
        double = SYNTAX[self.engine.dialect].double
        values |= {
            "double": double,
            "lines": self.table("lines"),
            "segments": self.table("segments"),
            "items": self.itemsets(1),
            "is_frequent": f"baskets >= {self.thresholds.count} "
            f"and cast(baskets as {double}) / n >= {self._share(self.thresholds.support)}",
        }
        wanted = sqltext.slots_of(f"warehouse/{name}")
        return sqltext.fill(f"warehouse/{name}", **{slot: values[slot] for slot in wanted})


def _numbered(stem: str, count: int) -> list[str]:
    return [f"{stem}_{number}" for number in range(1, count + 1)]


def _listed(parts: Iterable[str]) -> str:
    return ", ".join(parts)


def _equal(one: str, columns: Sequence[str], other: str, others: Sequence[str]) -> str:
    return " and ".join(f"{one}.{x} = {other}.{y}" for x, y in zip(columns, others, strict=True))
