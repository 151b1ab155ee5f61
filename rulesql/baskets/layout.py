"""The part that each column of a source plays, in the source's own spelling."""

from collections.abc import Sequence
from dataclasses import dataclass

from rulesql.baskets.shape_error import Call, one_or_list
from rulesql.errors import InputError, LimitError, note
from rulesql.options.checks import Names, as_list
from rulesql.options.shape import EVERY_COLUMN, Shape
from rulesql.ruletable.columns import check_segment_names
from rulesql.sources.columns import find_name, is_index_column, matching_names

MAX_COLUMNS = 50_000


@dataclass(frozen=True)
class Layout:
    """Columns by their parts, which are those of `Shape` and `load_baskets`. There is `item` or `columns`.

    Attributes:
        attributes: For each name that the caller gave, its column.
        takes_every_column: Whether `item` or `columns` was "*".
    """

    basket: list[str]
    by: list[str]
    item: list[str]
    hierarchy: list[str]
    columns: list[str]
    attributes: dict[str, str]
    value: str | None
    takes_every_column: bool

    @classmethod
    def of(cls, names: list[str], shape: Shape, attributes: Sequence[str], value: str | None) -> "Layout":
        """Find the caller's names among `names`, the source's columns."""
        by = find_columns(names, shape.by, "by")
        check_segment_names(by)
        basket = find_columns(names, shape.basket, "basket")
        held = {name: find_name(names, name, "a column for each basket") for name in attributes}
        option = "item" if shape.item is not None else "columns"
        given = names_in(getattr(shape, option))
        takes_every_column = given == [EVERY_COLUMN]
        if takes_every_column:
            chosen = _other_columns(names, [*by, *basket, *held.values()])
        elif option == "item":
            chosen = find_columns(names, _without_commas(names, given), option)
        else:
            chosen = [name for name in find_columns(names, given, option) if name not in by + basket]
        if not chosen:
            raise InputError(f"{option}: none is left once the index, basket and by columns are set aside")
        if both := [name for name in chosen if name in basket]:
            raise InputError(f"basket and item both name {both[0]}, which leaves one item in each basket")
        if len(chosen) > MAX_COLUMNS:
            raise LimitError(
                f"{len(chosen):,} columns are past the limit of {MAX_COLUMNS:,}; use a long table"
            )
        if value is not None and not (option == "item" and basket):
            raise InputError("value needs a row for each item, so name basket and item")
        return cls(
            basket=basket,
            by=by,
            item=chosen if option == "item" else [],
            hierarchy=[
                name for name in find_columns(names, shape.hierarchy, "hierarchy") if name not in chosen
            ],
            columns=chosen if option == "columns" else [],
            attributes=held,
            value=None if value is None else find_name(names, value, "value"),
            takes_every_column=takes_every_column,
        )

    @property
    def needed(self) -> list[str]:
        """The columns to read."""
        names = self.by + self.basket + self.item + self.hierarchy + self.columns
        return list(dict.fromkeys([*names, *self.attributes.values(), *as_list(self.value)]))

    @property
    def call(self) -> Call:
        """The options that name this layout, from which a better call starts."""
        call: Call = {"basket": one_or_list(self.basket)} if self.basket else {}
        option = "item" if self.item else "columns"
        call[option] = EVERY_COLUMN if self.takes_every_column else one_or_list(self.item or self.columns)
        return call


def names_in(given: Names) -> list[str]:
    """An option's columns as text. Those of a data frame may be numbers."""
    return [str(name) for name in as_list(given)]


def find_columns(names: list[str], given: Names, option: str) -> list[str]:
    """The distinct ones of `names` that an option means."""
    exact = set(names)
    found = [name if name in exact else find_name(names, name, option) for name in names_in(given)]
    return list(dict.fromkeys(found))


def _other_columns(names: list[str], taken: list[str]) -> list[str]:
    others = []
    for name in names:
        if name in taken:
            continue
        if is_index_column(name, names):
            note(f"Left out the unnamed index column ({name}).")
        else:
            others.append(name)
    return others


def _without_commas(names: list[str], given: list[str]) -> list[str]:
    """Take "Item1,Item2", as typed in a shell, for two columns, unless there is one of that name."""
    parts = []
    for name in given:
        parts += [name] if matching_names(names, name) else name.split(",")
    return parts
