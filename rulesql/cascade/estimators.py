"""The clusterers and learners of a run: their names, their definitions, and fresh copies to fit."""

import copy
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import joblib
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from rulesql.clusterers import LAC, SSC, KMeans, RandomLabels, SuSE
from rulesql.errors import InputError
from rulesql.estimators.features import TableEstimator
from rulesql.learners import C45, DLG, BoostedC45

ALONE = "none"  # the clusterer and the enrichment of a learner that gets no help

# Built-in names, scikit-learn estimators, or a dict from a name to either.
Estimators = str | Iterable[Any] | Mapping[str, Any]


def _svm() -> Any:
    from sklearn.svm import SVC

    return SVC()


# One seeding each, as a run already fits every clusterer ten times for each k.
_BUILT_IN: dict[str, dict[str, Callable[[], Any]]] = {
    "clusterer": {
        "random": RandomLabels,
        "kmeans": partial(KMeans, n_init=1),
        "lac": partial(LAC, n_init=1),
        "ssc": partial(SSC, n_init=1),
        "suse": partial(SuSE, n_init=1),
    },
    "learner": {"c45": C45, "boosted_c45": BoostedC45, "dlg": DLG, "svm": _svm},
}
_OURS = (RandomLabels, KMeans, LAC, SSC, SuSE, C45, BoostedC45, DLG)


@dataclass(frozen=True)
class Entrant:
    """A clusterer or a learner under the name that it has in the tables."""

    role: str
    name: str
    template: Any
    size_parameter: str | None  # what sets a clusterer's number of clusters
    seed_parameters: tuple[str, ...]  # the random states that the user left open

    @property
    def is_ours(self) -> bool:
        """Ours read categories and missing values themselves. Any other needs a matrix of numbers."""
        return type(self.template) in _OURS

    @property
    def refuses_negatives(self) -> bool:
        return isinstance(self.template, BaseEstimator) and get_tags(self.template).input_tags.positive_only

    @property
    def definition(self) -> str:
        """The class, and the parameters that differ from its defaults."""
        return _describe(self.template)

    def fresh(self, seed: int, k: int | None = None) -> Any:
        """Return an unfitted copy."""
        settings: dict[str, Any] = dict.fromkeys(self.seed_parameters, seed)
        if self.size_parameter:
            settings[self.size_parameter] = k
        # For ours, clone and set_params would take longer than many a fit.
        if not self.is_ours or not isinstance(getattr(self.template, "random_state", 0), int | None):
            return clone(self.template).set_params(**settings)
        estimator = copy.copy(self.template)
        vars(estimator).update(settings)
        return estimator


def entrants(role: str, chosen: Estimators) -> list[Entrant]:
    """Resolve the `clusterers` or the `learners` argument."""
    if isinstance(chosen, Mapping):
        pairs = list(chosen.items())
    else:
        several = [chosen] if isinstance(chosen, str) or hasattr(chosen, "fit") else chosen
        pairs = [(each if isinstance(each, str) else type(each).__name__, each) for each in several]
    names = [name for name, _ in pairs]
    if (
        not names
        or ALONE in names
        or len(set(names)) < len(names)
        or not all(isinstance(n, str) for n in names)
    ):
        raise InputError(f"{role}s: give one or more, with different names other than {ALONE!r}; got {names}")
    return [_entrant(role, name, estimator) for name, estimator in pairs]


def _entrant(role: str, name: str, estimator: Any) -> Entrant:
    if isinstance(estimator, str):
        if estimator not in _BUILT_IN[role]:
            raise InputError(f"no built-in {role} {estimator!r}; choose from {', '.join(_BUILT_IN[role])}")
        estimator = _BUILT_IN[role][estimator]()
    needed = ["get_params", "fit", *["predict"] * (role == "learner")]
    # The class is asked, because a stacking classifier has no `predict` until it is fitted.
    if not all(hasattr(type(estimator), method) for method in needed):
        raise InputError(
            f"the {role} {name!r} must be a scikit-learn estimator object with {', '.join(needed)}"
        )
    if isinstance(estimator, TableEstimator) and estimator.categorical is not None:
        raise InputError(f"the {role} {name!r} sets categorical; pass that to evaluate instead")
    parameters = estimator.get_params()
    seeds = [
        key for key, value in parameters.items() if key.split("__")[-1] == "random_state" and value is None
    ]
    size = _size_parameter(estimator) if role == "clusterer" else None
    return Entrant(role, name, clone(estimator), size, tuple(seeds))


def _size_parameter(clusterer: Any) -> str | None:
    if hasattr(clusterer, "steps"):  # in a pipeline, an earlier step's n_components is not about clusters
        name, last = clusterer.steps[-1]
        inner = _size_parameter(last)
        return inner and f"{name}__{inner}"
    parameters = clusterer.get_params(deep=False)
    name = "n_clusters" if "n_clusters" in parameters else "n_components"
    return name if isinstance(parameters.get(name), Integral) else None


def _describe(value: Any) -> str:
    """Write a value the same way in every process. Unlike `repr`, leave nothing out and show no address."""
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_describe, value))}]"
    if isinstance(value, Mapping):
        return (
            "{"
            + ", ".join(sorted(f"{_describe(key)}: {_describe(item)}" for key, item in value.items()))
            + "}"
        )
    if inspect.isfunction(value):  # two lambdas have one name
        constants = [constant for constant in value.__code__.co_consts if not inspect.iscode(constant)]
        body = f"#{joblib.hash((value.__code__.co_code, value.__code__.co_names, constants))}"
        return value.__name__ + body * (value.__name__ == "<lambda>")
    if hasattr(value, "__name__"):
        return str(value.__name__)
    if not hasattr(value, "get_params"):
        return f"{type(value).__name__}#{joblib.hash(value)}"
    # Defaults are left out, so that a parameter added by a later scikit-learn does not end a run.
    defaults = {key: each.default for key, each in inspect.signature(type(value)).parameters.items()}
    given = {key: _describe(each) for key, each in sorted(value.get_params(deep=False).items())}
    changed = [f"{key}={text}" for key, text in given.items() if text != _describe(defaults.get(key))]
    package = type(value).__module__.partition(".")[0]
    return f"{package}.{type(value).__name__}({', '.join(changed)})"
