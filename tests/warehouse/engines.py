"""One way to load and read tables on every engine."""

import datetime
import os
import secrets
from dataclasses import dataclass
from decimal import Decimal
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
    "decimal128(9, 3)": "decimal(9, 3)",
}
EPOCH = datetime.date(1970, 1, 1)


def sql_type(field):
    return TYPES[str(field.type)]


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
        columns = ", ".join(f"{self.quote(field.name)} {sql_type(field)}" for field in table.schema)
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


def literal_rows(table, dialect):
    """A query for the rows of an Arrow table, with their types."""

    def typed(value, field):
        constant = exp.convert(
            str(value).replace("nan", "NaN") if isinstance(value, float | Decimal) else value
        )
        return exp.cast(constant, exp.DataType.build(sql_type(field), dialect="postgres"))

    rows = zip(*table.to_pydict().values(), strict=True)
    values = exp.values(
        [tuple(map(typed, row, table.schema)) for row in rows],
        "t",
        [exp.to_identifier(name, quoted=True) for name in table.column_names],
    )
    return exp.select("*").from_(values).sql(dialect)


class TrinoDriver(Driver):
    def rows(self, sql):
        return [tuple(row) for row in self.con.cursor().execute(sql).fetchall()]

    def load(self, name, table):
        self.rows(f"drop table if exists {self.quote(name)}")
        self.rows(f"create table {self.quote(name)} as {literal_rows(table, 'trino')}")


class GoogleSqlDriver(Driver):
    """Google's reference evaluator, with BigQuery's types. It keeps no tables, so each query brings them."""

    def __init__(self):
        from zetasql import types
        from zetasql.core.local_service import ZetaSqlLocalService

        super().__init__("bigquery", ZetaSqlLocalService.get_instance())
        self.language = types.LanguageOptions.maximum_features()
        self.language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
        self.loaded = {}

    def load(self, name, table):
        self.loaded[name] = table

    def rows(self, sql):
        from zetasql import types

        named = {name: table for name, table in self.loaded.items() if name in sql}
        builtins = types.ZetaSQLBuiltinFunctionOptions(language_options=self.language)
        request = types.EvaluateQueryRequest(
            sql=sql,
            options=types.AnalyzerOptions(language_options=self.language, default_timezone="UTC"),
            simple_catalog=types.SimpleCatalog(
                name="tests",
                table=[self._declared(name, table) for name, table in named.items()],
                builtin_function_options=builtins,
            ),
            table_content={name: self._content(table) for name, table in named.items()},
        )
        # Not through `evaluate_query`, which reads an empty array as NULL.
        response = type(types.EvaluateQueryResponse().to_proto())
        answer = self.con.wasm_client.call_grpc_func(
            "ZetaSqlLocalService_EvaluateQuery", request.to_proto(), response
        )
        rows = answer.content.table_data.row
        return [tuple(map(self._from_proto, row.cell)) for row in rows]

    @staticmethod
    def _declared(name, table):
        from zetasql.api import TableBuilder, TypeFactory
        from zetasql.types import TypeKind

        text = TypeFactory.create_simple_type(TypeKind.TYPE_STRING)
        kinds = {
            "bigint": TypeKind.TYPE_INT64,
            "double precision": TypeKind.TYPE_DOUBLE,
            "decimal(9, 3)": TypeKind.TYPE_NUMERIC,
            "text": text,
            "boolean": TypeKind.TYPE_BOOL,
            "date": TypeKind.TYPE_DATE,
            "text[]": TypeFactory.create_array_type(text),
        }
        builder = TableBuilder(name)
        for field in table.schema:
            builder.add_column(field.name, kinds[sql_type(field)])
        return builder.build()

    def _content(self, table):
        from zetasql.types import TableContent, TableData

        rows = zip(*table.to_pydict().values(), strict=True)
        cells = [TableData.Row(cell=[self._to_proto(value) for value in row]) for row in rows]
        return TableContent(table_data=TableData(row=cells))

    def _to_proto(self, value):
        from zetasql.types import Value

        match value:
            case None:
                return Value()
            case list():
                return Value(array_value=Value.Array(element=[self._to_proto(each) for each in value]))
            case datetime.date():
                return Value(date_value=(value - EPOCH).days)
            case Decimal():
                return Value(numeric_value=int(value.scaleb(9)).to_bytes(16, "little", signed=True))
        field = {bool: "bool_value", int: "int64_value", float: "double_value", str: "string_value"}
        return Value(**{field[type(value)]: value})

    def _from_proto(self, cell):
        field = cell.WhichOneof("value")
        match field:
            case None:
                return None
            case "array_value":
                return [self._from_proto(each) for each in cell.array_value.element]
            case "date_value":
                return EPOCH + datetime.timedelta(cell.date_value)
            case "numeric_value":
                return Decimal(int.from_bytes(cell.numeric_value, "little", signed=True)).scaleb(-9)
        return getattr(cell, field)
