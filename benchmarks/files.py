"""Reading and writing large files, beside DuckDB alone and pandas.

DuckDB alone types a column from a sample and trims nothing, so it is the floor, not an equal.
"""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from harness import best_time, data_folder, print_header, print_row, verdict

import rulesql

AT_MOST = 2


def compare(job, ours, floor, peer):
    ours, floor, peer = best_time(ours), best_time(floor), best_time(peer, repeat=2)
    print_row(job, ours, floor, verdict(ours / floor, at_most=AT_MOST), peer)


def table(con, name, folder, columns=None, rows=None):
    path = folder / "table.csv"
    rows = pd.read_parquet(data_folder() / "baskets" / f"{name}.parquet") if rows is None else rows
    con.from_df(rows).write_csv(str(path))
    compare(
        f"read {name}, {len(columns) if columns else 'all'} columns",
        lambda: rulesql.read_table(path, con=con, columns=columns, codes=columns or ()),
        lambda: con.read_csv(str(path)).select(*columns or "*").to_arrow_table(),
        lambda: pd.read_csv(path, usecols=columns, low_memory=False),
    )


def lines(con, folder):
    path = folder / "lines.csv"
    path.write_bytes((data_folder() / "files" / "groceries.csv").read_bytes() * 50)
    whole_lines = "read_csv(?, columns = {line: varchar}, delim = '|', header = false)"
    split = f"select string_split(line, ',') from {whole_lines}"
    compare(
        "read groceries x 50, a basket a line",
        lambda: rulesql.read_baskets(path, con=con),
        lambda: con.sql(split, params=[str(path)]).to_arrow_table(),
        lambda: pd.read_csv(path, header=None, names=range(32), dtype=str),
    )


def rules(con, folder):
    con.read_parquet(str(data_folder() / "baskets" / "online_retail.parquet")).create("sales")
    con.execute("create table rules as from pair_rules(sales, basket, item, min_count := 30) limit 200000")
    found, path = con.table("rules"), folder / "rules.csv"
    compare(
        f"save {len(found):,} rules as CSV",
        lambda: rulesql.save(found, path),
        lambda: found.write_csv(str(folder / "plain.csv")),
        lambda: found.df().to_csv(folder / "pandas.csv"),
    )


def main():
    warnings.simplefilter("ignore", rulesql.DataWarning)
    con = rulesql.connect()
    print_header("Job", "rulesql (s)", "DuckDB alone (s)", f"Ratio (at most {AT_MOST})", "pandas (s)")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table(con, "complete_journey", folder, ["basket", "item"])
        table(con, "complete_journey", folder)
        table(con, "online_retail", folder)
        rng = np.random.default_rng(0)
        for title, cells in {
            "200,000 x 20 fractions": rng.normal(size=(200_000, 20)),
            "10,000 x 1,000 flags": rng.integers(2, size=(10_000, 1000)),
            "1,000 x 3 numbers": rng.integers(100, size=(1000, 3)),
        }.items():
            table(con, title, folder, rows=pd.DataFrame(cells).add_prefix("x"))
        lines(con, folder)
        rules(con, folder)


if __name__ == "__main__":
    main()
