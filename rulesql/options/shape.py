"""What the caller says about how a source's columns make baskets."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Literal, TypeAlias

from rulesql.errors import InputError
from rulesql.options.checks import Items, Names, as_list, check_choice, check_whole
from rulesql.options.declaration import Kind, option

Bins: TypeAlias = int | Mapping[str, int | Sequence[float]]
Missing: TypeAlias = Literal["unknown", "absent"] | None

DEFAULT_BINS = 4
# In `item`, `columns` and `categorical`, every column that has no other part. In `bins`, those not named.
EVERY_COLUMN = "*"


def _parse_bins(texts: list[str]) -> Bins:
    """Each text is a number of ranges, `age=30,50` for cuts, or `age:3` for one column's number of ranges.

    >>> _parse_bins(["5"]), _parse_bins(["age=30,50", "pay:3", "2"])
    (5, {'age': [30.0, 50.0], 'pay': 3, '*': 2})
    """
    bins: dict[str, int | Sequence[float]] = {}
    for text in texts:
        if ranges := re.fullmatch(r"(?:(.+):)?(\d+)", text):
            bins[ranges[1] or EVERY_COLUMN] = int(ranges[2])
            continue
        name, _, cuts = text.rpartition("=")
        try:
            bins[name] = [float(cut) for cut in cuts.split(",")]
        except ValueError:
            name = ""
        if not name:
            raise InputError(
                "--bins takes a number of ranges, a column's cuts such as age=30,50, "
                f"or a column's number of ranges such as age:3, not {text!r}"
            )
    return int(texts[0]) if len(texts) == 1 and texts[0].isdecimal() else bins


def _check_bins(bins: Bins) -> None:
    if not isinstance(bins, Mapping):
        if len(as_list(bins)) != 1 or isinstance(bins, list | tuple):
            raise InputError(f'bins: cuts belong to a column, as in bins={{"age": [30, 50]}}, not {bins!r}')
        check_whole("bins", bins, 1)
        return
    for name, wanted in bins.items():
        if isinstance(wanted, Real):
            check_whole(f"bins: the number of ranges for {name} (cuts go in a list)", wanted, 1)
            continue
        cuts = as_list(wanted)
        if not cuts or not all(isinstance(cut, Real | Decimal) and not math.isnan(cut) for cut in cuts):
            raise InputError(f"bins: the cuts of {name} must be numbers, such as [30, 50], not {wanted!r}")


@dataclass(frozen=True, kw_only=True)
class Shape:
    """How a source's columns make baskets."""

    basket: Names = option(
        None,
        Kind.NAMES,
        "COLUMNS",
        "The column that names a basket, or several that do so together. Beside columns, it is the row's id.",
    )
    item: Names = option(
        None,
        Kind.ITEMS,
        "COLUMN",
        "The column of items, or of lists of items. Several columns, or '*', are slots such as Item1, Item2.",
    )
    split: str | None = option(
        None, Kind.TEXT, "TEXT", "What separates the items in one cell. A comma also reads printed lists."
    )
    columns: Names = option(
        None, Kind.NAMES, "COLUMNS", "The columns of a table with a row for each basket, or '*' for all."
    )
    present: Items = option(
        None, Kind.ITEMS, "VALUE", "The answer in columns, such as Yes, that means the item is there."
    )
    quantities: bool = option(
        False, Kind.FLAG, "", "The numbers in columns are quantities, and an item is there above 0."
    )
    categorical: Names = option(
        None, Kind.NAMES, "COLUMNS", "Columns in which each value is a category, such as codes in digits."
    )
    bins: Bins = option(
        DEFAULT_BINS,
        Kind.TEXT,
        "N",
        "The number of ranges for a numeric column, or cuts by column: {'age': [30, 50]}, "
        "in a shell age=30,50.",
        _parse_bins,
    )
    missing: Missing = option(
        None,
        Kind.TEXT,
        "HOW",
        "What an empty cell in columns means: unknown or absent. Unless said, it is absent among ticks "
        "and in a pivot, and unknown elsewhere.",
    )
    filter: str | None = option(
        None, Kind.TEXT, "SQL", "A SQL condition on the rows to read, such as quantity > 0."
    )
    by: Names = option(
        None, Kind.NAMES, "COLUMNS", "Columns that split the baskets into segments, each taken on its own."
    )
    hierarchy: Names = option(
        None,
        Kind.NAMES,
        "COLUMNS",
        "Columns of categories above item. Items become text such as category=dairy, and no rule holds "
        "both an item and its own category.",
    )
    negate: Items = option(
        False,
        Kind.FLAG,
        "",
        "Take the absence of every item, or of those listed, as an item too. Items become {item, present}.",
    )

    def __post_init__(self) -> None:
        _check_bins(self.bins)
        if self.missing is not None:
            check_choice("missing", self.missing, ["unknown", "absent"])
        if self.split is not None and not (isinstance(self.split, str) and self.split):
            raise InputError(f'split is the text between two items, such as ",", not {self.split!r}')
        if self.filter is not None and not (isinstance(self.filter, str) and self.filter.strip()):
            raise InputError(f'filter is a SQL condition, such as "quantity > 0", not {self.filter!r}')
        if self.columns is not None and self.item is not None:
            raise InputError("give either columns, for one basket a row, or item, but not both")
        if self.columns is not None and self.split is not None:
            raise InputError("split divides the cells of item, so name that column with item, not columns")
        if self.item is not None:
            self._refuse_options_of_wide_tables()
        if as_list(self.hierarchy):
            if not (as_list(self.item) and as_list(self.basket)):
                raise InputError("hierarchy names columns beside basket and item, so it needs both of those")
            if len(as_list(self.item)) > 1 or self.split is not None:
                raise InputError("hierarchy needs a row for each item, so not split or several item columns")

    def _refuse_options_of_wide_tables(self) -> None:
        if self.quantities:
            raise InputError(
                'quantities goes with columns; beside item, leave lines out with filter="quantity > 0"'
            )
        if as_list(self.present) or as_list(self.categorical):
            given = "present" if as_list(self.present) else "categorical"
            raise InputError(f"{given} goes with columns, for one basket a row, and not with item")

    @property
    def named_columns(self) -> list[str] | None:
        """The source's columns that this shape needs, as the caller spelt them, or None for all."""
        chosen = [str(name) for name in as_list(self.item) + as_list(self.columns)]
        # From a shell, "Item1,Item2" is two columns unless the source has one of that name.
        may_be_several = any("," in str(name) for name in as_list(self.item))
        if not chosen or EVERY_COLUMN in chosen or may_be_several or self.filter is not None:
            return None
        names = as_list(self.basket) + chosen + as_list(self.hierarchy) + as_list(self.by)
        return list(dict.fromkeys(map(str, names)))
