"""Time the plain SQL forms and the mining inside other engines.

    python benchmarks/warehouse.py [duckdb] [postgres] [spark] [parquet]

postgres needs a connection string in RULESQL_POSTGRES. parquet needs 3 GB of free disk.
"""

import os
import sys
import tempfile
import time

import duckdb
from harness import best_time, data_folder, load_peers, print_header, print_row, verdict

import rulesql
from rulesql import warehouse
from rulesql.runtime.sqltext import literal

SCORE = "select sum({}(n, n_a, n_b, n_ab)) from counts"


def time_duckdb(rows=2_000_000):
    peers = load_peers()
    con = duckdb.connect()
    con.execute(*warehouse.function_ddl("duckdb", measures=["ip3e"]))
    con.create_function("scipy_ip3e", peers.scipy_ip3e, ["BIGINT"] * 4, "DOUBLE", type="arrow")
    con.from_arrow(peers.scoring_counts(rows, 0)).create("counts")
    peer, ours = (
        best_time(lambda name=name: con.sql(SCORE.format(name)).fetchall()) / rows * 1e9
        for name in ("scipy_ip3e", "ip3e")
    )
    print_header("SciPy UDF, ns a row", "`ip3e` in plain SQL", "Times faster", "Target")
    print_row(peer, ours, verdict(peer / ours, at_least=2), 2)


def time_postgres(rows=200_000):
    import psycopg

    counts = load_peers().scoring_counts(rows, 0)
    with psycopg.connect(os.environ["RULESQL_POSTGRES"]) as con, con.transaction(force_rollback=True):
        con.execute("create temporary table counts (n bigint, n_a bigint, n_b bigint, n_ab bigint)")
        with con.cursor().copy("copy counts from stdin") as copy:
            for row in zip(*counts.to_pydict().values(), strict=True):
                copy.write_row(row)
        for statement in warehouse.function_ddl("postgres", measures=["ip3e"]):
            con.execute(statement)
        con.execute("set jit = off")
        function = SCORE.format("ip3e")
        print_header("`ip3e` on PostgreSQL", "Rows a second")
        for name, query in {
            "function": function,
            "translated": warehouse.translate(function, "postgres"),
        }.items():
            print_row(name, f"{round(rows / best_time(lambda q=query: con.execute(q), 2), -3):,.0f}")


def time_spark(min_count=10):
    from pyspark.ml.fpm import FPGrowth
    from pyspark.sql import SparkSession

    def ours(source, into):
        options = {"basket": "basket", "item": "item", "min_count": min_count, "min_confidence": 0.5}
        return warehouse.mine(spark, source, into=into, **options)

    def mllib(source, into):
        baskets = spark.sql(f"select collect_set(item) as items from {source} group by basket").cache()
        miner = FPGrowth(minSupport=(min_count - 0.5) / baskets.count(), minConfidence=0.5)
        miner.fit(baskets).associationRules.where("size(antecedent) <= 2").write.saveAsTable(into)
        return spark.table(into).count()

    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.memory": "6g",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "OFF",
            "spark.sql.shuffle.partitions": "4",
            "spark.sql.warehouse.dir": folder,
        }
        spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        for name in ("groceries", "retail"):
            spark.read.parquet(str(data_folder() / "baskets" / f"{name}.parquet")).createTempView(name)
        print_header(f"retail, min_count {min_count}", "Rules", "Seconds")
        seconds = []
        for miner in (ours, mllib):
            miner("groceries", f"warm_{miner.__name__}")
            start = time.perf_counter()
            count = miner("retail", f"rules_{miner.__name__}")
            seconds.append(time.perf_counter() - start)
            print_row(miner.__name__, count, seconds[-1])
        print_row("times faster (target: 2)", "", verdict(seconds[1] / seconds[0], at_least=2))
        spark.stop()


def time_parquet(rows=100_000_000):
    """Baskets of five lines, over 10,000 items of which the first are far more common."""
    with tempfile.TemporaryDirectory() as folder:
        con = rulesql.connect(config={"memory_limit": "2GB", "temp_directory": f"{folder}/spill"})
        file = literal(f"{folder}/sales.parquet")
        item = "floor(10000 * pow(hash(i) / 2e0 ^ 64, 3))::integer"
        con.execute(f"copy (select i // 5 as basket, {item} as item from range({rows}) as t(i)) to {file}")
        con.execute(f"create view sales as from {file}")
        start = time.perf_counter()
        query = "select count(*), max(ip3e) from pair_rules(sales, basket, item, min_count := 100)"
        [(count, _)] = con.sql(query).fetchall()
        print_header("Rows in Parquet", "Memory limit", "Pair rules", "Seconds")
        print_row(f"{rows:,}", "2 GB", f"{count:,}", time.perf_counter() - start)


if __name__ == "__main__":
    parts = {"duckdb": time_duckdb, "postgres": time_postgres, "spark": time_spark, "parquet": time_parquet}
    for part in sys.argv[1:] or parts:
        parts[part]()
