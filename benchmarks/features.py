"""Time each feature, on a tiny and a large input, beside the peer or script that a user would otherwise run.

python benchmarks/features.py [scoring] [mining] [refining] [estimators] [drawing]

Each module of jobs/ yields the feature, its peer, and the two jobs. Where both give rows, they must agree
on how many.
"""

import importlib
import sys
import warnings

from harness import best_time, print_header, print_row, verdict

GROUPS = ["scoring", "mining", "refining", "estimators", "drawing"]


def compare(ours, peer):
    results = ours(), peer()  # imports and compiled code
    if all(hasattr(result, "shape") for result in results):
        assert len(results[0]) == len(results[1]), [len(result) for result in results]
    del results
    times = [best_time(job, 1) for job in (ours, peer)]
    times = [
        min(once, best_time(job, 4)) if once < 0.5 else once
        for once, job in zip(times, (ours, peer), strict=True)
    ]
    shown = (f"{1000 * seconds:,.{1 if seconds < 0.1 else 0}f}" for seconds in times)
    return " / ".join(shown), verdict(times[1] / times[0], at_least=1)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_header("Feature", "Peer", "Tiny: ms, ours / theirs", "Times faster", "Large: ms", "Times faster")
    for group in sys.argv[1:] or GROUPS:
        jobs = importlib.import_module(f"jobs.{group}").jobs
        for (feature, peer, *tiny), (_, _, *large) in zip(jobs(tiny=True), jobs(tiny=False), strict=True):
            print_row(feature, peer, *compare(*tiny), *compare(*large))
