"""A hash of the user's own code in an estimator, so that an edited one never returns its old results.

It follows the code that is loaded, not the files: methods, and the functions, classes and constants that
they name. Comments, docstrings and line numbers do not count. Nor does a variable that this code itself
writes to, such as a counter of calls, or a library that it merely uses.
"""

import dis
import functools
import inspect
import site
import sys
import sysconfig
from collections import defaultdict
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

import joblib
import numpy as np

# Estimators of these packages are known by name. A run records their versions.
_VERSIONED = {"rulesql", "sklearn", "scipy", "numpy"}
_INSTALLED = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
_SCALARS = (type(None), bool, int, float, complex, str, bytes, range, np.generic)
_ASSIGNMENTS = {"STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR"}
_MUTATING_METHODS = {"add", "append", "clear", "extend", "insert", "pop", "remove", "setdefault", "update"}


def code_hash(estimator: object) -> str | None:
    """The hash, or None if the estimator and its parameters hold no code of the user's."""
    walk = _Walk()
    walk.visit_parameter(estimator)
    if not walk.code:
        return None
    constants = [
        (name, value)
        for name, value in walk.constants
        if name not in walk.assigned and (isinstance(value, _SCALARS) or name not in walk.mutated)
    ]
    return joblib.hash((repr(walk.code), [(name, joblib.hash(_ordered(value))) for name, value in constants]))


class _Walk:
    """Gathers all that an estimator's behaviour depends on."""

    def __init__(self) -> None:
        self.code: list[object] = []
        self.constants: list[tuple[str, object]] = []
        self.assigned: set[str] = set()
        self.mutated: set[str] = set()
        self._packages: set[str] = set()  # those of the estimators, which count even if installed
        self._seen: dict[int, object] = {}

    def visit_parameter(self, value: object) -> None:
        """Visit the code in an estimator or in one of its parameters, whose values `describe` shows."""
        if isinstance(value, list | tuple | dict):
            for item in value.values() if isinstance(value, dict) else value:
                self.visit_parameter(item)
        elif hasattr(value, "get_params") and not isinstance(value, type):
            self._packages.add(type(value).__module__.partition(".")[0])
            self._visit("", type(value))
            self.visit_parameter(value.get_params(deep=False))
        elif not _is_data(value):
            self._visit("", value)

    def _visit(self, name: str, value: object) -> None:
        if _is_data(value):
            self.constants.append((name, value))
            return
        if id(value) in self._seen:
            return
        self._seen[id(value)] = value
        if isinstance(value, FunctionType) and self._is_own(value.__module__):
            self._visit_function(value)
        elif isinstance(value, type):
            self._visit_class(value)
        else:
            for part in _parts(value):
                self._visit(name, part)

    def _visit_class(self, kind: type) -> None:
        for base in kind.__mro__:
            if self._is_own(base.__module__):
                self.code.append([each.__name__ for each in base.__bases__])
                for name, member in sorted(vars(base).items()):
                    if not name.startswith("__") or isinstance(member, FunctionType):
                        self._visit(name, member)

    def _visit_function(self, function: FunctionType) -> None:
        names: set[str] = set()
        global_names: set[str] = set()
        for code in _nested_code(function.__code__):
            instructions = list(dis.get_instructions(code))
            self.code.append([code.co_name, *(_operation(code, each) for each in instructions)])
            self._note_writes(instructions)
            names.update(code.co_names)
            global_names.update(each.argval for each in instructions if each.opname == "LOAD_GLOBAL")
        self._visit(f"defaults of {function.__name__}", (function.__defaults__, function.__kwdefaults__))
        variables = {name: function.__globals__[name] for name in global_names & function.__globals__.keys()}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            variables[name] = cell.cell_contents
        for name, value in sorted(variables.items()):
            self._visit_variable(name, value, names)
        for name in sorted(names & sys.modules.keys()):  # imported inside the function
            self._visit_variable(name, sys.modules[name], names)

    def _visit_variable(self, name: str, value: object, attributes: set[str]) -> None:
        """Of a module, visit only the `attributes` that the function may take from it."""
        if isinstance(value, ModuleType):
            if self._is_own(value.__name__):
                for attribute in sorted(attributes & vars(value).keys()):
                    self._visit_variable(attribute, vars(value)[attribute], attributes - {attribute})
            return
        if isinstance(value, type | FunctionType):
            self.code.append((name, value.__qualname__))  # a library's may have been swapped for another
        self._visit(name, value)

    def _note_writes(self, instructions: list[dis.Instruction]) -> None:
        """Note the names assigned to, and all those on a line that changes a container."""
        lines = defaultdict(list)
        for each in instructions:
            lines[each.positions and each.positions.lineno].append(each)
            if each.opname in _ASSIGNMENTS:
                self.assigned.add(each.argval)
        for line in lines.values():
            names = {each.argval for each in line if isinstance(each.argval, str)}
            if names & _MUTATING_METHODS or any(each.opname == "STORE_SUBSCR" for each in line):
                self.mutated |= names

    def _is_own(self, module: str | None) -> bool:
        package = (module or "").partition(".")[0]
        if package in _VERSIONED or package in sys.stdlib_module_names:
            return False
        file = getattr(sys.modules.get(module or ""), "__file__", None)
        return package in self._packages or not (file or "").startswith(_INSTALLED)


def _parts(value: object) -> list[object]:
    """What a wrapper, a container or some other object holds that may be code."""
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, functools.cached_property):
        return [value.func]
    if inspect.ismethod(value) or isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if type(value) in (list, tuple, dict):
        return list(value.values() if isinstance(value, dict) else value)  # type: ignore[call-overload]
    wrapped = getattr(value, "__dict__", {}).get("__wrapped__")  # as decorators and numba leave it
    return [type(value)] if wrapped is None else [wrapped]


def _is_data(value: object) -> bool:
    if type(value) in (list, tuple, set, frozenset, dict):
        return all(map(_is_data, value.items() if isinstance(value, dict) else value))  # type: ignore[call-overload]
    return isinstance(value, _SCALARS) or (isinstance(value, np.ndarray) and value.dtype != object)


def _ordered(value: object) -> object:
    """A set as a list, since the order of its elements differs between processes."""
    return sorted(value, key=repr) if isinstance(value, set | frozenset) else value


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)


def _operation(code: CodeType, instruction: dis.Instruction) -> tuple[str, object]:
    """An instruction with its argument itself, whose place among the constants a docstring would move."""
    argument = instruction.argval
    if instruction.opcode in dis.hasconst:
        argument = code.co_consts[instruction.arg or 0]
    if isinstance(argument, CodeType):
        return instruction.opname, argument.co_name
    return instruction.opname, _ordered(argument)
