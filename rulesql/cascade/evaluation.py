"""Plan a run, compute what it lacks, and store it."""

import logging
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral

import duckdb
import numpy as np

from rulesql.cascade import results, schema, store
from rulesql.cascade.database import RunTables, require_writable
from rulesql.cascade.datasets import Dataset
from rulesql.cascade.enrichments import ENRICHMENTS
from rulesql.cascade.estimators import Estimators, entrants
from rulesql.cascade.folds import draw_halves
from rulesql.cascade.memory import REMEDY, affordable_workers
from rulesql.cascade.outside import OutsideLabels
from rulesql.cascade.planning import Grid, missing_tasks, with_labels
from rulesql.cascade.reading import PerDataset, Reading, name_sources, read_datasets
from rulesql.cascade.resuming import Stored, reconcile
from rulesql.cascade.ties import EQUAL_ROWS, EqualRows
from rulesql.cascade.units import Outcome, Task
from rulesql.cascade.workers import computing
from rulesql.errors import InputError, LimitError, counted, note, warn
from rulesql.options.checks import Names, as_list, check_choice, check_whole
from rulesql.runtime.limits import allowance, within_memory
from rulesql.runtime.progress import is_watched, progress
from rulesql.sources import Source
from rulesql.sources.columns import listed

MAX_K = 1_000
# The most finished work that a kill can lose. Storing it overlaps with the work that follows.
_UNSAVED_SECONDS = 0.5


def evaluate(
    con: duckdb.DuckDBPyConnection,
    datasets: Mapping[str, Source] | Sequence[Source] | Source,
    *,
    target: PerDataset[str],
    run: str = "default",
    clusterers: Estimators = ("random", "kmeans", "ssc"),
    learners: Estimators = ("c45",),
    enrichments: str | Iterable[str] = ("labels",),
    k: int | Iterable[int] = range(2, 11),
    seed: int | Iterable[int] = 0,
    categorical: PerDataset[Names] = None,
    exclude: PerDataset[Names] = None,
    id: PerDataset[str | None] = None,
    groups: PerDataset[str | None] = None,
    keep: PerDataset[Names] = None,
    equal_rows: EqualRows = "auto",
    n_jobs: int = -1,
) -> duckdb.DuckDBPyRelation:
    """Measure how much each clusterer helps each learner, by 5x2 cross-validation, and store every step.

    Only what the run lacks is computed, so the same call resumes a run that was stopped, and a call
    with more data sets, clusterers, learners or enrichments extends it. The options that name
    columns each take one value for all the data sets, or a dict by data set.

    Args:
        con: Where the `cascade_*` tables are kept, and where table names are looked up.
        datasets: A dict from a name to a table name, file path, relation or data frame; or a list of
            files and table names; or one source.
        target: The column that holds the class.
        run: The name that the results are stored under.
        clusterers: Among "random", "kmeans", "lac", "ssc" and "suse"; or a dict from a name to one of
            those, to any scikit-learn clusterer, or to a `Column`, `Sql` or `Labels`.
        learners: Among "c45", "boosted_c45", "dlg" and "svm"; or a dict, as for `clusterers`.
        enrichments: Among "labels", "centres" and "split".
        k: The numbers of clusters.
        seed: Fixes the folds, and every `random_state` that an estimator leaves as None. Several seeds
            make a run each, named "run/seed", and `cascade_seeds` has their spread.
        categorical: Columns that hold categories written as numbers.
        exclude: Columns that are neither used nor stored.
        id: A key column. It is no feature, and is stored so that labels join back to its rows.
        groups: A column, such as the patient, whose rows stay in one half. It is no feature.
        keep: Columns that are features although they look like row numbers or identifiers.
        equal_rows: "together" keeps equal rows in one half, and "independent" does not. "auto" does unless
            they repeat so often as to be common cases rather than copies.
        n_jobs: How many cores to use; -1 for all. The results do not depend on it.

    Returns:
        The run's rows of `cascade_summary`.

    Raises:
        InputError: An argument cannot be used, or the run exists with other data or settings.
        LimitError: A data set or `k` is past a stated limit, or the run would not fit in `memory_limit`.
        StorageError: The results cannot be written, or would touch a table that is not rulesql's.

    Warns:
        DataWarning: Rows or columns were left out, a clusterer found nothing, or an estimator failed.
    """
    ks = _checked_ks(k)
    ways = _checked_enrichments(enrichments)
    seeds = _seeds_by_run(run, seed)
    check_choice("equal_rows", equal_rows, EQUAL_ROWS)
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of cores, or -1 for all, not {n_jobs!r}")
    require_writable(con)
    all_clusterers = entrants("clusterer", clusterers, ks)
    all_learners = entrants("learner", learners)
    version = schema.stored_version(con)
    reading = Reading(
        target=target,
        id=id,
        groups=groups,
        categorical=categorical,
        exclude=exclude,
        keep=keep,
        equal_rows=equal_rows,
        outside={
            each.name: each.template for each in all_clusterers if isinstance(each.template, OutsideLabels)
        },
        held_back=_held_back(con, seeds) if version == schema.FORMAT_VERSION else {},
    )
    room = allowance(con)
    with within_memory(REMEDY):
        tables = read_datasets(con, name_sources(datasets), reading, room)
        grid = Grid(tables, all_clusterers, all_learners, ways, ks)
        n_workers = affordable_workers(room, n_jobs, tables, grid.entrants, ways, ks)
        for dataset in tables:
            _warn_of_labels_that_are_the_classes(dataset)
        for name, its_seed in seeds.items():
            _evaluate_run(con, name, its_seed, grid, version, n_workers)
            version = schema.FORMAT_VERSION
    return results.summary_of(con, list(seeds))


