"""Findings as a rule table."""

from collections.abc import Sequence
from dataclasses import replace

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.findings.cuts import Range, with_items
from rulesql.findings.facts import Facts
from rulesql.findings.labels import ItemNames
from rulesql.findings.study import Study
from rulesql.measures import COUNTS, REGISTRY
from rulesql.measures.kernels import score
from rulesql.ruletable.columns import SIDES, check_segment_names
from rulesql.runtime import arrow
from rulesql.runtime.connections import plain_connection
from rulesql.runtime.typed import Typed, to_relation

MEASURES = ("confidence", "lift", "ip3e")


def findings_table(
    con: duckdb.DuckDBPyConnection, study: Study, rows: list[Facts], names: ItemNames | None
) -> duckdb.DuckDBPyRelation:
    """The result of `discover`, with the segments in the order of their values."""
    study, rows = _with_intervals(study, rows)
    baskets = study.baskets
    if baskets.segments:
        ranks = _ranks([column.values for column in baskets.segments.values()])
        rows = sorted(rows, key=lambda row: ranks[row.segment])
    items = {
        SIDES[0]: [row.antecedent for row in rows],
        SIDES[1]: [[row.consequent] for row in rows],
        "family": [_family(study, row) for row in rows],
    }
    item_lists = {name: _lists(codes, baskets.vocabulary) for name, codes in items.items()}
    counts = {name: np.array([getattr(row, name) for row in rows], np.int64) for name in COUNTS}
    expected = np.array([row.expected for row in rows], np.float64)
    excess = counts["n_ab"] - expected

    columns = {name: item_lists[name] for name in SIDES}
    columns |= {name: _numbers(values) for name, values in counts.items()}
    columns["expected"] = _numbers(expected)
    columns["adjusted_lift"] = _numbers(counts["n_ab"] / expected)
    columns["excess"] = _numbers(excess)
    columns["log10_p"] = _numbers(np.array([row.log10_p for row in rows], np.float64))
    for name in MEASURES:
        scores = score(REGISTRY[name], [values.astype(np.float64) for values in counts.values()])
        columns[name] = Typed(arrow.from_scores(*scores), "DOUBLE")
    if study.customers is not None:
        columns["n_customers"] = _numbers(np.array([row.n_customers for row in rows], np.int64))
    if baskets.values is not None:
        columns["excess_value"] = _numbers(excess * np.array([row.mean_value for row in rows], np.float64))
    columns["family"] = item_lists["family"]
    if names is not None:
        columns |= _label_lists(items, baskets.vocabulary, names)

    check_segment_names(list(baskets.segments), columns)
    indices = np.array([row.segment for row in rows], np.int64)
    segments = {name: _taken(column, indices) for name, column in baskets.segments.items()}
    return to_relation(con, segments | columns)


def _family(study: Study, row: Facts) -> list[int]:
    """With windows an item has two codes, for now and for later. It is named once."""
    if not study.has_windows:
        return row.family
    n_items = study.baskets.n_items // 2
    in_rule = {code % n_items for code in [*row.antecedent, row.consequent]}
    members = dict.fromkeys(code % n_items for code in row.family)
    return [code for code in members if code not in in_rule]


def _ranks(columns: list[pa.Array]) -> np.ndarray:
    """The place of each row, once the rows of these columns are sorted."""
    numbers = arrow.from_numpy(np.arange(len(columns[0])))
    table = pa.Table.from_arrays([*columns, numbers], [*map(str, range(len(columns))), "row"])
    ordered = plain_connection().from_arrow(table).order("all").to_arrow_table()
    return arrow.to_numpy(ordered["row"]).argsort()


def _numbers(values: np.ndarray) -> Typed:
    return Typed(arrow.from_numpy(values), "BIGINT" if values.dtype == np.int64 else "DOUBLE")


def _taken(column: Typed, rows: np.ndarray) -> Typed:
    return Typed(arrow.take(column.values, rows), column.sql_type)


def _lists(codes: Sequence[list[int]], vocabulary: Typed) -> Typed:
    offsets = np.cumsum([0, *map(len, codes)], dtype=np.int32)
    items = _taken(vocabulary, np.array([code for each in codes for code in each], np.int64))
    return Typed(pa.ListArray.from_arrays(arrow.from_numpy(offsets), items.values), f"{items.sql_type}[]")


def _label_lists(items: dict[str, list[list[int]]], vocabulary: Typed, names: ItemNames) -> dict[str, Typed]:
    """For each column of lists of codes, a column of lists of names."""
    used = sorted({code for lists in items.values() for codes in lists for code in codes})
    labels: list[str | None] = [None] * len(vocabulary.values)
    for code, label in zip(used, names.of(_taken(vocabulary, np.array(used, np.int64))), strict=True):
        labels[code] = label
    texts = Typed(arrow.from_texts(labels), "VARCHAR")
    return {f"{name}_labels": _lists(lists, texts) for name, lists in items.items()}


def _with_intervals(study: Study, rows: list[Facts]) -> tuple[Study, list[Facts]]:
    """Join a column's two bounds in an antecedent into one item, and put the items back in their order."""
    by_code = study.ranges.by_code
    if not by_code:
        return study, rows
    code_of = {each: code for code, each in by_code.items()}
    intervals: list[Range] = []
    antecedents = []
    for row in rows:
        ranges: dict[str, Range] = {}
        for each in (by_code[code] for code in row.antecedent if code in by_code):
            other = ranges.get(each.column, each)
            ranges[each.column] = each._replace(low=max(each.low, other.low), high=min(each.high, other.high))
        for each in ranges.values():
            if each not in code_of:
                code_of[each] = study.baskets.n_items + len(intervals)
                intervals.append(each)
        others = [code for code in row.antecedent if code not in by_code]
        antecedents.append(others + [code_of[each] for each in ranges.values()])

    baskets = with_items(
        study.baskets, [each.label for each in intervals], [each.column for each in intervals]
    )
    ranks = _ranks([baskets.vocabulary.values])
    return replace(study, baskets=baskets), [
        row._replace(antecedent=sorted(codes, key=ranks.item))
        for row, codes in zip(rows, antecedents, strict=True)
    ]
