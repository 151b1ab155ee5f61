"""Mining in PostgreSQL, in one transaction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rulesql.errors import StorageError
from rulesql.runtime.sqltext import fill
from rulesql.warehouse.engines.base import Column, Engine, Name, Rows

if TYPE_CHECKING:
    import psycopg  # noqa: F401


class Postgres(Engine["psycopg.Connection"]):
    dialect = "postgres"
    sort = (
        "array(select each from unnest({}) as each order by case when pg_typeof(each) in "
        "('text', 'varchar', 'char') then cast(each as text) end collate \"C\", each)"
    )

    @property
    def errors(self) -> type[Exception]:
        import psycopg

        return psycopg.Error

    def run(self, statement: str, values: Sequence[object] | None = None) -> Rows:
        import psycopg

        # Our own kind of cursor, whatever rows and placeholders the connection is set to.
        with psycopg.Cursor(self.con, row_factory=psycopg.rows.tuple_row) as cursor:
            cursor.execute(statement.encode(self.con.info.encoding), values, prepare=False)
            return cursor.fetchall() if cursor.description else []

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Without JIT, which takes longer to compile a long formula than it saves."""
        with self.con.transaction():
            [(jit,)] = self.run("show jit")
            self.run("set local jit = off")
            yield
            self.run("select set_config('jit', %s, true)", [jit])  # the caller's transaction may go on

    def columns(self, table: Name) -> dict[str, Column] | None:
        columns = {}
        for name, _, is_loose, is_list in self.run(fill("warehouse/postgres/columns"), [self.quote(*table)]):
            exact = f'cast({self.quote(name)} as text) collate "default"' if is_loose else self.quote(name)
            columns[name] = Column(exact, is_list)
        return columns or None

    def located(self, into: Name) -> Name:
        [(schema,)] = self.run("select current_schema()")
        return (schema, *into) if len(into) == 1 and schema else into

    def reads(self, source: Name, table: Name) -> bool:
        read, calls_functions = self._reached(source, through_views=True)
        replaced, _ = self._reached(table, through_views=False)
        if not set(read).isdisjoint(replaced):
            return True
        if not calls_functions:
            return False
        # The catalog does not know what a function's body reads, so watch the source at work.
        scans = self._scans(replaced)
        self.run(f"select count(source.*) from {self.quote(*source)} as source")
        return self._scans(replaced) > scans

    def create_scratch(self, table: str, query: str) -> list[str]:
        # Autovacuum cannot see a temporary table, and without statistics the joins are planned blindly.
        return [*super().create_scratch(table, query), f"analyze {table}"]

    def replacing(self, into: Name, query: str, spare: str) -> list[str]:
        new = self.quote(*into[:-1], spare)
        return [
            f"create table {new} as\n{query}",
            f"drop table if exists {self.quote(*into)}",
            f"alter table {new} rename to {self.quote(into[-1])}",
        ]

    def replace(self, into: Name, query: str, spare: str) -> None:
        """A table that views read cannot be dropped, so it gets new rows in its old columns."""
        table = self.quote(*into)
        views = [name for (name,) in self.run(fill("warehouse/postgres/readers"), [table])]
        if not views:
            super().replace(into, query, spare)
            return
        self.run(f"create temporary table {spare} as\n{query}")
        if self._layout(spare) != self._layout(table):
            raise StorageError(
                f"the new rules have other columns than {'.'.join(into)}, which is read by "
                f"{', '.join(views)}; keep the same measures and by, or drop the views first"
            )
        self.run(f"delete from {table}")
        self.run(f"insert into {table} select * from {spare}")
        self.run(f"drop table {spare}")

    def _layout(self, table: str) -> list[tuple[str, str]]:
        return [(name, kind) for name, kind, _, _ in self.run(fill("warehouse/postgres/columns"), [table])]

    def _reached(self, table: Name, *, through_views: bool) -> tuple[list[int], bool]:
        query = fill("warehouse/postgres/reached")
        [(relations, calls_functions)] = self.run(query, [self.quote(*table), through_views])
        return relations, calls_functions

    def _scans(self, relations: list[int]) -> int:
        query = (
            "select sum(seq_scan + coalesce(idx_scan, 0)) from pg_stat_xact_all_tables where relid = any(%s)"
        )
        [(scans,)] = self.run(query, [relations])
        return scans or 0
