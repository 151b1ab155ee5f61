"""The usual indices of a clustering, beside its gain: agreement with the classes, and compactness."""

import duckdb
import numpy as np

from rulesql.cascade import results, schema, store
from rulesql.cascade.database import Row, RunTables, require_writable
from rulesql.cascade.halves import Halves
from rulesql.cascade.memory import BYTES_TO_READ_A_CELL, REMEDY
from rulesql.cascade.units import Key
from rulesql.runtime.limits import allowance, within_memory
from rulesql.runtime.progress import progress

_SILHOUETTE_ROWS = 2_000  # its time and memory grow with their square


def indices(con: duckdb.DuckDBPyConnection, run: str | None = None) -> duckdb.DuckDBPyRelation:
    """Compute the adjusted Rand index, mutual information and silhouette of the stored clusterings.

    Each is scikit-learn's, on the test half. They are stored by fold and k in `cascade_fold_indices`,
    and only what is missing is computed.

    Args:
        con: The connection that holds the results.
        run: The run. It may be left out when there is only one.

    Returns:
        The run's rows of `cascade_indices`: each gain beside the means of the three indices.
    """
    require_writable(con)
    run = schema.find_run(con, run)
    version = schema.stored_version(con)
    with RunTables(con, run) as tables, within_memory(REMEDY), progress("Computing indices") as show:
        with tables.transaction():
            tables.bring_up_to_date(version)
        done = {Key(*row) for row in tables.select(", ".join(Key._fields), "cascade_fold_indices")}
        missing = sorted(store.clustered_units(tables) - done)
        for at, (name, n_cells) in enumerate(
            sizes := tables.select("dataset, n_rows * n_columns", "cascade_datasets")
        ):
            if keys := [key for key in missing if key.dataset == name]:
                allowance(con).require(n_cells * BYTES_TO_READ_A_CELL, REMEDY)
                rows = _indices_of_dataset(tables, name, keys)
                with tables.transaction():
                    tables.insert("cascade_fold_indices", rows)
            show((at + 1) / len(sizes))
    order = "learner asc, enrichment asc, dataset asc, clusterer asc"
    return results.rows_of(con, "cascade_indices", run).order(order)


def _indices_of_dataset(tables: RunTables, name: str, keys: list[Key]) -> list[Row]:
    """`keys` are in order of fold, so that the distances of a fold are computed once."""
    from sklearn import metrics

    features, stored = results.stored_dataset(tables.cursor, tables.run, name)
    classes = stored["class"].combine_chunks().dictionary_encode().indices.to_numpy()
    halves = store.stored_halves(tables, name)
    rows = []
    fold = None
    for key in keys:
        is_test = halves[key.repetition] == key.test_half
        if fold != (key.repetition, key.test_half):
            fold = (key.repetition, key.test_half)
            _, test = Halves.of(features, is_test).matrices
            sample = np.random.default_rng(0).permutation(len(test))[:_SILHOUETTE_ROWS]
            distances = metrics.pairwise_distances(test[sample])
        for clustering in store.stored_clusterings(tables, key, is_test):
            labels = clustering.test
            silhouette = None
            if 1 < len(np.unique(labels[sample])) < len(sample):
                silhouette = metrics.silhouette_score(distances, labels[sample], metric="precomputed")
            found = {
                "k": clustering.k,
                "adjusted_rand": metrics.adjusted_rand_score(classes[is_test], labels),
                "mutual_information": metrics.normalized_mutual_info_score(classes[is_test], labels),
                "silhouette": silhouette,
            }
            rows.append(key._asdict() | found)
    return rows
