"""The columns of the list of rules: their plain headings, technical names and meanings."""

from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from rulesql.measures import COUNTS, REGISTRY
from rulesql.reporting.rules.cards import CUSTOMERS, WORTH
from rulesql.reporting.rules.items import LABELS
from rulesql.reporting.rules.ranked import CHANGE, EXPECTED, Ranked
from rulesql.ruletable.columns import SIDES, WITHIN
from rulesql.ruletable.scores import EVIDENCE

# How scripts/list.js shows a cell.
Kind = Literal["items", "bar", "share", "times", "examples", "whole", "number", "score", "evidence", "text"]

_COUNT_MEANINGS = {
    "n": "All the baskets that were counted.",
    "n_a": "The baskets that hold the antecedent: the “if” of the rule.",
    "n_b": "The baskets that hold the consequent: the “then” of the rule.",
}
_FINDING_MEANINGS = {
    EXPECTED: "The number of baskets with both sides that chance would give.",
    "excess": "The baskets with both sides, less the expected number.",
    EVIDENCE: "The base-10 logarithm of the chance of so strong a rule if there were no link.",
    "family": "Other items that go with these.",
}
_COMPARISON_MEANINGS = {
    CHANGE: "The second group's odds ratio over the first's, or its confidence less the first's.",
    "change_low": "The lower end of the interval of the change.",
    "change_high": "The upper end of the interval of the change.",
    EVIDENCE: "The base-10 logarithm of the chance of so large a change if the groups were alike.",
}
_FINDING_EXTRAS = {
    CUSTOMERS: ("Customers", "The number of different customers behind the rule."),
    WORTH: ("Extra value", "What the “then” items bring in beyond what chance would give."),
}


class Field(NamedTuple):
    """A column of the list.

    Attributes:
        name: Its technical name.
        values: One for each row of the table. None if the page's script works them out under `key`.
        is_technical: Whether it is shown only on request.
    """

    heading: str
    name: str
    kind: Kind
    meaning: str = ""
    key: str | None = None
    values: np.ndarray | pa.ChunkedArray | None = None
    is_technical: bool = False


def list_fields(rules: Ranked) -> list[Field]:
    """The plain columns, then the score that ranks, the user's own columns, and the technical ones."""
    fields = _plain_fields(rules)
    covered = {field.name for field in fields} | {WITHIN, *LABELS.values(), *rules.table.segments}
    if rules.score is not None and rules.score.name not in covered:
        name = rules.score.name
        meaning = rules.score.measure.meaning if rules.score.measure else _meaning(rules, name)
        fields.append(Field(name, name, "number", meaning, values=rules.score.values))
        covered.add(name)
    if "family_labels" in rules.table.columns:
        covered.add("family")
    others = [_table_field(rules, name) for name in rules.table.columns if name not in covered]
    return fields + sorted(others, key=lambda field: field.is_technical)


def _plain_fields(rules: Ranked) -> list[Field]:
    then = "what the same customer tends to buy later" if rules.table.span else "what it tends to hold too"
    if rules.is_tested:
        usual_name = "expected / n_a"
        times_name = "adjusted_lift"
        evidence_name = "-log10_p"
        usual = "How often chance would give the “then” items in baskets like these."
    else:
        usual_name = "consequent_support"
        times_name = "lift"
        evidence_name = "n * j_measure / ln(10)"
        usual = "How often the “then” items come in all the baskets. It is the mark on a bar."
    evidence = (
        "It grows with the strength of a rule and with the number of baskets behind it. Each point makes it "
        "ten times less likely that chance alone would give such a rule."
    )
    if rules.is_comparison:
        evidence_name = "-log10_p"
        evidence = (
            "How sure it is that the rule differs between the groups. Each point makes it ten times less "
            "likely that chance alone would give such a difference."
        )
    elif not rules.is_tested:
        evidence += (
            " Below 0, the items avoid each other. “May be chance” marks a rule with under ten baskets, "
            "or with no more evidence than luck can give one rule among so many."
        )
    fields = [
        Field("If", SIDES[0], "items", "The items in a basket: an order, a visit or a person.", key=SIDES[0]),
        Field(
            "Then", SIDES[1], "items", f"Given such a basket, {then}. A link is not a cause.", key=SIDES[1]
        ),
        Field("How often", "confidence", "bar", "How often the “then” follows the “if”.", key="share"),
        Field("Usually", usual_name, "share", usual, key="usual"),
        Field("Times as often", times_name, "times", "The first over the second. 1 is no link.", key="times"),
        Field("Baskets", "n_ab", "examples", "Those that bear the rule out, of those with the “if”.", "n_ab"),
        Field("Evidence", evidence_name, "evidence", evidence, values=rules.evidence),
    ]
    if rules.is_tested:
        for name, (heading, meaning) in _FINDING_EXTRAS.items():
            if name in rules.table.columns:
                kind: Kind = "whole" if name == CUSTOMERS else "number"
                fields.append(Field(heading, name, kind, meaning, values=rules.table.score(name).values))
    return fields


def _meaning(rules: Ranked, name: str) -> str:
    """What a column of `discover` or `compare` means. One of the user's own has no meaning to show."""
    if rules.is_comparison:
        return _COMPARISON_MEANINGS.get(name, "")
    return _FINDING_MEANINGS.get(name, "") if rules.is_tested else ""


def _table_field(rules: Ranked, name: str) -> Field:
    if name in COUNTS:
        return Field(name, name, "whole", _COUNT_MEANINGS[name], key=name, is_technical=True)
    if name not in rules.table.further:
        values = rules.table.score(name).values
        return Field(name, name, "score", REGISTRY[name].meaning, values=values, is_technical=True)

    heading = "family" if name == "family_labels" else name
    meaning = _meaning(rules, heading)
    column = rules.table.table[name]
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        kind: Kind = "number"
    elif pa.types.is_integer(column.type):
        kind = "whole"
    else:
        return Field(heading, name, "text", meaning, values=column, is_technical=bool(meaning))
    values = rules.table.score(name).values
    return Field(heading, name, kind, meaning, values=values, is_technical=bool(meaning))
