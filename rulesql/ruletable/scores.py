"""A score for each rule of a table: a measure, or a numeric column of the user's own."""

from dataclasses import dataclass

import numpy as np

from rulesql.measures import Measure
from rulesql.ruletable.ranking import merits

# The one column of our own results that is no measure, and in which lower is better.
EVIDENCE = "log10_p"


@dataclass(frozen=True)
class Score:
    """What ranks, prunes or colours rules.

    Attributes:
        values: A double for each rule, with NaN for NULL.
        measure: None for a column of the user's own.
        counts: The four counts, if the table has them and this is a measure.
    """

    name: str
    values: np.ndarray
    measure: Measure | None = None
    counts: list[np.ndarray] | None = None

    @property
    def higher_is_better(self) -> bool:
        return self.measure.higher_is_better if self.measure else self.name != EVIDENCE

    @property
    def range(self) -> tuple[float, float]:
        return self.measure.range if self.measure else (-np.inf, np.inf)

    @property
    def is_probability(self) -> bool:
        """Whether it is read against levels such as 0.95."""
        is_statistical = self.measure is not None and self.measure.nature == "statistical"
        return is_statistical and self.range == (0, 1) and self.higher_is_better

    def merits(self) -> np.ndarray:
        """Numbers that put the rules in order, the higher the better."""
        if self.measure and self.counts:
            return merits(self.measure, self.counts)
        return self.values if self.higher_is_better else -self.values
