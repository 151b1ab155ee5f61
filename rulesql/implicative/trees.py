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
from rulesql.runtime import arrow
from rulesql.runtime.limits import allowance, within_memory
from rulesql.runtime.typed import Typed, fetch, to_relation
from rulesql.sources import Source, open_source

_SCALE = ("antecedent_low", "antecedent_high")


class _Pairs(NamedTuple):
    """A table of pairs as a matrix. Variables are in the order of their names, whatever that of the rows.

    Attributes:
        scales: The two ends of each variable's scale, if any is graded.
        log_odds: Shape (m, m), with -inf for NULL.
    """

    names: list[str]
    scales: list[list[float]] | None
    log_odds: np.ndarray


def cohesion_tree(pairs: Source, *, con: duckdb.DuckDBPyConnection | None = None) -> duckdb.DuckDBPyRelation:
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
    with within_memory("take fewer variables"):
        con, read = _read_pairs(pairs, con, "intensity_log_odds")
        joins = join_classes(Cohesion(indices.cohesion_loss(read.log_odds)))
    if not joins:
        note("No pair has an intensity above one half, so the tree is empty.")
    return _as_table(con, read, joins, "cohesion")


def similarity_tree(
    pairs: Source, *, con: duckdb.DuckDBPyConnection | None = None
) -> duckdb.DuckDBPyRelation:
    """Join variables into classes by Lerman's likelihood of the link, the most alike first.

    Args:
        pairs: The result of `pairs`, as a relation, frame, table or file.
        con: The connection that holds the table, and the result.

    Returns:
        The columns of `cohesion_tree`, with `similarity` in the place of `cohesion`. The order of
        `antecedent` and `consequent` means nothing here.
    """
    with within_memory("take fewer variables"):
        con, read = _read_pairs(pairs, con, "similarity_log_odds")
        joins = join_classes(Similarity(indices.similarity_loss(read.log_odds)))
    return _as_table(con, read, joins, "similarity")


def _read_pairs(
    pairs: Source, con: duckdb.DuckDBPyConnection | None, column: str
) -> tuple[duckdb.DuckDBPyConnection, _Pairs]:
    con, relation = open_source(pairs, con)
    if not {*SIDES, column} <= set(relation.columns):
        raise InputError(
            f"a tree takes the result of implicative.pairs, with its sides and its column {column}"
        )
    scale = [name for name in _SCALE if name in relation.columns]
    numbers = ", ".join(f"{name}::double as {name}" for name in (column, *scale))
    table = fetch(relation.select(f"antecedent[1]::varchar as a, consequent[1]::varchar as b, {numbers}"))
    allowance(con).require(BYTES_A_PAIR * len(table), "take fewer variables")

    both = pa.concat_arrays([table["a"].combine_chunks(), table["b"].combine_chunks()]).dictionary_encode()
    found = both.dictionary.to_pylist()
    names = sorted(found)
    place = {name: number for number, name in enumerate(names)}
    numbers_of = np.array([place[name] for name in found], np.int64)
    first, second = numbers_of[arrow.to_numpy(both.indices, np.int64)].reshape(2, -1)
    size = len(names)
    is_complete = size > 1 and len(table) == size * (size - 1) and not both.null_count
    if not is_complete or (first == second).any() or np.bincount(first * size + second).max() > 1:
        raise InputError(
            f"a tree needs each ordered pair of its variables once, but {size:,} variables have "
            f"{len(table):,} rows here; to leave some out, give implicative.pairs fewer columns"
        )

    log_odds = np.full((size, size), -np.inf)
    log_odds[first, second] = arrow.to_numpy(table[column], np.float64, np.nan)
    log_odds[np.isnan(log_odds)] = -np.inf
    if len(scale) < len(_SCALE):
        return con, _Pairs(names, None, log_odds)
    scales = np.empty((size, 2))
    scales[first] = np.column_stack([arrow.to_numpy(table[name]) for name in scale])
    return con, _Pairs(names, scales.tolist(), log_odds)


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
