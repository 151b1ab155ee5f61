"""Write data sets and outcomes as rows of the tables, and read back what a run needs to resume."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import sklearn

from rulesql import __version__
from rulesql.cascade import schema
from rulesql.cascade.clustering import Clustering
from rulesql.cascade.database import Row, RunTables
from rulesql.cascade.datasets import Dataset
from rulesql.cascade.estimators import Entrant
from rulesql.cascade.folds import REPETITIONS
from rulesql.cascade.units import Failure, Key, Outcome, Score
from rulesql.runtime.typed import fetch

_KEY = ", ".join(Key._fields)
_LABELS_IN_A_LIST = 128


def add_run(tables: RunTables, seed: int, ks: list[int]) -> None:
    row = {
        "seed": seed,
        "k": ks,
        "format_version": schema.FORMAT_VERSION,
        "protocol": schema.PROTOCOL,
        "rulesql_version": __version__,
        "sklearn_version": sklearn.__version__,
        "started_at": _now(),
    }
    tables.insert("cascade_runs", [row])


def set_status(tables: RunTables, status: str) -> None:
    if tables.select("status", "cascade_runs") != [(status,)]:
        tables.update(
            "cascade_runs", {"status": status, "finished_at": None if status == "running" else _now()}
        )


def add_entrants(tables: RunTables, entrants: Sequence[Entrant]) -> None:
    columns = ("role", "name", "definition", "code_hash", "labelling")
    rows = [{column: getattr(entrant, column) for column in columns} for entrant in entrants]
    tables.insert("cascade_estimators", rows)


def add_datasets(tables: RunTables, datasets: Sequence[Dataset], halves: Sequence[np.ndarray]) -> None:
    """Store the data sets, each with its rows' halves."""
    if not datasets:
        return
    columns = [
        {
            "dataset": dataset.name,
            "ordinal": j + 1,
            "name": name,
            "categories": dataset.features.columns.categories[j],
        }
        for dataset in datasets
        for j, name in enumerate(dataset.features.columns.names)
    ]
    tables.insert("cascade_datasets", [_description(dataset) for dataset in datasets])
    tables.insert("cascade_columns", columns)
    tables.insert("cascade_rows", pa.concat_tables(map(_rows, datasets)))
    tables.insert("cascade_folds", pa.concat_tables(map(_folds, datasets, halves)))


def _description(dataset: Dataset) -> Row:
    return {
        "dataset": dataset.name,
        "n_rows": len(dataset.features),
        "n_columns": len(dataset.features.columns.names),
        "n_classes": len(dataset.class_names),
        "target": dataset.roles.target,
        "id": dataset.roles.id,
        "fingerprint": dataset.fingerprint,
        "classes": dataset.class_names,
        "groups": dataset.roles.groups,
        "n_groups": dataset.n_groups,
        "held_back": dataset.roles.held_back,
        "protocol": schema.PROTOCOL,
    }


def _rows(dataset: Dataset) -> pa.Table:
    n_rows, n_columns = dataset.features.values.shape
    values = pa.array(dataset.features.values.ravel(), from_pandas=True)
    no_texts = pa.nulls(n_rows, pa.string())
    return pa.table(
        {
            "dataset": pa.repeat(dataset.name, n_rows),
            "row_id": dataset.row_ids,
            "id": dataset.ids or no_texts,
            "class": pa.array(dataset.class_names).take(dataset.classes),
            "features": pa.LargeListArray.from_arrays(np.arange(n_rows + 1) * n_columns, values),
            "group_name": dataset.group_names or no_texts,
        }
    )


def _folds(dataset: Dataset, halves: np.ndarray) -> pa.Table:
    return pa.table(
        {
            "dataset": pa.repeat(dataset.name, halves.size),
            "repetition": np.repeat(np.arange(REPETITIONS), len(dataset.row_ids)),
            "row_id": np.tile(dataset.row_ids, REPETITIONS),
            "half": halves.ravel(),
        }
    )


def add_outcomes(tables: RunTables, outcomes: Sequence[Outcome], row_ids: dict[str, np.ndarray]) -> None:
    """Store finished units. An earlier failure gives way to the new attempt."""
    errors, fits, failures = [], [], []
    failed = set(tables.select(f"{_KEY}, learner, enrichment", "cascade_failures"))
    for outcome in outcomes:
        key = outcome.key._asdict()
        attempts: list[Score | Failure] = [*outcome.scores, *outcome.failures]
        for attempt in attempts:
            if (*outcome.key, attempt.learner, attempt.enrichment) in failed:
                tables.delete(
                    "cascade_failures", **key, learner=attempt.learner, enrichment=attempt.enrichment
                )
        for score in outcome.scores:
            arm = key | {"learner": score.learner, "enrichment": score.enrichment}
            errors.append(
                arm
                | {"error": score.error, "balanced_error": score.balanced_error, "chosen_k": score.chosen_k}
            )
            by_class = [None if math.isnan(error) else error for error in score.class_errors.tolist()]
            fits.append(arm | {"seconds": score.seconds, "class_errors": by_class})
        failures += [key | failure._asdict() for failure in outcome.failures]
    clustered = [outcome for outcome in outcomes if outcome.clusterings]
    if clustered:
        _add_clusterings(tables, clustered, row_ids)
    tables.insert("cascade_errors", errors)
    tables.insert("cascade_fits", fits)
    tables.insert("cascade_failures", failures)