def _evaluate_run(
    con: duckdb.DuckDBPyConnection, run: str, seed: int, grid: Grid, version: int | None, n_jobs: int
) -> None:
    # joblib asks for the next task, and so for its stored labels, from a thread of its own.
    with RunTables(con, run) as tables, RunTables(con, run) as reader:
        stored = Stored()
        if version is not None:
            with tables.transaction():
                tables.bring_up_to_date(version)
                schema.create(tables.cursor)
                stored = reconcile(tables, seed, grid.ks, grid.entrants, grid.datasets)
        new = [dataset for dataset in grid.datasets if dataset.name not in stored.halves]
        new_halves = {dataset.name: draw_halves(dataset.classes, dataset.ties, seed) for dataset in new}
        tasks = missing_tasks(grid, seed, stored.halves | new_halves, stored)
        if tasks:
            share_a_process = all(unit.is_all_ours for task in tasks for unit in task.units)
            with computing(
                with_labels(tasks, grid, reader), len(tasks), n_jobs, threads=share_a_process
            ) as done:
                with tables.transaction():  # while the workers begin
                    if version is None:
                        schema.create(tables.cursor)
                    if not stored.has_run:
                        store.add_run(tables, seed, grid.ks)
                    store.set_status(tables, "running")
                    store.add_entrants(
                        tables,
                        [each for each in grid.entrants if (each.role, each.name) not in stored.entrants],
                    )
                    store.add_datasets(tables, new, list(new_halves.values()))
                _store_as_they_come(tables, done, grid, total=sum(task.size for task in tasks))
        failures = sorted(set(tables.select("dataset, message", "cascade_failures")))
        with tables.transaction():
            store.set_status(tables, "partial" if failures else "complete")
        _say_what_was_reused(run, grid, tasks)
        _warn_of_trivial_clusterers(tables, grid)
    if failures:
        names = list(dict.fromkeys(name for name, _ in failures))
        warn(f"on {names[0]}, {failures[0][1]}; cascade_failures lists all failures ({', '.join(names)})")


def _store_as_they_come(tables: RunTables, done: Iterator[list[Outcome]], grid: Grid, total: int) -> None:
    row_ids = {dataset.name: dataset.row_ids for dataset in grid.datasets}
    cells = {dataset.name: dataset.features.values.size for dataset in grid.datasets}
    unsaved: list[Outcome] = []

    def save() -> None:
        batch = unsaved.copy()
        unsaved.clear()
        with tables.transaction():
            store.add_outcomes(tables, batch, row_ids)

    finished = 0
    with progress("Evaluating") as show:
        try:
            for outcomes in done:
                unsaved += outcomes
                if sum(each.seconds for each in unsaved) > _UNSAVED_SECONDS:
                    save()
                for each in outcomes:
                    finished += cells[each.key.dataset] * (len(each.scores) + len(each.failures))
                show(finished / total)
        finally:
            if unsaved:
                save()


