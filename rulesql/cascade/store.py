"""Write one run to the tables, in transactions that each leave it fit to resume."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import sklearn

from rulesql import __version__
from rulesql.cascade import schema
from rulesql.cascade.clustering import Clustering
from rulesql.cascade.datasets import Dataset
from rulesql.cascade.estimators import Entrant
from rulesql.cascade.folds import REPETITIONS, draw_halves
from rulesql.cascade.units import Key, Outcome
from rulesql.errors import InputError, StorageError, first_line
from rulesql.runtime.sqltext import identifier

_UNIT = "run = $1 and dataset = $2 and repetition = $3 and test_half = $4 and clusterer = $5"


class Store:
    """A run in the current schema of a connection, reached through cursors of its own."""

    def __init__(self, con: duckdb.DuckDBPyConnection, run: str) -> None:
        self._run = run
        self._row_ids: dict[str, np.ndarray] = {}
        [place] = con.sql("select current_database(), current_schema()").fetchall()
        # joblib asks for the next unit, and so for its stored labels, from a thread of its own.
        self._writer, self._reader = con.cursor(), con.cursor()
        for cursor in (self._writer, self._reader):
            cursor.execute(f"use {identifier(*place)}")

    def close(self) -> None:
        self._writer.close()
        self._reader.close()

    def begin(
        self, seed: int, ks: list[int], entrants: Sequence[Entrant], datasets: Sequence[Dataset]
    ) -> None:
        """Record what is new in the run, or refuse it all if anything contradicts what is stored."""
        with self._transaction():
            schema.create(self._writer)
            settings = self._select("seed, k", "cascade_runs")
            for name, stored, given in (
                zip(("seed", "k"), *settings, (seed, ks), strict=True) if settings else ()
            ):
                self._require_same(stored, given, f"{name} = {stored}, not {given}")
            if not settings:
                versions = {"rulesql_version": __version__, "sklearn_version": sklearn.__version__}
                new = {"seed": seed, "k": ks, "format_version": schema.FORMAT_VERSION, "started_at": _now()}
                self._insert("cascade_runs", [new | versions])

            definitions = {
                row[:2]: row[2] for row in self._select("role, name, definition", "cascade_estimators")
            }
            for entrant in entrants:
                role, name, given = entrant.role, entrant.name, entrant.definition
                stored = definitions.get((role, name), given)
                self._require_same(stored, given, f"the {role} {name!r} as {stored}, not {given}")
            new_entrants = [
                entrant for entrant in entrants if (entrant.role, entrant.name) not in definitions
            ]
            rows = [
                {"role": each.role, "name": each.name, "definition": each.definition} for each in new_entrants
            ]
            self._insert("cascade_estimators", rows)

            fingerprints = dict(self._select("dataset, fingerprint", "cascade_datasets"))
            for dataset in datasets:
                stored = fingerprints.get(dataset.name, dataset.fingerprint)
                other = f"other rows, columns or order of rows in the data set {dataset.name!r}"
                self._require_same(stored, dataset.fingerprint, other)
                self._row_ids[dataset.name] = dataset.row_ids
            self._add_datasets([dataset for dataset in datasets if dataset.name not in fingerprints], seed)

    def halves(self, dataset: str) -> np.ndarray:
        """Each row's half, with a row of the result per repetition."""
        query = "select half from cascade_folds where run = ? and dataset = ? order by repetition, row_id"
        return self._writer.execute(query, [self._run, dataset]).fetchnumpy()["half"].reshape(REPETITIONS, -1)

    def scored(self) -> set[tuple]:
        """The key, learner and enrichment of every stored error."""
        return set(self._select(f"{', '.join(Key._fields)}, learner, enrichment", "cascade_errors"))

    def clustered(self) -> set[tuple]:
        """The keys of the units whose labels are stored."""
        return set(self._select(f"distinct {', '.join(Key._fields)}", "cascade_labels"))

    def clusterings(self, key: Key, is_test: np.ndarray) -> list[Clustering]:
        """The stored clusterings of a unit."""
        lists = "select k, list({} order by {}) from {} where " + _UNIT + " group by k order by k"
        unit = [self._run, *key]
        weights = dict(
            self._reader.execute(lists.format("weights", "label", "cascade_weights"), unit).fetchall()
        )
        found = []
        for k, stored in self._reader.execute(
            lists.format("label", "row_id", "cascade_labels"), unit
        ).fetchall():
            labels = np.array(stored, np.int32)
            found.append(
                Clustering(k, labels[~is_test], labels[is_test], np.array(weights[k]) if weights else None)
            )
        return found

    def save(self, outcomes: Sequence[Outcome]) -> None:
        """Commit finished units together. An earlier failure gives way to the new attempt."""
        labels, weights, errors, failures = [], [], [], []
        for outcome in outcomes:
            key = outcome.key._asdict()
            errors += [key | row for row in outcome.errors]
            failures += [key | row for row in outcome.failures]
            for k, train, test, its_weights in outcome.clusterings:
                merged = np.empty(len(outcome.is_test), np.int32)
                merged[~outcome.is_test], merged[outcome.is_test] = train, test
                labels.append(key | {"k": k, "row_id": self._row_ids[outcome.key.dataset], "label": merged})
                if its_weights is not None:
                    weights += [
                        key | {"k": k, "label": c, "weights": row} for c, row in enumerate(its_weights)
                    ]
        with self._transaction():
            self._forget_failures(errors + failures)
            self._insert("cascade_labels", labels, unnested=("row_id", "label"))
            self._insert("cascade_weights", weights)
            self._insert("cascade_errors", errors)
            self._insert("cascade_failures", failures)

    def set_status(self, status: str) -> None:
        with self._transaction():
            self._writer.execute(
                "update cascade_runs set status = $2, finished_at = if($2 = 'running', null, $3::timestamp) "
                "where run = $1 and status is distinct from $2",
                [self._run, status, _now()],
            )

    def failures(self) -> list[tuple[str, str]]:
        """The data set and message of each kind of failure."""
        return sorted(self._select("distinct dataset, message", "cascade_failures"))

    def _add_datasets(self, datasets: Sequence[Dataset], seed: int) -> None:
        sizes, folds = [], []
        columns: list[dict[str, Any]] = []
        for dataset in datasets:
            key, values, layout = {"dataset": dataset.name}, dataset.features.values, dataset.features.columns
            size = {
                "n_rows": len(values),
                "n_columns": values.shape[1],
                "n_classes": len(dataset.class_names),
            }
            sizes.append(
                key | size | {"target": dataset.target, "id": dataset.id, "fingerprint": dataset.fingerprint}
            )
            for ordinal, (name, categories) in enumerate(
                zip(layout.names, layout.categories, strict=True), 1
            ):
                columns.append(key | {"ordinal": ordinal, "name": name, "categories": categories})
            for repetition, half in enumerate(draw_halves(dataset.classes, seed)):
                folds.append(key | {"repetition": repetition, "row_id": dataset.row_ids, "half": half})
            rows = {
                "dataset": pa.repeat(dataset.name, len(values)),
                "row_id": dataset.row_ids,
                "id": dataset.ids or pa.nulls(len(values)),
                "class": pa.array(dataset.class_names).take(dataset.classes),
                "features": pa.FixedSizeListArray.from_arrays(
                    pa.array(values.ravel(), from_pandas=True), values.shape[1]
                ),
            }
            self._insert("cascade_rows", pa.table(rows))
        self._insert("cascade_datasets", sizes)
        self._insert("cascade_columns", columns)
        self._insert("cascade_folds", folds, unnested=("row_id", "half"))

    def _forget_failures(self, attempts: list[dict[str, Any]]) -> None:
        names = [*Key._fields, "learner", "enrichment"]
        failed = set(self._select(", ".join(names), "cascade_failures"))
        for attempt in failed & {tuple(row[name] for name in names) for row in attempts}:
            query = f"delete from cascade_failures where {_UNIT} and learner = $6 and enrichment = $7"
            self._writer.execute(query, [self._run, *attempt])

    def _require_same(self, stored: object, given: object, difference: str) -> None:
        if stored != given:
            raise InputError(f"the run {self._run!r} was made with {difference}; give this run another name")

    def _select(self, columns: str, table: str) -> list[Any]:
        return self._writer.execute(f"select {columns} from {table} where run = ?", [self._run]).fetchall()

    def _insert(
        self, table: str, rows: list[dict[str, Any]] | pa.Table, unnested: Sequence[str] = ()
    ) -> None:
        """Insert rows by column name. The `unnested` columns hold arrays, and give a row per element."""
        if not len(rows):
            return
        new = pa.Table.from_pylist(rows) if isinstance(rows, list) else rows
        columns = ", ".join(
            f"unnest({name}) as {name}" if name in unnested else name for name in new.column_names
        )
        self._writer.register("rulesql_new", new)
        self._writer.execute(
            f"insert into {table} by name select ? as run, {columns} from rulesql_new", [self._run]
        )
        self._writer.unregister("rulesql_new")

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            self._writer.begin()
            yield
            self._writer.commit()
        except BaseException as error:
            with suppress(duckdb.Error):  # a failed commit has rolled back already
                self._writer.rollback()
            if not isinstance(error, duckdb.Error) or isinstance(error, duckdb.InterruptException):
                raise
            raise StorageError(
                f"cannot write the run {self._run!r} ({first_line(error)}); what was stored is intact, "
                "so make the database writable or free some space, and run it again to resume"
            ) from error


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
