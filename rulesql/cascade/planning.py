"""Turn what a run lacks into tasks for the workers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulesql.cascade import store
from rulesql.cascade.clustering import Clustering
from rulesql.cascade.database import RunTables
from rulesql.cascade.datasets import Dataset
from rulesql.cascade.estimators import ALONE, Entrant
from rulesql.cascade.folds import FOLDS
from rulesql.cascade.resuming import Stored
from rulesql.cascade.units import Arm, Key, Task, Unit

# Up to this size the units of a fold make one task, which prepares the fold once and ends within moments.
_SMALL_TASK = 1_000_000


@dataclass(frozen=True)
class Grid:
    """What a call asks for."""

    datasets: Sequence[Dataset]
    clusterers: Sequence[Entrant]
    learners: Sequence[Entrant]
    enrichments: Sequence[str]
    ks: list[int]

    @property
    def entrants(self) -> list[Entrant]:
        return [*self.clusterers, *self.learners]

    @property
    def n_errors(self) -> int:
        arms = len(self.learners) * (1 + len(self.clusterers) * len(self.enrichments))
        return len(self.datasets) * len(FOLDS) * arms


def missing_tasks(grid: Grid, seed: int, halves: dict[str, np.ndarray], stored: Stored) -> list[Task]:
    """The work that is left, the largest data set first so that the workers finish together."""
    tasks = []
    for dataset in sorted(grid.datasets, key=lambda each: -each.features.values.size):
        for repetition, test_half in FOLDS:
            units = list(_missing_units(grid, dataset.name, repetition, test_half, stored))
            is_test = halves[dataset.name][repetition] == test_half
            whole = Task(dataset.features, dataset.classes, dataset.ties, is_test, grid.ks, seed, units)
            is_quick = all(unit.is_all_ours and len(unit.arms) == 1 for unit in units)
            if units and is_quick and whole.size <= _SMALL_TASK:
                tasks.append(whole)
            else:
                tasks += [replace(whole, units=[unit]) for unit in units]
    return tasks


def _missing_units(
    grid: Grid, dataset: str, repetition: int, test_half: int, stored: Stored
) -> Iterator[Unit]:
    for clusterer in (None, *grid.clusterers):
        key = Key(dataset, repetition, test_half, clusterer.name if clusterer else ALONE)
        arms = [
            Arm(learner, enrichment)
            for learner in grid.learners
            for enrichment in (grid.enrichments if clusterer else [ALONE])
            if (*key, learner.name, enrichment) not in stored.scored
        ]
        if not arms:
            continue
        if key in stored.clustered:
            yield Unit(key, arms, is_stored=True)
        elif clusterer is None or clusterer.labelling == "given":
            yield Unit(key, arms)
        else:
            yield Unit(key, arms, clusterer)


def with_labels(tasks: Sequence[Task], grid: Grid, tables: RunTables) -> Iterator[Task]:
    """Add the labels that are stored or given, as each task's turn comes, so that few are in memory."""
    datasets = {dataset.name: dataset for dataset in grid.datasets}
    for task in tasks:
        units = []
        for unit in task.units:
            key, is_test = unit.key, task.is_test
            given = datasets[key.dataset].given.get(key.clusterer)
            if unit.is_stored:
                unit = unit._replace(clusterings=store.stored_clusterings(tables, key, is_test))
            elif given:
                clusterings = [
                    Clustering.of(k, labels[~is_test], labels[is_test], names=names)
                    for k, (labels, names) in given[key.repetition, key.test_half].items()
                ]
                unit = unit._replace(clusterings=clusterings)
            units.append(unit)
        yield replace(task, units=units)
