"""One way to load and read tables on every engine."""

import os
import secrets
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sqlglot import exp

TYPES = {
    "int64": "bigint",
    "double": "double precision",
    "string": "text",
    "bool": "boolean",
    "date32[day]": "date",
    "list<item: string>": "text[]",
}


def need(thing, remedy):
    """Return `thing` if it is there. Otherwise skip the test, or in CI fail it."""
    if not thing:
        (pytest.fail if os.environ.get("RULESQL_REQUIRE_ENGINES") else pytest.skip)(remedy)
    return thing


def local_spark(folder, settings):
    from pyspark.sql import SparkSession

    local = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.sql.warehouse.dir": f"{folder}/warehouse",
    }
    return SparkSession.builder.master("local[2]").config(map=local | settings).getOrCreate()


@dataclass
class Driver:
    dialect: str
    con: object

    def quote(self, name):
        return exp.to_identifier(name, quoted=True).sql(self.dialect)

    def rows(self, sql):
        result = self.con.execute(sql)
        return result.fetchall() if result.description else []

    def columns(self, table):
        result = self.con.execute(f"select * from {self.quote(table)} limit 0")
        names = [column[0] for column in result.description]
        result.fetchall()
        return names

    def load(self, name, table):
        self.rows(f"drop table if exists {self.quote(name)}")
        if self.dialect == "duckdb":
            self.con.from_arrow(table).create(self.quote(name))
            return
        columns = ", ".join(f"{self.quote(field.name)} {TYPES[str(field.type)]}" for field in table.schema)
        self.rows(f"create table {self.quote(name)} ({columns})")
        with self.con.cursor().copy(f"copy {self.quote(name)} from stdin") as copy:
            for row in zip(*table.to_pydict().values(), strict=True):
                copy.write_row(row)

    def tables(self):
        return {name for (name,) in self.rows("select table_name from information_schema.tables")}


@dataclass
class SparkDriver(Driver):
    folder: Path

    def rows(self, sql):
        return [tuple(row) for row in self.con.sql(sql).collect()]

    def columns(self, table):
        return self.con.table(self.quote(table)).columns

    def load(self, name, table):
        path = self.folder / f"{secrets.token_hex(4)}.parquet"
        pq.write_table(table, path)
        self.con.read.parquet(str(path)).createOrReplaceTempView(self.quote(name))

    def tables(self):
        return {name for _, name, _ in self.rows("show tables")}


def table_of(names, rows):
    return pa.table(dict(zip(names, map(list, zip(*rows, strict=True)), strict=True)))
