"""The baskets that a source holds."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rulesql.runtime.typed import Typed


class Unknowns(NamedTuple):
    """The empty cells of a wide table. Columns go by their position in `names`."""

    column_of_item: np.ndarray
    baskets: np.ndarray
    columns: np.ndarray
    names: list[str]


@dataclass
class Baskets:
    """Basket `b` holds the distinct codes `items[starts[b] : starts[b + 1]]`, in no order (CSR form).

    With the vocabulary [jam, tea], the baskets {tea, jam} and {tea} have the starts [0, 2, 3] and the
    items [1, 0, 1].

    Attributes:
        vocabulary: The item of each code. Codes are in the order of their items.
        segment: The segment of each basket; all 0 without `by`.
        segments: For each `by` column, its value in each segment.
        keys: For each `basket` column, its value for each basket. Without any, a basket is a row,
            and after `filter` the key `row` holds its number in the source.
        conflicts: Pairs of codes that say nothing together, such as a product and its category.
        unknowns: The cells that are neither present nor absent.
        attributes: For each column asked for, such as the customer, its value for each basket.
        values: The sum of a numeric column, such as revenue, for each entry of `items`.
        numbers: The numeric columns left uncut, with a value for each basket, or NaN where it is unknown.
    """

    starts: np.ndarray
    items: np.ndarray
    vocabulary: Typed
    segment: np.ndarray
    segments: dict[str, Typed]
    keys: dict[str, Typed] = field(default_factory=dict)
    conflicts: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int32))
    unknowns: Unknowns | None = None
    attributes: dict[str, Typed] = field(default_factory=dict)
    values: np.ndarray | None = None
    numbers: dict[str, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def n_items(self) -> int:
        return len(self.vocabulary.values)

    @property
    def has_unknowns(self) -> bool:
        return self.unknowns is not None and len(self.unknowns.baskets) > 0

    @property
    def sizes(self) -> np.ndarray:
        """The number of baskets in each segment."""
        return np.bincount(self.segment) if self.segments else np.array([len(self)])

    def spread(self, per_basket: np.ndarray) -> np.ndarray:
        """Repeat a value of each basket for each of its entries in `items`."""
        return np.repeat(per_basket, np.diff(self.starts))
