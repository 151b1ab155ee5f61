"""The time to write a report, to open it and to look up an item, beside the time to mine the rules.

python benchmarks/report.py

It needs chromium and playwright.
"""

import shutil
import tempfile
from functools import partial
from pathlib import Path

from harness import best_time, data_folder, print_header, print_row
from playwright.sync_api import sync_playwright

import rulesql

WORKLOADS = {
    "groceries": ("groceries", {"min_count": 10}),
    "journey-3": ("complete_journey", {"min_count": 5, "min_confidence": 0.1}),
    "journey-2": ("complete_journey", {"min_count": 3, "min_confidence": 0.01, "max_len": 2}),
    "journey-weeks": ("complete_journey", {"min_count": 2, "max_len": 2, "by": "week"}),
}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def open_page(tab, path):
    tab.goto(path.as_uri())
    tab.wait_for_function("() => document.querySelector('[aria-busy=false]')")


def main():
    con = rulesql.connect()
    print_header("Workload", "Rules", "Page (kB)", "mine (s)", "report (s)", "Open (s)", "Look up (s)")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        path = Path(folder, "report.html")
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        tab = browser.new_page(offline=True)
        for name, (file, options) in WORKLOADS.items():
            baskets = con.read_parquet(str(data_folder() / "baskets" / f"{file}.parquet"))
            mine = partial(rulesql.mine, baskets, basket="basket", item="item", **options)
            rules = mine()
            [(commonest,)] = rules.order("n_b desc").select("consequent[1]::varchar").limit(1).fetchall()
            jobs = [
                mine,
                partial(rulesql.report, rules, path),
                partial(open_page, tab, path),
                partial(tab.fill, "#item", commonest),
            ]
            times = [best_time(job, repeat=2) for job in jobs]
            print_row(name, f"{len(rules):,}", path.stat().st_size // 1000, *times)


if __name__ == "__main__":
    main()
