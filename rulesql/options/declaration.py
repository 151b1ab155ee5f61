"""How an option and an operation are declared."""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import Field, dataclass, field, fields
from enum import Enum, auto
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., object])


class Kind(Enum):
    """What an option holds, which settles how it is written in a shell."""

    FLAG = auto()
    WHOLE = auto()
    NUMBER = auto()
    TEXT = auto()
    NAMES = auto()  # of columns or measures; in a shell, with commas between
    ITEMS = auto()  # which may hold commas; in a shell, the option is repeated


@dataclass(frozen=True)
class Option:
    """One option of an operation.

    Attributes:
        help: A sentence or two for the docstring and for `--help`, without the default.
        metavar: What `--help` shows in the place of the value.
        parse: Makes the value from all the texts given in a shell, for an option that no `Kind` describes.
    """

    name: str
    default: object
    kind: Kind
    metavar: str
    help: str
    parse: Callable[[list[str]], object] | None = None


def option(
    default: object, kind: Kind, metavar: str, help: str, parse: Callable[[list[str]], object] | None = None
) -> Any:
    """Declare a field of a dataclass as an option."""
    return field(default=default, metadata={"kind": kind, "metavar": metavar, "help": help, "parse": parse})


def options_of(group: type) -> list[Option]:
    """The options that a dataclass declares."""
    declared: tuple[Field[object], ...] = fields(group)
    return [Option(each.name, each.default, **each.metadata) for each in declared]


@dataclass(frozen=True)
class Operation:
    """A public function that also exists as a SQL table function and as a command.

    Attributes:
        name: The function's name in `rulesql`. The command has the same, with hyphens.
        sql_name: The table function's name.
        summary: What it does, in one line.
        tables: The names of the tables that it takes before its options.
        groups: The dataclasses that declare its options.
        gives_rules: Whether its result is a rule table.
    """

    name: str
    sql_name: str
    summary: str
    tables: tuple[str, ...]
    groups: tuple[type, ...]
    gives_rules: bool = True

    @property
    def options(self) -> list[Option]:
        return [each for group in self.groups for each in options_of(group)]

    def document(self, function: Function) -> Function:
        """Add the options to the docstring of the operation's function, before its Returns section."""
        lines = ["Keyword Args:"]
        for each in self.options:
            entry = f"{each.name}: {each.help}"
            lines += textwrap.wrap(
                entry, 100, initial_indent=" " * 4, subsequent_indent=" " * 8, break_on_hyphens=False
            )
        section = "\n".join(lines)
        # Python 3.13 dedents docstrings and earlier versions do not, so dedent before adding to one.
        before, heading, after = inspect.cleandoc(function.__doc__ or "").partition("\n\nReturns:")
        function.__doc__ = f"{before}\n\n{section}{heading}{after}"
        return function
