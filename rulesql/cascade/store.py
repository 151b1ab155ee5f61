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
_NO_LABEL = int(np.iinfo(np.int32).min)  # in the place of a row that was left out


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
    keys = keys.take(np.repeat(np.arange(len(outcomes)), counts))
    keys = keys.append_column("k", pa.array([each.k for each in clusterings], pa.int32()))
    columns = {
        "is_trivial": [each.is_trivial for each in clusterings],
        "seconds": np.repeat([each.clustering_seconds / len(each.clusterings) for each in outcomes], counts),
        "label_names": pa.array([each.names for each in clusterings], pa.list_(pa.string())),
        "labels": _lists(
            [_labels_by_row_id(each, row_ids[each.key.dataset]) for each in outcomes], _NO_LABEL
        ),
    }
    tables.insert("cascade_clusterings", _beside(keys, columns))

    weights = {at: each.weights for at, each in enumerate(clusterings) if each.weights is not None}
    if weights:
        sizes = [len(each) for each in weights.values()]
        columns = {
            "label": [label for size in sizes for label in range(size)],
            "weights": _lists(list(weights.values())),
        }
        tables.insert("cascade_weights", _beside(keys.take(np.repeat(list(weights), sizes)), columns))


def _labels_by_row_id(outcome: Outcome, row_ids: np.ndarray) -> np.ndarray:
    labels = np.full((len(outcome.clusterings), row_ids[-1] + 1), _NO_LABEL, np.int32)
    labels[:, row_ids[~outcome.is_test]] = [each.train for each in outcome.clusterings]
    labels[:, row_ids[outcome.is_test]] = [each.test for each in outcome.clusterings]
    return labels


def _lists(matrices: Sequence[np.ndarray], null: int | None = None) -> pa.Array:
    """A list for each row of each matrix."""
    lengths = np.repeat([each.shape[1] for each in matrices], [len(each) for each in matrices])
    values = np.concatenate(matrices, axis=None)
    is_null = values == null if null is not None and values.min() == null else None
    return pa.LargeListArray.from_arrays(np.append(0, lengths.cumsum()), pa.array(values, mask=is_null))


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
    rows = fetch(tables.query("k, label_names, labels", "cascade_clusterings", **key._asdict())).sort_by("k")
    clusterings = []
    for k, names, stored in zip(
        rows["k"].to_pylist(), rows["label_names"].to_pylist(), rows["labels"], strict=True
    ):
        labels = stored.values.drop_null().to_numpy()
        its_weights = np.array(weights[k]) if weights else None
        clusterings.append(Clustering.of(k, labels[~is_test], labels[is_test], its_weights, names))
    return clusterings


def scored_arms(tables: RunTables) -> set[tuple[str, int, int, str, str, str]]:
    """The key, learner and enrichment of every stored error."""
    return set(tables.select(f"{_KEY}, learner, enrichment", "cascade_errors"))


def clustered_units(tables: RunTables) -> set[Key]:
    """The units whose labels are stored."""
    return {Key(*row) for row in tables.select(_KEY, "cascade_clusterings")}


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
