"""The unit of work, which is stored whole or not at all: one clusterer on one fold, with its learners."""

import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from rulesql.cascade.clustering import Clustering, cluster
from rulesql.cascade.enrichments import TrainingFold, balanced_error, class_errors
from rulesql.cascade.estimators import Entrant
from rulesql.cascade.halves import Halves
from rulesql.estimators.features import Features
from rulesql.runtime.jit import working_clock

# Other estimators may keep state for the whole process, as liblinear does its random numbers.
_ONE_AT_A_TIME = threading.Lock()


class Key(NamedTuple):
    """What names a unit in the tables of a run."""

    dataset: str
    repetition: int
    test_half: int
    clusterer: str


class Arm(NamedTuple):
    learner: Entrant
    enrichment: str


class Unit(NamedTuple):
    key: Key
    arms: Sequence[Arm]  # those that have no error yet
    clusterer: Entrant | None = None  # None if there is nothing to fit
    clusterings: Sequence[Clustering] = ()  # from an earlier call, or from outside
    is_stored: bool = False  # whether the tables hold the clusterings

    @property
    def is_all_ours(self) -> bool:
        """Our estimators start no threads, share no state and release the GIL."""
        return (self.clusterer is None or self.clusterer.is_ours) and all(
            arm.learner.is_ours for arm in self.arms
        )


@dataclass(frozen=True)
class Task:
    """All that a worker needs for some units of one fold."""

    features: Features
    classes: np.ndarray
    ties: np.ndarray | None
    is_test: np.ndarray
    ks: Sequence[int]
    seed: int
    units: Sequence[Unit]

    @property
    def size(self) -> int:
        """A rough measure of the work."""
        return self.features.values.size * sum(len(unit.arms) for unit in self.units)

    def seed_for(self, k: int | None = None) -> int:
        """A seed that depends on no name, and on nothing else that is in the run."""
        key = self.units[0].key
        return zlib.crc32(f"{self.seed} {key.repetition} {key.test_half} {k}".encode()) >> 1


class Score(NamedTuple):
    learner: str
    enrichment: str
    error: float
    balanced_error: float
    class_errors: np.ndarray
    chosen_k: int | None
    seconds: float


class Failure(NamedTuple):
    learner: str
    enrichment: str
    message: str


@dataclass
class Outcome:
    """What a unit adds to the tables."""

    key: Key
    is_test: np.ndarray
    clusterings: Sequence[Clustering] = ()
    clustering_seconds: float = 0.0
    scores: list[Score] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    seconds: float = 0.0


def compute(task: Task) -> list[Outcome]:
    """Run a task on one core. An estimator's exception becomes a failure, and the rest goes on."""
    halves = Halves.of(task.features, task.is_test)
    outcomes = []
    for unit in task.units:
        start = working_clock()
        if unit.is_all_ours:
            outcome = _compute_unit(task, unit, halves)
        else:
            with _confined_to_one_core():
                outcome = _compute_unit(task, unit, halves)
        outcome.seconds = working_clock() - start
        outcomes.append(outcome)
    return outcomes


@contextmanager
def _confined_to_one_core() -> Iterator[None]:
    with _ONE_AT_A_TIME, ThreadpoolController().limit(limits=1), joblib.parallel_config(backend="sequential"):
        yield


def _compute_unit(task: Task, unit: Unit, halves: Halves) -> Outcome:
    outcome = Outcome(unit.key, task.is_test)
    clusterings = unit.clusterings
    if unit.clusterer:
        ks = task.ks if unit.clusterer.size_parameter else [None]
        start = working_clock()
        try:
            clusterings = cluster(unit.clusterer, halves, {k: task.seed_for(k) for k in ks})
        except Exception as error:
            message = _message(unit.clusterer, error)
            outcome.failures = [Failure(arm.learner.name, arm.enrichment, message) for arm in unit.arms]
            return outcome
        outcome.clustering_seconds = working_clock() - start
    if not unit.is_stored:
        outcome.clusterings = clusterings

    is_training = ~task.is_test
    ties = None if task.ties is None else task.ties[is_training]
    fold = TrainingFold(halves, task.classes[is_training], ties, clusterings, task.seed_for())
    for arm in unit.arms:
        try:
            outcome.scores.append(_score(task, fold, arm))
        except Exception as error:
            outcome.failures.append(Failure(arm.learner.name, arm.enrichment, _message(arm.learner, error)))
    return outcome


def _score(task: Task, fold: TrainingFold, arm: Arm) -> Score:
    start = working_clock()
    prediction = fold.predict(arm.learner, arm.enrichment)
    seconds = working_clock() - start
    truth = task.classes[task.is_test]
    by_class = class_errors(truth, prediction.classes, task.classes.max() + 1)
    return Score(
        learner=arm.learner.name,
        enrichment=arm.enrichment,
        error=np.count_nonzero(prediction.classes != truth) / len(truth),
        balanced_error=balanced_error(by_class),
        class_errors=by_class,
        chosen_k=prediction.chosen_k,
        seconds=seconds,
    )


def _message(entrant: Entrant, error: Exception) -> str:
    if entrant.is_ours and isinstance(error, MemoryError):
        raise error  # the run is past a limit, and the estimator is not at fault
    cause = " ".join(str(error).split())
    return f"the {entrant.role} {entrant.name} raised {type(error).__name__}: {cause}"
