"""Which individuals, and which categories of them, a tree's classes owe the most to."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import scipy  # whose modules load on first use

from rulesql.errors import InputError
from rulesql.implicative.levels import Class, Level, read_levels
from rulesql.implicative.variables import Answers, categories, chic_supplementary, column_and_answer, is_text
from rulesql.options.checks import Names, as_list
from rulesql.runtime.connections import connection_for
from rulesql.runtime.limits import Allowance, allowance, within_memory
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import Typed, nullable, to_relation
from rulesql.sources import Source, find_column, open_source

_NAMES = pa.list_(pa.string())
_BY_CATEGORY = pa.schema(
    {
        "level": pa.int32(),
        "antecedent": _NAMES,
        "consequent": _NAMES,
        "variable": pa.string(),
        "category": pa.string(),
        "n": pa.int64(),
        "n_optimal": pa.int64(),
        "n_category": pa.int64(),
        "overlap": pa.int64(),
        "contribution": pa.float64(),
        "risk": pa.float64(),
    }
)
_REMEDY = "cut the tree at a level, or take a sample of the rows"
_BYTES_A_VALUE = 64  # of the two variables of a level, the sums of its class, and a row of the result


class _Shares(NamedTuple):
    """For one level: each individual's contribution, or NaN, and whether it is in the optimal group."""

    level: Level
    contribution: np.ndarray
    is_optimal: np.ndarray


def contributions(
    tree: Source,
    source: Source,
    supplementary: Names = None,
    *,
    con: duckdb.DuckDBPyConnection | None = None,
) -> duckdb.DuckDBPyRelation:
    """For each class of a tree, test whether a category of individuals contributes to it beyond chance.

    The individuals who contribute the most make the class's optimal group.

    Args:
        tree: The result of `cohesion_tree` or `similarity_tree`, whole or up to some level.
        source: The table that its pairs came from. Graded columns are read on the same scales.
        supplementary: Columns whose values are the categories. The default is those that CHIC would
            take, whose names end in " s".
        con: The connection that holds the tables, and the result.

    Returns:
        A row for each `level` and each `category` of a `variable`, the lowest risk first within a level.
        Of `n` individuals, `n_optimal` are in the optimal group, `n_category` in the category, and `overlap`
        in both. `contribution` is the category's mean, and `risk` the chance of a greater overlap.
    """
    con, relation = open_source(source, connection_for(con, source, tree))
    _, levels = read_levels(tree, con)
    named = chic_supplementary(relation) if supplementary is None else as_list(supplementary)
    if not named:
        raise InputError(
            "supplementary names the columns that describe the individuals, such as their gender"
        )
    columns = list(dict.fromkeys(find_column(relation, name, "supplementary") for name in named))

    rows = []
    with within_memory(_REMEDY):
        texts = [f"{identifier(name)}::varchar" for name in columns]
        described, shares = _read(relation, levels, texts, allowance(con))
        coded = [categories(values, name) for name, values in zip(columns, described, strict=True)]
        for share in shares:
            tested = []
            for name, (codes, values) in zip(columns, coded, strict=True):
                tested += _test_categories(share, name, codes, values)
            rows += sorted(tested, key=_lowest_risk_first)
    return con.from_arrow(pa.Table.from_pylist(rows, _BY_CATEGORY))


def individual_contributions(
    tree: Source, source: Source, basket: Names, *, con: duckdb.DuckDBPyConnection | None = None
) -> duckdb.DuckDBPyRelation:
    """How much each individual contributes to each class of a tree.

    Args:
        tree: As for `contributions`.
        source: As for `contributions`.
        basket: The column that names the individuals, or several that do so together.
        con: The connection that holds the tables, and the result.

    Returns:
        A row for each `level` and individual: its `contribution`, and whether it is in the `optimal` group.
    """
    con, relation = open_source(source, connection_for(con, source, tree), codes=as_list(basket))
    _, levels = read_levels(tree, con)
    keys = [find_column(relation, name, "basket") for name in as_list(basket)]
    if not keys or not levels:
        raise InputError(
            "the tree has no level" if keys else "basket is the column that names the individuals"
        )
    if taken := [name for name in keys if name.lower() in ("level", "contribution", "optimal")]:
        raise InputError(f"basket: the result has its own column called {taken[0]}; rename yours")

    with within_memory(_REMEDY):
        names, shares = _read(relation, levels, list(map(identifier, keys)), allowance(con))
        _, amounts, optimal = zip(*shares, strict=True)
        numbers = np.array([level.number for level in levels], np.int32)
        columns = {"level": Typed(pa.array(np.repeat(numbers, len(amounts[0]))), "INTEGER")}
        for key, values in zip(keys, names, strict=True):
            kind = relation.types[relation.columns.index(key)]
            columns[key] = Typed(pa.concat_arrays([values.combine_chunks()] * len(levels)), str(kind))
        columns["contribution"] = Typed(nullable(np.concatenate(amounts)), "DOUBLE")
        columns["optimal"] = Typed(pa.array(np.concatenate(optimal)), "BOOLEAN")
    return to_relation(con, columns)


