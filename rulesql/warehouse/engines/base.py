"""What mining asks of an engine."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, Generic, NamedTuple, TypeAlias, TypeVar

from rulesql.errors import InputError
from rulesql.runtime.sqltext import identifier

Name: TypeAlias = tuple[str, ...]
Rows: TypeAlias = Sequence[Sequence[Any]]
Driver = TypeVar("Driver")

_PART = r'"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^."`]+'


def split_name(name: str | Sequence[str], option: str) -> Name:
    """The parts of a table's name, which are given as a tuple, or joined by dots and perhaps quoted.

    >>> split_name('shop."sales.2024"', "source")
    ('shop', 'sales.2024')
    """
    if isinstance(name, str) and re.fullmatch(rf"(?:{_PART})(?:\.(?:{_PART})){{0,2}}", name):
        return tuple(_unquoted(part) for part in re.findall(_PART, name))
    parts = [name] if isinstance(name, str) else name
    if not isinstance(parts, list | tuple):
        raise InputError(
            f"{option} is the name of a table or view in the engine, not a {type(name).__name__}"
        )
    if not parts or not all(isinstance(part, str) and part for part in parts):
        raise InputError(f"{option} is the name of a table or view in the engine, not {name!r}")
    return tuple(parts)


def _unquoted(part: str) -> str:
    mark = part[0]
    return part[1:-1].replace(mark + mark, mark) if mark in '"`' else part


class Column(NamedTuple):
    """A column of the user's table.

    Attributes:
        exact: SQL that reads it so that text is compared exactly, whatever its collation.
    """

    exact: str
    is_list: bool = False


class Engine(ABC, Generic[Driver]):
    """A connection, or with None in its place just the dialect.

    Attributes:
        array: A list of the values `{}`.
        sort: The list `{}` in order, with text by code point.
    """

    dialect: ClassVar[str]
    array = "array[{}]"
    sort: ClassVar[str]

    def __init__(self, con: Driver | None) -> None:
        self._con = con

    @property
    def is_connected(self) -> bool:
        return self._con is not None

    @property
    def con(self) -> Driver:
        assert self._con is not None
        return self._con

    @property
    @abstractmethod
    def errors(self) -> type[Exception]:
        """The root of what the driver raises."""

    @abstractmethod
    def run(self, statement: str) -> Rows:
        """Run a statement and return its rows."""

    def transaction(self) -> AbstractContextManager[None]:
        """What one job runs in."""
        return nullcontext()

    @abstractmethod
    def columns(self, table: Name) -> dict[str, Column] | None:
        """The columns of a table or view, or None if there is none of that name."""

    def unseen_column(self, name: str) -> Column:
        """A column whose type cannot be looked up."""
        return Column(self.quote(name))

    @abstractmethod
    def located(self, into: Name) -> Name:
        """The full name of the table that CREATE TABLE would make. No temporary table can hide it."""

    @abstractmethod
    def reads(self, source: Name, table: Name) -> bool:
        """Whether `source` is the existing `table`, or takes rows from it through any number of views."""

    def quote(self, *parts: str) -> str:
        return identifier(*parts)

    def uncollated(self, value: str) -> str:
        """A value that was read exactly, as the result should hold it."""
        return value

    def side(self, items: Sequence[str]) -> str:
        """One side of a rule, as a sorted list."""
        array = self.array.format(", ".join(items))
        return self.sort.format(array) if len(items) > 1 else array

    def scratch_name(self, name: str, into: Name) -> Name:
        return (name,)

    def create_scratch(self, table: str, query: str) -> list[str]:
        return [f"create temporary table {table} as\n{query}"]

    def create(self, into: Name, query: str) -> str:
        return f"create table {self.quote(*into)} as\n{query}"

    @abstractmethod
    def replacing(self, into: Name, query: str, spare: str) -> list[str]:
        """Statements that write over `into`, if it exists, once the query has succeeded.

        `spare` starts the names of any tables that they need meanwhile.
        """

    def replace(self, into: Name, query: str, spare: str) -> None:
        """Write over the existing `into`. After a failure it is as it was."""
        for statement in self.replacing(into, query, spare):
            self.run(statement)