def _add_clusterings(tables: RunTables, outcomes: Sequence[Outcome], row_ids: dict[str, np.ndarray]) -> None:
    """Built by columns, since a dict for each row would take as long as many a clustering."""
    clusterings = [each for outcome in outcomes for each in outcome.clusterings]
    counts = [len(outcome.clusterings) for outcome in outcomes]
    keys = pa.Table.from_pylist([outcome.key._asdict() for outcome in outcomes])
    keys = _repeated(keys, counts).append_column("k", pa.array([each.k for each in clusterings], pa.int32()))
    columns = {
        "is_trivial": [each.is_trivial for each in clusterings],
        "seconds": np.repeat([each.clustering_seconds / len(each.clusterings) for each in outcomes], counts),
        "label_names": pa.array([each.names for each in clusterings], pa.list_(pa.string())),
    }
    tables.insert("cascade_clusterings", _beside(keys, columns))

    starts = {name: _list_starts(row_ids[name]) for name in {outcome.key.dataset for outcome in outcomes}}
    first_row_ids, lengths, labels = [], [], []
    for outcome in outcomes:
        its_starts = starts[outcome.key.dataset]
        first_row_ids += [row_ids[outcome.key.dataset][its_starts[:-1]]] * len(outcome.clusterings)
        lengths += [np.diff(its_starts)] * len(outcome.clusterings)
        labels.append(_labels_of_both_halves(outcome))
    columns = {
        "first_row_id": np.concatenate(first_row_ids),
        "labels": _lists(labels, np.concatenate(lengths)),
    }
    tables.insert("cascade_label_lists", _beside(_repeated(keys, [len(each) for each in lengths]), columns))

    weights = [each.weights for each in clusterings if each.weights is not None]
    if weights:
        widths = np.repeat([each.shape[1] for each in weights], [len(each) for each in weights])
        columns = {
            "label": [label for each in weights for label in range(len(each))],
            "weights": _lists(weights, widths),
        }
        n_rows = [0 if each.weights is None else len(each.weights) for each in clusterings]
        tables.insert("cascade_weights", _beside(_repeated(keys, n_rows), columns))


def _list_starts(row_ids: np.ndarray) -> np.ndarray:
    """Where each list of labels starts, and the last ends. A list holds rows that follow each other.

    >>> _list_starts(np.array([0, 1, 5, 6, 127, 128])).tolist()
    [0, 2, 4, 5, 6]
    """
    is_start = (np.diff(row_ids, prepend=-2) > 1) | (row_ids % _LABELS_IN_A_LIST == 0)
    return np.append(np.flatnonzero(is_start), len(row_ids))


def _labels_of_both_halves(outcome: Outcome) -> np.ndarray:
    labels = np.empty((len(outcome.clusterings), len(outcome.is_test)), np.int32)
    labels[:, ~outcome.is_test] = [each.train for each in outcome.clusterings]
    labels[:, outcome.is_test] = [each.test for each in outcome.clusterings]
    return labels


def _lists(arrays: Sequence[np.ndarray], lengths: np.ndarray) -> pa.Array:
    """All the values of `arrays`, cut into lists of these lengths."""
    return pa.LargeListArray.from_arrays(np.append(0, lengths.cumsum()), np.concatenate(arrays, axis=None))


def _repeated(table: pa.Table, counts: Sequence[int]) -> pa.Table:
    return table.take(np.repeat(np.arange(len(table)), counts))


def _beside(table: pa.Table, columns: Row) -> pa.Table:
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)


def stored_halves(tables: RunTables, dataset: str) -> np.ndarray:
    """Each row's half, with a row of the result per repetition."""
    rows = fetch(tables.query("repetition, row_id, half", "cascade_folds", dataset=dataset))
    ordered = rows.sort_by([("repetition", "ascending"), ("row_id", "ascending")])
    return ordered["half"].to_numpy().reshape(REPETITIONS, -1)


def stored_clusterings(tables: RunTables, key: Key, is_test: np.ndarray) -> list[Clustering]:
    """The clusterings of a unit, in order of k."""
    weights: dict[int, list[list[float]]] = {}
    for k, _, row in sorted(tables.select("k, label, weights", "cascade_weights", **key._asdict())):
        weights.setdefault(k, []).append(row)
    names = dict(tables.select("k, label_names", "cascade_clusterings", **key._asdict()))
    lists = fetch(tables.query("k, first_row_id, labels", "cascade_label_lists", **key._asdict()))
    lists = lists.sort_by([("k", "ascending"), ("first_row_id", "ascending")])
    by_k = lists["labels"].combine_chunks().flatten().to_numpy().reshape(len(names), -1)
    clusterings = []
    for k, labels in zip(lists["k"].unique().to_pylist(), by_k, strict=True):
        its_weights = np.array(weights[k]) if weights else None
        clusterings.append(Clustering.of(k, labels[~is_test], labels[is_test], its_weights, names[k]))
    return clusterings


def scored_arms(tables: RunTables) -> set[tuple[str, int, int, str, str, str]]:
    """The key, learner and enrichment of every stored error."""
    return set(tables.select(f"{_KEY}, learner, enrichment", "cascade_errors"))


def clustered_units(tables: RunTables) -> set[Key]:
    """The units whose labels are stored."""
    return {Key(*row) for row in tables.select(_KEY, "cascade_clusterings")}


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
