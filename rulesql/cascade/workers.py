"""Spread units over the cores, or over whatever backend joblib has been given."""

import warnings
from collections.abc import Generator, Iterator

import joblib
from joblib.parallel import ThreadingBackend, get_active_backend

from rulesql.cascade.units import Outcome, Unit, compute
from rulesql.runtime.jit import working_clock

# Worker processes take seconds to start. So a run starts in this process, which also compiles the
# kernels just once, and moves out when it has taken this long and has as long again to go.
_PATIENCE_SECONDS = 5.0


def compute_all(
    units: Iterator[Unit], n_units: int, n_jobs: int, threads: bool
) -> Generator[Outcome, None, None]:
    """Yield the outcome of each unit as it is finished. `threads` says whether units can share a process."""
    start, n_started = working_clock(), 0

    def while_short() -> Iterator[Unit]:
        nonlocal n_started
        for unit in units:
            n_started += 1
            yield unit
            elapsed = working_clock() - start
            if min(elapsed, elapsed * (n_units - n_started) / n_started) > _PATIENCE_SECONDS:
                return

    if isinstance(get_active_backend(prefer="threads")[0], ThreadingBackend):  # else the user has chosen
        yield from _parallel(while_short(), n_jobs if threads else 1, "threads")
    if n_started < n_units:
        yield from _parallel(units, n_jobs, "processes")


def _parallel(units: Iterator[Unit], n_jobs: int, prefer: str) -> Iterator[Outcome]:
    parallel = joblib.Parallel(n_jobs, prefer=prefer, return_as="generator_unordered", batch_size=1)
    outcomes = parallel(joblib.delayed(compute)(unit) for unit in units)
    try:
        for outcome in outcomes:  # noqa: UP028 (`yield from` would close it before the filter is set)
            yield outcome
    finally:
        with warnings.catch_warnings(
            action="ignore"
        ):  # joblib's advice on unused results would hide the error
            outcomes.close()
