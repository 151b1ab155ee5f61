"""A declared option as a parameter of a command, and its value back from the shell."""

import csv
import io
import shlex
from collections.abc import Mapping, Sequence
from inspect import Parameter
from typing import Annotated, Any

import typer

from rulesql.cli.options import column_names
from rulesql.options.checks import as_list
from rulesql.options.declaration import Kind, Option, options_of
from rulesql.options.shape import Shape

_TYPES: dict[Kind, Any] = {
    Kind.WHOLE: int | None,
    Kind.NUMBER: float | None,
    Kind.TEXT: str | None,
    Kind.NAMES: list[str] | None,
    Kind.ITEMS: list[str] | None,
}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def parameter(name: str, annotation: object, default: object = Parameter.empty) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def parameter_of(option: Option) -> Parameter:
    """The parameter is None, or False, unless the option is given. The library then applies the default."""
    if option.kind is Kind.FLAG:
        return parameter(
            option.name, Annotated[bool, typer.Option(flag_of(option.name), help=option.help)], False
        )
    help = option.help
    if option.kind is Kind.ITEMS:
        help += " Repeat for several."
    if option.default is not None:
        shown = f"{option.default:,g}" if isinstance(option.default, float) else option.default
        help += f" Default: {shown}."
    python_type = _TYPES[Kind.ITEMS if option.parse else option.kind]
    declared = typer.Option(flag_of(option.name), metavar=option.metavar, help=help)
    return parameter(option.name, Annotated[python_type, declared], None)


def values_of(options: Sequence[Option], given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, as the library takes them."""
    values = {}
    for option in options:
        value = given[option.name]
        if value is None or value is False:
            continue
        if option.parse:
            value = option.parse(value)
        elif option.kind is Kind.NAMES:
            value = column_names(value)
        values[option.name] = value
    return values


def as_flags(call: Mapping[str, object]) -> str:
    """Options of the library as they are typed in a shell.

    >>> as_flags({"basket": ["store", "Receipt no"], "item": "cart", "split": ";", "quantities": True})
    "--basket 'store,Receipt no' --item cart --split ';' --quantities"
    """
    kinds = {option.name: option.kind for option in options_of(Shape)}
    words = []
    for name, value in call.items():
        if value is True:
            words.append(flag_of(name))
            continue
        if isinstance(value, Mapping):  # of bins
            texts = [f"{column}:{ranges}" for column, ranges in value.items()]
        elif kinds.get(name) is Kind.NAMES:
            line = io.StringIO()
            csv.writer(line, lineterminator="").writerow(as_list(value))
            texts = [line.getvalue()]
        else:
            texts = [str(each) for each in as_list(value)]
        for text in texts:
            words += [flag_of(name), text]
    return shlex.join(words)
