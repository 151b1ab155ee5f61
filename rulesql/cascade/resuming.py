"""Compare a call with the run stored under its name: what there is to reuse, and what contradicts it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rulesql.cascade import schema, store
from rulesql.cascade.database import RunTables
from rulesql.cascade.datasets import Dataset
from rulesql.cascade.definitions import describe
from rulesql.cascade.drop import drop_entrant
from rulesql.cascade.estimators import Entrant
from rulesql.cascade.folds import FOLDS
from rulesql.cascade.units import Key
from rulesql.errors import InputError, warn

OLD_PROTOCOL = (
    "was begun under protocol 1, which split equal rows, kept row numbers and lone classes, and lent a "
    "classifier to clusterers without predict, so its results may flatter"
)


@dataclass
class Stored:
    """What the run holds of the call."""

    has_run: bool = False
    entrants: set[tuple[str, str]] = field(default_factory=set)  # each role and name
    halves: dict[str, np.ndarray] = field(default_factory=dict)  # by data set
    clustered: set[Key] = field(default_factory=set)
    scored: set[tuple[str, int, int, str, str, str]] = field(default_factory=set)


def reconcile(
    tables: RunTables, seed: int, ks: list[int], entrants: Sequence[Entrant], datasets: Sequence[Dataset]
) -> Stored:
    """Inside a transaction, find what can be reused.

    Raises:
        InputError: Something differs from what is stored under the same name.
    """
    settings = tables.select("seed, k, protocol", "cascade_runs")
    if not settings:
        return Stored()
    [(its_seed, its_ks, protocol)] = settings
    if its_seed != seed:
        raise _contradiction(tables, f"seed = {its_seed}, not {seed}")
    if its_ks != ks:
        raise _contradiction(tables, f"k = {its_ks}, not {ks}")
    names = _stored_datasets(tables, datasets)
    stored = Stored(
        has_run=True,
        entrants=_stored_entrants(tables, entrants),
        halves={name: store.stored_halves(tables, name) for name in names},
        clustered=store.clustered_units(tables),
        scored=store.scored_arms(tables),
    )
    for dataset in datasets:
        _check_given_labels(tables, dataset, stored)
    if protocol != schema.PROTOCOL:
        warn(
            f"the run {tables.run!r} {OLD_PROTOCOL}; what is added to it follows protocol {schema.PROTOCOL}, "
            "on its old folds, so use another run for results to publish"
        )
    return stored


def _stored_datasets(tables: RunTables, datasets: Sequence[Dataset]) -> list[str]:
    rows = tables.select("dataset, fingerprint, n_groups, protocol", "cascade_datasets")
    stored = {name: facts for name, *facts in rows}
    known = [dataset for dataset in datasets if dataset.name in stored]
    for dataset in known:
        fingerprint, n_groups, protocol = stored[dataset.name]
        if fingerprint != dataset.fingerprint:
            difference = f"other rows, columns, groups or order of rows in the data set {dataset.name!r}"
            if protocol != schema.PROTOCOL:
                difference += ", under protocol 1, which kept row numbers and lone classes"
            raise _contradiction(tables, difference)
        if n_groups not in (None, dataset.n_groups):
            raise _contradiction(tables, f"another equal_rows for the data set {dataset.name!r}")
    return [dataset.name for dataset in known]


def _stored_entrants(tables: RunTables, entrants: Sequence[Entrant]) -> set[tuple[str, str]]:
    rows = tables.select("role, name, definition, code_hash, labelling", "cascade_estimators")
    stored = {(role, name): facts for role, name, *facts in rows}
    for entrant in entrants:
        role, name = entrant.role, entrant.name
        if (role, name) not in stored:
            continue
        definition, code_hash, labelling = stored[role, name]
        # Format 1 wrote the number of clusters as it was given, and no hash.
        if definition not in (entrant.definition, _definition_in_format_1(entrant)):
            raise _contradiction(
                tables, f"the {role} {name!r} as {definition}, not {entrant.definition}", entrant
            )
        if labelling is None and entrant.labelling == "both halves":
            difference = (
                f"protocol 1, in which {name!r} gave a test row the label of its nearest training row"
            )
            raise _contradiction(tables, difference, entrant)
        if code_hash not in (None, entrant.code_hash):
            if _is_finished(tables, entrant):
                raise _contradiction(tables, f"other code in the {role} {name!r}, or another Python", entrant)
            warn(f"the {role} {name!r} was edited after it failed or was stopped, so it starts afresh")
            drop_entrant(tables, role, name)
            del stored[role, name]
    return set(stored)


def _definition_in_format_1(entrant: Entrant) -> str:
    return entrant.definition if entrant.labelling == "given" else describe(entrant.template)


def _is_finished(tables: RunTables, entrant: Entrant) -> bool:
    """Whether it has results that are whole. Those are never replaced unasked, as their code may be gone."""
    its_rows = {entrant.role: entrant.name}
    messages = tables.select("message", "cascade_failures", **its_rows)
    if any(message.startswith(f"the {entrant.role} {entrant.name} raised") for (message,) in messages):
        return False
    n_folds = Counter(tables.select("dataset, learner, enrichment, clusterer", "cascade_errors", **its_rows))
    if tables.select("status", "cascade_runs") == [("running",)]:
        return set(n_folds.values()) == {len(FOLDS)}
    return bool(n_folds)


def _check_given_labels(tables: RunTables, dataset: Dataset, stored: Stored) -> None:
    for clusterer, by_fold in dataset.given.items():
        for (repetition, test_half), by_k in by_fold.items():
            key = Key(dataset.name, repetition, test_half, clusterer)
            if key not in stored.clustered:
                continue
            is_test = stored.halves[dataset.name][repetition] == test_half
            old = store.stored_clusterings(tables, key, is_test)
            is_same = {each.k for each in old} == set(by_k) and all(
                np.array_equal(each.train, by_k[each.k].labels[~is_test])
                and np.array_equal(each.test, by_k[each.k].labels[is_test])
                for each in old
            )
            if not is_same:
                raise InputError(
                    f"the run {tables.run!r} was made with other labels for {clusterer!r} on "
                    f"{dataset.name!r}; remove them with {_drop_call(tables, 'clusterer', clusterer)}, "
                    "or give this run another name"
                )


def _contradiction(tables: RunTables, difference: str, entrant: Entrant | None = None) -> InputError:
    remedy = "give this run another name"
    if entrant:
        remedy = f"remove its results with {_drop_call(tables, entrant.role, entrant.name)}, or {remedy}"
    return InputError(f"the run {tables.run!r} was made with {difference}; {remedy}")


def _drop_call(tables: RunTables, role: str, name: str) -> str:
    return f"cascade.drop(con, {tables.run!r}, {role}={name!r})"
