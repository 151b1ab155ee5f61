"""The engines. `.ci/engines` prepares them; without them their tests are skipped."""

import os
import secrets
import time

import duckdb
import pytest

from tests.warehouse.engines import Driver, GoogleSqlDriver, SparkDriver, TrinoDriver, local_spark, need


@pytest.fixture(scope="session")
def duckdb_engine():
    with duckdb.connect() as con:
        yield Driver("duckdb", con)


@pytest.fixture(scope="session")
def postgres_engine():
    address = need(os.environ.get("RULESQL_POSTGRES"), "set RULESQL_POSTGRES to a server's connection string")
    import psycopg

    schema = f"test_{secrets.token_hex(4)}"
    with psycopg.connect(address, autocommit=True, options=f"-c search_path={schema}") as con:
        con.execute(f"create schema {schema}")
        yield Driver("postgres", con)
        con.execute(f"drop schema {schema} cascade")


@pytest.fixture(scope="session")
def spark_engine(tmp_path_factory):
    need(os.environ.get("RULESQL_SPARK"), "set RULESQL_SPARK=1, with pyspark and Java installed")
    folder = tmp_path_factory.mktemp("spark")
    # On tables this small, compiling a query takes longer than interpreting it.
    spark = local_spark(
        folder,
        {
            "spark.sql.codegen.wholeStage": "false",
            "spark.sql.codegen.factoryMode": "NO_CODEGEN",
            "spark.sql.subexpressionElimination.enabled": "false",
            "spark.sql.shuffle.partitions": "1",
        },
    )
    yield SparkDriver("spark", spark, folder)
    spark.stop()


@pytest.fixture(scope="session")
def trino_engine():
    host, port = need(os.environ.get("RULESQL_TRINO"), "set RULESQL_TRINO to a server's host:port").split(":")
    import trino

    schema = f"test_{secrets.token_hex(4)}"
    with trino.dbapi.connect(host, int(port), user="tests", catalog="memory", schema=schema) as con:
        driver = TrinoDriver("trino", con)
        deadline = time.monotonic() + 120
        while True:  # the server may still be starting
            try:
                driver.rows("select count(*) from system.runtime.nodes")
                break
            except (trino.exceptions.Error, trino.exceptions.HttpError):
                if time.monotonic() > deadline:
                    raise
                time.sleep(1)
        driver.rows(f"create schema {schema}")
        yield driver
        driver.rows(f"drop schema {schema} cascade")


@pytest.fixture(scope="session")
def googlesql_engine():
    need(os.environ.get("RULESQL_GOOGLESQL"), "set RULESQL_GOOGLESQL=1, with zetasql installed")
    return GoogleSqlDriver()


@pytest.fixture(scope="session", params=["duckdb", "postgres", "spark", "trino", "googlesql"])
def engine(request):
    return request.getfixturevalue(f"{request.param}_engine")


@pytest.fixture(scope="session", params=["duckdb", "postgres", "spark"])
def host(request):
    """The engines that can hold functions, and mine."""
    return request.getfixturevalue(f"{request.param}_engine")


@pytest.fixture(scope="session", params=["duckdb", "postgres"])
def quick_host(request):
    """For checks of logic that the engines share, which would take Spark seconds each."""
    return request.getfixturevalue(f"{request.param}_engine")