def _read(
    relation: duckdb.DuckDBPyRelation, levels: list[Level], expressions: list[str], limits: Allowance
) -> tuple[list[pa.ChunkedArray], Iterator[_Shares]]:
    """Some `expressions` of the individuals, and their shares in each level, from one pass over the rows."""
    scales: dict[str, list[float] | None] = {}
    for level in levels:
        for side, name in enumerate(level.generic_pair):
            scale = level.scales[side] if level.scales else None
            scales[name] = None if scale == [0, 1] else scale
    origins = {name: column_and_answer(relation, name, "the tree's variables") for name in scales}
    answers = Answers(relation, [column for column, _ in origins.values()], limits, expressions)
    limits.require(_BYTES_A_VALUE * len(answers.table) * len(levels), _REMEDY)
    values = {}
    for name, (column, answer) in origins.items():
        if answer is None and is_text(answers.table[column]):
            raise InputError(
                f"the tree's variable {name} is a column of text here; give the table of its pairs"
            )
        [variable] = answers.variables(column, None if answer is None else [answer], scales[name])
        values[name] = variable.values
    return answers.further, _shares(levels, values)


def _shares(levels: list[Level], values: dict[str, np.ndarray]) -> Iterator[_Shares]:
    # For each class not yet joined: each individual's sum of squares, and the number of nodes in that sum.
    sums: dict[Class, tuple[np.ndarray, np.ndarray]] = {}
    for level in levels:
        a, b = (values[name] for name in level.generic_pair)
        distance = 1 - _agreement(a, b)
        squares = np.nan_to_num(distance**2)
        nodes = np.isfinite(distance).astype(float)
        for side in (level.antecedent, level.consequent):
            if len(side) > 1:
                lower_squares, lower_nodes = sums.pop(side)
                squares += lower_squares
                nodes += lower_nodes
        sums[level.members] = (squares, nodes)
        with np.errstate(invalid="ignore"):
            contribution = 1 - np.sqrt(squares / nodes)
        yield _Shares(level, contribution, _optimal_group(contribution))


def _agreement(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """How far an individual bears out a -> b: 1 for an example, 0 for a counter-example."""
    return np.where(b >= a, 0.5 + a / 2 + np.log1p((b - a) / 5), 0.5 - a / 2 + b * np.exp(b - a))


def _optimal_group(contribution: np.ndarray) -> np.ndarray:
    """Take individuals from the top while the variance between the group and the rest does not fall."""
    known = contribution[np.isfinite(contribution)]
    if len(known) == 0 or known.min() == known.max():
        return np.zeros(len(contribution), bool)
    ranked = np.sort(known)[::-1]
    sizes = np.arange(1, len(ranked))
    gaps = np.cumsum(ranked - ranked.mean())[:-1] / sizes
    variances = sizes / (len(ranked) - sizes) * gaps**2
    falls = np.flatnonzero(np.diff(variances) < 0)
    last = falls[0] if len(falls) else len(variances) - 1
    return contribution >= ranked[last]  # the variance never turns down amid equal contributions


def _test_categories(
    share: _Shares, variable: str, codes: np.ndarray, names: list[str]
) -> list[dict[str, Any]]:
    """A row for each category of one variable, among the individuals for whom it and the class are known."""
    known = np.isfinite(share.contribution) & (codes >= 0)
    codes = codes[known]
    is_optimal = share.is_optimal[known]
    n_optimal = int(is_optimal.sum())
    sizes = np.bincount(codes, minlength=len(names))
    overlaps = np.bincount(codes[is_optimal], minlength=len(names))
    totals = np.bincount(codes, share.contribution[known], len(names))
    is_testable = 0 < n_optimal < len(codes)
    return [
        {
            "level": share.level.number,
            "antecedent": share.level.antecedent,
            "consequent": share.level.consequent,
            "variable": variable,
            "category": name,
            "n": len(codes),
            "n_optimal": n_optimal,
            "n_category": size,
            "overlap": overlap,
            "contribution": total / size,
            "risk": scipy.special.bdtrc(overlap, size, n_optimal / len(codes)) if is_testable else None,
        }
        for name, size, overlap, total in zip(names, sizes, overlaps, totals, strict=True)
        if size
    ]


def _lowest_risk_first(row: dict[str, Any]) -> tuple[float, str, str]:
    return np.inf if row["risk"] is None else row["risk"], row["variable"], row["category"]
