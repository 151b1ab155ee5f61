"""The clusterers and learners of a run: their names, their definitions, and fresh copies to fit."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Literal, TypeAlias

from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from rulesql.cascade.code_hash import code_hash
from rulesql.cascade.definitions import describe
from rulesql.cascade.outside import OutsideLabels
from rulesql.clusterers import LAC, SSC, KMeans, RandomLabels, SuSE
from rulesql.errors import InputError, warn
from rulesql.estimators.features import TableEstimator
from rulesql.learners import C45, DLG, BoostedC45

ALONE = "none"  # the clusterer and the enrichment of a learner that gets no help

Role: TypeAlias = Literal["clusterer", "learner"]
# How the test half gets its labels: from the fitted model, in one fit with the training half, or outside.
Labelling: TypeAlias = Literal["predict", "both halves", "given"]
Choice: TypeAlias = str | BaseEstimator | OutsideLabels
Estimators: TypeAlias = Choice | Iterable[Choice] | Mapping[str, Choice]

# What a clusterer may call its number of clusters. The first that it has is the one.
_SIZE_PARAMETERS = ("n_clusters", "n_components", "k", "K", "num_clusters", "n_centers", "n_centroids")


def _svm() -> BaseEstimator:
    from sklearn.svm import SVC

    return SVC()


# One seeding each, as a run already fits every clusterer ten times for each k.
_BUILT_IN: dict[Role, dict[str, Callable[[], BaseEstimator]]] = {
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

    role: Role
    name: str
    template: BaseEstimator | OutsideLabels
    definition: str  # the class, and the parameters that differ from its defaults
    code_hash: str | None = None
    labelling: Labelling | None = None
    size_parameter: str | None = None  # what sets a clusterer's number of clusters
    seed_parameters: tuple[str, ...] = ()  # the random states that the user left open

    @property
    def is_ours(self) -> bool:
        """Ours read categories and missing values themselves. Any other needs a matrix of numbers."""
        return type(self.template) in _OURS

    @property
    def refuses_negatives(self) -> bool:
        return isinstance(self.template, BaseEstimator) and get_tags(self.template).input_tags.positive_only

    def fresh(self, seed: int, k: int | None = None) -> BaseEstimator:
        """Return an unfitted copy."""
        settings: dict[str, int | None] = dict.fromkeys(self.seed_parameters, seed)
        if self.size_parameter:
            settings[self.size_parameter] = k
        # For ours, clone and set_params would take longer than many a fit.
        if not self.is_ours or not isinstance(getattr(self.template, "random_state", 0), int | None):
            return clone(self.template).set_params(**settings)
        estimator = copy.copy(self.template)
        vars(estimator).update(settings)
        return estimator


def entrants(role: Role, chosen: Estimators, ks: Sequence[int] = ()) -> list[Entrant]:
    """Resolve the `clusterers` or the `learners` argument."""
    if isinstance(chosen, Mapping):
        pairs = list(chosen.items())
    else:
        is_one = isinstance(chosen, str) or hasattr(chosen, "fit") or not isinstance(chosen, Iterable)
        several = [chosen] if is_one else list(chosen)  # type: ignore[arg-type]
        pairs = [(each if isinstance(each, str) else type(each).__name__, each) for each in several]
    names = [name for name, _ in pairs]
    are_texts = all(isinstance(name, str) for name in names)
    if not names or not are_texts or ALONE in names or len(set(names)) < len(names):
        raise InputError(f"{role}s: give one or more, with different names other than {ALONE!r}; got {names}")
    return [_entrant(role, name, choice, ks) for name, choice in pairs]


def _entrant(role: Role, name: str, choice: Choice, ks: Sequence[int]) -> Entrant:
    if role == "clusterer" and isinstance(choice, OutsideLabels):
        return Entrant(role, name, choice, repr(choice), labelling="given")
    estimator = _estimator(role, name, choice)
    size = _size_parameter(estimator) if role == "clusterer" else None
    labelling: Labelling | None = None
    if role == "clusterer":
        labelling = "predict" if hasattr(estimator, "predict") else "both halves"
    parameters = estimator.get_params()
    if (
        size
        and parameters[size] not in ks
        and f"{size.split('__')[-1]}={parameters[size]}" in describe(estimator)
    ):
        warn(
            f"the clusterer {name!r} has {size}={parameters[size]}, "
            f"but runs at k = {', '.join(map(str, ks))}; pass k={parameters[size]} for that number"
        )
    seeds = [
        key for key, value in parameters.items() if key.split("__")[-1] == "random_state" and value is None
    ]
    return Entrant(
        role=role,
        name=name,
        template=clone(estimator),
        definition=describe(estimator, size),
        code_hash=code_hash(estimator),
        labelling=labelling,
        size_parameter=size,
        seed_parameters=tuple(seeds),
    )


def _estimator(role: Role, name: str, choice: Choice) -> BaseEstimator:
    if isinstance(choice, str):
        if choice not in _BUILT_IN[role]:
            raise InputError(f"no built-in {role} {choice!r}; choose from {', '.join(_BUILT_IN[role])}")
        return _BUILT_IN[role][choice]()
    needed = ["get_params", "fit", "predict"] if role == "learner" else ["get_params", "fit"]
    # The class is asked, because a stacking classifier has no `predict` until it is fitted.
    if not all(hasattr(type(choice), method) for method in needed):
        raise InputError(
            f"the {role} {name!r} must be a scikit-learn estimator object with {', '.join(needed)}"
        )
    if isinstance(choice, TableEstimator) and choice.categorical is not None:
        raise InputError(f"the {role} {name!r} sets categorical; pass that to evaluate instead")
    return choice


def _size_parameter(clusterer: BaseEstimator) -> str | None:
    if hasattr(clusterer, "steps") and isinstance(clusterer.steps, list):
        name, last = clusterer.steps[
            -1
        ]  # in a pipeline, an earlier step's n_components is not about clusters
        inner = _size_parameter(last)
        return f"{name}__{inner}" if inner else None
    parameters = clusterer.get_params(deep=False)
    for name in _SIZE_PARAMETERS:
        if name in parameters:
            return name if isinstance(parameters[name], Integral) else None
    return None