def _held_back(con: duckdb.DuckDBPyConnection, runs: Iterable[str]) -> dict[str, list[str]]:
    """The columns of labels, which stay out of the features in a call that does not name them again."""
    held_back = {}
    for run in runs:
        for name, columns in (
            results.rows_of(con, "cascade_datasets", run).select("dataset, held_back").fetchall()
        ):
            held_back[name] = columns or []
    return held_back


def _say_what_was_reused(run: str, grid: Grid, tasks: Sequence[Task]) -> None:
    units = [unit for task in tasks for unit in task.units]
    n_computed = sum(len(unit.arms) for unit in units)
    n_reused = grid.n_errors - n_computed
    message = f"The run {run!r} reused {n_reused:,} of {grid.n_errors:,} results, and computed {n_computed:,}"
    if n_relearnt := sum(len(unit.arms) for unit in units if unit.is_stored):
        message += f", {n_relearnt:,} of them from stored labels"
    note(f"{message}.")
    if n_reused and is_watched() and not logging.getLogger("rulesql").isEnabledFor(logging.INFO):
        print(f"{message}.", file=sys.stderr)


def _warn_of_trivial_clusterers(tables: RunTables, grid: Grid) -> None:
    is_trivial: dict[tuple[str, str, int, int], bool] = {}
    for *fold, flag in tables.select(
        "clusterer, dataset, repetition, test_half, is_trivial", "cascade_clusterings"
    ):
        is_trivial[tuple(fold)] = is_trivial.get(tuple(fold), True) and flag
    for clusterer in grid.clusterers:
        names = [fold[1] for fold, flag in is_trivial.items() if flag and fold[0] == clusterer.name]
        if names:
            warn(
                f"the clusterer {clusterer.name!r} found nothing in {counted(len(names), 'fold')} of "
                f"{listed(sorted(set(names)))}: only noise, one cluster, or each row alone; see trivial_folds"
            )


def _warn_of_labels_that_are_the_classes(dataset: Dataset) -> None:
    for clusterer, by_fold in dataset.given.items():
        for given in by_fold[0, 0].values():
            n_labels = len(np.unique(given.labels))
            n_pairs = len(
                np.unique(given.labels.astype(np.int64) * len(dataset.class_names) + dataset.classes)
            )
            if n_pairs == n_labels == len(dataset.class_names):
                warn(
                    f"{dataset.name}: the labels of {clusterer!r} are the classes under other names; "
                    f"if they were made from {dataset.roles.target!r}, their gain means nothing"
                )


def _seeds_by_run(run: str, seed: int | Iterable[int]) -> dict[str, int]:
    if not isinstance(run, str) or not run:
        raise InputError(f"run must be a name, not {run!r}")
    seeds = as_list(seed) or [seed]
    for each in seeds:
        check_whole("seed", each, 0, 2**63 - 1)
    if isinstance(seed, Iterable):
        return {f"{run}/{each}": int(each) for each in seeds}
    return {run: int(seed)}


def _checked_ks(k: int | Iterable[int]) -> list[int]:
    ks = set()
    for each in k if isinstance(k, Iterable) else [k]:
        if not isinstance(each, int | np.integer) or each < 1:
            raise InputError(f"k must hold whole numbers of clusters, 1 or more, not {each!r}")
        if each > MAX_K:
            raise LimitError(f"k is limited to {MAX_K:,} clusters; ask for fewer than {each:,}")
        ks.add(int(each))
    if not ks:
        raise InputError("k is empty; give at least one number of clusters, such as range(2, 11)")
    return sorted(ks)


def _checked_enrichments(enrichments: str | Iterable[str]) -> list[str]:
    names = list(dict.fromkeys(as_list(enrichments)))
    if not names or any(name not in ENRICHMENTS for name in names):
        raise InputError(f"enrichments: choose from {', '.join(ENRICHMENTS)}; got {names}")
    return names
