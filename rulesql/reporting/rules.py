"""The page of a rule table."""

from typing import Any

import numpy as np

from rulesql import plots
from rulesql.measures import COUNTS, REGISTRY
from rulesql.reporting.page import Cell, Column, Item, Page, Section, column, picture
from rulesql.ruletable.columns import SIDES
from rulesql.ruletable.items import as_item, side_text
from rulesql.ruletable.scores import Score
from rulesql.ruletable.table import RuleTable
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import nullable

_GRAPH_RULES = 40
_GLOSSARY = {
    "antecedent": "The “if” of a rule: the items that a basket holds.",
    "consequent": "The “then” of a rule: what such a basket tends to hold too. A link is not a cause.",
    "n": "All the baskets that were counted.",
    "n_a": "The baskets that hold the antecedent.",
    "n_b": "The baskets that hold the consequent.",
    "n_ab": "The baskets that hold both: the rule's examples. The rest of n_a are its counter-examples.",
}
_USUAL_ORDER = (
    "Rules with lift above 1 come first: those with confidence above one half by IP3E, "
    "then the others by implication index."
)


def rules_page(rules: RuleTable, order_by: str | None, top: int) -> Page:
    """The best `top` rules as a table, and plots of them all."""
    rules.require_counts()
    order = _USUAL_ORDER
    if order_by is not None:
        score = rules.score(order_by)
        order = f"The best by {score.name} come first."
        if score.name not in rules.columns:
            scored = rules.con.from_arrow(rules.table.append_column(score.name, nullable(score.values)))
            rules = RuleTable(scored, by=rules.segments)
    total = len(rules)
    facts = {"rule{s}": total}
    if not total:
        nothing = Section("Rules", "No rule passed. Lower the thresholds to find some.")
        return Page("Association rules", facts, [nothing], {})

    rows = rules.ranked(order_by).limit(top).to_dicts()
    segments = rules.varying_segments
    [(fewest, most)] = rules.query().aggregate("min(n), max(n)").fetchall()
    if fewest == most and not segments:
        facts["basket{s}"] = most
    if segments:
        distinct = rules.query().select(", ".join(map(identifier, segments))).distinct()
        facts[f"segment{{s}} by {', '.join(segments)}"] = len(distinct)
    if total > top:
        order = f"The best {top:,} of the {total:,} rules; sorting and search cover only these. {order}"
    # The scores come before the counts, which a narrow window then hides first.
    names = sorted(rules.columns, key=lambda name: name in COUNTS[:3])
    columns = [_column(name, [row[name] for row in rows], name in rules.segments) for name in names]
    sections = [Section("Rules", f"{order}\n{_in_words(rows[0])}", columns=columns), *_plots(rules, rows[0])]
    measures = [name for name in rules.columns if name in REGISTRY]
    explained = dict.fromkeys([*measures, "support", "confidence", "lift", "implication_intensity"])
    glossary = _GLOSSARY | {name: REGISTRY[name].meaning for name in explained}
    settings = {
        "ranked by": order_by or "the usual order",
        "rules in the table": f"{len(rows):,} of {total:,}",
    }
    return Page("Association rules", facts, sections, glossary, settings)


def _column(name: str, values: list[Any], is_segment: bool) -> Column:
    if name in SIDES:
        items = [[Item(side_text([item]), not as_item(item).present) for item in side] for side in values]
        return Column(name, list(map(Cell, items)))
    if is_segment:  # a year takes no comma
        return column(name, values, "-")
    measure = REGISTRY.get(name)
    if measure and Score(name, np.empty(0), measure).is_probability:
        return column(name, values, ".3f")
    return column(name, values, ".2g" if name.endswith("_p") or name.startswith("p_") else None)


def _in_words(rule: dict[str, Any]) -> str:
    n, n_a, n_b, n_ab = (rule[name] for name in COUNTS)
    if not n_a:
        return ""
    antecedent, consequent = (side_text(rule[side]) for side in SIDES)
    return (
        f"The first rule reads: of the {n_a:,} baskets with “{antecedent}”, {n_ab:,} ({n_ab / n_a:.0%}) "
        f"also hold “{consequent}”, against {100 * n_b / n:.3g}% of all baskets."
    )


def _plots(rules: RuleTable, best: dict[str, Any]) -> list[Section]:
    segments = rules.varying_segments
    sections = [
        Section(
            "All the rules at a glance",
            "Common rules lie to the right and reliable ones at the top; dark blue is far above chance.",
            picture(plots.scatter(rules)),
        )
    ]
    periods = [name for name in segments if rules.types[name].id.startswith(("date", "timestamp"))]
    if periods:
        note = "The confidence of the rules with the most examples. A gap is a period without that rule."
        sections.append(Section("Over time", note, picture(plots.over_time(rules, period=periods[0]))))
    scope = ""
    if segments:
        scope = " Only for " + ", ".join(f"{name} = {best[name]}" for name in segments) + "."
        values = zip(*(rules.table[name].to_pylist() for name in segments), strict=True)
        wanted = tuple(best[name] for name in segments)
        rules = rules.take(np.flatnonzero([each == wanted for each in values]))
    note = f"The lift between the sides whose rules have the most examples.{scope}"
    sections.append(Section("The most common sides", note, picture(plots.matrix(rules))))
    if len(rules.query().filter("len(antecedent) = 1 and len(consequent) = 1").limit(1)):
        note = (
            f"The strongest rules between two items. An arrow that a path already implies is left out.{scope}"
        )
        sections.append(
            Section("What leads to what", note, picture(plots.implicative_graph(rules, top=_GRAPH_RULES)))
        )
    return sections
