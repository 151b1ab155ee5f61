"""The engines that we write SQL for, and how each spells what the measures need."""

from collections.abc import Collection

from rulesql.errors import InputError
from rulesql.measures.sql import Syntax

# Where there is no function that raises an error, a failed cast shows the message.
SYNTAX = {
    "duckdb": Syntax(
        let="list_transform([{value}], lambda {name}: {body})[1]",
        # Inside one more CASE, DuckDB runs a long formula at two thirds of the speed.
        guard="(case when {valid} then 1 {refusals} end * {value})",
    ),
    "postgres": Syntax(
        double="double precision",
        failure="cast({} as double precision)",
        is_number="{} <> cast('NaN' as double precision)",
    ),
    "spark": Syntax(
        text="string", failure="raise_error({})", let="transform(array({value}), {name} -> {body})[0]"
    ),
    "snowflake": Syntax(failure="cast({} as double)"),
    "bigquery": Syntax(double="float64", text="string", is_number="not is_nan({})"),
    # Each lambda is a method of its own, so `let` also keeps a formula within the JVM's limit on their size.
    "trino": Syntax(
        text="varchar",
        failure="fail({})",
        let="transform(array[{value}], {name} -> {body})[1]",
        let_anywhere=True,
        is_number="not is_nan({})",
    ),
}
# The engines that can hold our functions, and mine.
HOSTS = ("duckdb", "postgres", "spark")
_OTHER_NAMES = {"postgresql": "postgres", "pyspark": "spark", "googlesql": "bigquery"}


def find_dialect(name: str, among: Collection[str] = tuple(SYNTAX)) -> str:
    """Return our spelling of a dialect's name, which is also sqlglot's."""
    dialect = str(name).strip().lower()
    dialect = _OTHER_NAMES.get(dialect, dialect)
    if dialect not in among:
        hint = f"; for {dialect}, `translate` writes the measures into a query" if dialect in SYNTAX else ""
        raise InputError(f"dialect must be one of {', '.join(among)}, not {name!r}{hint}")
    return dialect


def same_or_both_null(one: str, other: str, dialect: str) -> str:
    """Whether two values are equal or both NULL, in a form that allows a hash join."""
    if dialect == "postgres":
        return f"array[{one}] = array[{other}]"
    return f"{one} is not distinct from {other}"
