"""The registry: one entry per measure, from which every form of the measure is made."""

import difflib
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any, Literal, TypeVar

from rulesql.errors import InputError

COUNTS = ("n", "n_a", "n_b", "n_ab")
DEFAULT_MEASURES = ("support", "confidence", "lift", "ipee", "inclusion", "ip3e")
DEFAULT_OMEGA = 2

Formula = TypeVar("Formula", bound=Callable[..., float])


@dataclass(frozen=True, eq=False)
class Measure:
    """A score of a rule's four counts.

    Attributes:
        formula: A function of `n, n_a, n_b, n_ab` and perhaps `omega`, in the subset of Python
            that `rulesql.measures.formulas` describes.
        range: The least and greatest values.
        source: Where our definition comes from.
        deviation: What the rule is compared with, in the classification of Blanchard et al.
        nature: Whether the value changes (statistical) or not when all counts are multiplied.
        higher_is_better: The direction of a ranking.
        is_costly: Whether the formula needs a tail or a logarithm, and so runs faster compiled than as SQL.
        has_short_form: Whether `(n_a, n_ab)` may stand for the four counts, as the other two play no part.
        has_plain_form: Whether it can be written in SQL for engines that cannot call Python.
    """

    formula: Callable[..., float]
    range: tuple[float, float]
    source: str
    deviation: Literal["equilibrium", "independence"] | None = None
    nature: Literal["descriptive", "statistical"] = "descriptive"
    higher_is_better: bool = True
    is_costly: bool = False
    has_short_form: bool = False
    has_plain_form: bool = True

    @property
    def name(self) -> str:
        return self.formula.__name__

    @property
    def meaning(self) -> str:
        """How to read the value, in plain words."""
        return " ".join((inspect.getdoc(self.formula) or "").split())

    @property
    def parameters(self) -> tuple[str, ...]:
        code = self.formula.__code__
        return code.co_varnames[: code.co_argcount]

    @property
    def takes_omega(self) -> bool:
        return "omega" in self.parameters

    @property
    def rank_key(self) -> "Measure":
        """What to sort by: a measure with the exact order of this one, which never rounds to a bound.

        It has its own `higher_is_better`, and is this measure itself if that never does. A key that is
        not in the registry has no SQL function: `kernels.score` computes it.
        """
        return _RANK_KEYS.get(self, self)


REGISTRY: dict[str, Measure] = {}
_RANK_KEYS: dict[Measure, Measure] = {}


def measure(**facts: Any) -> Callable[[Formula], Formula]:
    """Enter the decorated formula in the registry, with the other fields of `Measure`."""

    def enter(formula: Formula) -> Formula:
        REGISTRY[formula.__name__] = Measure(formula, **facts)
        return formula

    return enter


def ranks(*measured: Callable[..., float]) -> Callable[[Formula], Formula]:
    """Make the decorated formula the `rank_key` of the measures with these formulas.

    Unless it is a measure itself, its higher values are the better ones.
    """

    def enter(formula: Formula) -> Formula:
        key = REGISTRY.get(formula.__name__)
        if key is None:
            key = Measure(formula, (-inf, inf), "rulesql", is_costly=True, has_plain_form=False)
        for each in measured:
            _RANK_KEYS[REGISTRY[each.__name__]] = key
        return formula

    return enter


def find_measure(name: str) -> Measure:
    """Return the entry for `name`, or raise an error that suggests the nearest names."""
    found = REGISTRY.get(str(name).strip().lower())
    if found is None:
        nearest = difflib.get_close_matches(str(name).lower(), REGISTRY)
        hint = f"did you mean {' or '.join(nearest)}?" if nearest else "`rulesql measures` lists them"
        raise InputError(f"there is no measure named {name!r}; {hint}")
    return found
