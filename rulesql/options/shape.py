"""What the caller says about how a source's columns make baskets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from rulesql.errors import InputError
from rulesql.options.checks import Items, Names, as_list, check_choice, check_whole
from rulesql.options.declaration import Kind, option

Bins: TypeAlias = int | Mapping[str, int | Sequence[float]]
Missing: TypeAlias = Literal["unknown", "absent"] | None


def _parse_bins(texts: list[str]) -> Bins:
    if len(texts) == 1 and texts[0].isdigit():
        return int(texts[0])
    raise InputError(f"--bins takes a number of ranges, not {texts[0]!r}")


@dataclass(frozen=True, kw_only=True)
class Shape:
    """How a source's columns make baskets."""

    basket: Names = option(
        None,
        Kind.NAMES,
        "COLUMNS",
        "The column that names a basket, or several that do so together. Beside columns, it is the row's id.",
    )
    item: Names = option(None, Kind.ITEMS, "COLUMN", "The column of items, or of lists of items.")
    split: str | None = option(None, Kind.TEXT, "TEXT", "What separates the items within one cell.")
    columns: Names = option(
        None, Kind.NAMES, "COLUMNS", "The columns of a table with a row for each basket, or '*' for all."
    )
    present: Items = option(None, Kind.ITEMS, "VALUE", "The answer in columns that means the item is there.")
    quantities: bool = option(False, Kind.FLAG, "", "The numbers in columns are quantities; 0 is none.")
    categorical: Names = option(None, Kind.NAMES, "COLUMNS", "Columns whose numbers are codes.")
    bins: Bins = option(4, Kind.TEXT, "N", "The number of ranges for a numeric column.", _parse_bins)
    missing: Missing = option(
        None, Kind.TEXT, "HOW", "What an empty cell in columns means: unknown or absent."
    )
    filter: str | None = option(None, Kind.TEXT, "SQL", "A condition on the rows to read.")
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
        check_whole("bins", self.bins, 1)
        if self.missing is not None:
            check_choice("missing", self.missing, ["unknown", "absent"])
        if len(as_list(self.item)) > 1:
            raise InputError("item names one column; for coarser levels of it, use hierarchy")
        if self.columns is not None and self.item is not None:
            raise InputError("give either columns, for one basket a row, or item, but not both")
        if as_list(self.hierarchy) and not (self.item and as_list(self.basket)):
            raise InputError("hierarchy names columns beside basket and item, so it needs both of those")

    @property
    def named_columns(self) -> list[str] | None:
        """The source's columns that this shape needs, as the caller spelt them, or None for all."""
        chosen = as_list(self.item) + as_list(self.columns)
        if not chosen or "*" in as_list(self.columns) or self.filter is not None:
            return None
        names = as_list(self.basket) + chosen + as_list(self.hierarchy) + as_list(self.by)
        return list(dict.fromkeys(names))
