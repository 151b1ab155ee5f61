"""The unit of work, which is stored whole or not at all: one clusterer on one fold, with its learners."""

import threading
import time
import zlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from rulesql.cascade.clustering import Clustering, cluster
from rulesql.cascade.enrichments import Lesson, balanced_error
from rulesql.cascade.estimators import Entrant
from rulesql.cascade.folds import Halves
from rulesql.estimators.features import Features

# Other estimators may keep state for the whole process, as liblinear does its random numbers.
_ONE_AT_A_TIME = threading.Lock()


class Key(NamedTuple):
    """What names a unit in the tables of a run."""

    dataset: str
    repetition: int
    test_half: int
    clusterer: str


@dataclass(frozen=True)
class Unit:
    """All that a worker needs."""

    key: Key
    features: Features
    classes: np.ndarray
    is_test: np.ndarray
    clusterer: Entrant | None  # None for the learners alone
    ks: Sequence[int]
    arms: Sequence[tuple[Entrant, str]]  # the learners and enrichments that have no error yet
    seed: int
    stored: Sequence[Clustering] = ()  # from an earlier call

    @property
    def is_all_ours(self) -> bool:
        """Our estimators start no threads, share no state and release the GIL."""
        return all(each.is_ours for each in (self.clusterer, *(arm[0] for arm in self.arms)) if each)

    def seed_for(self, k: int | None = None) -> int:
        """A seed that depends on no name, and on nothing else that is in the run."""
        return zlib.crc32(f"{self.seed} {self.key.repetition} {self.key.test_half} {k}".encode()) >> 1


@dataclass
class Outcome:
    """What a unit adds to the tables."""

    key: Key
    is_test: np.ndarray
    clusterings: list[Clustering] = field(default_factory=list)
    errors: list[dict[str, Any]] = field(default_factory=list)
    failures: list[dict[str, Any]] = field(default_factory=list)
    seconds: float = 0.0


def compute(unit: Unit) -> Outcome:
    """Run a unit on one core. An estimator's exception becomes a failure, and the rest goes on."""
    outcome, start = Outcome(unit.key, unit.is_test), time.perf_counter()
    with ExitStack() as stack:
        if not unit.is_all_ours:
            stack.enter_context(_ONE_AT_A_TIME)
            stack.enter_context(threadpool_limits(1))
            stack.enter_context(joblib.parallel_config(backend="sequential"))
        _fill(outcome, unit)
    outcome.seconds = time.perf_counter() - start
    return outcome


def _fill(outcome: Outcome, unit: Unit) -> None:
    halves, truth = Halves.of(unit.features, unit.is_test), unit.classes[unit.is_test]
    arms = [{"learner": learner.name, "enrichment": enrichment} for learner, enrichment in unit.arms]
    if unit.clusterer and not unit.stored:
        ks = unit.ks if unit.clusterer.size_parameter else [None]
        try:
            outcome.clusterings = [cluster(unit.clusterer, halves, k, unit.seed_for(k)) for k in ks]
        except Exception as error:
            outcome.failures = [arm | _failure(unit.clusterer, error) for arm in arms]
            return
    lesson = Lesson(halves, unit.classes[~unit.is_test], unit.stored or outcome.clusterings, unit.seed_for())
    for arm, (learner, enrichment) in zip(arms, unit.arms, strict=True):
        try:
            predicted, k = lesson.predict(learner, enrichment)
        except Exception as error:
            outcome.failures.append(arm | _failure(learner, error))
        else:
            errors = {
                "error": np.mean(predicted != truth),
                "balanced_error": balanced_error(truth, predicted),
            }
            outcome.errors.append(arm | errors | {"chosen_k": k})


def _failure(entrant: Entrant, error: Exception) -> dict[str, str]:
    cause = " ".join(str(error).split())
    return {"message": f"the {entrant.role} {entrant.name} raised {type(error).__name__}: {cause}"}
