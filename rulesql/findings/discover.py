"""`rulesql.discover`."""

import duckdb
import numpy as np

from rulesql.errors import warn
from rulesql.findings.facts import Facts, facts_of
from rulesql.findings.goal import BY_EVIDENCE, BY_EXCESS, BY_VALUE, Goal
from rulesql.findings.labels import ItemNames
from rulesql.findings.layout import Layout, lay_out
from rulesql.findings.levels import Levels, make_levels, possible_rules
from rulesql.findings.shortlist import Finding, Shortlist
from rulesql.findings.study import Study, read_study
from rulesql.findings.summary import note_search, why_none
from rulesql.findings.table import findings_table
from rulesql.functions.connection import working_connection
from rulesql.options.checks import Items, Names, as_list
from rulesql.options.findings import DISCOVER, Controls, Direction, Labels, Listing, Order, Question
from rulesql.options.mining import Constraints
from rulesql.options.shape import Bins, Missing, Shape
from rulesql.options.window import BoughtNext, Window, Within
from rulesql.ruletable.columns import with_span
from rulesql.ruletable.display import displayable
from rulesql.runtime.limits import Allowance, allowance, within_memory
from rulesql.runtime.progress import progress
from rulesql.sources import Source

_RANKINGS = {"log10_p": BY_EVIDENCE, "excess": BY_EXCESS, "excess_value": BY_VALUE}
# Where the mean item is in this share of the baskets, its column is quicker to read than their rows.
_DENSE_SHARE = 0.1


@DISCOVER.document
def discover(
    source: Source,
    *,
    con: duckdb.DuckDBPyConnection | None = None,
    basket: Names = None,
    item: Names = None,
    split: str | None = None,
    columns: Names = None,
    present: Items = None,
    quantities: bool = False,
    categorical: Names = None,
    bins: Bins = 4,
    missing: Missing = None,
    filter: str | None = None,
    by: Names = None,
    hierarchy: Names = None,
    negate: Items = False,
    direction: Direction = "together",
    target: str | None = None,
    alpha: float = 0.05,
    adjust: Names = "size",
    customer: str | None = None,
    time: str | None = None,
    within: Within = None,
    repeats: bool = False,
    time_format: str | None = None,
    top: int = 50,
    order_by: Order = "log10_p",
    value: str | None = None,
    labels: Labels = None,
    exclude: Items = None,
    max_len: int = 3,
    consequent_in: Items = None,
    antecedent_in: Items = None,
    antecedent_has: Items = None,
) -> duckdb.DuckDBPyRelation:
    """List the few distinct rules that chance, big baskets and regular customers do not explain.

    There is no threshold to choose: every rule is searched. docs/discover.md is the guide::

        findings = rulesql.discover("sales.parquet", basket="order_id", item="product")

    Args:
        source: A table or view name, a relation, a pandas, Polars or Arrow table, or a file path or glob.
        con: The connection. Without one, a relation's own serves, or else DuckDB's default one.

    Returns:
        A rule table, best first within each segment. After the four counts come `expected`, `adjusted_lift`,
        `excess`, `log10_p`, `confidence`, `lift`, `ip3e` and `family`. If it is empty, a warning says why.

    Raises:
        InputError: An option or a column cannot be used.
        LimitError: The search would not fit in memory.
    """
    shape = Shape(
        basket=basket,
        item=item,
        split=split,
        columns=columns,
        present=present,
        quantities=quantities,
        categorical=categorical,
        bins=bins,
        missing=missing,
        filter=filter,
        by=by,
        hierarchy=hierarchy,
        negate=negate,
    )
    question = Question(direction=direction, target=target)
    controls = Controls(alpha=alpha, adjust=adjust, customer=customer)
    listing = Listing(top=top, order_by=order_by, value=value, labels=labels)
    constraints = Constraints(
        exclude=exclude,
        max_len=max_len,
        consequent_in=consequent_in,
        antecedent_in=antecedent_in,
        antecedent_has=antecedent_has,
    )
    window = Window(time=time, within=within, repeats=repeats, time_format=time_format)
    bought_next = BoughtNext.of(window, customer)
    con = working_connection(con, source)
    with within_memory("search fewer baskets or items"):
        names = None
        if labels is not None:
            names = ItemNames.read(con, labels, f"{as_list(item)[0]}=" if as_list(hierarchy) else "")
        study = read_study(source, con, shape, question, controls, constraints, bought_next, value)
        rows = _search_segments(study, controls, listing, allowance(con))
        return displayable(with_span(findings_table(con, study, rows, names), window.span))


def _search_segments(study: Study, controls: Controls, listing: Listing, allowance: Allowance) -> list[Facts]:
    """The findings of every segment, with one correction for the rules of them all."""
    n_items = max((sum(choices) for choices in study.choices), default=0)
    n_required = len(study.roles.required)
    max_len = max(2, n_required + 1, min(int(study.roles.max_len), n_items + n_required))
    n_rules = possible_rules(study.choices, n_required, max_len)
    levels = make_levels(float(controls.alpha), n_rules, n_items, study.customers is not None)

    rows: list[Facts] = []
    holds_size_fixed = False
    with progress("Searching segments") as show:
        for index, members in enumerate(study.members):
            if index > 0:
                show(index / len(study.members))
            if len(members) > 1:
                layout = lay_out(study, index, allowance)
                holds_size_fixed |= layout.holds_size_fixed
                rows += facts_of(_search(study, layout, levels, listing, allowance), layout, index)
    note_search(n_rules[-1], levels, controls, holds_size_fixed)
    if not rows:
        warn(why_none(study, n_rules[-1], levels, controls, holds_size_fixed))
    return rows


def _search(
    study: Study, layout: Layout, levels: Levels, listing: Listing, allowance: Allowance
) -> list[Finding]:
    codes, roles = layout.codes, study.roles
    is_required = np.isin(codes, roles.required)
    consequents = np.flatnonzero(roles.concludes[codes] & ~is_required)
    if is_required.sum() < len(roles.required) or len(consequents) == 0:
        return []
    is_range = np.isin(codes, list(study.ranges.by_code))
    shortlist = Shortlist(
        segment=layout.segment,
        consequents=consequents,
        kinds=np.where(is_range, -1 - study.variable[codes], codes),
        has_families=not (study.is_apart or study.has_target),
        top=int(listing.top),
        allowance=allowance,
    )
    is_dense = layout.segment.items.counts.mean() > _DENSE_SHARE * 64 * layout.segment.n_words
    prefers_rows = not is_dense or listing.order_by == "excess_value"  # only rows give a bound on the value
    goal = Goal(
        levels=levels,
        required=np.flatnonzero(is_required),
        max_len=levels.max_len,
        ranking=_RANKINGS[listing.order_by],
        keeps_compounds=study.has_target or len(roles.required) > 0,
        ceiling=np.inf,
        reads_rows=prefers_rows and not (study.is_apart or study.has_target),
        max_words=allowance.memory // (16 * allowance.threads),
    )
    return shortlist.find(goal)
