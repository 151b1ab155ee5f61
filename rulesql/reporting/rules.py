"""The page of a rule table."""

from typing import Any

import duckdb

from rulesql import plots
from rulesql.functions.macros import ranking
from rulesql.implicative.edges import is_probability, node_key
from rulesql.measures import COUNTS, REGISTRY, find_measure
from rulesql.plots.scores import held, open_counted, score_sql
from rulesql.reporting.page import Cell, Column, Item, Page, Section, column, picture
from rulesql.ruletable.columns import SIDES, segment_columns
from rulesql.ruletable.table import best_first, side_text
from rulesql.runtime.sqltext import identifier
from rulesql.sources import Source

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


def rules_page(rules: Source, con: duckdb.DuckDBPyConnection | None, order_by: str | None, top: int) -> Page:
    """The best `top` rules as a table, and plots of them all."""
    rules = held(open_counted(rules, con)[1])
    total = len(rules)
    ranked, order = _ranked(rules, order_by)
    best = held(ranked.limit(top))
    rows, segments = best.to_dicts(), segment_columns(rules.columns)
    measures = [name for name in best.columns if name in REGISTRY]
    facts = {"rule{s}": total}
    if not total:
        nothing = Section("Rules", "No rule passed. Lower the thresholds to find some.")
        return Page("Association rules", facts, [nothing], {})

    [(fewest, most)] = rules.aggregate("min(n), max(n)").fetchall()
    if fewest == most and not segments:
        facts["basket{s}"] = most
    if segments:
        facts[f"segment{{s}} by {', '.join(segments)}"] = len(_segments(rules, segments).distinct())
    extent = f"The best {top:,} of the {total:,} rules; sorting and search cover only these. " * (total > top)
    # The scores come before the counts, which a narrow window then hides first.
    names = sorted(best.columns, key=lambda name: name in COUNTS[:3])
    columns = [_column(name, [row[name] for row in rows], name in segments) for name in names]
    sections = [
        Section("Rules", f"{extent}{order}\n{_in_words(rows[0])}", columns=columns),
        *_plots(rules, best, segments),
    ]
    explained = dict.fromkeys([*measures, "support", "confidence", "lift", "implication_intensity"])
    glossary = _GLOSSARY | {name: REGISTRY[name].meaning for name in explained}
    settings = {
        "ranked by": order_by or "the usual order",
        "rules in the table": f"{len(rows):,} of {total:,}",
    }
    return Page("Association rules", facts, sections, glossary, settings)


def _ranked(rules: duckdb.DuckDBPyRelation, order_by: str | None) -> tuple[duckdb.DuckDBPyRelation, str]:
    if order_by is None:
        return best_first(rules), _USUAL_ORDER
    measure = find_measure(order_by)
    if measure.name not in rules.columns:
        rules = rules.select(f"*, {score_sql(rules, measure)} as {measure.name}")
    return rules.order(ranking(measure.name, measure)), f"The best by {measure.name} come first."


def _segments(rules: duckdb.DuckDBPyRelation, segments: list[str]) -> duckdb.DuckDBPyRelation:
    return rules.select(", ".join(map(identifier, segments)))


def _column(name: str, values: list[Any], is_segment: bool) -> Column:
    if name in SIDES:
        items = [[Item(side_text([item]), not node_key([item])[1]) for item in side] for side in values]
        return Column(name, list(map(Cell, items)))
    if is_segment:  # a year takes no comma
        return column(name, values, "-")
    measure = REGISTRY.get(name)
    if measure and is_probability(measure):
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


def _plots(
    rules: duckdb.DuckDBPyRelation, best: duckdb.DuckDBPyRelation, segments: list[str]
) -> list[Section]:
    sections = [
        Section(
            "All the rules at a glance",
            "Common rules lie to the right and reliable ones at the top; dark blue is far above chance.",
            picture(plots.scatter(rules)),
        )
    ]
    periods = [name for name in segments if rules[name].types[0].id.startswith(("date", "timestamp"))]
    if periods:
        note = "The confidence of the rules with the most examples. A gap is a period without that rule."
        sections.append(Section("Over time", note, picture(plots.over_time(rules, period=periods[0]))))
    scope = ""
    if segments:
        first = _segments(best, segments).limit(1)
        scope = (
            " Only for " + ", ".join(f"{name} = {value}" for name, value in first.to_dicts()[0].items()) + "."
        )
        same = " and ".join(
            f"rules.{name} is not distinct from first.{name}" for name in map(identifier, segments)
        )
        rules = held(rules.set_alias("rules").join(first.set_alias("first"), same, "semi"))
    note = f"The lift between the sides whose rules have the most examples.{scope}"
    sections.append(Section("The most common sides", note, picture(plots.matrix(rules))))
    if len(rules.filter("len(antecedent) = 1 and len(consequent) = 1").limit(1)):
        note = (
            f"The strongest rules between two items. An arrow that a path already implies is left out.{scope}"
        )
        sections.append(
            Section("What leads to what", note, picture(plots.implicative_graph(rules, top=_GRAPH_RULES)))
        )
    return sections
