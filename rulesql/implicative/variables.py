"""The columns of a table as variables: a value from 0 to 1 for each individual, or NaN for unknown."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import isfinite
from numbers import Real
from typing import NamedTuple, TypeAlias

import duckdb
import numpy as np
import pyarrow as pa

from rulesql.baskets.columns import as_answers
from rulesql.errors import InputError, LimitError, note, warn
from rulesql.options.checks import Names, as_list
from rulesql.runtime import arrow
from rulesql.runtime.limits import Allowance
from rulesql.runtime.sqltext import identifier
from rulesql.runtime.typed import fetch
from rulesql.sources import find_column, is_index_column
from rulesql.sources.columns import listed, matching_names

MAX_VARIABLES = 2000

Scales: TypeAlias = Mapping[str, tuple[float, float]]

_UNIT = (0.0, 1.0)
_WHOLE = {sign + size + "int" for sign in ("", "u") for size in ("tiny", "small", "big", "huge")}
_NUMBERS = {"boolean", "integer", "uinteger", "float", "double", "decimal", *_WHOLE}
_NESTED = {"list", "array", "struct", "map"}
_CHIC_SUPPLEMENTARY = " s"  # how CHIC's files end the name of a supplementary column
_ROW_NAMES = ("id", "rownames")
_FEWER = "take fewer columns or a sample of the rows"


class Variable(NamedTuple):
    """A numeric column, or one answer in a column of text.

    Attributes:
        name: The column's, or `column=answer`.
        values: One for each row: from 0 to 1, or NaN.
        scale: The numbers of the column that stand for 0 and for 1.
        is_graded: Whether it may take values other than 0 and 1.
    """

    name: str
    values: np.ndarray
    scale: tuple[float, float]
    is_graded: bool


class Answers:
    """A table with a row for each individual, read in one pass.

    Attributes:
        table: The `columns` asked for, each as doubles or as text.
        further: The values of the `further` SQL expressions, for the same rows.
    """

    def __init__(
        self,
        relation: duckdb.DuckDBPyRelation,
        columns: Sequence[str],
        limits: Allowance,
        further: Sequence[str] = (),
    ) -> None:
        types = dict(zip(relation.columns, relation.types, strict=True))
        columns = list(dict.fromkeys(columns))
        expressions = []
        for name in columns:
            if types[name].id in _NESTED:
                raise InputError(f"the column {name} holds {types[name]}; each row must have one value")
            expressions.append(f"{identifier(name)}::{'double' if types[name].id in _NUMBERS else 'varchar'}")
        selected = [f"{each} as rulesql_{place}" for place, each in enumerate([*expressions, *further])]
        limits.require(8 * len(selected) * len(relation), _FEWER)
        fetched = fetch(relation.select(", ".join(selected)))
        self.table = fetched.select(range(len(columns))).rename_columns(columns)
        self.further = fetched.columns[len(columns) :]
        self._limits = limits
        self._bytes = fetched.nbytes

    def variables(
        self, column: str, answers: Sequence[str] | None, scale: Sequence[float] | None
    ) -> list[Variable]:
        """The variable of a numeric column, or one for each of `answers`, by default all, of a text one."""
        if is_text(self.table[column]):
            if scale is not None:
                raise InputError(f"graded: {column} holds text; give its answers as numbers")
            codes, found = categories(self.table[column], column, answers or ())
            code_of = {answer: code for code, answer in enumerate(found)}
            chosen = found if answers is None else answers
            self._make_room(len(chosen))
            return [_answer(f"{column}={each}", codes, code_of.get(each, len(found))) for each in chosen]
        self._make_room(1)
        return [_number(column, arrow.to_numpy(self.table[column], np.float64, np.nan), scale)]

    def _make_room(self, variables: int) -> None:
        self._bytes += 8 * variables * len(self.table)
        self._limits.require(self._bytes, _FEWER)


def read_variables(
    relation: duckdb.DuckDBPyRelation,
    columns: Names,
    set_aside: Sequence[str],
    graded: Scales | None,
    present: str | None,
    limits: Allowance,
) -> list[Variable]:
    """The variables that the arguments of `pairs` name."""
    scales = _checked_scales(relation, graded)
    wanted: list[tuple[str, str | None]]
    if as_list(columns) == ["*"]:
        wanted = [(name, None) for name in _every_column(relation, set_aside, scales, present)]
    else:
        wanted = [column_and_answer(relation, name, "columns") for name in as_list(columns)]
    if not wanted:
        raise InputError(f"columns: name at least two variables; the columns are {listed(relation.columns)}")
    answers = Answers(relation, [column for column, _ in wanted], limits)

    variables: list[Variable] = []
    for column, answer in dict.fromkeys(wanted):
        answer = present if answer is None else answer
        variables += answers.variables(column, None if answer is None else [str(answer)], scales.get(column))
        if len(variables) > MAX_VARIABLES:
            raise LimitError(f"columns: these give more than {MAX_VARIABLES:,} variables; name fewer")
    if len(answers.table) == 0:
        raise InputError("the table has no rows")
    if len(variables) < 2:
        raise InputError("columns: name at least two variables")
    [(name, times)] = Counter(variable.name for variable in variables).most_common(1)
    if times > 1:
        raise InputError(f"columns: the variable {name!r} comes twice; name it once, or rename a column")
    constant = [variable.name for variable in variables if _is_constant(variable.values)]
    if constant:
        warn(f"no individual differs from the others in {listed(constant)}, which can imply nothing")
    return variables


def column_and_answer(relation: duckdb.DuckDBPyRelation, name: str, option: str) -> tuple[str, str | None]:
    """The column that a variable's name means, and the answer if the name is `column=answer`."""
    if not matching_names(relation.columns, name):
        for column, kind in zip(relation.columns, relation.types, strict=True):
            if str(name).startswith(f"{column}=") and kind.id not in _NUMBERS:
                return column, name.removeprefix(f"{column}=")
    return find_column(relation, name, option), None


