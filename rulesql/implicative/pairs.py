"""`pairs`: the implication and the similarity between every two variables."""

from typing import Literal

import duckdb
import numpy as np
import pyarrow as pa
import scipy  # whose modules load on first use

from rulesql.errors import note
from rulesql.implicative import indices
from rulesql.implicative.variables import Scales, Variable, read_variables
from rulesql.options.checks import Names, as_list, check_choice
from rulesql.ruletable.columns import SIDES
from rulesql.ruletable.ranking import ascending
from rulesql.runtime import arrow
from rulesql.runtime.limits import allowance, within_memory
from rulesql.runtime.typed import Typed, nullable, to_relation
from rulesql.sources import Source, find_column, open_source

BYTES_A_PAIR = 400  # at the peak, in `pairs` or in a tree


def pairs(
    source: Source,
    columns: Names = "*",
    *,
    graded: Scales | None = None,
    law: Literal["poisson", "normal"] = "poisson",
    present: str | None = None,
    basket: Names = None,
    supplementary: Names = None,
    con: duckdb.DuckDBPyConnection | None = None,
) -> duckdb.DuckDBPyRelation:
    """Score every ordered pair of variables, over the individuals for whom both are known.

    Args:
        source: A table, file or frame with a row for each individual.
        columns: The variables: columns of numbers from 0 to 1, or of booleans. A column of text gives a
            variable `column=answer` for each answer, or for the one so named. "*" takes the numeric columns.
        graded: The two ends of each column that has another scale, as in `{"A1": (1, 6)}`. The first
            stands for 0, so `(6, 1)` reverses a question.
        law: The law of the counter-examples between two 0/1 variables. A graded one needs the normal law.
        present: The one answer of interest in columns of text, such as "Yes". "*" then takes those too.
        basket: The column that names the individuals, for "*" to leave out.
        supplementary: Columns that describe the individuals, for "*" to leave out. See `contributions`.
        con: The connection that holds the table, and the result.

    Returns:
        A rule table, strongest first, with `confidence`, `implication_index`, `implication_intensity`,
        `implifiance`, `cohesion` and `similarity`. With any graded variable it has `sum_a`, `sum_b` and
        `sum_ab` in the place of `n_a`, `n_b` and `n_ab`. Its last columns serve the trees.

    Raises:
        LimitError: There are more than 2,000 variables, or they do not fit in memory.

    Example:
        >>> import pyarrow as pa
        >>> marks = pa.table({"hard": [1] * 20 + [0] * 80, "easy": [1] * 50 + [0] * 50})
        >>> pairs(marks).select("antecedent, consequent, round(implication_intensity, 4)").fetchall()
        [(['hard'], ['easy'], 1.0), (['easy'], ['hard'], 0.9383)]
    """
    check_choice("law", law, ["poisson", "normal"])
    con, relation = open_source(source, con)
    set_aside = [find_column(relation, name, "basket") for name in as_list(basket)]
    set_aside += [find_column(relation, name, "supplementary") for name in as_list(supplementary)]
    limits = allowance(con)
    with within_memory("take fewer columns"):
        variables = read_variables(relation, columns, set_aside, graded, present, limits)
        limits.require(BYTES_A_PAIR * len(variables) ** 2, "take fewer columns")
        table = to_relation(con, _columns(variables, law))
    return table.order(f"intensity_log_odds desc nulls last, {ascending(SIDES)}")


def _columns(variables: list[Variable], law: str) -> dict[str, Typed]:
    is_binary = np.array([not variable.is_graded for variable in variables])
    is_poisson = np.outer(is_binary, is_binary) & (law == "poisson")
    if law == "poisson" and not is_binary.all():
        note("Pairs with a graded variable are under the normal law.")
    sums = indices.sums_of(variables)
    log_odds = indices.intensity_log_odds(sums, is_poisson)
    similarity = indices.similarity_log_odds(sums)
    intensity = scipy.special.expit(log_odds)

    first, second = np.nonzero(~np.eye(len(variables), dtype=bool))

    def counts(matrix: np.ndarray) -> Typed:
        return Typed(arrow.from_numpy(matrix[first, second].astype(np.int64)), "BIGINT")

    def doubles(matrix: np.ndarray) -> Typed:
        return Typed(nullable(matrix[first, second]), "DOUBLE")

    names = arrow.from_texts([variable.name for variable in variables])
    columns = {"antecedent": _side(names, first), "consequent": _side(names, second), "n": counts(sums.n)}
    if is_binary.all():
        columns |= {"n_a": counts(sums.a), "n_b": counts(sums.b), "n_ab": counts(sums.ab)}
    else:
        columns |= {"sum_a": doubles(sums.a), "sum_b": doubles(sums.b), "sum_ab": doubles(sums.ab)}
    columns |= {
        "confidence": doubles(indices.confidence(sums)),
        "implication_index": doubles(indices.implication_index(sums)),
        "implication_intensity": doubles(intensity),
        "implifiance": doubles(indices.implifiance(sums, intensity)),
        "cohesion": doubles(indices.from_loss(indices.cohesion_loss(log_odds))),
        "similarity": doubles(scipy.special.expit(similarity)),
        "intensity_log_odds": doubles(log_odds),
        "similarity_log_odds": doubles(similarity),
    }
    if not is_binary.all():
        scales = np.array([variable.scale for variable in variables])
        columns["antecedent_low"] = Typed(arrow.from_numpy(scales[first, 0]), "DOUBLE")
        columns["antecedent_high"] = Typed(arrow.from_numpy(scales[first, 1]), "DOUBLE")
    return columns


def _side(names: pa.Array, positions: np.ndarray) -> Typed:
    """A list of one name in each row."""
    offsets = arrow.from_numpy(np.arange(len(positions) + 1, dtype=np.int32))
    return Typed(pa.ListArray.from_arrays(offsets, arrow.take(names, positions)), "VARCHAR[]")
