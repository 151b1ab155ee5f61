"""`cohesion_tree` and `similarity_tree`, from the table of `pairs`."""

from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.errors import InputError, note
from rulesql.implicative import indices
from rulesql.implicative.joining import Cohesion, Join, Similarity, join_classes, significant_levels
from rulesql.implicative.pairs import BYTES_A_PAIR
from rulesql.ruletable.columns import SIDES
from rulesql.ruletable.table import Rules, RuleTable
from rulesql.runtime import arrow
from rulesql.runtime.limits import allowance, within_memory
from rulesql.runtime.typed import Typed, to_relation

_SCALE = ("antecedent_low", "antecedent_high")
_FEWER = "take fewer variables"


class _Pairs(NamedTuple):
    """A table of pairs as a matrix. Variables are in the order of their names, whatever that of the rows.

    Attributes:
        scales: The two ends of each variable's scale, if any is graded.
        log_odds: Shape (m, m), with -inf for NULL.
    """

    names: list[str]
    scales: list[list[float]] | None
    log_odds: np.ndarray


def cohesion_tree(pairs: Rules, *, con: duckdb.DuckDBPyConnection | None = None) -> duckdb.DuckDBPyRelation:
    """Join variables into ordered classes, in which the earlier imply the later.

    Each level makes the class with the highest cohesion, until any other would have none.

    Args:
        pairs: The result of `pairs`, as a relation, frame, table or file.
        con: The connection that holds the table, and the result.

    Returns:
        A row for each `level`: the classes `antecedent` and `consequent` as ordered lists, the `cohesion` of
        the two together, whether the level is `significant`, and the `generic_pair`, its strongest from one
        class to the other.
    """
    table = RuleTable(pairs, con)
    with within_memory(_FEWER):
        read = _read_pairs(table, "intensity_log_odds")
        joins = join_classes(Cohesion(indices.cohesion_loss(read.log_odds)))
    if not joins:
        note("No pair has an intensity above one half, so the tree is empty.")
    return _as_table(table.con, read, joins, "cohesion")


def similarity_tree(pairs: Rules, *, con: duckdb.DuckDBPyConnection | None = None) -> duckdb.DuckDBPyRelation:
    """Join variables into classes by Lerman's likelihood of the link, the most alike first.

    Args:
        pairs: The result of `pairs`, as a relation, frame, table or file.
        con: The connection that holds the table, and the result.

    Returns:
        The columns of `cohesion_tree`, with `similarity` in the place of `cohesion`. The order of
        `antecedent` and `consequent` means nothing here.
    """
    table = RuleTable(pairs, con)
    with within_memory(_FEWER):
        read = _read_pairs(table, "similarity_log_odds")
        joins = join_classes(Similarity(indices.similarity_loss(read.log_odds)))
    return _as_table(table.con, read, joins, "similarity")


def _read_pairs(table: RuleTable, column: str) -> _Pairs:
    if column not in table.columns:
        raise InputError(f"a tree takes the result of implicative.pairs, with its column {column}")
    table = table.only([column, *_SCALE])
    allowance(table.con).require(BYTES_A_PAIR * len(table), _FEWER)
    names, first, second = _numbered(table)
    size = len(names)
    log_odds = np.full((size, size), -np.inf)
    log_odds[first, second] = table.score(column).values
    log_odds[np.isnan(log_odds)] = -np.inf
    if not set(_SCALE) <= set(table.columns):
        return _Pairs(names, None, log_odds)
    scales = np.empty((size, 2))
    scales[first] = np.column_stack([table.score(end).values for end in _SCALE])
    return _Pairs(names, scales.tolist(), log_odds)


def _numbered(table: RuleTable) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The variables' names in order, and the positions among them of each row's two variables."""
    sides = [table.table[side].combine_chunks().flatten().cast(pa.string()) for side in SIDES]
    encoded = pa.concat_arrays(sides).dictionary_encode()
    found = encoded.dictionary.to_pylist()
    size = len(found)
    if size > 1 and len(sides[0]) == len(sides[1]) == len(table) and not encoded.null_count:
        names, positions = np.unique(np.array(found, object), return_inverse=True)
        first, second = positions[arrow.to_numpy(encoded.indices)].reshape(2, -1)
        cells = (first * size + second)[first != second]
        if len(table) == size * (size - 1) == np.count_nonzero(np.bincount(cells)):
            return names.tolist(), first, second
    raise InputError(
        f"a tree needs each ordered pair of its variables once, but {size:,} variables have "
        f"{len(table):,} rows here; to leave some out, give implicative.pairs fewer columns"
    )


def _as_table(
    con: duckdb.DuckDBPyConnection, pairs: _Pairs, joins: list[Join], index: str
) -> duckdb.DuckDBPyRelation:
    def named(classes: list[list[int]]) -> Typed:
        lists = [[pairs.names[variable] for variable in members] for members in classes]
        return Typed(pa.array(lists, pa.list_(pa.string())), "VARCHAR[]")

    generic_pairs = [_generic_pair(join, pairs.log_odds) for join in joins]
    columns = {
        "level": Typed(pa.array(range(1, len(joins) + 1), pa.int32()), "INTEGER"),
        "antecedent": named([join.left for join in joins]),
        "consequent": named([join.right for join in joins]),
        index: Typed(pa.array(indices.from_loss(np.array([join.loss for join in joins]))), "DOUBLE"),
        "significant": Typed(pa.array(significant_levels(joins, pairs.log_odds)), "BOOLEAN"),
        "generic_pair": named(generic_pairs),
    }
    if pairs.scales is not None:  # for `contributions` to read the individuals as `pairs` did
        scales = [[pairs.scales[variable] for variable in pair] for pair in generic_pairs]
        columns["generic_scales"] = Typed(pa.array(scales, pa.list_(pa.list_(pa.float64()))), "DOUBLE[][]")
    return to_relation(con, columns)


def _generic_pair(join: Join, strengths: np.ndarray) -> list[int]:
    across = strengths[np.ix_(join.left, join.right)]
    row, column = np.unravel_index(across.argmax(), across.shape)
    return [join.left[row], join.right[column]]