def chic_supplementary(relation: duckdb.DuckDBPyRelation) -> list[str]:
    """The columns that a file made for CHIC marks as supplementary."""
    return [name for name in relation.columns if name.endswith(_CHIC_SUPPLEMENTARY)]


def is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type)


def categories(column: pa.ChunkedArray, name: str, named: Sequence[str] = ()) -> tuple[np.ndarray, list[str]]:
    """Each row's position among a text column's answers, or -1 for a blank, and those answers.

    A blank is what it is to `mine`, such as `?`, unless it is `named` as an answer.
    """
    given = as_answers(name, column, [f"{name}={answer}" for answer in named])
    if len(given.values) > MAX_VARIABLES:
        raise LimitError(f"{name} has more than {MAX_VARIABLES:,} different values; group them first")
    codes = np.full(len(column), -1, np.int64)
    codes[given.rows] = given.codes
    return codes, given.values


def _every_column(
    relation: duckdb.DuckDBPyRelation, set_aside: Sequence[str], scales: Scales, present: str | None
) -> list[str]:
    """What "*" stands for: not what names the rows or describes the individuals."""
    chosen = []
    texts = []
    for name, kind in zip(relation.columns, relation.types, strict=True):
        if name in set_aside:
            continue
        if name in scales:
            chosen.append(name)
        elif name.lower() in _ROW_NAMES or is_index_column(name, relation.columns):
            note(f"Left out {name}, which names the rows.")
        elif name.endswith(_CHIC_SUPPLEMENTARY):
            note(f"Left out {name}, which is marked as supplementary.")
        elif kind.id in _NUMBERS or (present is not None and _holds(relation, name, str(present))):
            chosen.append(name)
        else:
            texts.append(name)
    remedy = "name them in columns to take each answer as a variable, or give present= for one answer"
    if present is not None:
        remedy = f"none of them holds the answer {present!r}, so check its spelling"
    if texts and len(chosen) < 2:
        raise InputError(f"columns: '*' leaves out the columns of text ({listed(texts)}); {remedy}")
    if texts:
        warn(f"left out the columns of text ({listed(texts)}); {remedy}, or list them as supplementary")
    return chosen


def _holds(relation: duckdb.DuckDBPyRelation, column: str, answer: str) -> bool:
    texts = fetch(relation.select(f"{identifier(column)}::varchar")).column(0)
    return answer in texts.unique().to_pylist()


def _checked_scales(
    relation: duckdb.DuckDBPyRelation, graded: Scales | None
) -> dict[str, tuple[float, float]]:
    if graded is not None and not isinstance(graded, Mapping):
        raise InputError(f"graded gives each column its scale, as in {{'A1': (1, 6)}}, not {graded!r}")
    scales = {}
    for name, scale in (graded or {}).items():
        ends = as_list(scale)
        are_numbers = all(isinstance(end, Real) and isfinite(end) for end in ends)
        if len(ends) != 2 or not are_numbers or ends[0] == ends[1]:
            raise InputError(f"graded: the scale of {name} is its two ends, such as (1, 6), not {scale!r}")
        scales[find_column(relation, name, "graded")] = (float(ends[0]), float(ends[1]))
    return scales


def _answer(name: str, codes: np.ndarray, code: int) -> Variable:
    values = np.where(codes < 0, np.nan, codes == code)
    return Variable(name, _with_blanks_absent(values), _UNIT, is_graded=False)


def _number(name: str, numbers: np.ndarray, scale: Sequence[float] | None) -> Variable:
    zero, one = _UNIT if scale is None else scale
    values = (numbers - zero) / (one - zero)
    outside = numbers[(values < 0) | (values > 1)]
    if len(outside) and scale is not None:
        raise InputError(f"{name} holds {outside[0]:g}, outside its graded scale from {zero:g} to {one:g}")
    if len(outside):
        raise InputError(
            f"{name} runs from {np.nanmin(numbers):g} to {np.nanmax(numbers):g}, not from 0 to 1; give its "
            f"scale, as in graded={{{name!r}: (low, high)}}, or name it as basket or supplementary"
        )
    if scale is not None or ((values > 0) & (values < 1)).any():
        return Variable(name, values, (zero, one), is_graded=True)
    return Variable(name, _with_blanks_absent(values), _UNIT, is_graded=False)


def _is_constant(values: np.ndarray) -> bool:
    known = values[np.isfinite(values)]
    return bool((known == known[:1]).all())


def _with_blanks_absent(values: np.ndarray) -> np.ndarray:
    """A column of ticks, or a pivot, leaves a blank and not 0 where the variable is absent."""
    if (values == 1).any() and not (values == 0).any():
        return np.nan_to_num(values)
    return values
