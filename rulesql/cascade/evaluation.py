"""Plan a run, compute what it lacks, and store it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import product
from numbers import Integral

import duckdb
import numpy as np

from rulesql.cascade import schema
from rulesql.cascade.datasets import Dataset, Names, PerDataset, name_sources, read_datasets
from rulesql.cascade.enrichments import ENRICHMENTS
from rulesql.cascade.estimators import ALONE, Entrant, Estimators, entrants
from rulesql.cascade.folds import REPETITIONS
from rulesql.cascade.results import summary
from rulesql.cascade.store import Store
from rulesql.cascade.units import Key, Outcome, Unit
from rulesql.cascade.workers import compute_all
from rulesql.errors import InputError, LimitError, warn
from rulesql.runtime.progress import progress
from rulesql.sources import Source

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
    seed: int = 0,
    categorical: PerDataset[Names] = None,
    exclude: PerDataset[Names] = None,
    id: PerDataset[str | None] = None,
    n_jobs: int = -1,
) -> duckdb.DuckDBPyRelation:
    """Measure how much each clusterer helps each learner, by 5x2 cross-validation, and store every step.

    Only what the run lacks is computed, so the same call resumes a run that was stopped, and a call
    with more data sets, clusterers, learners or enrichments extends it. `target`, `categorical`,
    `exclude` and `id` each take one value for all the data sets, or a dict by data set.

    Args:
        con: Where the `cascade_*` tables are kept, and where table names are looked up.
        datasets: A dict from a name to a table name, file path, relation or data frame; or a list of
            files and table names; or one source.
        target: The column that holds the class.
        run: The name that the results are stored under.
        clusterers: Among "random", "kmeans", "lac", "ssc" and "suse"; or a dict from a name to one of
            those or to any scikit-learn clusterer.
        learners: Among "c45", "boosted_c45", "dlg" and "svm"; or a dict, as for `clusterers`.
        enrichments: Among "labels", "centres" and "split".
        k: The numbers of clusters.
        seed: Fixes the folds, and every `random_state` that an estimator leaves as None.
        categorical: Columns that hold categories written as numbers.
        exclude: Columns that are neither used nor stored.
        id: A key column. It is no feature, and is stored so that labels join back to its rows.
        n_jobs: How many cores to use; -1 for all. The results do not depend on it.

    Returns:
        The run's rows of `cascade_summary`.

    Raises:
        InputError: An argument cannot be used, or the run exists with other data or settings.
        LimitError: A data set or `k` is past a stated limit.
        StorageError: The results cannot be written, or would touch a table that is not rulesql's.

    Warns:
        DataWarning: An estimator failed somewhere. `cascade_failures` holds the messages.
    """
    ks, enrichments = _checked_ks(k), _checked_enrichments(enrichments)
    _check_call(con, run, seed, n_jobs)
    all_clusterers, all_learners = entrants("clusterer", clusterers), entrants("learner", learners)
    schema.check(con)
    tables = read_datasets(con, name_sources(datasets), target, categorical, exclude, id)
    with closing(Store(con, run)) as store:
        store.begin(int(seed), ks, all_clusterers + all_learners, tables)
        units = list(_missing_units(store, tables, all_clusterers, all_learners, enrichments, ks, int(seed)))
        if units:
            store.set_status("running")
            _compute_and_save(store, units, n_jobs)
        failures = store.failures()
        store.set_status("partial" if failures else "complete")
    if failures:
        names = list(dict.fromkeys(name for name, _ in failures))
        message = f"on {names[0]}, {failures[0][1]}; cascade_failures lists all failures ({', '.join(names)})"
        warn(message)
    return summary(con, run)


def _missing_units(
    store: Store,
    datasets: list[Dataset],
    clusterers: list[Entrant],
    learners: list[Entrant],
    enrichments: list[str],
    ks: list[int],
    seed: int,
) -> Iterator[Unit]:
    scored = store.scored()
    for dataset in datasets:
        halves = store.halves(dataset.name)
        for repetition, test_half in product(range(REPETITIONS), (0, 1)):
            is_test = halves[repetition] == test_half
            for clusterer in (None, *clusterers):
                key = Key(dataset.name, repetition, test_half, clusterer.name if clusterer else ALONE)
                wanted = product(learners, enrichments if clusterer else [ALONE])
                if arms := [
                    (learner, how) for learner, how in wanted if (*key, learner.name, how) not in scored
                ]:
                    yield Unit(key, dataset.features, dataset.classes, is_test, clusterer, ks, arms, seed)


def _compute_and_save(store: Store, units: list[Unit], n_jobs: int) -> None:
    clustered = store.clustered()
    loaded = (
        replace(unit, stored=store.clusterings(unit.key, unit.is_test)) if unit.key in clustered else unit
        for unit in units
    )
    cells = {unit.key: unit.features.values.size for unit in units}
    done, total = 0, sum(cells.values())
    unsaved: list[Outcome] = []
    outcomes = compute_all(loaded, len(units), n_jobs, threads=all(unit.is_all_ours for unit in units))
    with progress("Evaluating") as show, closing(outcomes):
        try:
            for outcome in outcomes:
                unsaved.append(outcome)
                if sum(each.seconds for each in unsaved) > _UNSAVED_SECONDS:
                    batch, unsaved = unsaved, []
                    store.save(batch)
                done += cells[outcome.key]
                show(done / total)
        finally:
            if unsaved:
                store.save(unsaved)


def _check_call(con: duckdb.DuckDBPyConnection, run: str, seed: int, n_jobs: int) -> None:
    if not isinstance(con, duckdb.DuckDBPyConnection):
        raise InputError(
            "the first argument must be a DuckDB connection, such as duckdb.connect('results.duckdb')"
        )
    if not isinstance(run, str) or not run:
        raise InputError(f"run must be a name, not {run!r}")
    if not isinstance(seed, Integral) or not 0 <= seed < 2**63:
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}")
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of cores, or -1 for all, not {n_jobs!r}")
    # Outside a transaction, each statement has an id of its own.
    if con.sql("select txid_current()").fetchall() == con.sql("select txid_current()").fetchall():
        raise InputError("a cascade run commits as it goes; commit or roll back the open transaction first")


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
    names = list(dict.fromkeys([enrichments] if isinstance(enrichments, str) else enrichments))
    if not names or any(name not in ENRICHMENTS for name in names):
        raise InputError(f"enrichments: choose from {', '.join(ENRICHMENTS)}; got {names}")
    return names
