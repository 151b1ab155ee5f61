"""What the benchmarks share: the data, the peers, a timer, and a table of ratios against targets."""

import gc
import os
import re
import sys
import time
from pathlib import Path


def data_folder():
    if not os.environ.get("RULESQL_DATA"):
        sys.exit("Set RULESQL_DATA to the folder of public data sets (see benchmarks/README.md).")
    return Path(os.environ["RULESQL_DATA"]).resolve()


def load_peers():
    """The module `peers`. It imports pandas, which a script that times a start-up must not pay for."""
    import peers

    return peers


def best_time(job, repeat=3):
    """The shortest of `repeat` runs in seconds, with the garbage collector off."""
    times = []
    for _ in range(repeat):
        gc.collect()
        gc.disable()
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
        gc.enable()
        del result
    return min(times)


def verdict(ratio, at_least=0.0, at_most=float("inf")):
    """A ratio as text, marked if it misses its target."""
    if at_least <= ratio <= at_most:
        return f"{ratio:.2f}"
    return f"{ratio:.2f} (missed)"


def print_header(*titles):
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))


def print_row(*cells):
    """Print one row of a Markdown table, as README.md holds it."""
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)


def forget_peak():
    """Start `peak_megabytes` again from what the process holds now, and return that."""
    Path("/proc/self/clear_refs").write_text("5")
    return peak_megabytes()


def peak_megabytes():
    """The most memory that this process has held (Linux). `ru_maxrss` would count its parent's too."""
    status = Path("/proc/self/status").read_text()
    kilobytes = re.search(r"VmHWM:\s*(\d+)", status).group(1)
    return int(kilobytes) // 1024
