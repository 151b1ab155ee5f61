"""Mining in DuckDB, by tables that can spill to disk."""

import json
from collections.abc import Iterator, Sequence

import duckdb

from rulesql.functions.counting import compared_exactly, without_collation
from rulesql.runtime.sqltext import literal
from rulesql.warehouse.engines.base import Column, Engine, Name, Rows


class DuckDB(Engine[duckdb.DuckDBPyConnection]):
    dialect = "duckdb"
    sort = "list_sort({}, 'asc')"
    errors = duckdb.Error

    def run(self, statement: str, values: Sequence[str] | None = None) -> Rows:
        return self.con.execute(statement, values).fetchall()

    def columns(self, table: Name) -> dict[str, Column] | None:
        try:  # table() runs nothing, so a miss leaves the user's transaction alive
            relation = self.con.table(self.quote(*table))
        except (duckdb.CatalogException, duckdb.BinderException, duckdb.IOException):
            return None
        columns = {}
        for name, kind in zip(relation.columns, relation.types, strict=True):
            value = f"{self.quote(name)}::varchar" if kind.id == "enum" else self.quote(name)
            columns[name] = Column(compared_exactly(value), is_list=kind.id in ("list", "array"))
        return columns

    def unseen_column(self, name: str) -> Column:
        return Column(compared_exactly(self.quote(name)))

    def uncollated(self, value: str) -> str:
        return without_collation(value)

    def located(self, into: Name) -> Name:
        [(catalog, schema)] = self.run("select current_database(), current_schema()")
        if len(into) == 1:
            return (catalog, schema, *into)
        if len(into) == 2:
            schemas = self.run("select database_name, schema_name from duckdb_schemas()")
            qualifier = into[0].lower()
            if any(database == catalog and name.lower() == qualifier for database, name in schemas):
                return (catalog, *into)
        return into

    def reads(self, source: Name, table: Name) -> bool:
        names = self.run("select table_name from duckdb_tables()")
        if table[-1].lower() not in {name.lower() for (name,) in names}:
            return False  # it is a view, which CREATE OR REPLACE TABLE refuses
        return not self._scanned(source).isdisjoint(self._scanned(table))

    def replacing(self, into: Name, query: str, spare: str) -> list[str]:
        return [f"create or replace table {self.quote(*into)} as\n{query}"]

    def _scanned(self, table: Name) -> set[str]:
        """The tables in the plan before it is optimised, which would drop a scan that gives no rows."""
        [(setting,)] = self.run("select current_setting('explain_output')")
        self.run("set explain_output = 'all'")
        try:
            plans = dict(self.con.execute(f"explain (format json) from {self.quote(*table)}").fetchall())
        finally:
            self.run(f"set explain_output = {literal(setting)}")
        return set(_tables_in(json.loads(plans["logical_plan"])))


def _tables_in(operators: list[dict]) -> Iterator[str]:
    for operator in operators:
        if "Table" in operator["extra_info"]:
            yield operator["extra_info"]["Table"]
        yield from _tables_in(operator["children"])
