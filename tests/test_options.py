"""Each option is declared once, and every way in has it."""

import inspect

import pytest

import rulesql
from rulesql.options.catalog import OPERATIONS
from tests.cli.reference import commands

every_operation = pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)


@every_operation
def test_the_python_signature_has_the_declared_options_and_defaults(operation):
    function = getattr(rulesql, operation.name)
    parameters = list(inspect.signature(function).parameters.values())[len(operation.tables) :]
    defaults = {parameter.name: parameter.default for parameter in parameters if parameter.name != "con"}
    assert defaults == {option.name: option.default for option in operation.options}
    assert all(f"{option.name}: " in function.__doc__ for option in operation.options)


@every_operation
def test_the_python_function_uses_every_option(operation):
    code = getattr(rulesql, operation.name).__code__
    body = inspect.getsource(code).split('"""')[-1]
    assert [option.name for option in operation.options if option.name not in body] == []


@every_operation
def test_the_table_function_has_the_declared_options(operation):
    query = "select parameters from duckdb_functions() where function_name = ? and database_name = 'temp'"
    [(parameters,)] = rulesql.connect().execute(query, [operation.sql_name]).fetchall()
    assert set(parameters) == {*operation.tables, *(option.name for option in operation.options)}


@every_operation
def test_the_command_has_the_declared_options(operation):
    command = commands()[operation.name.replace("_", "-")]
    assert {option.name for option in operation.options} <= {parameter.name for parameter in command.params}


@pytest.mark.parametrize(("name", "option"), [("rescore", "min_count"), ("itemsets", "top")])
def test_an_option_of_another_function_is_refused_under_this_ones_name(name, option):
    with pytest.raises(TypeError, match=rf"{name}\(\) got an unexpected keyword argument '{option}'"):
        getattr(rulesql, name)(None, **{option: 3})
