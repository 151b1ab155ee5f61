"""Time the plain SQL forms and the mining inside other engines.

    python benchmarks/warehouse.py [duckdb] [postgres] [spark_low] [spark_high] [parquet]

postgres needs a connection string in RULESQL_POSTGRES. parquet needs 3 GB of free disk.
"""

import os
import secrets
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial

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


@contextmanager
def local_spark():
    """A session with the views groceries, retail, and retail_x10, which has each basket ten times."""
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.memory": "6g",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "OFF",
            "spark.sql.shuffle.partitions": "4",
            "spark.sql.warehouse.dir": f"{folder}/tables",
        }
        files = {name: str(data_folder() / "baskets" / f"{name}.parquet") for name in ("groceries", "retail")}
        files["retail_x10"] = f"{folder}/retail_x10.parquet"
        copies = f"from {literal(files['retail'])}, range(10) as t(k) select basket * 10 + k as basket, item"
        duckdb.sql(copies).order("basket").write_parquet(files["retail_x10"])
        spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        for name, file in files.items():
            spark.read.parquet(file).createTempView(name)
        yield spark
        spark.stop()


def mine_with_rulesql(spark, source, support):
    options = {"basket": "basket", "item": "item", "min_support": support, "min_confidence": 0.5}
    return warehouse.mine(spark, source, into=f"rules_{secrets.token_hex(4)}", **options)


def mine_with_mllib(spark, source, support):
    from pyspark.ml.fpm import FPGrowth

    into = f"rules_{secrets.token_hex(4)}"
    baskets = spark.sql(f"select collect_set(item) as items from {source} group by basket").cache()
    model = FPGrowth(minSupport=support, minConfidence=0.5).fit(baskets)
    model.associationRules.where("size(antecedent) <= 2").write.saveAsTable(into)
    baskets.unpersist()
    return spark.table(into).count()


def time_spark(sources, support, repeat):
    with local_spark() as spark:
        miners = (mine_with_rulesql, mine_with_mllib)
        warm = {miner(spark, "groceries", max(support, 0.001)) for miner in miners}
        assert len(warm) == 1, "the two miners find different rules"
        print_header("Data", "Support", "rulesql, s", "MLlib, s", "Times faster (target: 2)")
        for source in sources:
            ours, theirs = (best_time(partial(miner, spark, source, support), repeat) for miner in miners)
            print_row(source, f"{support:.3%}", ours, theirs, verdict(theirs / ours, at_least=2))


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
    parts = {
        "duckdb": time_duckdb,
        "postgres": time_postgres,
        "spark_low": partial(time_spark, ["retail"], 9.5 / 88_162, 1),  # ten of its baskets
        "spark_high": partial(time_spark, ["retail", "retail_x10"], 0.01, 2),
        "parquet": time_parquet,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
