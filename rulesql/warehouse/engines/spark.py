"""Mining in Spark, which has no transactions and no temporary tables."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from rulesql.warehouse.engines.base import Column, Engine, Name, Rows

if TYPE_CHECKING:
    from pyspark.sql import SparkSession  # noqa: F401


class Spark(Engine["SparkSession"]):
    dialect = "spark"
    array = "array({})"
    sort = "sort_array({})"

    @property
    def errors(self) -> type[Exception]:
        from pyspark.errors import PySparkException

        return PySparkException

    def run(self, statement: str) -> Rows:
        return self.con.sql(statement).collect()

    def quote(self, *parts: str) -> str:
        return ".".join("`" + part.replace("`", "``") + "`" for part in parts)

    def columns(self, table: Name) -> dict[str, Column] | None:
        from pyspark.sql.types import ArrayType, StringType

        if not self._exists(table):
            return None
        columns = {}
        for field in self.con.table(self.quote(*table)).schema:
            exact = self.quote(field.name)
            if isinstance(field.dataType, StringType) and not field.dataType.isUTF8BinaryCollation():
                exact = f"collate({exact}, 'UTF8_BINARY')"
            columns[field.name] = Column(exact, isinstance(field.dataType, ArrayType))
        return columns

    def located(self, into: Name) -> Name:
        if len(into) == 1:
            return (self.con.catalog.currentCatalog(), self.con.catalog.currentDatabase(), *into)
        return into

    def reads(self, source: Name, table: Name) -> bool:
        """By name, as the plan shows it, or else by the table's files."""
        if self._names_in_plan(table)[0] in self._names_in_plan(source):
            return True
        files = [set(self.con.table(self.quote(*name)).inputFiles()) for name in (source, table)]
        return not files[0].isdisjoint(files[1])

    def scratch_name(self, name: str, into: Name) -> Name:
        return (*into[:-1], name)

    def create_scratch(self, table: str, query: str) -> list[str]:
        # A cached view would carry the plans of all the levels before it.
        return [f"create table {table} as\n{query}"]

    def replacing(self, into: Name, query: str, spare: str) -> list[str]:
        new = self.scratch_name(spare, into)
        return [self.create(new, query), self._dropping(into), self._renaming(new, into)]

    def replace(self, into: Name, query: str, spare: str) -> None:
        """The old table is set aside, and is dropped only when the new one has its name."""
        new = self.scratch_name(f"{spare}_new", into)
        old = self.scratch_name(f"{spare}_old", into)
        try:
            self.run(self.create(new, query))
            self.run(self._renaming(into, old))
            self.run(self._renaming(new, into))
        except BaseException:
            if not self._exists(into):
                self.run(self._renaming(old, into))
            self.run(self._dropping(new))
            raise
        with suppress(self.errors):  # the rules are in place
            self.run(self._dropping(old))

    def _exists(self, table: Name) -> bool:
        return self.con.catalog.tableExists(self.quote(*table))

    def _dropping(self, table: Name) -> str:
        return f"drop table if exists {self.quote(*table)}"

    def _renaming(self, table: Name, to: Name) -> str:
        # The table stays in its schema. Spark's own catalog refuses a new name of three parts.
        return f"alter table {self.quote(*table)} rename to {self.quote(to[-1])}"

    def _names_in_plan(self, table: Name) -> list[str]:
        """The full names of a table or view, and of all that it reads."""
        [(plans,)] = self.run(f"explain extended select * from {self.quote(*table)}")
        return re.findall(r"subqueryalias (.+\..+)", plans.lower())
