"""The items of rules found earlier. They, and not the luck of a batch, say how each column is read."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

import pyarrow as pa

from rulesql.baskets.bins import is_number, is_range
from rulesql.baskets.columns import Answers, Numbers, WideColumn, parsed
from rulesql.errors import InputError
from rulesql.sources.columns import listed, matching_names

_COMPARISON = re.compile(r"(.*?) *(>=|<=|==|>|<|=|:) *(.*)", re.DOTALL)
_AS_RANGE = {">": "({}, inf]", ">=": "[{}, inf]", "<": "[-inf, {})", "<=": "[-inf, {}]"}
_RANGES = (
    "a range is written as {name}=[18, 25), {name}=[25, inf] or {name}=[-inf, 18), and one value as {name}=25"
)


@dataclass(frozen=True)
class Known:
    """Items by their columns.

    Attributes:
        flags: The columns that are items themselves.
        answers: For each other column, what follows the "=" in its items.
        strays: The items of no column.
    """

    flags: set[str] = field(default_factory=set)
    answers: dict[str, list[str]] = field(default_factory=dict)
    strays: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, items: Collection[str], columns: Collection[str]) -> "Known":
        known = cls()
        names = set(columns)
        for item in dict.fromkeys(items):
            name = item
            while name not in names and "=" in name:
                name = name.rpartition("=")[0]
            if name not in names:
                known.strays.append(item)
            elif name == item:
                known.flags.add(name)
            else:
                known.answers.setdefault(name, []).append(item.removeprefix(f"{name}="))
        return known

    def may_lack(self, column: WideColumn) -> bool:
        """Whether the rules' `name=0` may be a flag's absence, as `discover` writes it for a target."""
        if self.answers.get(column.name) != ["0"]:
            return False
        return column.name in self.flags or (isinstance(column, Answers) and "0" not in column.values)


def check_strays(known: Known, names: list[str], is_pivot: bool) -> None:
    """Refuse what cannot be an item of the columns `names`.

    A pivot has no column for what nobody bought, so there a bare name may be an item that no basket holds.
    """
    for item in known.strays:
        comparison = _COMPARISON.fullmatch(item)
        meant = _meant(item, names)
        if meant is not None:
            raise InputError(f"{item!r} cannot be an item of this table; write it as {meant!r}")
        if comparison is not None or not is_pivot:
            raise InputError(
                f"{item!r} cannot be an item of this table, whose items are written as column, column=value "
                f"or column=[18, 25); the columns are {listed(names)}"
            )


def _meant(item: str, names: list[str]) -> str | None:
    """The item that a near miss stands for.

    >>> _meant("Age > 30", ["age"])
    'age=(30, inf]'
    """
    if matches := matching_names(names, item):
        return matches[0]
    comparison = _COMPARISON.fullmatch(item)
    if comparison is None or not (matches := matching_names(names, comparison[1])):
        return None
    _, sign, value = comparison.groups()
    if sign not in _AS_RANGE:
        return f"{matches[0]}={value}"
    return f"{matches[0]}={_AS_RANGE[sign].format(value)}" if is_number(value) else None


def numbers_in_ranges(column: WideColumn, labels: list[str]) -> WideColumn:
    """The column as numbers, if the rules have ranges of it but it came as text."""
    ranges = [label for label in labels if is_range(label)]
    if not ranges or isinstance(column, Numbers) or any(map(is_range, column.values)):
        return column
    return parsed(column, f"{column.name}={ranges[0]} is a range of numbers")


def ranges_of(column: Numbers, labels: list[str]) -> dict[str, str]:
    """For each of the labels that a number can match, the number or the range that it stands for."""
    ranges = {label: label for label in labels if is_number(label) or is_range(label)}
    if pa.types.is_boolean(column.cells.type):
        truths = {"true": "1", "false": "0"}
        ranges |= {label: truths[label.lower()] for label in labels if label.lower() in truths}
    others = [label for label in labels if label not in ranges]
    # Words beside single numbers are codes, such as 7 and XL, of which this batch holds only the numbers.
    are_codes = bool(ranges) and not any(map(is_range, ranges))
    for label in others:
        if not are_codes or label.startswith(("[", "(", "<", ">")):
            raise InputError(
                f"'{column.name}={label}' cannot be an item, since {column.name} holds numbers; "
                f"{_RANGES.format(name=column.name)}; if its values are codes, name it in categorical"
            )
    return ranges


def not_a_flag(column: WideColumn) -> str:
    """Why a column does not give the item that bears its name."""
    held = f"such as {column.values[0]!r}" if isinstance(column, Answers) else "than 0 and 1"
    return f"the rules take the column {column.name} as true or false, but it holds other values {held}"
